"""What the frontier learns from verdicts about blocks, words, hubs, sites and example pages."""

import zlib

import pytest

from tests.support.driver import Driver
from tests.support.pages import PROSE, Response, article, in_turn, listing, not_found, prose, redirect
from trotline import read_page
from trotline.schemas.journal import RequestSent
from trotline.schemas.status import FrontierPreview

A = "https://a.example"
B = "https://b.example"
CELLS = "A battery keeps its charge in an anode. The battery ages as the anode swells. "


def relevant(seed, *links):
    return article(*links, title=f"Notes {seed}", text=f"{CELLS * 2}{prose(seed)}")


def irrelevant(seed, *links):
    return article(*links, title=f"Notes {seed}", text=f"{PROSE} {prose(seed)}")


def chain_of_notes(count):
    """Each page links to the next, and every second one is relevant."""
    pages = {}
    for number in range(count):
        make_page = relevant if number % 2 else irrelevant
        pages[f"{A}/{number}"] = make_page(number, f"/{number + 1}")
    return pages


def crawl(pages, *seeds, **options):
    seeds = seeds or [f"{A}/"]
    options.setdefault("about", ["battery"])
    return Driver(pages).seed(*seeds, **options).run()


def order(pages_by_path, **options):
    """Returns the paths that were requested after the seed."""
    pages = {A + path: page for path, page in pages_by_path.items()}
    return [url.removeprefix(A) for url in crawl(pages, **options).requested[1:]]


def test_links_move_up_and_down_with_the_others_in_their_block():
    bad_paths = [f"/{n}" for n in range(8)]
    good_paths = [f"/{n}" for n in range(10, 18)]
    pages = {"/": irrelevant("front")}
    for paths, make_page in ((bad_paths, irrelevant), (good_paths, relevant)):
        pages["/"] += listing(*((path, path[1:]) for path in paths))
        pages |= {path: make_page(path) for path in paths}
    assert set(good_paths) <= set(order(pages)[:11])


def test_an_anchor_word_that_led_to_relevant_pages_moves_up_the_queued_links_that_have_it():
    anchors = {}
    pages = {}
    for number in range(20):
        path = f"/{number}"
        anchors[path] = f"cathode {number}" if number % 2 else f"gossip {number}"
        pages[path] = relevant(path) if number % 2 else irrelevant(path)
    pages["/"] = listing(*anchors.items())
    assert sum("cathode" in anchors[path] for path in order(pages)[:12]) == 10


def test_the_words_of_relevant_pages_are_learned_used_and_shown():
    pages = chain_of_notes(12)
    pages[f"{A}/12"] = listing(("/x", "Tides"), ("/y", "Anodes"), ("/z", "Ropes"))
    driver = crawl(pages, f"{A}/0", max_pages=14)
    assert driver.requested[-1] == f"{A}/y"
    preview = [each for each in driver.status_topic if isinstance(each, FrontierPreview)][-1]
    assert "charge" in preview.learned_terms["a.example"]
    assert "battery" not in preview.learned_terms["a.example"]
    assert {each.url for each in preview.queued_urls} == {f"{A}/x", f"{A}/z"}


def good_site_and_spam_site(spam_page):
    """The site B puts the term in every URL and anchor, and never ends."""

    def serve(url):
        if url.endswith("/robots.txt"):
            return None
        if url.startswith(B):
            return spam_page(url, [(f"/battery-{hash_of(url, n)}/battery", "battery") for n in range(8)])
        if url == f"{A}/":
            return listing(*((f"/{n}", f"{n}") for n in range(40)))
        return relevant(url)

    return serve


def hash_of(url, number):
    return zlib.crc32(f"{url}{number}".encode())


def keyword_stuffing(url, links):
    return article(*links, title="Battery", text=f"cheap battery buy battery {len(url)} " * 60)


def endless_listing(url, links):
    first_path, _ = links[0]
    return listing(*links, title=f"Battery {first_path}")


@pytest.mark.parametrize("spam_page", [keyword_stuffing, endless_listing])
def test_a_site_of_spam_links_is_left_after_a_few_fetches_but_only_if_classes_are_used(spam_page):
    def wasted_requests(scorer):
        driver = crawl(good_site_and_spam_site(spam_page), f"{A}/", f"{B}/", max_pages=30, scorer=scorer)
        return sum(url.startswith(B) for url in driver.requested)

    assert wasted_requests("learning") <= 5
    assert wasted_requests("classless") >= 12


def test_a_site_whose_pages_improve_gets_its_score_back():
    paths = [f"/{n}" for n in range(14)]
    answer = in_turn(*[not_found()] * 6, *map(relevant, range(8)))
    driver = crawl({f"{A}/": listing(*paths)} | {A + path: answer for path in paths})
    factors = [each.score.site for each in driver.decisions(RequestSent) if each.score][1:]
    assert factors[6] < 0.05 < 0.75 < factors[-1]
    assert len(driver.records) == 15


def test_a_term_to_avoid_puts_a_link_last_and_lowers_a_pages_relevance():
    links = [("/1", "battery hens"), ("/2", "tides"), ("/3", "battery")]
    pages = {"/": listing(*links), "/1": article(text=f"{CELLS * 2} Hens, hens."), "/3": relevant(3)}
    assert order(pages, avoid=["hen"]) == ["/3", "/2", "/1"]

    def relevance(avoid):
        (record,) = crawl({f"{A}/": pages["/1"]}, avoid=avoid).records
        return record["relevance"]

    assert relevance(avoid=["hen"]) < relevance(avoid=[]) / 2


def test_an_example_page_gives_the_terms_and_does_not_widen_the_scope():
    pages = {
        f"{B}/old": redirect("/example"),
        f"{B}/example": relevant(0, "/other"),
        f"{A}/": Response(listing(("/1", "Tides"), ("/2", "Anodes")), seconds=20),
    }
    driver = crawl(pages, about=[], like=[f"{B}/old"])
    assert [url for url in driver.requested if url.startswith(A)] == [f"{A}/", f"{A}/2", f"{A}/1"]
    assert f"{B}/other" not in driver.requested


def test_simplified_and_traditional_chinese_match_each_other():
    for term, text in (("固态电池", "固態電池"), ("固態電池", "固态电池")):
        assert read_page(article(text=f"{text}的新進展。" * 9), about=[term]).relevance > 0.4


def test_the_baselines_learn_nothing():
    pages = {"/": listing("/a/1", "/b/1", ("/d/1", "battery")), "/d/1": relevant(1, "/b/1")}
    assert order(pages, scorer="learning") == ["/d/1", "/b/1", "/a/1"]
    assert order(pages, scorer="formula") == ["/d/1", "/a/1", "/b/1"]
    assert order(pages, scorer="bfs") == ["/a/1", "/b/1", "/d/1"]


def test_one_site_gives_one_order_however_its_messages_are_batched():
    pages = {}
    for number in range(31):
        links = [(f"/{number * factor % 31}", prose(number * factor, 2)) for factor in range(2, 7)]
        make_page = relevant if number % 3 else irrelevant
        pages[f"{A}/{number}"] = make_page(number, *links)
    orders = [
        Driver(pages, shuffle=seed).seed(f"{A}/1", about=["battery"]).run().requested for seed in range(3)
    ]
    assert orders[0] == orders[1] == orders[2]
    assert len(orders[0]) == 30


def test_the_next_request_waits_for_links_that_did_not_fit_one_commit():
    pages = {f"{A}/": listing(*(f"/{n}" for n in range(1100)), ("/last", "battery"))}
    for seed in range(3):
        driver = Driver(pages, shuffle=seed, delay=0, floor=0).seed(f"{A}/", about=["battery"], max_pages=2)
        assert driver.run().requested == [f"{A}/", f"{A}/last"]
        assert driver.hits[-1].at < 1


def test_a_page_without_the_terms_counts_by_the_words_it_shares_with_relevant_ones():
    def source_score(text):
        pages = chain_of_notes(12)
        pages[f"{A}/12"] = article("/x", text=text * 3)
        return crawl(pages, f"{A}/0").scores[-1].source

    assert source_score(CELLS.replace("battery", "cell")) > source_score(PROSE) + 0.05
