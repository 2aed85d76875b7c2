"""The list of failures, the fields that join a record to its input, and retrying."""

from collections import Counter

import orjson
import pytest

from tests.support.driver import Driver
from tests.support.pages import Response, article, in_turn, listing, prose, redirect, robots, star
from tests.support.power import PowerDriver
from tests.support.recorded_cluster import RecordedCluster
from trotline.agents.scheduler.state import known_urls
from trotline.schemas.control import CrawlCommand, SiteCommand
from trotline.streams.topics import Topic

A = "https://a.example"
B = "https://b.example"
C = "https://c.example"
BROKEN = Response("Oops", 500)


def page(name, *links, **options):
    return article(*links, title=name, text=prose(name), **options)


def by_url(entries):
    return {entry["url"]: entry for entry in entries}


def retry(driver, **fields):
    driver.publish(Topic.SEEDS, orjson.dumps({"retry_failed": True, **fields}))
    return driver.run()


def test_a_record_says_how_its_page_was_reached():
    pages = {
        f"{A}/": listing("/old", "/notes.md"),
        f"{A}/old": redirect(f"{B}/hop"),
        f"{B}/hop": redirect("/new"),
        f"{B}/new": page("new"),
        f"{A}/notes.md": Response("# Notes\n\nSome.", headers={"content-type": "text/plain"}),
    }
    driver = Driver(pages).seed(f"{A}/", scope="any").run()
    ways = {
        each["url"]: (each["requested_url"], each["found_on"], each["content_type"])
        for each in driver.records
    }
    assert ways == {
        f"{A}/": (f"{A}/", None, "text/html"),
        f"{B}/new": (f"{A}/old", f"{A}/", "text/html"),
        f"{A}/notes.md": (f"{A}/notes.md", f"{A}/", "text/markdown"),
    }
    assert driver.failures == []


def test_a_page_has_the_same_page_id_in_every_crawl_however_it_is_spelt():
    pages = {f"{A}/a": page("a"), f"{A}/a?utm_source=x": page("a"), f"{A}/b": page("b")}
    driver = Driver(pages).seed(f"{A}/a", f"{A}/b").seed(f"{A}/a?utm_source=x", crawl="other").run()
    assert len({record["id"] for record in driver.records}) == 3
    assert sorted(Counter(record["page_id"] for record in driver.records).values()) == [1, 2]


def troubled_site():
    links = ["/gone", "/broken", "/private/x", "/picture", "/hidden", "/moved", "/deep"]
    return {
        f"{A}/robots.txt": robots("User-agent: *\nDisallow: /private/"),
        f"{A}/": listing(*links),
        f"{A}/broken": BROKEN,
        f"{A}/picture": Response(b"\x89PNG", headers={"content-type": "image/png"}),
        f"{A}/hidden": page("hidden", head='<meta name="robots" content="noindex">'),
        f"{A}/moved": redirect("/nowhere"),
        f"{A}/deep": page("deep", "/deeper"),
        f"{A}/deeper": page("deeper"),
        f"{B}/robots.txt": Response(failure="unknown-host"),
    }


@pytest.mark.parametrize("shuffle", [None, 1, 2, 3])
def test_each_url_without_a_record_is_published_once_and_before_the_end(shuffle):
    driver = Driver(troubled_site(), shuffle=shuffle)
    driver.crash_at = set(range(20 + shuffle, 900, 37)) if shuffle else set()
    driver.seed(f"{A}/", f"{B}/", max_depth=1, meta={"lot": 7}).run()

    messages = driver.json(Topic.FAILURES)
    rows = sorted(
        (each["url"], each["state"], each["reason"], each["status"], each["tries"]) for each in messages
    )
    assert rows == [
        (f"{A}/broken", "failed", "http-500", 500, 5),
        (f"{A}/deeper", "skipped", "max-depth", None, 0),
        (f"{A}/gone", "failed", "http-404", 404, 1),
        (f"{A}/hidden", "skipped", "noindex", 200, 1),
        (f"{A}/moved", "failed", "http-404", 404, 1),
        (f"{A}/picture", "skipped", "not-a-page", 200, 1),
        (f"{A}/private/x", "skipped", "robots", None, 0),
        (f"{B}/", "failed", "unknown-host", None, 2),
    ]
    entries = by_url(messages)
    assert entries[f"{A}/moved"]["final_url"] == f"{A}/nowhere"
    assert [entries[url]["found_on"] for url in (f"{A}/moved", f"{A}/deeper", f"{B}/")] == [
        f"{A}/",
        f"{A}/deep",
        None,
    ]
    assert all(each["meta"] == {"lot": 7} for each in messages)
    assert driver.finished["failed"] == 4
    finished_at = driver.messages(Topic.EVENTS)[-1].published_at
    assert all(message.published_at <= finished_at for message in driver.messages(Topic.FAILURES))
    assert RecordedCluster(driver).replay().mismatches == 0


def test_a_url_that_passes_its_last_try_is_never_listed():
    pages = star(A, 2) | {f"{A}/p0": in_turn(*[BROKEN] * 4, page("back"))}
    driver = Driver(pages).seed(f"{A}/").run()
    assert len(driver.records) == 3
    assert driver.messages(Topic.FAILURES) == []


def test_a_crawl_that_ends_without_last_tries_still_lists_what_failed():
    driver = Driver({f"{B}/robots.txt": Response(failure="no-connection")}).seed(f"{B}/").run()
    assert [(each["url"], each["reason"]) for each in driver.failures] == [(f"{B}/", "no-connection")]

    driver = Driver(star(A, 100) | {f"{B}/robots.txt": Response(failure="no-connection")})
    driver.seed(f"{A}/", f"{B}/").run(30)
    assert driver.status().counts.failed
    assert driver.failures == []
    driver.send_control(CrawlCommand(crawl_id=driver.status().id, action="stop")).run()
    assert driver.finished["reason"] == "stopped"
    assert [each["url"] for each in driver.failures] == [f"{B}/"]


def test_an_entry_is_withdrawn_when_its_url_is_queued_again():
    driver = Driver(star(A, 10) | star(B, 60)).seed(f"{A}/", f"{B}/").run(8)
    driver.send_control(SiteCommand(site="a.example", action="stop")).run(5)
    assert {each["reason"] for each in driver.failures} == {"site-stopped"}
    driver.send_control(SiteCommand(site="a.example", action="resume")).run()
    assert driver.failures == []
    assert len(driver.records) == 72


def rows_and_their_web():
    pages = {
        f"{A}/page": page("page"),
        f"{A}/page?utm_source=x": page("page"),
        f"{A}/one": redirect(f"{B}/hop"),
        f"{C}/two": redirect(f"{B}/hop"),
        f"{C}/three": redirect(f"{A}/one"),
        f"{B}/hop": redirect(f"{A}/page"),
        f"{A}/dead-1": redirect(f"{B}/gone"),
        f"{C}/dead-2": redirect(f"{B}/gone"),
        f"{A}/ping": redirect(f"{B}/pong"),
        f"{B}/pong": redirect(f"{A}/ping"),
    }
    urls = [url for url in pages if url != f"{B}/hop"] + [f"{A}/page", f"{C}/two"]
    return urls, pages


def seed_rows(driver, urls, **fields):
    for row, url in enumerate(urls):
        driver.seed(url, meta={"row": row}, more=row + 1 < len(urls), scope="seeds", **fields)
    return driver


@pytest.mark.parametrize("shuffle", [None, *range(6)])
def test_every_row_has_one_answer_also_when_rows_lead_to_one_page(shuffle):
    urls, pages = rows_and_their_web()
    driver = Driver(pages, shuffle=shuffle)
    driver.crash_at = set(range(15 + shuffle, 900, 41)) if shuffle else set()
    seed_rows(driver, urls).run()
    # A resumed crawl is given its seeds again.
    seed_rows(driver, urls).run()

    (record,) = driver.records
    answers = [(record["meta"]["row"], record["requested_url"])]
    answers += [(each["meta"]["row"], each["url"]) for each in driver.failures]
    assert sorted(answers) == list(enumerate(urls))
    for entry in driver.failures:
        if entry["url"].endswith(("ping", "pong")):
            assert entry["reason"] == "redirect-loop"
        elif "dead" in entry["url"]:
            assert entry["final_url"] == f"{B}/gone"
        else:
            assert (entry["reason"], entry["page_id"]) == ("same-page", record["page_id"])


def test_a_seed_for_a_page_that_a_link_has_led_to_is_answered():
    driver = Driver(star(A, 2)).seed(f"{A}/").run().seed(f"{A}/p1", meta={"row": 1}).run()
    (entry,) = driver.failures
    assert (entry["meta"], entry["page_id"]) == ({"row": 1}, by_url(driver.records)[f"{A}/p1"]["page_id"])


@pytest.mark.parametrize("shuffle", [None, 1, 2])
def test_a_retry_asks_only_for_what_failed_and_follows_its_links(shuffle, monkeypatch):
    monkeypatch.setattr(known_urls, "SCANNED_PER_COMMIT", 2)
    pages = troubled_site()
    driver = Driver(pages, shuffle=shuffle).seed(f"{A}/", f"{B}/", meta={"lot": 7}).run()
    earlier = len(driver.requested)

    pages |= {f"{A}/broken": page("mended", "/behind"), f"{A}/behind": page("behind"), f"{B}/": page("b")}
    del pages[f"{B}/robots.txt"]
    retry(driver)
    assert sorted(driver.requested[earlier:]) == [
        f"{A}/behind",
        f"{A}/broken",
        f"{A}/gone",
        f"{A}/nowhere",
        f"{B}/",
    ]
    mended = by_url(driver.records)[f"{A}/broken"]
    assert (mended["depth"], mended["found_on"], mended["meta"]) == (1, f"{A}/", {"lot": 7})
    failed = {each["url"]: each["tries"] for each in driver.failures if each["state"] == "failed"}
    assert failed == {f"{A}/gone": 2, f"{A}/moved": 2}
    assert [(each["run"], each["failed"]) for each in driver.events("finished")] == [(1, 4), (2, 2)]
    assert len({record["crawl_id"] for record in driver.records}) == 1
    assert RecordedCluster(driver).replay().mismatches == 0


def test_a_retry_needs_no_budget_and_takes_none():
    pages = star(A, 10) | {f"{A}/p0": in_turn(Response("", 404), page("back"))}
    driver = retry(Driver(pages).seed(f"{A}/", max_pages=4).run())
    assert [(each["pages"], each["records"]) for each in driver.events("finished")] == [(4, 3), (4, 4)]


def test_a_retry_reaches_the_failures_of_the_first_release():
    pages = star(A, 2) | {f"{A}/p0": in_turn(Response("", 404), page("back")), f"{A}/p1": Response("", 404)}
    driver = Driver(pages)
    driver.rules = 1
    driver.seed(f"{A}/").run()
    assert driver.failures == []
    driver.rules = 2
    driver.crash()
    driver.seed(f"{A}/", retry_failed=True).run()
    assert by_url(driver.records).keys() == {f"{A}/", f"{A}/p0"}
    assert by_url(driver.failures).keys() == {f"{A}/p1"}


@pytest.mark.parametrize(
    ("fields", "cause"),
    [({"crawl": "nobody"}, "no such"), ({"fresh": True}, "only one"), ({"max_pages": 5}, "no options")],
)
def test_a_retry_that_cannot_be_meant_is_a_dead_letter(fields, cause):
    driver = retry(Driver(star(A, 1)).seed(f"{A}/").run(), **fields)
    (letter,) = driver.json(Topic.DEAD_LETTERS)
    assert cause in letter["reason"]
    assert len(driver.events("finished")) == 1


def test_failures_that_a_power_cut_took_are_published_again():
    driver = PowerDriver(troubled_site()).seed(f"{A}/").run()
    before = sorted(each["url"] for each in driver.failures)
    driver.cut_power(lambda topic: 3 if topic == Topic.FAILURES else 0)
    assert len(driver.failures) < len(before)
    driver.recover().run()
    assert sorted(each["url"] for each in driver.json(Topic.FAILURES)) == before
