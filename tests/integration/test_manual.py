"""The docs' commands and the examples, as they are written, with loopback sites in place of the web."""

import contextlib
import os
import re
import shlex
import shutil
import sqlite3
import subprocess
import sys
from pathlib import Path

import pytest

from tests.support.commands import FAST, json_lines
from tests.support.files import column, pdf
from tests.support.manual import PAGES, ROOT, shell_blocks
from tests.support.pages import star
from tests.support.web import Site
from trotline.agents.renderer.browser.executable import has_browser

pytestmark = pytest.mark.timeout(400)
READ_IN_ORDER = [
    "README.md",
    "schemas.md",
    "approval.md",
    "audit.md",
    "operating.md",
    "revisits.md",
    "documents.md",
    "rendering.md",
]
# The test itself runs `up` and the shop's server, and another test runs the demo.
NOT_RUN = re.compile(r"uv |export |docker |sudo |trotline (up|worker|demo)\b|python3 -m http.server")
# A `trotline` command that uses none of the shell's pipes, redirections or expansions.
NEEDS_NO_SHELL = re.compile(r"trotline [^|&;<>$`*~]*")


@pytest.fixture
def shop():
    pages = {f"/{path.name}": path.read_text() for path in (ROOT / "examples/shop").iterdir()}
    with Site(pages | {"/": pages["/index.html"]}) as site:
        yield site


@pytest.fixture
def shell(trotline):
    """A function that runs a line of shell, with a worker running, and returns its output."""
    (trotline.folder / "examples").symlink_to(ROOT / "examples")
    trotline.start("worker", *FAST).ready()
    environment = trotline.environment | {"PATH": f"{Path(sys.executable).parent}:{os.environ['PATH']}"}

    def run(line):
        if NEEDS_NO_SHELL.fullmatch(line):
            # This is forked, and so much quicker.
            return trotline(*shlex.split(line)[1:]).out
        done = subprocess.run(
            ["bash", "-o", "pipefail", "-c", line],
            cwd=trotline.folder,
            env=environment,
            stdin=subprocess.DEVNULL,
            capture_output=True,
            text=True,
        )
        assert done.returncode == 0, f"{line}\n{done.stderr}"
        return done.stdout

    return run


def prices_in(path):
    return sorted(item["price"] for record in json_lines(path.read_text()) for item in record["items"])


def commands_in(page):
    return [line for block in shell_blocks(page) for line in block if not NOT_RUN.match(line)]


def replace_all(line, replacements):
    for pattern, replacement in replacements.items():
        line = re.sub(pattern, replacement, line)
    return line


@pytest.mark.lengthy
@pytest.mark.skipif(not shutil.which("kcat") or not has_browser(""), reason="needs kcat and Chromium")
def test_the_docs(trotline, shell, shop):
    pages = {page.name: page for page in PAGES if commands_in(page)}
    # The recipes and the tutorial have tests of their own.
    assert pages.keys() == {*READ_IN_ORDER, "README.zh.md", "recipes.md", "tutorial.md"}
    with Site(star("", 3)) as site:
        replacements = {
            r"https://docs\.python\.org/3|https://example\.org|example\.org": site.url,
            r"http://127\.0\.0\.1:8000": shop.url,
            r"https://docs\.example/guide/|https://(app|news|notices)\.example/": site.url,
            r"--revisit \S+": r"\g<0> --max-time 3s",
            "--render always": r"\g<0> --allow-private",
            "HOST:PORT": trotline.broker,
            r"(?<=-t )trotline": trotline.prefix,
        }
        (trotline.folder / "report.pdf").write_bytes(pdf(column("The fee is 199.")))
        outputs = {}
        for name in READ_IN_ORDER:
            for line in commands_in(pages[name]):
                outputs[line] = shell(replace_all(line, replacements))
    assert len(json_lines((trotline.folder / "pages.jsonl").read_text())) == 4
    assert prices_in(trotline.folder / "shop.jsonl") == ["¥1,280", "¥199", "¥68"]
    assert "0 mismatches" in outputs["trotline replay"]
    assert "The fee is 199." in outputs["trotline inspect report.pdf --text markdown"]
    assert outputs["trotline changes --name manual"].count("new ") == 4
    assert len(json_lines((trotline.folder / "news.jsonl").read_text())) == 4


def test_the_examples(trotline, shell, shop):
    shell(f"examples/schema_to_approval.sh {shop.url}")
    assert prices_in(trotline.folder / "shop.jsonl") == ["¥1,280", "¥199", "¥68"]
    consume = f"python examples/records_to_sqlite.py {trotline.broker} records.db"
    assert shell(consume) == "Copied 4 records.\n"
    with Site(star("", 2)) as site:
        shell(f"python examples/produce_seeds.py {trotline.broker} 电池 {site.url}/p0 {site.url}/p1")
        trotline("wait", "--name", "电池")
    assert shell(consume) == "Copied 3 records.\n"
    with contextlib.closing(sqlite3.connect(trotline.folder / "records.db")) as database:
        counts = database.execute("SELECT crawl, count(*) FROM records GROUP BY crawl").fetchall()
    assert counts == [("shop", 4), ("电池", 3)]
    assert "0 mismatches" in shell("examples/audit.sh 电池")
    assert "No violation" in (trotline.folder / "audit.html").read_text()
