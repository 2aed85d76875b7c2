"""A crawl says when its topic has run dry, and ends for that reason only under an approved threshold."""

import pytest

from tests.support.approvals import approved, proposed
from tests.support.driver import Driver
from tests.support.pages import article, listing, prose
from trotline.formatting import counts_line
from trotline.schemas.proposals import Thresholds
from trotline.summary import summary

A = "http://a.example"
CELLS = "A battery keeps its charge in an anode. The battery ages as the anode swells. "
STOP_AFTER_30 = proposed(Thresholds(dry_after=30))


def site(is_relevant, size=200):
    pages = {f"{A}/": listing(*(f"/{n}" for n in range(size)))}
    fetched = iter(range(size))

    # The order of the fetches decides which pages are relevant, so that the scorer has no say in it.
    def page():
        n = next(fetched)
        return article(
            title=f"Notes {n}", text=(CELLS * 2 if is_relevant(n) else "") + prose(n) + prose(-n - 1)
        )

    return lambda url: pages.get(url) or (page() if url[-1].isdigit() else None)


def crawl(pages, *control, **options):
    options = {"about": ["battery"], "max_pages": 150} | options
    return Driver(pages).send_control(*control).seed(f"{A}/", **options).run()


def test_the_progress_line_and_the_summary_say_so_and_the_crawl_goes_on():
    status = crawl(site(lambda n: n < 20 or n == 90), STOP_AFTER_30).status()
    assert (status.reason, status.counts.fetched) == ("max-pages", 150)
    assert counts_line(status).endswith("the topic has run dry")
    assert "at most 2 of the last 130 pages were relevant" in "\n".join(summary(status))


@pytest.mark.parametrize(
    ("is_relevant", "options"),
    [
        (lambda n: n % 10 == 0, {}),
        (lambda n: n > 140, {}),
        (lambda n: False, {"about": []}),
        (lambda n: False, {"max_pages": 300}),
    ],
    ids=["a steady trickle", "it has recovered", "no topic", "nothing left to fetch"],
)
def test_nothing_is_said_of_other_crawls(is_relevant, options):
    status = crawl(site(is_relevant), **options).status()
    assert status.counts.fetched >= 150
    assert "dry" not in counts_line(status) + "".join(summary(status))


def test_an_approved_threshold_ends_the_crawl_and_another_run_gets_as_many_pages_again():
    driver = crawl(site(lambda n: n < 20), *approved(STOP_AFTER_30))
    (finished,) = driver.events("finished")
    assert finished["reason"] == "dry"
    assert 49 <= finished["fetched"] <= 51
    assert finished["fetched"] + finished["queued"] == 201

    driver.seed(f"{A}/", crawl_id=finished["crawl_id"], about=["battery"], max_pages=150).run()
    again = driver.events("finished")[-1]
    assert (again["run"], again["reason"]) == (2, "dry")
    assert 30 <= again["fetched_in_run"] <= 32


def test_a_crawl_with_no_topic_is_not_ended_by_the_threshold():
    assert crawl(site(lambda n: False), *approved(STOP_AFTER_30), about=[]).status().reason == "max-pages"
