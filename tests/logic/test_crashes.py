"""A worker dies at each write of a crawl in turn, and the crawl must come out the same."""

import random
from collections import Counter

import pytest

from tests.support.driver import Driver
from tests.support.pages import Answer, article, listing, redirect, robots
from trotline.streams.topics import Topic

SITES = [f"https://s{n}.example" for n in range(3)]


def small_web():
    pages = {}
    for number, site in enumerate(SITES):
        following = SITES[(number + 1) % len(SITES)]
        pages[f"{site}/"] = listing("/a", "/moved", "/private", "/gone", f"{following}/")
        pages[f"{site}/a"] = article(f"{following}/b")
        pages[f"{site}/b"] = Answer(article(), seconds=0.5)
        pages[f"{site}/moved"] = redirect("/a")
        pages[f"{site}/robots.txt"] = robots("User-agent: *\nDisallow: /private")
    return pages


def crawl(shuffle, crash_at=(), **fields):
    driver = Driver(small_web(), partitions=3, shuffle=shuffle)
    driver.crash_at = set(crash_at)
    return driver.seed(f"{SITES[0]}/", scope="any", **fields).run()


def check_promises(driver, pages):
    finished = driver.finished
    assert len(driver.events("started")) == 1
    assert len(set(driver.asked)) == finished["pages"] == pages
    assert len({record["id"] for record in driver.records}) == len(driver.records) == finished["records"]
    repeated = Counter(hit.url for hit in driver.hits) - Counter({hit.url for hit in driver.hits})
    assert not repeated - Counter(driver.lost_requests)
    assert min(gap for site in SITES for gap in driver.gaps(site)) >= 2
    last_record = max(message.published_at for message in driver.messages(Topic.RECORDS))
    assert last_record <= driver.messages(Topic.EVENTS)[-1].published_at
    assert driver.status().state == "finished"
    assert driver.messages(Topic.DEAD_LETTERS) == []


def check_whole_crawl(driver):
    check_promises(driver, pages=15)
    counts = {name: driver.finished[name] for name in ("reason", "records", "failed", "skipped", "queued")}
    assert counts == {"reason": "done", "records": 9, "failed": 3, "skipped": 6, "queued": 0}


def test_a_crash_at_any_write_loses_and_doubles_nothing():
    for write in range(1, crawl(shuffle=1).writes + 1):
        check_whole_crawl(crawl(shuffle=1, crash_at=[write]))


def test_a_crash_at_any_write_keeps_the_budget():
    for write in range(1, crawl(shuffle=2, max_pages=7).writes + 1):
        driver = crawl(shuffle=2, crash_at=[write], max_pages=7)
        check_promises(driver, pages=7)
        assert driver.finished["reason"] == "max-pages"


@pytest.mark.parametrize("seed", range(20))
def test_crashes_during_recovery_too(seed):
    check_whole_crawl(crawl(shuffle=seed, crash_at=random.Random(seed).sample(range(1, 1500), 40)))
