"""What the reader makes of pages that depend on their scripts."""

import numpy as np
import pytest

import trotline
from tests.support.pages import article, prose
from trotline.agents.reader.documents import read_document
from trotline.agents.reader.html.corrections import with_headline, with_whole_lists
from trotline.agents.reader.html.parsed_page import parse_page
from trotline.schemas.fetches import ReadOptions

URL = "https://a.example/"
SCRIPT = "<script src=/app.4f3a9c1d77.js></script>"
STORY = article(text=prose(1, 200))
MENU = "".join(f"<li><a href=/{number}>{prose(number, 5)}</a>" for number in range(20))


def signs_of(html):
    return read_document(html, URL, ReadOptions(renders=True)).script_signs


@pytest.mark.parametrize(
    ("html", "need"),
    [
        ("<div id=app></div>", None),
        ('<div id=app></div><script type="application/ld+json">{}</script>', None),
        (f"<div id=app></div>{SCRIPT}", "shell"),
        (f"<ul>{MENU}</ul><app-root></app-root>{SCRIPT}", "shell"),
        (f"<ul>{MENU}</ul><p>{{{{ item.title }}}}</p>{SCRIPT}", "likely"),
        (f"{STORY}<div id=prices></div>{SCRIPT}", "hinted"),
        (f"{STORY}<p>数据加载中…</p>{SCRIPT}", "hinted"),
        (f"{STORY}<script>$.ajax({{}})</script>", "hinted"),
        (f"{STORY}<pre>{{{{ item.title }}}}</pre>{SCRIPT}", "possible"),
    ],
)
def test_how_likely_a_page_is_to_need_a_browser(html, need):
    assert signs_of(html).need == need
    assert trotline.read_page(html).seems_to_need_browser == (need in ("shell", "likely"))


def test_pages_share_a_template_whatever_their_text_and_their_bundles_hashes():
    other = article(text=prose(2, 200)) + "<div id=item-77></div><script src=/v2/app.0b1e22aa90.js></script>"
    assert signs_of(f"{STORY}<div id=item-5></div>{SCRIPT}").template == signs_of(other).template
    assert signs_of(f"{STORY}<div id=prices></div>{SCRIPT}").template != signs_of(other).template


@pytest.mark.parametrize(("title", "is_kept"), [("Harbour Office", True), ("Tide tables", False)])
def test_a_headline_that_is_not_the_title_stays_in_the_text(title, is_kept):
    parsed = parse_page(f"<title>{title}</title><h1>Tide tables</h1><p>High water is at six.", URL)
    assert with_headline(parsed.document, np.array([False, True]), parsed.title).tolist() == [is_kept, True]


def test_an_apps_list_is_kept_whole_and_its_menu_is_not_drawn_in():
    rows = "<div class=row>A row</div>" * 4
    document = parse_page(f"<ul>{'<li>Menu' * 4}</ul>{rows}<div>Footer</div>", URL).document
    is_main = np.array([0, 0, 1, 0, 1, 0, 1, 0, 0], dtype=bool)
    assert with_whole_lists(document, is_main).tolist() == [0, 0, 1, 0, 1, 1, 1, 1, 0]
