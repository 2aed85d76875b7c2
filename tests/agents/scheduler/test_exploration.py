"""How a crawl gets away from pages that only mention its terms, and past pages that are only listings."""

import pytest

from tests.agents.scheduler.test_learning import A, B, crawl, irrelevant, relevant
from tests.support.driver import Driver
from tests.support.pages import PROSE, article, listing, prose
from trotline.schemas.journal import RequestSent


def mentioning(seed, *links):
    return article(*links, text=f"{PROSE * 3} {prose(seed, 200)} It has a battery.")


def site_with_a_rut(anchor_of_way_out="Annex", note=mentioning):
    """Many notes link to one another. The page that is about the term is behind two dull links."""
    pages = {
        f"{A}/": irrelevant("front", "/contact", "/0"),
        f"{A}/contact": irrelevant("contact", ("/annex", anchor_of_way_out)),
        f"{A}/annex": relevant("annex"),
    }
    for number in range(40):
        pages[f"{A}/{number}"] = note(number, *(f"/{(number + step) % 40}" for step in range(1, 6)))
    return pages


def scores_by_url(driver):
    return {each.url: each.score for each in driver.decisions(RequestSent) if each.score}


def explored(driver):
    return [url for url, score in scores_by_url(driver).items() if score.exploration != 1]


def test_a_poor_harvest_sends_the_crawl_elsewhere_and_the_score_says_so():
    driver = crawl(site_with_a_rut(), max_pages=20)
    assert f"{A}/annex" in explored(driver)


def test_a_good_harvest_is_not_interrupted():
    driver = crawl(site_with_a_rut(note=relevant), max_pages=30)
    assert f"{A}/annex" not in driver.requested


def test_what_is_to_be_avoided_is_not_explored():
    assert crawl(site_with_a_rut("Hens"), avoid=["hen"]).requested[-1] == f"{A}/annex"


def test_every_url_is_requested_once_and_in_the_same_order_despite_crashes():
    calm = crawl(site_with_a_rut())
    driver = Driver(site_with_a_rut()).seed(f"{A}/", about=["battery"])
    for _ in range(10):
        driver.run(3).crash()
    assert list(dict.fromkeys(driver.run().requested)) == calm.requested
    assert sorted(calm.requested) == sorted(site_with_a_rut())


def test_a_listing_passes_on_the_match_of_the_link_that_led_to_it():
    def source_of_entry(anchor):
        pages = {f"{A}/": irrelevant("front", ("/index", anchor)), f"{A}/index": listing("/entry")}
        return scores_by_url(crawl(pages))[f"{A}/entry"].source

    assert source_of_entry("Batteries") > source_of_entry("Harbours") + 0.2


@pytest.mark.parametrize(("anchor", "is_spared"), [("Chapter", True), ("Cheap battery", False)])
def test_a_front_page_of_links_counts_against_its_site_only_if_it_is_full_of_the_terms(anchor, is_spared):
    pages = {
        f"{A}/": irrelevant("front", f"{B}/"),
        f"{B}/": listing(*((f"/{n}", f"{anchor} {n}") for n in range(20))),
    }
    driver = crawl(pages, scope="any", max_pages=3, sitemaps=False)
    assert (scores_by_url(driver)[driver.requested[-1]].site > 0.5) == is_spared


def test_a_listing_passes_less_on_to_other_sites_than_to_its_own():
    driver = crawl({f"{A}/": listing("/own", f"{B}/other", title="Batteries")}, scope="any")
    scores = scores_by_url(driver)
    assert 0 < scores[f"{B}/other"].source < scores[f"{A}/own"].source / 2


def test_with_no_delay_spam_sites_do_not_outrun_the_division_of_the_budget():
    def serve(url):
        if url.endswith("/robots.txt"):
            return None
        if url == f"{A}/":
            return irrelevant("front", "/0", *(f"https://spam-{n}.example/battery" for n in range(6)))
        if url.startswith(A):
            number = int(url.rpartition("/")[2])
            return relevant(number, f"/{number + 1}")
        return listing(*((f"{url}/{n}", "battery") for n in range(40)), title="Battery")

    for shuffle in range(5):
        driver = Driver(serve, shuffle=shuffle, delay=0, floor=0)
        driver.seed(f"{A}/", about=["battery"], scope="any", max_pages=80, max_depth=0).run()
        assert sum("spam" in url for url in driver.requested) <= 6
