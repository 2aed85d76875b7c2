"""One heavy crawl does not hold up the others, and no site waits much longer than the rest."""

from collections import defaultdict
from itertools import pairwise

import pytest

from tests.support.driver import Driver
from tests.support.pages import Response, article, listing
from tests.support.recorded_cluster import RecordedCluster
from trotline.agents.scheduler.state import reserve_sites
from trotline.schemas.journal import UrlsDiscovered

SMALL = "https://small.example"


def sites(count, name="heavy"):
    return [f"https://{name}{number}.example/" for number in range(count)]


def slow_unless_small(url):
    if url.startswith(SMALL):
        return listing("/1", "/2") if url == f"{SMALL}/" else None
    return Response(status=404, seconds=25)


def test_sites_that_hang_leave_slots_to_a_crawl_that_comes_later():
    driver = Driver(slow_unless_small, concurrency=200, delay=0, floor=0)
    driver.seed(*sites(200), crawl="one").run(1)
    driver.seed(*sites(200, "other"), crawl="other").run(1)
    driver.seed(f"{SMALL}/", crawl="small").run(1)
    assert driver.status("small").state == "finished"
    assert driver.run().most_in_flight <= 200
    assert RecordedCluster(driver, "one").replay().mismatches == 0


def test_a_crawl_that_is_alone_gets_nine_tenths_of_the_slots():
    driver = Driver(slow_unless_small, concurrency=40).seed(*sites(100)).run()
    assert driver.most_in_flight == 36
    assert driver.finished["pages"] == 100


def test_sites_take_turns_when_more_are_due_than_there_are_slots():
    def endless(url):
        if url.endswith("robots.txt"):
            return None
        return Response(body=listing(f"/{int(url.rpartition('/')[2] or 0) + 1}"), seconds=1)

    driver = Driver(endless, partitions=1, concurrency=2, delay=0, floor=0)
    driver.seed(*sites(10), max_pages=0, max_depth=0, sitemaps=False, about=["harbour"]).run(60)
    times = defaultdict(list)
    for hit in driver.hits:
        times[hit.url.split("/")[2]].append(hit.at)
    gaps = [later - earlier for each in times.values() for earlier, later in pairwise([0, *each, 60])]
    assert len(times) == 10
    assert max(gaps) < 6


def long_list(count):
    entries = "".join(f"<url><loc>https://heavy.example/{number}</loc></url>" for number in range(count))
    body = f'<urlset xmlns="http://www.sitemaps.org/schemas/sitemap/0.9">{entries}</urlset>'
    return {"https://heavy.example/map.xml": Response(body=body, headers={"content-type": "application/xml"})}


def test_links_that_come_in_bulk_are_queued_in_slices_and_the_crawl_waits_for_the_last():
    driver = Driver(long_list(3000)).seed("https://heavy.example/map.xml", max_pages=1).run()
    per_commit = [
        sum(len(each.urls) for each in commit.decisions if isinstance(each, UrlsDiscovered))
        for commit in driver.commits
    ]
    # The sitemap's own commit takes the first 500.
    assert sorted(per_commit)[-2:] == [100, 500]
    assert (driver.finished["pages"], driver.finished["queued"]) == (1, 2999)
    assert RecordedCluster(driver).replay().mismatches == 0


@pytest.mark.parametrize("crash_at", range(20, 110, 7))
def test_no_link_is_lost_from_the_backlog_in_a_crash(crash_at):
    driver = Driver(long_list(1500), partitions=1, shuffle=crash_at)
    driver.crash_at = {crash_at}
    driver.seed("https://heavy.example/map.xml", max_pages=10).run()
    assert (driver.crashes, driver.finished["pages"], driver.finished["queued"]) == (1, 10, 1490)


@pytest.fixture
def room_for_five_sites(monkeypatch):
    monkeypatch.setattr(reserve_sites, "MAX_WAITING_SITES", 5)
    monkeypatch.setattr(reserve_sites, "_MAX_EXTRA_SITES", 3)


def two_levels(url):
    if url.endswith("/"):
        return listing("/1", "/2")
    return article() if url[-1] in "12" else None


@pytest.mark.usefixtures("room_for_five_sites")
@pytest.mark.parametrize("crash_at", [0, *range(30, 900, 97)])
def test_sites_that_are_kept_on_disk_are_crawled_whole_and_politely(crash_at):
    driver = Driver(two_levels, partitions=2, concurrency=3, shuffle=crash_at)
    driver.crash_at = {crash_at}
    driver.seed(*sites(60), sitemaps=False).run()
    assert (driver.finished["reason"], driver.finished["fetched"]) == ("done", 180)
    assert driver.crashes == bool(crash_at)
    assert min(gap for site in sites(60) for gap in driver.gaps(site)) >= 1
    assert RecordedCluster(driver).replay().mismatches == 0


@pytest.mark.usefixtures("room_for_five_sites")
def test_every_seed_goes_before_any_link_although_few_sites_are_in_memory():
    driver = Driver(two_levels, partitions=2, concurrency=3).seed(*sites(60), max_pages=60)
    driver.run(0.02)
    in_memory = sum(task.scheduler.site_count for task in driver._manager.tasks.values())
    assert 10 <= in_memory < 30
    assert sorted(driver.run().requested) == sorted(sites(60))
    assert driver.finished["queued"] == 120


def test_a_long_list_is_begun_before_its_end_but_only_its_seeds_are():
    driver = Driver(two_levels, delay=0, floor=0)
    seeds = [f"https://heavy{number % 10}.example/{number}/" for number in range(1200)]
    driver.seed(*seeds, more=True, max_pages=0, sitemaps=False).run(5)
    assert sorted(driver.requested) == sorted(seeds)
    assert len(driver.run().requested) == 1220
