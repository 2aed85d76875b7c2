"""Pausing, resuming and stopping one site."""

import pytest

from tests.support.driver import Driver
from tests.support.pages import Response, article, in_turn, listing, robots, star
from tests.support.recorded_cluster import RecordedCluster
from trotline.schemas.control import SiteCommand
from trotline.summary import summary

A = "https://a.example"
B = "https://b.example"
PAGES = star(A, 20) | star(B, 20)


def urls_requested(driver, origin):
    return sum(url.startswith(origin) for url in set(driver.requested))


def test_a_paused_site_is_left_alone_through_a_crash_and_goes_on_when_resumed():
    driver = Driver(PAGES).seed(f"{A}/", f"{B}/").run(6)
    driver.send_control(SiteCommand(site="a.example", action="pause"))
    before = urls_requested(driver, A)
    driver.run(10).crash()
    driver.run(100)
    assert urls_requested(driver, A) == before
    assert urls_requested(driver, B) == 21
    assert [(wait.site, wait.why) for wait in driver.status().waits] == [("a.example", "paused")]
    driver.send_control(SiteCommand(site="a.example", action="resume"))
    assert driver.run().finished["records"] == 42


def test_a_paused_site_with_the_best_urls_holds_back_no_other():
    pages = PAGES | {f"{A}/": star("", 20)["/"].replace("more", "battery")}
    for partitions in (1, 4):
        driver = Driver(pages, partitions=partitions)
        driver.seed(f"{A}/", f"{B}/", about=["battery"], max_pages=12).run(3)
        driver.send_control(SiteCommand(site="a.example", action="pause"))
        assert driver.run().finished["reason"] == "max-pages"
        assert urls_requested(driver, B) >= 10


def test_a_command_for_one_crawl_leaves_the_other_and_a_stop_skips_what_is_queued():
    driver = Driver(PAGES).seed(f"{A}/").seed(f"{A}/", crawl="other").run(12)
    driver.send_control(SiteCommand(site="a.example", action="stop", crawl_id=driver.status().id))
    stopped = driver.run().status().counts
    assert stopped.skipped["site-stopped"].count == 21 - stopped.records > 10
    assert driver.status("other").counts.records == 21


def tell_a(driver, action):
    return driver.send_control(SiteCommand(site="a.example", action=action))


@pytest.mark.parametrize("shuffle", [None, 1, 2])
def test_a_stopped_site_that_is_resumed_gets_its_urls_back_as_they_were(shuffle):
    pages = PAGES | {f"{A}/p0": in_turn(Response(status=500), article())}
    driver = Driver(pages, shuffle=shuffle).seed(f"{A}/", f"{B}/", meta={"lot": 7}).run(6)
    tell_a(driver, "stop").run(4).crash()
    tell_a(driver, "resume").run()
    assert (driver.finished["records"], driver.finished["pages"], driver.finished["skipped"]) == (42, 42, 0)
    assert sorted(record["depth"] for record in driver.records) == [0] * 2 + [1] * 40
    assert all(record["meta"] == {"lot": 7} for record in driver.records)
    assert RecordedCluster(driver).replay().mismatches == 0


@pytest.mark.parametrize("writes", range(1, 24, 3))
def test_a_crash_does_not_lose_the_resumption(writes):
    driver = Driver(star(A, 4) | star(B, 8)).seed(f"{A}/", f"{B}/").run(5)
    tell_a(driver, "stop").run(2)
    driver.crash_at = {driver.writes + writes}
    assert tell_a(driver, "resume").run().finished["records"] == 14


@pytest.mark.parametrize("fields", [{}, {"crawl_id": "00000000000000aa"}], ids=["seed", "crawl"])
def test_after_the_crawls_end_any_seed_brings_them_back(fields):
    driver = Driver(PAGES).seed(f"{A}/", f"{B}/", **fields).run(6)
    tell_a(driver, "stop").run()
    assert "trotline resume --site" in summary(driver.status())[-1]
    before = len(driver.all_hits)
    assert len(tell_a(driver, "resume").run().all_hits) == before
    driver.seed(f"{B}/", **fields).run()
    assert sorted(driver.requested) == sorted(PAGES)
    assert driver.status().counts.skipped == {}


def test_a_seed_does_not_lift_the_stop():
    driver = Driver(PAGES).seed(f"{A}/").run(6)
    before = len(tell_a(driver, "stop").run().all_hits)
    skipped = driver.finished["skipped"]
    driver.seed(f"{A}/p19").run()
    assert len(driver.all_hits) == before
    assert driver.events("finished")[-1]["skipped"] == skipped


def test_a_url_that_the_first_release_skipped_can_be_seeded():
    driver = Driver(PAGES)
    driver.rules = 1
    tell_a(driver.seed(f"{A}/").run(6), "stop").run()
    tell_a(driver, "resume").run().crash()
    driver.rules = 2
    assert driver.seed(f"{A}/p19").run().requested[-1] == f"{A}/p19"
    assert RecordedCluster(driver).replay().mismatches == 0


def test_more_urls_than_one_commit_holds_are_brought_back():
    pages = {f"{A}/": listing(*(f"/{'long' * 50}{n}" for n in range(900)))}
    driver = Driver(pages).seed(f"{A}/", max_pages=3).run(3)
    tell_a(driver, "stop").run()
    tell_a(driver, "resume").seed(f"{A}/").run()
    counts = driver.status().counts
    assert (counts.queued, counts.skipped) == (897, {})


@pytest.mark.parametrize("is_resumed", [False, True])
def test_a_sitemap_that_is_stopped_before_its_retry_takes_no_page_from_the_budget(is_resumed):
    busy = Response(status=429, headers={"retry-after": "30"})
    sitemap = Response(f"{A}/p0\n", headers={"content-type": "text/plain"})
    pages = star(B, 40) | {
        f"{A}/robots.txt": robots(f"Sitemap: {A}/sitemap.txt"),
        f"{A}/sitemap.txt": in_turn(busy, sitemap),
        f"{A}/": article(),
        f"{A}/p0": PAGES[f"{A}/p0"],
    }
    driver = Driver(pages).seed(f"{A}/", f"{B}/", max_pages=35).run(10)
    assert driver.requested.count(f"{A}/sitemap.txt") == 1
    driver.send_control(SiteCommand(site="a.example", action="stop"))
    driver.run(2)
    if is_resumed:
        driver.send_control(SiteCommand(site="a.example", action="resume"))
    driver.run()
    assert driver.requested.count(f"{A}/sitemap.txt") == (2 if is_resumed else 1)
    assert driver.finished["pages"] == driver.finished["records"] == 35
