"""The order in which URLs leave the queue, and how verdicts change it."""

import math

import pytest

from tests.support.driver import Driver
from tests.support.pages import PROSE, article, listing, not_found, prose
from trotline.agents.scheduler.scoring.link_score import match_score
from trotline.agents.web.text.terms import Terms

A = "https://news.example"
RELEVANT = {"title": "Batteries", "text": f"A battery is tested beside another battery. {PROSE}"}


def crawl(pages, **fields):
    def serve(url):
        if url.endswith("/robots.txt"):
            return None
        return pages.get(url.removeprefix(A), article())

    return Driver(serve).seed(f"{A}/", **fields).run()


def order(pages, **fields):
    """Returns the paths that were requested after the seed."""
    return [url.removeprefix(A) for url in crawl(pages, **fields).requested[1:]]


def test_links_are_ordered_by_how_well_they_match_the_terms():
    links = [
        ("/energy/solid-state-battery-breakthrough", "固态电池新突破"),
        ("/energy/battery-recycle-policy", "电池回收政策出台"),
        ("/entertainment/celebrity-news", "明星动态"),
    ]
    fetched = order({"/": listing(*reversed(links))}, about=["battery", "固态电池", "电解质"])
    assert fetched == [path for path, _ in links]


@pytest.mark.parametrize(
    ("term", "path", "anchor", "matches"),
    [
        ("battery", "/x", "Batteries", True),
        ("batteries", "/BATTERY.html", "", True),
        ("battery", "/x", "ＢＡＴＴＥＲＹ", True),
        ("ai", "/email", "said the maid", False),
        ("ai", "/x", "AI芯片", True),
        ("固态电池", "/x", "电池回收", True),
        ("固态电池", "/x", "电影与水池", False),
        ("电池", "/%E7%94%B5%E6%B1%A0", "", True),
        ("电池", "/s?q=%B5%E7%B3%D8", "", True),
        ("锂", "/x", "锂电池", True),
        ("event loop", "/event-loops", "", True),
        ("event loop", "/s?q=event+loop", "", True),
        ("event loop", "/x", "loop the event", False),
        ("event loop", "/event", "loop", False),
        ("c++", "/c", "plain C", False),
        ("news", "/x", "", False),
    ],
)
def test_a_term_matches_whole_words_of_a_url_or_an_anchor(term, path, anchor, matches):
    assert (match_score(A + path, anchor, Terms([term])) > 0) == matches


def test_repeating_a_term_does_not_pay():
    terms = Terms(["battery", "电池"])
    assert match_score(f"{A}/x", "battery " * 10, terms) < match_score(f"{A}/x", "battery", terms)
    assert match_score(f"{A}/x", "电池" * 10, terms) < match_score(f"{A}/x", "电池", terms)


def test_a_score_keeps_its_named_parts():
    driver = crawl({"/": listing(("/a/battery", "cheap cells"))}, about=["battery"])
    score = driver.scores[-1]
    first_term_weight = 1.4
    assert score.match == pytest.approx(0.45 * first_term_weight / math.log(4 + 2))
    assert score.path == pytest.approx(-0.1)
    added = score.base + score.match - 0.1 + score.source + score.words + score.siblings + score.nearby
    assert score.total == pytest.approx(added * score.trust * score.directory * score.site)


def test_the_best_link_is_found_among_many_before_the_limit_applies():
    links = [*(f"/p{n}" for n in range(100)), ("/last", "battery")]
    assert order({"/": listing(*links)}, about=["battery"], max_pages=2) == ["/last"]


def test_a_queued_link_moves_up_when_relevant_content_links_to_it():
    front = listing("/a/1", "/b/1", "/c/1", ("/d/1", "battery"))
    assert order({"/": front}, about=["battery"]) == ["/d/1", "/a/1", "/b/1", "/c/1"]
    cited = {"/": front, "/d/1": article("/c/1", **RELEVANT)}
    assert order(cited, about=["battery"]) == ["/d/1", "/c/1", "/a/1", "/b/1"]


def test_a_queued_link_moves_down_when_junk_links_to_it():
    pages = {
        "/": listing("/a/1", "/b/1", ("/d/1", "battery")),
        "/d/1": not_found("/a/1", ("/e/battery", "battery")),
    }
    assert order(pages, about=["battery"]) == ["/d/1", "/b/1", "/a/1", "/e/battery"]


def test_a_directory_of_junk_moves_down_with_all_its_urls_and_none_is_dropped():
    spam = {f"/deals/battery-{n}": not_found() for n in range(20)}
    pages = {"/": listing(*((url, "battery") for url in spam), *(f"/a/{n}" for n in range(5)))} | spam
    fetched = order(pages, about=["battery"])
    assert sum(url in spam for url in fetched[:7]) <= 2
    assert len(fetched) == 25


@pytest.mark.parametrize("front_page", [listing, article])
def test_many_listings_do_not_take_the_budget_from_their_content(front_page):
    pages = {}
    for tag in range(100):
        paths = [f"/read/{tag}-{n}" for n in range(6)]
        pages[f"/tags/{tag}"] = listing(*((path, "battery") for path in paths), title=f"Batteries {tag}")
        pages |= {
            path: article(title="Batteries", text=f"{RELEVANT['text']} {prose(path)}") for path in paths
        }
    pages["/"] = front_page(*((f"/tags/{tag}", "battery") for tag in range(100)))
    fetched = order(pages, about=["battery"], max_pages=61)
    assert sum(path.startswith("/read/") for path in fetched) >= 40


def test_with_no_terms_the_order_is_breadth_first_with_junk_last():
    pages = {
        "/": listing("/a/deep/down/1", "/junk", "/b"),
        "/a/deep/down/1": article("/c"),
        "/junk": not_found("/from-junk"),
        "/b": article("/x/d"),
        "/c": article("/x/e"),
    }
    assert order(pages) == ["/a/deep/down/1", "/junk", "/b", "/c", "/x/d", "/x/e", "/from-junk"]


def test_a_verdict_writes_little_however_long_the_queue():
    def bytes_written(queued):
        driver = Driver({f"{A}/": listing(*(f"/d/{n}" for n in range(queued))), f"{A}/d/0": not_found()})
        driver.seed(f"{A}/", about=["battery"]).run(3)
        assert driver.status().counts.queued == queued
        assert driver.largest_commit < 500_000  # The links were spread over several commits.
        driver.largest_commit = 0
        assert driver.run(2).status().counts.classes["junk"] == 1
        return driver.largest_commit

    assert bytes_written(6000) < min(1.1 * bytes_written(100), 10_000)
