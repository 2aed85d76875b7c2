"""The manual's pages, and the commands in them."""

import re
from pathlib import Path

ROOT = Path(__file__).parents[2]
PAGES = [*ROOT.glob("*.md"), *ROOT.glob("docs/*.md"), ROOT / "examples/README.md"]


def shell_blocks(page):
    """Returns each `sh` block of the page as a list of its commands, without comments."""
    return _blocks_in(page.read_text())


def shell_lines(text):
    return [line for block in _blocks_in(text) for line in block]


def _blocks_in(text):
    blocks = []
    for block in re.findall(r"^```sh\n(.*?)^```", text, re.MULTILINE | re.DOTALL):
        joined = block.replace("\\\n", " ")
        without_comments = re.sub(r" +# .*", "", joined)
        blocks.append(without_comments.splitlines())
    return blocks
