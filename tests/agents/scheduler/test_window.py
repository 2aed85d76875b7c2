"""A quick site with no delay has its requests decided ahead, and still gets them one at a time."""

import pytest

from tests.support.driver import Driver
from tests.support.pages import Response, in_turn, robots, star
from tests.support.recorded_cluster import RecordedCluster

A = "https://a.example"
PAGES = 150
NO_DELAY = {"delay": 0, "floor": 0}


def crawl(pages, operator_options=NO_DELAY, **options):
    return Driver(pages, **operator_options).seed(f"{A}/", max_pages=0, **options).run()


def decided_ahead(driver):
    return sum(verdict["request"].get("is_ahead", False) for verdict in verdicts(driver))


def verdicts(driver):
    return [each for each in driver.json("verdicts") if each["type"] == "verdict"]


def test_requests_are_decided_ahead_but_sent_one_at_a_time():
    driver = crawl(star(A, PAGES))
    assert decided_ahead(driver) > PAGES / 2
    assert driver.most_in_flight == 1
    assert sorted(driver.requested) == sorted(star(A, PAGES))


@pytest.mark.parametrize(
    ("operator_options", "options", "more_pages"),
    [
        ({"delay": 0.01, "floor": 0}, {}, {}),
        ({"delay": 0.01, "floor": 0.01}, {}, {}),
        (NO_DELAY, {}, {f"{A}/robots.txt": robots("User-agent: *\nCrawl-delay: 0.01")}),
        (NO_DELAY, {"about": ["harbour"]}, {}),
    ],
)
def test_none_is_decided_ahead_with_any_delay_or_with_a_topic(operator_options, options, more_pages):
    driver = crawl(star(A, 60) | more_pages, operator_options, **options)
    assert len(driver.records) == 61
    assert decided_ahead(driver) == 0


def test_none_is_decided_ahead_for_a_slow_site():
    driver = crawl({url: Response(page, seconds=0.2) for url, page in star(A, 60).items()})
    assert len(driver.records) == 61
    assert decided_ahead(driver) == 0


@pytest.mark.parametrize(
    ("trouble", "pause"),
    [
        (Response(status=429, headers={"retry-after": "30"}), 30),
        (Response(status=503), 1.9),
        (Response(failure="reset"), 1.9),
    ],
)
def test_the_requests_behind_a_refusal_are_withdrawn_and_made_later(trouble, pause):
    pages = star(A, PAGES)
    refused = f"{A}/p100"
    pages[refused] = in_turn(trouble, pages[refused])
    driver = crawl(pages)

    assert any(
        verdict["exchange"]["failure"] for verdict in verdicts(driver) if verdict["request"].get("is_ahead")
    )
    assert driver.gaps()[[hit.url for hit in driver.hits].index(refused)] >= pause
    assert sorted(driver.requested) == sorted([*pages, refused])
    assert len(driver.records) == len(pages)
    assert driver.failures == []


@pytest.mark.parametrize("shuffle", range(4))
def test_a_crash_repeats_at_most_one_request_and_the_crawl_replays(shuffle):
    driver = Driver(star(A, PAGES), shuffle=shuffle, **NO_DELAY)
    driver.crash_at = {500 + 7 * shuffle}
    driver.seed(f"{A}/", max_pages=0).run()

    assert driver.crashes == 1
    assert sorted(record["url"] for record in driver.records) == sorted(star(A, PAGES))
    assert len(driver.requested) <= PAGES + 2
    assert RecordedCluster(driver).replay().mismatches == 0


def test_the_page_budget_is_kept_exactly():
    driver = Driver(star(A, PAGES), **NO_DELAY).seed(f"{A}/", max_pages=100).run()
    assert len(driver.requested) == len(driver.records) == 100
