"""The tutorial, as it is printed: its config file, its commands and their output."""

import re
import shlex

import orjson
import pytest

from tests.support.commands import json_lines
from tests.support.manual import ROOT, shell_lines

TUTORIAL = (ROOT / "docs/tutorial.md").read_text()
LEFT_OUT = "…"
# Times differ from run to run.
TIME = re.compile(r"\d{4}-\d\d-\d\d[T ][\d:.]+|in [\d.]+ s")


def blocks_in(text, language):
    return re.findall(rf"^```{language}\n(.*?)^```", text, re.MULTILINE | re.DOTALL)


def comparable_lines(text):
    return [TIME.sub("TIME", line) for line in text.splitlines() if line != LEFT_OUT]


@pytest.mark.lengthy
def test_the_tutorial_prints_what_it_says(trotline):
    site = trotline.start("demo", "--serve", 0).ready()
    tutorial = TUTORIAL.replace("127.0.0.1:8000", re.search(r"127\.0\.0\.1:\d+", site.err)[0])
    with (trotline.folder / "trotline.toml").open("a") as config:
        config.write(*blocks_in(tutorial, "toml"))

    printed = ""
    for line in shell_lines(tutorial):
        program, *arguments = shlex.split(line)
        if program == "cat":
            printed += (trotline.folder / arguments[0]).read_text(encoding="utf-8-sig")
        elif arguments[0] not in ("demo", "up"):
            done = trotline(*arguments)
            printed += done.out + done.err

    promised = comparable_lines("".join(blocks_in(tutorial, "text")))
    assert len(promised) > 20
    assert [line for line in promised if line not in comparable_lines(printed)] == [], printed

    sample = orjson.loads(*blocks_in(tutorial, "json"))
    records = {record["url"]: record for record in json_lines((trotline.folder / "pages.jsonl").read_text())}
    assert records[sample["url"]].keys() == sample.keys()
    assert records[sample["url"]]["text"] == sample["text"]
