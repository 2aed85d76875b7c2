"""How the text around a link, and the words of a sentence, decide what is requested first."""

import pytest

from tests.agents.scheduler.test_learning import irrelevant, order
from tests.support.pages import Response, listing
from trotline.agents.web.text.terms import terms_in_sentence


def requested(front_html, **options):
    pages = {"/": Response(body=f"<title>Manual</title>{front_html}")}
    return order(pages | {f"/{n}": irrelevant(n) for n in range(20)}, **options)


def link(number, anchor="Overview"):
    return f'<a href="/{number}">{anchor}</a>'


@pytest.mark.parametrize(
    "html",
    [
        f"<h2>Harbours</h2><p>{link(1)}<h2>Batteries</h2><p>{link(2)}",
        f"<p>Our harbours have an {link(1)}.<p>Our batteries have an {link(2)}.",
        f"<dl><dt>{link(1)}<dd>All about harbours<dt>{link(2)}<dd>All about batteries</dl>",
    ],
    ids=["heading", "sentence", "description"],
)
def test_a_link_that_says_nothing_gains_from_the_text_around_it(html):
    assert requested(html)[0] == "/2"
    assert requested(html, about=["lighthouse"])[0] == "/1"


def test_a_link_that_says_nothing_gains_from_the_anchors_beside_it():
    links = [f"<li>{link(n, f'Part {n}')}" for n in range(12)]
    links.append('<li><a href="https://elsewhere.example/">Battery makers</a>')
    assert requested(f"<ul>{''.join(links)}</ul>")[0] == "/8"


def contents(*chapters):
    """Each chapter has nine sections. The first is /0, with /1 to /9, and the second is /10."""
    entries = []
    for number, title in enumerate(chapters):
        sections = "".join(f"<li>{link(10 * number + n)}" for n in range(1, 10))
        entries.append(f"<li>{link(10 * number, title)}<ul>{sections}</ul>")
    return f"<ul>{''.join(entries)}</ul>"


def test_a_section_gains_from_the_chapter_that_it_is_listed_under():
    paths = requested(contents("Harbours", "Batteries"))
    assert paths.index("/19") < paths.index("/1")


def test_chapters_are_tried_before_their_sections():
    assert requested(contents("Harbours", "Tides"))[:2] == ["/0", "/10"]


def test_the_first_term_weighs_most():
    html = f"<p>{link(1, 'Anodes')}<p>{link(2, 'Batteries')}"
    assert requested(html, about=["battery", "anode"])[0] == "/2"
    assert requested(html, about=["anode", "battery"])[0] == "/1"


@pytest.mark.parametrize(
    ("sentence", "anchor"),
    [("how a battery ages", "Batteries"), ("电池的老化", "电池"), ("the role of vitamin D", "D")],
)
def test_the_words_of_a_sentence_serve_as_terms(sentence, anchor):
    html = f"<p>{link(1, 'How a harbour works')}<p>{link(2, anchor)}"
    assert requested(html, about=[], describe=sentence)[0] == "/2"


def test_the_words_that_frame_a_request_are_not_terms():
    assert terms_in_sentence("如何分区并发布") != terms_in_sentence("如何分区并规划") == ("分区", "规划")
    assert terms_in_sentence("A guide I wrote about C++") == ("guide", "wrote", "c++")


@pytest.mark.parametrize(
    "html",
    [
        f"<p>{link(1, 'Acme')}<p>{link(2, 'Batteries')}",
        f"<p>For Acme, see this {link(1)} first.<p>For batteries, see this {link(2)} first.",
    ],
    ids=["in the anchor", "around it"],
)
def test_a_word_of_the_sentence_that_is_all_over_the_site_counts_for_less(html):
    def first_choice(menu_word):
        menu = [(f"https://elsewhere.example/{n}", f"{menu_word} {n}") for n in range(50)]
        pages = {"/": listing(*menu, "/index"), "/index": Response(body=f"<title>Index</title>{html}")}
        return order(pages, about=[], describe="Acme batteries")[1]

    assert first_choice(menu_word="Acme") == "/2"
    assert first_choice(menu_word="Battery") == "/1"
