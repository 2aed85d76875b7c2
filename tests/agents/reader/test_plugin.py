"""The operator's own classifier and scorer."""

from pathlib import Path

import pytest

from tests.support.driver import Driver
from tests.support.pages import article, listing, prose
from trotline.agents.reader.plugin import Plugin
from trotline.schemas.errors import UsageError

A = "https://a.example"
EXAMPLE = str(Path(__file__).parents[3] / "examples/plugin.py")
PATHS = ["/2019/a", "/2026/b", "/2024/c"]
PAGES = {f"{A}/": listing(*PATHS)} | {A + path: article(text=prose(path)) for path in PATHS}


def crawl(plugin, pages=PAGES, **fields):
    return Driver(pages, plugin=plugin).seed(f"{A}/", **fields).run()


def write_plugin(tmp_path, source):
    path = tmp_path / "mine.py"
    path.write_text(source)
    return str(path)


@pytest.mark.parametrize("about", [[], ["harbour"]])
def test_the_example_puts_new_pages_first(about):
    assert crawl("", about=about).requested[1] == f"{A}/2019/a"
    assert crawl(EXAMPLE, about=about).requested[1:] == [f"{A}/2026/b", f"{A}/2024/c", f"{A}/2019/a"]


def test_the_example_classifies_some_pages_and_leaves_the_rest():
    pages = PAGES | {f"{A}/2026/b": article(text=f"{prose(1, 200)} It is no longer available.")}
    classes = {record["url"]: record["page_class"] for record in crawl(EXAMPLE, pages).records}
    assert classes[f"{A}/2026/b"] == "junk"
    assert classes[f"{A}/2024/c"] == "content"


@pytest.mark.parametrize(
    ("source", "error"),
    [
        ("def classify(page): return 1 / 0", "ZeroDivisionError"),
        ("def classify(page): return 'spam'", "it gave 'spam'"),
        ("def score(link, page): return float('nan')", "NaN"),
        ("def score(link, page): raise SystemExit", "SystemExit"),
    ],
)
def test_a_hook_that_fails_raises_an_alert_and_changes_nothing(tmp_path, source, error):
    driver = crawl(write_plugin(tmp_path, source))
    assert driver.records == crawl("").records
    (alert,) = driver.events("alert")
    assert alert["kind"] == "reader-trouble"
    assert error in alert["message"]


@pytest.mark.parametrize(("source", "error"), [("def classify(:", "SyntaxError"), ("x = 1", "must define")])
def test_a_file_that_is_not_a_plug_in_is_refused(tmp_path, source, error):
    with pytest.raises(UsageError, match=error):
        Plugin.load(write_plugin(tmp_path, source))


def test_a_plug_in_sees_the_metadata_and_adds_fields(tmp_path):
    source = """
import datetime

def record_fields(page):
    lot = page.meta.pop("lot")
    return {"day": datetime.date.fromisoformat(page.published), "by": page.author, "lot": lot}
"""
    head = '<meta name="author" content="The Office"><meta name="date" content="2026-12-01">'
    pages = {f"{A}/": article(head=head)}
    (record,) = crawl(write_plugin(tmp_path, source), pages, meta={"lot": 7}).records
    assert record["extra"] == {"day": "2026-12-01", "by": "The Office", "lot": 7}
    assert record["meta"] == {"lot": 7}


@pytest.mark.parametrize("result", ["[1]", "{'a': object()}", "{'a': 'x' * 300_000}"])
def test_fields_that_cannot_be_stored_cost_no_record(tmp_path, result):
    driver = crawl(write_plugin(tmp_path, f"def record_fields(page): return {result}"))
    assert [record["extra"] for record in driver.records] == [{}] * 4
    (alert,) = driver.events("alert")
    assert "record_fields failed" in alert["message"]


def test_a_plug_in_drops_a_link_only_by_saying_no(tmp_path):
    source = "def follow_link(link, page):\n    if '2019' in link.url:\n        return False"
    driver = crawl(write_plugin(tmp_path, source))
    assert sorted(driver.requested) == [f"{A}/", f"{A}/2024/c", f"{A}/2026/b"]
    assert driver.status().counts.links_dropped["plug-in"].url == f"{A}/2019/a"


@pytest.mark.parametrize(
    ("name", "hook"),
    [
        ("scroe", "score"),
        ("score_link", "score"),
        ("followLink", "follow_link"),
        ("follow", "follow_link"),
        ("fields", "record_fields"),
        ("record_field", "record_fields"),
    ],
)
def test_a_misspelt_hook_gets_a_warning(tmp_path, name, hook):
    plugin = Plugin.load(write_plugin(tmp_path, f"def classify(page): pass\ndef {name}(*args): pass"))
    (warning,) = plugin.warnings
    assert f"never calls {name}; did you mean {hook}(" in warning


def test_helpers_and_imports_get_none(tmp_path):
    source = (
        "from dataclasses import fields\ndef classify(p): pass\ndef classify_text(t): pass\ndef year(u): pass"
    )
    assert Plugin.load(write_plugin(tmp_path, source)).warnings == []


def test_a_plug_in_with_only_a_misspelt_hook_is_refused_with_the_hint(tmp_path):
    with pytest.raises(UsageError, match="never calls clasify; did you mean classify"):
        Plugin.load(write_plugin(tmp_path, "def clasify(page): pass"))
