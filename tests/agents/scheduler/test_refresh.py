"""A refresh gives a record for each page that is new, changed or gone, and for no other."""

import orjson
import pytest

from tests.support import approvals
from tests.support import driver as driver_module
from tests.support.driver import Driver
from tests.support.pages import Response, article, listing, not_found, prose, redirect
from tests.support.recorded_cluster import RecordedCluster
from trotline.agents.reader import documents
from trotline.agents.scheduler.state import known_urls
from trotline.schemas.wire import body_of, digest
from trotline.streams.topics import Topic

A = "https://a.example"
SIGN_IN = "<title>Sign in</title><form><input name=user><input type=password><button>Sign in</button></form>"


def page(name, *links, ending="", **options):
    html = article(*links, title=f"Page {name}", text=f"{prose(name, 120)} {ending}", **options)
    return Response(html, headers={"etag": f'W/"{digest(html)}"'})


def site():
    """The pages behind /hub can be reached only through it."""
    pages = {f"{A}/p{number}": page(number) for number in range(8)}
    return pages | {
        f"{A}/": page("home", "/hub", "/p0"),
        f"{A}/hub": page("hub", *(f"/p{n}" for n in range(8))),
    }


def refresh(driver, **fields):
    """Returns the change of each path that gave a record."""
    earlier = {record["id"] for record in driver.records}
    driver.publish(Topic.SEEDS, orjson.dumps({"refresh": True, **fields}))
    records = [record for record in driver.run().records if record["id"] not in earlier]
    assert len({record["url"] for record in records}) == len(records)
    assert all(record["run"] == driver.status().run for record in records)
    assert driver.status().state == "finished"
    return {record["url"].removeprefix(A): record["change"] for record in records}


def crawl(pages, **options):
    return Driver(pages, **options).seed(f"{A}/", meta={"lot": 7}).run()


def edit(pages):
    pages[f"{A}/p1"] = page(1, "/added", ending="It costs 12 now.")
    pages[f"{A}/added"] = page("added")
    del pages[f"{A}/p2"]
    pages[f"{A}/p3"] = Response("", 410)
    pages[f"{A}/p4"] = redirect("/")
    pages[f"{A}/p5"] = page(5, head='<meta name="robots" content="noindex">')
    pages[f"{A}/p6"] = not_found()
    return {"/p1": "changed", "/added": "new"} | {f"/p{number}": "gone" for number in range(2, 7)}


@pytest.mark.parametrize("shuffle", [None, 1, 2, 3, 4])
def test_exactly_the_edits_come_out_once_also_through_crashes(shuffle, monkeypatch):
    monkeypatch.setattr(known_urls, "SCANNED_PER_COMMIT", 3)
    pages = site()
    driver = crawl(pages, shuffle=shuffle)
    assert {(record["change"], record["version"], record["run"]) for record in driver.records} == {
        ("new", 1, 1)
    }
    driver.crash_at = set(range(driver.writes + 3 * shuffle, 3000, 23)) if shuffle else set()
    expected = edit(pages)
    assert refresh(driver) == expected
    assert driver.events("finished")[-1]["changes"].items() >= {"new": 1, "changed": 1, "gone": 5}.items()
    assert refresh(driver) == {}

    pages[f"{A}/p2"] = page(2)
    pages[f"{A}/p1"] = page(1)
    assert refresh(driver) == {"/p2": "new", "/p1": "changed"}
    versions = [each for each in driver.records if each["url"] == f"{A}/p1"]
    assert [(each["version"], each["depth"], each["meta"], each["duplicate_of"]) for each in versions] == [
        (version, 2, {"lot": 7}, None) for version in (1, 2, 3)
    ]
    assert len({record["id"] for record in driver.records}) == len(driver.records)
    assert [each["reason"] for each in driver.failures] == ["noindex"]
    assert RecordedCluster(driver).replay().mismatches == 0
    assert not any(each.violations for each in RecordedCluster(driver).audit().sites)


@pytest.mark.parametrize("has_etags", [True, False])
def test_an_unchanged_page_is_asked_for_once_and_stores_no_second_body(has_etags):
    pages = {url: answer if has_etags else answer.body for url, answer in site().items()}
    driver = crawl(pages)
    hits = len(driver.hits)
    stored = {(each.partition, each.offset) for each in driver.messages(Topic.FETCHES)}
    assert refresh(driver) == {}
    assert sorted((hit.url, hit.status) for hit in driver.hits[hits:]) == [
        (url, 304 if has_etags else 200) for url in sorted(pages)
    ]
    later = [each for each in driver.messages(Topic.FETCHES) if (each.partition, each.offset) not in stored]
    assert not any(body_of(each.value) for each in later)
    changes = driver.status().changes
    assert (changes.unchanged, changes.bytes_saved > 0) == (10, has_etags)


@pytest.mark.parametrize(
    "answer",
    [
        Response("Oops", 500),
        Response("", 403),
        Response("", 404),
        Response(failure="timeout"),
        Response(SIGN_IN),
        redirect("/login"),
        redirect("/portal"),
    ],
)
def test_an_outage_or_a_lost_login_changes_nothing(answer):
    pages = site()
    driver = crawl(pages)
    pages |= dict.fromkeys(pages, answer) | {f"{A}/portal": SIGN_IN}
    assert refresh(driver).keys() <= {"/portal"}
    assert driver.status().counts.failed
    pages |= site()
    driver.now += 90_000
    assert refresh(driver).keys() <= {"/portal"}
    assert driver.status().changes.unchanged >= 10


def test_members_pages_that_redirect_to_a_sign_in_page_of_any_name_are_not_gone():
    pages = site()
    driver = crawl(pages)
    pages |= {f"{A}/p1": redirect("/portal"), f"{A}/portal": SIGN_IN}
    assert refresh(driver) == {"/portal": "new"}
    assert [(each["url"], each["reason"]) for each in driver.failures] == [(f"{A}/p1", "unavailable")]


def test_the_budget_counts_each_run_and_what_it_missed_goes_first_next_time():
    driver = crawl(site())
    for _ in range(2):
        assert refresh(driver, url=f"{A}/", max_pages=5) == {}
    assert sorted(driver.requested[10:]) == sorted(site())


def test_a_new_schema_is_no_change_but_a_new_price_is():
    html = f"<title>Lantern</title><p>{prose(1, 120)}</p><meta itemprop=price content=%s>"
    pages = {f"{A}/": listing("/item/1"), f"{A}/item/1": html % 12}
    driver = crawl(pages)
    fields = [{"name": "price", "selector": "meta", "type": "attribute", "attribute": "content"}]
    driver.send_control(*approvals.approved(approvals.schema(baseSelector="html", fields=fields)))
    pages[f"{A}/item/1"] += "<!-- another body -->"
    assert refresh(driver) == {}
    pages[f"{A}/item/1"] = html % 13
    assert refresh(driver) == {"/item/1": "changed"}


def test_a_new_reader_is_no_change_and_hides_none(monkeypatch):
    pages = {url: answer.body for url, answer in site().items()}
    driver = crawl(pages)
    old_hashes = documents.hashes_of
    monkeypatch.setattr(documents, "hashes_of", lambda result: map(digest, old_hashes(result)))
    monkeypatch.setattr(driver_module, "_parsed_pages", {})
    for module in ("tests.support.driver", "trotline.agents.baselines"):
        monkeypatch.setattr(f"{module}.READER_VERSION", "the next")
    driver.crash()
    pages |= {url: f"{html}<!-- another body -->" for url, html in pages.items()}
    pages[f"{A}/p1"] = page(1, ending="It costs 12 now.")
    assert refresh(driver) == {"/p1": "changed"}


def test_the_summary_names_no_page_as_gone_that_an_outage_took():
    pages = site()
    driver = crawl(pages)
    del pages[f"{A}/p7"]
    refresh(driver)
    pages.clear()
    refresh(driver)
    gone = driver.status().counts.skipped["gone"]
    assert gone.count == 1
    assert gone.url in ("", f"{A}/p7")
