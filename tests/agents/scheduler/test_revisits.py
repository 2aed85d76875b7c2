"""A standing crawl visits each page within its bounds, and more often if it changes."""

import itertools
from collections import Counter

import pytest

from tests.support import driver as driver_module
from tests.support.driver import START, Driver
from tests.support.pages import Response, article, listing, prose, response_for, robots
from tests.support.recorded_cluster import RecordedCluster
from trotline.agents.intake.options import check_options
from trotline.agents.reader import documents
from trotline.schemas.control import CrawlCommand
from trotline.schemas.errors import UsageError
from trotline.schemas.wire import digest, timestamp

A = "https://a.example"
HOUR = 3600


def page(name, ending=""):
    return article(title=f"Page {name}", text=f"{prose(name, 120)} {ending}")


def standing(pages, revisit="1m..4h", shuffle=None, **fields):
    """`pages` is given the seconds since the start."""
    driver = Driver(lambda url: response_for(pages(driver.now - START), url), shuffle=shuffle)
    return driver.seed(f"{A}/", revisit=revisit, **fields)


def news(seconds):
    """A story comes out every 20 minutes, and a price changes every 10."""
    stories = [f"/story/{number}" for number in range(3 + int(seconds // 1200))]
    pages = {A + path: page(path) for path in stories}
    pages[f"{A}/shop/price"] = page("price", f"It costs {int(seconds // 600)} now.")
    return pages | {f"{A}/": listing("/shop/price", *[(path, f"Story {path}") for path in stories])}


def gaps_by_url(driver):
    times = {}
    for hit in driver.hits:
        times.setdefault(hit.url, []).append(hit.at)
    del times[f"{A}/robots.txt"]
    return {url: [later - earlier for earlier, later in itertools.pairwise(at)] for url, at in times.items()}


@pytest.mark.parametrize("shuffle", [None, 1])
def test_busy_pages_are_visited_often_and_all_within_the_bounds(shuffle):
    driver = standing(news, shuffle=shuffle)
    driver.crash_at = set(range(100, 9000, 701)) if shuffle else set()
    driver.run(8 * HOUR)
    assert driver.status().state == "running"
    visits = Counter(driver.requested)
    assert min(visits[f"{A}/"], visits[f"{A}/shop/price"]) > 3 * visits[f"{A}/story/0"] > 3
    gaps = [gap for each in gaps_by_url(driver).values() for gap in each]
    assert max(gaps) < 4 * HOUR + 10
    assert shuffle or min(gaps) >= 60

    by_path = Counter((each["url"].removeprefix(A), each["change"]) for each in driver.records)
    assert all(by_path[f"/story/{number}", "new"] == 1 for number in range(25))
    assert not any(change != "new" for path, change in by_path if "story" in path)
    prices = [each for each in driver.records if each["url"].endswith("price")]
    assert [each["version"] for each in prices] == list(range(1, len(prices) + 1))
    assert len({each["text"] for each in prices}) == len(prices) > 30

    trace = RecordedCluster(driver).why(f"{A}/story/0")
    assert driver.now < trace.next_visit_at <= driver.now + 4 * HOUR
    assert "it may change every" in trace.next_visit_reason
    told_at = [each["at"] for each in driver.events("alert") if each["kind"] == "changes"]
    assert 10 < len(told_at) <= 8 * 12
    driver.crash_at = set()
    driver.send_control(CrawlCommand(crawl_id=driver.status().id, action="stop")).run()
    assert driver.finished["reason"] == "stopped"
    assert RecordedCluster(driver).replay().mismatches == 0


def still(count):
    pages = {f"{A}/p{number}": page(number) for number in range(count)}
    return pages | {f"{A}/": listing(*(f"/p{number}" for number in range(count)))}


def test_one_interval_is_kept_and_the_page_limit_counts_only_distinct_urls():
    pages = still(10)
    driver = standing(lambda _: pages, "10m", max_pages=4, max_time="1h").run()
    assert (driver.finished["reason"], driver.finished["pages"], driver.finished["records"]) == (
        "max-time",
        4,
        4,
    )
    gaps = gaps_by_url(driver)
    assert [len(each) for each in gaps.values()] == [5] * 4
    assert [each["kind"] for each in driver.events("alert")].count("page-limit") == 1
    assert all(600 <= gap < 610 for each in gaps.values() for gap in each)


def test_a_stopped_crawl_goes_on_with_its_schedule_and_a_higher_limit():
    pages = still(10)
    driver = standing(lambda _: pages, "10m", max_pages=4).run(100)
    driver.send_control(CrawlCommand(crawl_id=driver.status().id, action="stop")).run()
    driver.seed(f"{A}/", revisit="10m", max_pages=100).run(1000)
    assert len(driver.records) == 11
    gaps = gaps_by_url(driver).values()
    assert all(len(each) == 1 and 600 <= each[0] < 610 for each in gaps)


def test_new_pages_and_revisits_take_turns_and_an_alert_says_that_the_pace_is_too_slow():
    pages = still(60)
    driver = standing(lambda _: pages, "10s").run(300)
    assert len(driver.records) == 61
    first_sixty = driver.requested[:60]
    assert 20 < len(first_sixty) - len(set(first_sixty)) <= 30
    assert min(driver.gaps()) >= 1
    (alert,) = [each for each in driver.events("alert") if each["kind"] == "behind-schedule"]
    assert "--revisit allows 10 s" in alert["message"]


def test_a_removed_page_is_gone_but_an_outage_takes_none():
    pages = still(5)

    def at(seconds):
        if HOUR < seconds < 2 * HOUR:
            return {}
        if 3 * HOUR < seconds < 5 * HOUR:
            return dict.fromkeys(pages, Response("", 503))
        return pages if seconds < 7 * HOUR else pages | {f"{A}/p1": Response("", 404)}

    driver = standing(at, "10m").run(8 * HOUR)
    assert [(each["url"], each["change"]) for each in driver.records[6:]] == [(f"{A}/p1", "gone")]
    assert driver.records[6]["fetched_at"] > timestamp(START + 7 * HOUR)


def test_a_sitemaps_date_brings_a_visit_forward():
    def at(seconds):
        is_later = seconds > 3 * 86_400
        date = timestamp(START + 3 * 86_400 * is_later)[:10]
        entries = f"<url><loc>{A}/p0</loc><lastmod>{date}</lastmod></url>"
        return still(1) | {
            f"{A}/robots.txt": robots(f"Sitemap: {A}/map.xml"),
            f"{A}/map.xml": Response(f"<urlset>{entries}</urlset>", headers={"content-type": "text/xml"}),
            f"{A}/p0": page(0, "It is different now." * is_later),
        }

    driver = standing(at, "6h..300d").run(7 * 86_400)
    changed_at = next(hit.at for hit in driver.hits if hit.url.endswith("/p0") and hit.at > 3 * 86_400)
    assert any(hit.url.endswith("map.xml") and 0 < changed_at - hit.at < 10 for hit in driver.hits)
    assert driver.records[-1]["change"] == "changed"


def test_a_new_reader_is_no_change_and_hides_none(monkeypatch):
    def at(seconds):
        pages = still(3) | {f"{A}/p1": page(1, "It is different now." * (seconds > 1000))}
        return {url: f"{html}<!-- {seconds > 1000} -->" for url, html in pages.items()}

    driver = standing(at, "10m").run(900)
    old_hashes = documents.hashes_of
    monkeypatch.setattr(documents, "hashes_of", lambda result: map(digest, old_hashes(result)))
    monkeypatch.setattr(driver_module, "_parsed_pages", {})
    for module in ("tests.support.driver", "trotline.agents.baselines"):
        monkeypatch.setattr(f"{module}.READER_VERSION", "the next")
    driver.crash()
    driver.run(HOUR)
    assert [(each["url"], each["change"]) for each in driver.records[4:]] == [(f"{A}/p1", "changed")]


def test_the_state_does_not_grow_with_the_versions_of_a_page():
    def at(seconds):
        return still(1) | {f"{A}/p0": article(text=prose(int(seconds // 60), 150))}

    driver = standing(at, "1m").run(600)
    rows = sum(map(len, driver.stores))
    driver.run(HOUR)
    assert len(driver.records) > 50
    assert sum(map(len, driver.stores)) <= rows + 5


def test_a_sitemap_that_is_read_often_does_not_use_up_the_sites_megabytes():
    sitemap = f"<urlset><url><loc>{A}/p0</loc></url></urlset><!-- {'x' * 200_000} -->"
    pages = still(1) | {
        f"{A}/robots.txt": robots(f"Sitemap: {A}/map.xml"),
        f"{A}/map.xml": Response(sitemap, headers={"content-type": "text/xml"}),
    }
    driver = Driver(pages, site_megabytes=1).seed(f"{A}/", revisit="1m").run(630)
    assert driver.requested.count(f"{A}/map.xml") > 9


def test_a_standing_crawl_of_a_dead_seed_ends():
    driver = standing(lambda _: {}).run(HOUR)
    assert (driver.finished["reason"], driver.finished["failed"]) == ("done", 1)


@pytest.mark.parametrize("text", ["soon", "7d..1h", "0", "1h..", "1h..9999d"])
def test_bounds_that_make_no_sense_are_refused(text):
    with pytest.raises(UsageError, match=r"10m\.\.7d"):
        check_options({"revisit": text})
