"""A crawl's definition, budget and end."""

import orjson
import pytest

from tests.support.driver import Driver
from tests.support.pages import Response, article, in_turn, listing, prose, robots, star
from trotline.schemas.control import CrawlAttached, CrawlCommand
from trotline.streams.topics import Topic

A = "https://a.example"
SITES = [f"https://s{n}.example" for n in range(8)]
ID = "00000000000000aa"


def web(count):
    return {url: page for site in SITES for url, page in star(site, count).items()}


@pytest.mark.parametrize("limit", [1, 5, 8, 37, 87])
@pytest.mark.parametrize("shuffle", range(3))
def test_max_pages_is_reached_and_never_exceeded(limit, shuffle):
    driver = Driver(web(10), shuffle=shuffle).seed(*(f"{site}/" for site in SITES), max_pages=limit).run()
    assert len(driver.requested) == len(driver.records) == limit
    assert (driver.finished["reason"], driver.finished["records"]) == ("max-pages", limit)


@pytest.mark.parametrize("limit", [0, 88])
def test_a_crawl_that_fits_its_budget_is_done_and_its_sites_run_in_parallel(limit):
    driver = Driver(web(10)).seed(*(f"{site}/" for site in SITES), max_pages=limit).run()
    assert (driver.finished["reason"], len(driver.records)) == ("done", 88)
    assert driver.hits[-1].at < 23


def test_a_scarce_budget_goes_to_the_best_urls_on_any_site():
    good = {f"{SITES[0]}/battery-{n}": article(title="Battery", text=prose(n)) for n in range(30)}
    pages = web(30) | good | {f"{SITES[0]}/": listing(*((url, "battery") for url in good))}
    driver = Driver(pages).seed(*(f"{site}/" for site in SITES), about=["battery"], max_pages=28).run()
    assert sum(url in good for url in driver.requested) == 20


def test_a_site_in_cool_down_gives_its_budget_back():
    pages = web(30) | {f"{SITES[0]}/": listing(*((f"/battery-{n}", "battery") for n in range(30)))}
    pages[f"{SITES[0]}/battery-0"] = in_turn(Response(status=429, headers={"retry-after": "600"}), article())
    driver = Driver(pages).seed(*(f"{site}/" for site in SITES), about=["battery"], max_pages=40).run(60)
    assert len(driver.requested) == 40


@pytest.mark.parametrize("other_site", ["https://b.example", "https://c.example", "https://d.example"])
def test_a_page_that_is_refunded_late_goes_to_the_partition_that_needs_it(other_site):
    slow_sitemap = Response("<urlset></urlset>", headers={"content-type": "application/xml"}, seconds=10)
    pages = star(A, 40) | {
        f"{A}/robots.txt": robots(f"Sitemap: {other_site}/map.xml"),
        f"{other_site}/map.xml": slow_sitemap,
    }
    driver = Driver(pages).seed(f"{A}/", max_pages=5).run()
    assert (driver.finished["reason"], len(driver.records)) == ("max-pages", 5)


@pytest.mark.parametrize("shuffle", range(10))
def test_the_end_waits_for_links_on_their_way_between_partitions(shuffle):
    chain = {
        f"https://s{n}.example/": Response(article(f"https://s{n + 1}.example/"), seconds=3)
        for n in range(12)
    }
    driver = Driver(chain, shuffle=shuffle).seed("https://s0.example/", scope="any").run()
    assert (driver.finished["records"], driver.finished["failed"]) == (12, 1)


def test_max_time_ends_a_crawl_after_its_last_response():
    pages = {url: Response(html, seconds=1.5) for url, html in star(A, 50).items()}
    driver = Driver(pages).seed(f"{A}/", max_time="11s").run()
    assert (driver.finished["reason"], driver.finished["records"], len(driver.requested)) == (
        "max-time",
        5,
        5,
    )


def test_a_new_seed_reopens_a_finished_crawl_with_a_fresh_budget():
    driver = Driver(star(A, 20) | {f"{A}/new": article()}).seed(f"{A}/", max_pages=4).run()
    driver.seed(f"{A}/new").run()
    assert [(event["run"], event["pages"]) for event in driver.events("finished")] == [(1, 4), (2, 8)]
    assert [event["run"] for event in driver.events("started")] == [1, 2]
    assert driver.requested[4] == f"{A}/new"
    assert len({record["crawl_id"] for record in driver.records}) == 1


def test_a_seed_that_failed_is_tried_again_when_it_is_published_again():
    pages = {f"{A}/robots.txt": Response(failure="tls")}
    driver = Driver(pages).seed(f"{A}/").run()
    driver.pages = {f"{A}/": article()}
    driver.seed(f"{A}/").run()
    assert [(event["failed"], event["records"]) for event in driver.events("finished")] == [(1, 0), (0, 1)]


def test_raised_limits_resume_a_crawl_without_a_fresh_budget():
    pages = {f"{A}/{n}": article(f"/{n + 1}") for n in range(10)}
    driver = Driver(pages).seed(f"{A}/0", crawl_id=ID, max_pages=3, max_depth=4).run()
    driver.seed(f"{A}/0", crawl_id=ID, max_pages=3, max_depth=4).run()
    driver.seed(f"{A}/0", crawl_id=ID, max_pages=7, max_depth=4).run()
    driver.seed(f"{A}/0", crawl_id=ID, max_pages=7, max_depth=0).run()
    endings = [(event["reason"], event["pages"]) for event in driver.events("finished")]
    assert endings == [("max-pages", 3), ("done", 5), ("max-pages", 7)]
    assert driver.requested == [f"{A}/{n}" for n in range(7)]


def test_another_id_replaces_the_running_crawl_and_has_records_of_its_own():
    driver = Driver(star(A, 10)).seed(f"{A}/").run(7)
    driver.seed(f"{A}/", crawl_id=ID).run()
    assert [event["reason"] for event in driver.events("finished")] == ["replaced", "done"]
    assert len({record["id"] for record in driver.records}) == len(driver.records) == 3 + 11


def test_a_seed_that_contradicts_the_running_crawl_is_a_dead_letter():
    driver = Driver(star(A, 5)).seed(f"{A}/", about=["x", "y"], max_pages=50).run(3)
    driver.seed(f"{A}/p1", about=["y", "x"]).seed(f"{A}/other", max_pages=9).run()
    (letter,) = driver.json(Topic.DEAD_LETTERS)
    assert letter["origin"] == {"topic": "seeds", "partition": 0, "offset": 2}
    assert "max_pages 50, not 9" in letter["reason"]
    assert f"{A}/other" not in driver.requested


def test_the_dead_letter_of_a_refused_seed_holds_enough_to_publish_it_again():
    seed = {"crawl": "news", "max_pages": 9, "meta": {"row": 7}, "more": True}
    driver = Driver(star(A, 5)).seed(f"{A}/", crawl="news").run(3)
    driver.seed(f"{A}/#/guide", **seed).run()
    (letter,) = driver.json(Topic.DEAD_LETTERS)
    assert orjson.loads(letter["message"]) == {"url": f"{A}/#/guide", **seed}


def test_pause_resume_and_stop():
    driver = Driver(star(A, 50)).seed(f"{A}/", crawl_id=ID, max_time=60).run(5)
    driver.send_control(CrawlCommand(crawl_id=ID, action="pause"))
    assert (len(driver.run(1000).requested), driver.status().state) == (2, "paused")
    driver.send_control(CrawlCommand(crawl_id=ID, action="resume"))
    assert len(driver.run(5).requested) == 5
    driver.send_control(CrawlCommand(crawl_id=ID, action="stop"))
    assert (driver.run().finished["reason"], len(driver.requested)) == ("stopped", 5)


def test_a_worker_group_runs_only_the_crawls_that_are_attached_to_it():
    driver = Driver(web(2), worker_group="ours")
    driver.seed(f"{SITES[0]}/", crawl="other")
    driver.seed(f"{SITES[1]}/", crawl_id=ID)
    driver.send_control(CrawlAttached(crawl_id=ID, worker_group="ours"))
    assert driver.run().finished["crawl_id"] == ID
    assert all(hit.url.startswith(SITES[1]) for hit in driver.hits)


def test_a_crawl_waits_for_announced_seeds_but_not_for_ever():
    driver = Driver(star(A, 1))
    driver.publish(Topic.SEEDS, orjson.dumps({"url": f"{A}/", "more": True}))
    assert driver.run(9).hits == []
    assert driver.run().finished["records"] == 2


def test_an_idle_pipeline_writes_nothing():
    driver = Driver(star(A, 3)).seed(f"{A}/").run()
    before = driver.writes
    assert driver.run(86400).writes == before
