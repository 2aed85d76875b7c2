"""What the commands print, and the small decisions behind that. None of it needs a broker."""

import orjson
import pytest

from tests.support.driver import Driver
from tests.support.pages import article
from trotline import __version__
from trotline.agents.control.approvals import Approvals
from trotline.agents.worker.version import logic_digest
from trotline.approval.schema_names import common_glob
from trotline.audit.replay.partition import ReplayResult
from trotline.cli.commands.auditing.audit import parse_time
from trotline.cli.commands.auditing.replay import report_result
from trotline.cli.commands.maintenance.topics import parse_retentions
from trotline.cli.commands.reporting.frontier import frontier_lines
from trotline.cli.commands.reporting.sites import print_sites
from trotline.cli.commands.reporting.status import DiskUsage, disk_line
from trotline.cli.terminal.output import Terminal
from trotline.cli.terminal.progress import Progress
from trotline.cli.terminal.tables import print_table
from trotline.schemas.journal import Score
from trotline.streams.topics import Topic

URL = "https://a.example/"
THIS_VERSION = (__version__, logic_digest())


def test_a_table_aligns_its_columns_and_keeps_each_row_on_one_line(capsys):
    print_table(["site", ">pages"], [["a.example", "7"], ["two\nlines", "1,200"]])
    assert capsys.readouterr().out.splitlines() == [
        "site       pages",
        "a.example      7",
        "two lines  1,200",
    ]


def test_a_log_does_not_get_a_line_for_each_new_count(capsys):
    terminal = Terminal()
    for text in ("Reading page 1 of 9", "Reading page 2 of 9", "Writing"):
        terminal.show(text)
    assert capsys.readouterr().err.splitlines() == ["Reading page 1 of 9", "Writing"]


def test_a_json_log_has_levels_and_fields(capsys, monkeypatch):
    monkeypatch.setattr(Terminal, "as_json", True)
    Terminal().say("It is parked", "red", site="a.example")
    line = orjson.loads(capsys.readouterr().err)
    assert line["level"] == "error"
    assert line["site"] == "a.example"


def test_a_terminal_gets_one_line_for_each_record(capsys):
    driver = Driver({URL: article(title="Tides")}).seed(URL).run()
    Progress(Terminal()).show_pages(driver.messages(Topic.RECORDS), with_relevance=False)
    assert capsys.readouterr().out.split() == ["content", URL, "Tides"]


@pytest.mark.parametrize(("pages", "exit_status"), [({URL: article()}, 0), ({}, 1)])
def test_a_crawl_that_fetched_nothing_has_failed(pages, exit_status):
    driver = Driver(pages).seed(URL).run()
    assert Progress(Terminal()).summarise(driver.status(), Approvals()) == exit_status


@pytest.mark.parametrize(
    ("result", "conclusion", "exit_status"),
    [
        (ReplayResult(writers={THIS_VERSION}), "match", 0),
        (ReplayResult(writers={("0.0.1", "abc")}), "match", 0),
        (ReplayResult(writers={THIS_VERSION}, mismatches=1), "mismatch", 1),
        (ReplayResult(writers={("0.0.1", "abc")}, mismatches=1), "other-version", 2),
        (ReplayResult(gaps=["partition 0, the start has expired"]), "incomplete", 2),
    ],
)
def test_what_a_replay_concludes(capsys, result, conclusion, exit_status):
    assert report_result("default", result, 1.0, as_json=True) == exit_status
    assert orjson.loads(capsys.readouterr().out)["result"] == conclusion


def test_the_frontier_shows_each_score_above_its_parts():
    queued = {"score": 1.5, "url": URL, "anchor": "", "parts": Score(base=1.5)}
    facts = {"queued": 9, "urls": [queued, queued], "liked_terms": [], "learned_terms": {}}
    headline, first, parts, *_ = frontier_lines(facts)
    assert headline == "9 URLs queued; the best 2:"
    assert first == f"  1.50  {URL}"
    assert parts.startswith("        ")
    assert "base" in parts


def test_a_long_list_of_sites_is_cut(capsys):
    site = {"site": "a.example", "state": "idle", "gear": "normal", "blocked": None, "cause": None}
    counts = {"interval": 2.0, "requests": 1200, "refusals": 0}
    print_sites([site | counts] * 52)
    _, *rows, last = capsys.readouterr().out.splitlines()
    assert len(rows) == 50
    assert rows[0].split() == ["a.example", "idle", "normal", "2", "s", "1,200", "0"]
    assert last.startswith("and 2 more")


def test_the_disk_line_leaves_out_what_is_unknown():
    assert disk_line(DiskUsage(None, None, None)) == "Disk: the broker does not tell the topics' size."
    assert "; this home takes" in disk_line(DiskUsage(1000, 2000, 3000))


def test_a_later_retention_overrides_an_earlier_one():
    retentions = parse_retentions(["all=forever", "fetches=2s", "verdicts=0"])
    assert retentions.pop(Topic.FETCHES) == 2000
    assert set(retentions.values()) == {-1}


def test_a_time_is_in_utc_unless_it_has_an_offset():
    assert parse_time("--since", "1970-01-01T08:00") == 8 * 3600
    assert parse_time("--since", "1970-01-01T08:00+08:00") == 0


@pytest.mark.parametrize(
    ("urls", "glob"),
    [
        ([f"{URL}item/1?from=a/b", f"{URL}item/2"], f"{URL}item/*"),
        ([f"{URL}a[1]/x"], f"{URL}a[[]1]/*"),
        ([URL, "https://b.example/"], "*"),
        ([""], "*"),
    ],
)
def test_a_draft_is_for_the_folder_that_its_samples_share(urls, glob):
    assert common_glob(urls) == glob
