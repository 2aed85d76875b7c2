"""What counts as a change of a page, and what does not."""

import pytest

from trotline.agents.reader.changes.noise import without_noise
from trotline.agents.reader.changes.targets import without_tokens
from trotline.agents.reader.content_hash import hashes_of
from trotline.agents.reader.documents import read_document, read_documents
from trotline.agents.reader.formats import html as html_format
from trotline.agents.reader.formats.base import Document
from trotline.agents.web.formats import page_format_of
from trotline.agents.web.readings import has_other_text
from trotline.schemas.fetches import ReadOptions
from trotline.schemas.visits import Reading

URL = "https://a.example/notes/1"
FIRST = (
    "The harbour board met in the old customs house to settle how the new mooring fees will be charged. "
    "Owners of small boats had asked for a lower rate, and the board agreed to study the matter again."
)
SECOND = (
    "Work on the north quay will begin in spring, once the survey of the sea wall is complete. "
    "The ferry will use the south landing until then, and its timetable is not expected to change."
)


def article(inside="", after="", head="", title="Harbour fees"):
    return (
        f"<title>{title}</title>{head}<nav><a href=/>Home</a></nav>"
        f"<article><h1>{title}</h1><p>{FIRST}</p>{inside}<p>{SECOND}</p></article>{after}"
    )


def listing(count, after=""):
    entry = "<li><a href=/notices/{0}>Notice {0} to all owners of boats in the harbour</a>"
    return f"<title>Notices</title><h1>Notices</h1><ul>{''.join(map(entry.format, range(count)))}</ul>{after}"


def hash_of(html, **options):
    return read_document(html, URL, ReadOptions(**options)).content_hash


def versions(template):
    """In the template, <<a|b>> is a in the first version and b in the second."""
    before, _, rest = template.partition("<<")
    choices, _, after = rest.partition(">>")
    first, second = choices.split("|")
    return before + first + after, before + second + after


@pytest.mark.parametrize("place", ["inside", "after"])
@pytest.mark.parametrize(
    "noise",
    [
        "<p><<999 views|1.2K views>>",
        "<p><<No comments|1 comment>>",
        "<p>浏览次数：<<98|104>>",
        "<p>Posted <<just now|3 hours ago>> by admin",
        "<p><<刚刚|3天前>>",
        "<p>Last updated: <<May 3, 2026|June 14, 2026>>",
        "<p>2026-05-03 <<09:15:01|17:40:59>>",
        "<p>Request ID: <<7f3a9c21|b44e01d9>>",
        "<p>Katsottu <span class=viewCount><<17|180>></span>",
        f"<p>{FIRST} <span><<17|180>> views</span>",
        "<p>The fees are in <a href='/fees.pdf?token=<<a1|b2>>'>the table</a> that the board has published.",
        f"<div class=ad-slot><p><<{FIRST}|Buy rope now.>></div>",
        "<div class=related-posts><p><a href=/<<2>Tides this week|3>A new lifeboat>></a></div>",
        "<p>Read more: <a href=/<<2>Tides this week|3>A new lifeboat>></a>",
        "<div><h3>猜你喜欢</h3><p><a href=/<<2>本周潮汐|3>新救生艇下水>></a></div>",
    ],
)
def test_noise_is_no_change(noise, place):
    first, second = versions(article(**{place: f"{noise}</p>"}))
    assert hash_of(first) == hash_of(second)


@pytest.mark.parametrize(
    "page",
    [
        article(title="Harbour <<fees|dues>>").replace("<h1>Harbour <<fees|dues>></h1>", ""),
        article("<p>The board <<agreed|refused>> to pay for the repairs to the crane.</p>"),
        article("<p>The crane was built <<40|41>> years ago.</p>"),
        article("<p>The council received <<200|201>> comments on the plan.</p>"),
        article(f"<p>{FIRST} It was about <<5|6>> days ago that the crane stopped.</p>"),
        article(
            f"<div class='box recommendation'><p>{FIRST} {SECOND} It costs <<5|6>> a day.</p>"
            "<p>See <a href=/crane>the page of the crane and its keepers</a>.</div>"
        ),
        article(
            "<aside><p>Take <<4|5>> cups and a half of the <a href=/flour>mill's bread flour</a>.</aside>"
        ),
        article().replace(
            f"<p>{FIRST}</p><p>{SECOND}</p>",
            "<div class=content_views><p>Call 0123 45<<6|7>> for a mooring.</div>",
        ),
        article("<p>请于5月<<3|4>>日前提交材料</p>"),
        article("<table><tr><th>Boat<th>Time<tr><td>Tern<td>01:15:<<01|02>></table>"),
        article("<pre>views: <<1|2>></pre>"),
        article(
            "<p>The fees are in <a href=/fees-<<1|2>>.pdf>the table</a> that the board has published.</p>"
        ),
        article(after="<aside class=sidebar><a href=/basket>Basket</a><p>£12.5<<0|1>></aside>"),
        article(head='<script type=application/ld+json>{"offers": {"price": 1<<2|3>>}}</script>'),
        article(head="<meta property=product:price:amount content=1<<2|3>>>"),
        "<title>Notice</title><article><h1>Notice</h1><p><img src=/scan-<<1|2>>.png></article>",
    ],
)
def test_what_the_page_says_is_a_change(page):
    assert has_other_text(*(read_document(html, URL, ReadOptions()) for html in versions(page)))


def test_another_choice_of_the_main_text_is_no_change():
    html = article(after="<p>The harbour office is closed on public holidays.</p>")
    (result,) = html_format.parse_all([Document(URL, ReadOptions(), html, "utf-8")])
    first = hashes_of(result)
    is_kept = result.shown.text.is_kept
    is_kept[-1] = not is_kept[-1]
    second = hashes_of(result)
    assert first.content != second.content
    assert not has_other_text(*(Reading(content_hash=one, page_hash=other) for one, other in (first, second)))


def test_a_list_changes_with_its_entries_but_not_with_its_side_bar():
    assert read_document(listing(30), URL, ReadOptions()).page_class == "nav-shell"
    assert hash_of(listing(30)) != hash_of(listing(31))
    first, second = versions(listing(30, "<aside><a href=/<<2>Tides|3>A new lifeboat>></a></aside>"))
    assert hash_of(first) == hash_of(second)


def test_another_products_price_is_no_change():
    card = "<div><a href=/2>A longer rope</a><p>£<<7|8>></div>"
    first, second = versions(article("<p>£12.50</p>", after=card))
    assert hash_of(first) == hash_of(second)


def test_the_text_mode_makes_no_difference():
    html = article("<figure><img src=/quay.jpg><figcaption>The quay in 1920</figcaption></figure>")
    assert len({hash_of(html, text=mode) for mode in ("main", "markdown", "html", "body", "none")}) == 1


def test_only_what_is_selected_and_not_stripped_counts():
    first, second = versions(article("<p id=tide>High water is at <<four|five>> in the morning.</p>"))
    assert hash_of(first, select=("#tide",)) != hash_of(second, select=("#tide",))
    assert hash_of(first, select=("nav",)) == hash_of(second, select=("nav",))
    assert hash_of(first, strip=("#tide",)) == hash_of(second, strip=("#tide",))


def test_a_counter_counts_if_nothing_else_is_selected():
    first, second = versions(article("<p id=count><<7|8>> views</p>"))
    assert hash_of(first, select=("#count",)) != hash_of(second, select=("#count",))


@pytest.mark.parametrize(
    ("media_type", "text"), [("text/plain", "Views: <<1|2>>"), ("text/markdown", "See [fees](/<<1|2>>).")]
)
def test_other_formats_change_too(media_type, text):
    page_format = page_format_of(media_type, URL)
    documents = [
        Document(URL, ReadOptions(), each, "utf-8", page_format=page_format) for each in versions(text)
    ]
    first, second = read_documents(documents)
    assert first.content_hash != second.content_hash


@pytest.mark.parametrize(
    "line", ["Up to 500 subscribers", "Session 2024-2025", "SHA-1: 7f3a9c21b44e01d97f3a"]
)
def test_facts_that_look_like_noise_stay(line):
    assert without_noise(line) == line


def test_a_link_loses_its_tokens_but_not_its_ids():
    assert without_tokens("/a;jsessionid=1F?t=1767225600&sid=7f3a9c21b44e01d9") == "/a"
    assert without_tokens("/a?id=7f3a9c21b44e01d9&t=12") == "/a?id=7f3a9c21b44e01d9&t=12"
