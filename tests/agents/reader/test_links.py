"""Tests which links a page gives, with what text, and where they are said to stand."""

import numpy as np
import pytest

from trotline.agents.reader.html.links import kept
from trotline.agents.reader.html.links.finder import links_of
from trotline.agents.reader.html.links.layout import LinkLayout
from trotline.agents.reader.html.parsed_page import parse_page
from trotline.agents.web.urls import resolve

SITE = "https://harbour.example"
URL = f"{SITE}/notes/tides.html"


def read(html):
    """The main text is what <main> holds."""
    parsed = parse_page(html, URL)
    document = parsed.document
    is_main = np.zeros(len(document.blocks), np.bool_)
    for main in document.named("main"):
        is_main[main.start : main.end] = True
    return links_of(document, URL, "utf-8", LinkLayout(document, is_main))


def paths_in(html):
    return [link.url.removeprefix(SITE) for link in read(html).links]


def listed(prefix, count):
    return "<ul>" + "".join(f'<li><a href="/{prefix}{n}">Entry</a></li>' for n in range(count)) + "</ul>"


@pytest.mark.parametrize(
    "html",
    [
        '<a href="../weir#top">Weir</a>',
        '<a href="/weir"></a>',
        '<map><area href="/weir"></map>',
        '<frameset><frame src="/weir"></frameset>',
        '<meta http-equiv="refresh" content="0; url=/weir">',
        '<base href="/weir"><a href="">Home</a>',
        '<a class="material-icons" href="/weir">home</a>',
        '<p>Text <span hidden><a href="/weir">Weir</a></span></p>',
        '<body><noscript><a href="/weir">Weir</a></noscript>',
        '<pre>see <a href="/weir">weir</a>()</pre>',
        '<pre><a href="/weir"><img src="up.gif"></a></pre>',
        '<svg><a href="/weir"><text>Weir</text></a></svg>',
        '<svg><a xlink:href="/weir"><text>Weir</text></a></svg>',
        '<div><template shadowrootmode="open"><a href="/weir">Weir</a></template></div>',
        '<template><a href="/weir">Weir</a></template>',
        "<div>" * 300 + '<a href="/weir">Weir</a>',
    ],
    ids=lambda html: html[-50:],
)
def test_a_link_is_found_wherever_it_stands(html):
    assert paths_in(html) == ["/weir"]


@pytest.mark.parametrize(
    "html",
    [
        '<a href="#top">Top</a><a href="tides.html#low">Low</a>',
        '<a href="/weir" rel="noopener,NoFollow">Weir</a>',
        '<a href="mailto:desk@harbour.example">Write</a><a href="javascript:void(0)">Menu</a>',
    ],
)
def test_some_links_are_neither_followed_nor_bad(html):
    assert read(html) == ([], [], [], [], [])


def test_an_unusable_href_is_reported_once():
    assert read('<a href="http://[">One</a><a href="http://[">Two</a>').bad_hrefs == ["http://["]


@pytest.mark.parametrize(
    ("anchor", "text"),
    [
        ("> The\n <b>new</b> weir ", "The new weir"),
        ("><h3>Weir</h3><p>A report</p>", "Weir A report"),
        (">Weir<br>report", "Weir report"),
        ('>More<span class="sr-only">about the weir</span>', "More about the weir"),
        (' title="Weir"><img alt="Picture">', "Weir"),
        (' aria-label="Label"><span><img alt="Weir"></span>', "Weir"),
        ('><lazy-image alt="Weir"></lazy-image>', "Weir"),
        (' aria-label="Weir"><i></i></a><img alt="Beside it">', "Weir"),
        (">We\x1bir", "Weir"),
        (">" + "w" * 300, "w" * 200),
    ],
)
def test_a_link_has_the_text_that_describes_it(anchor, text):
    assert read(f'<a href="/weir"{anchor}</a>').links[0].anchor == text


def test_of_links_to_one_url_the_first_with_text_in_the_main_text_is_kept():
    html = (
        '<nav><a href="/weir"></a> <a href="/weir">Menu</a> <a href="/quay">Quay</a></nav>'
        '<main><a href="../weir#a">First</a> <a href="/weir">Second</a></main><a href="/quay">Footer</a>'
    )
    assert [(link.anchor, link.aside) for link in read(html).links] == [("First", False), ("Quay", True)]


def test_links_in_one_box_are_grouped_in_tens():
    html = f'<a href="/first">First</a>{listed("a", 12)}{listed("b", 4)}{listed("c", 2)}'
    assert [link.block for link in read(html).links] == [1] + [2] * 10 + [3] * 2 + [4] * 4 + [1] * 2


def test_no_more_hrefs_are_resolved_past_the_limit(monkeypatch):
    monkeypatch.setattr(kept, "MAX_LINKS", 3)
    page = read(listed("a", 5) + '<a href="http://[">Bad</a>')
    assert len(page.links) == 3
    assert page.bad_hrefs == []


@pytest.mark.parametrize(
    ("href", "first", "second"),
    [
        ("a b", "https://one.example/x/a%20b", "http://two.example/y/z/a%20b"),
        ("/a b", "https://one.example/a%20b", "http://two.example/a%20b"),
        ("../a", "https://one.example/a", "http://two.example/y/a"),
        ("//three.example", "https://three.example/", "http://three.example/"),
        ("?q=é", "https://one.example/x/1?q=%C3%A9", "http://two.example/y/z/2?q=%C3%A9"),
        ("%2e%2e/a", "https://one.example/a", "http://two.example/y/a"),
    ],
)
def test_a_remembered_url_is_not_given_to_another_page(href, first, second):
    assert resolve("https://one.example/x/1", href) == first
    assert resolve("http://two.example/y/z/2", href) == second


@pytest.mark.parametrize("href", ["?q=é", " ?q=é", "https:?q=é"])
def test_a_query_alone_keeps_the_path_of_each_page(href):
    assert [resolve(f"{SITE}/{name}", href) for name in "ab"] == [f"{SITE}/a?q=%C3%A9", f"{SITE}/b?q=%C3%A9"]
