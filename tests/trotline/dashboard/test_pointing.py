"""A stored page's outline, and drafts from the values that are pointed at in it."""

import orjson
import pytest

from trotline.agents.archive import StoredPage
from trotline.approval.schema_names import glob_for_pages_like
from trotline.dashboard.pointing.drafter import draft_from_picks
from trotline.dashboard.pointing.jobs import DraftJob, Pick
from trotline.dashboard.pointing.outline import numbered_elements, outline_of
from trotline.extracting import parse_tree


def pick(html, selector, field, value_type="text", text=""):
    tree = parse_tree(html)
    ids = [element.mem_id for element in numbered_elements(tree)]
    return Pick(field=field, type=value_type, element=ids.index(tree.css_first(selector).mem_id), text=text)


def item_of_other_page(example, other, *picks):
    pages = [StoredPage("https://a.example/1", example), StoredPage("https://a.example/2", other)]
    result = draft_from_picks(DraftJob(pages, [list(picks), []]))
    assert result.failures == []
    (item,) = result.items[1].items
    return item


def test_of_two_places_that_show_one_value_the_draft_takes_the_one_pointed_at():
    template = "<h1>Lamp</h1><p class=price>{}</p><div><p class=old>{}</p></div>"
    example = template.format("$20", "$20")
    picks = [pick(example, ".old", "price"), pick(example, ".price", "old")]
    item = item_of_other_page(example, template.format("$5", "$7"), *picks)
    assert list(item.items()) == [("price", "$7"), ("old", "$5")]


def test_a_click_may_land_on_a_currency_sign_or_inside_a_link_or_mean_only_some_words():
    template = (
        "<p class=cost><i>£</i>{0}</p><a class=more href=/d/{0}><b>More</b></a><p class=by>来源：{1} 字号</p>"
    )
    example = template.format(12, "新华社")
    picks = [
        pick(example, "i", "cost", "number"),
        pick(example, "b", "link", "url"),
        pick(example, ".by", "source", text="新华社"),
    ]
    item = item_of_other_page(example, template.format(30, "人民日报"), *picks)
    assert item == {"cost": 30, "link": "https://a.example/d/30", "source": "人民日报"}


def test_the_first_two_values_of_a_list_beside_a_title_mean_the_whole_list():
    def page(*tags):
        return (
            f"<h1>Lamp</h1><ul class=tags>{''.join(f'<li>{tag}</li>' for tag in tags)}</ul><ul><li>Help</ul>"
        )

    example = page("brass", "oil lamps", "marine")
    picks = [pick(example, "h1", "title"), pick(example, "li", "tag"), pick(example, "li + li", "tag")]
    tags = ["steel", "wind proof", "red", "small"]
    assert item_of_other_page(example, page(*tags), *picks)["tag"] == tags


@pytest.mark.parametrize(("value_type", "cause"), [("url", "is no link"), ("number", "is no number")])
def test_a_value_of_the_wrong_type_fails_with_the_cause(value_type, cause):
    html = "<h1>Lamp</h1>"
    job = DraftJob([StoredPage("https://a.example/", html)], [[pick(html, "h1", "name", value_type)]])
    assert cause in draft_from_picks(job).failures[0]


def test_an_outline_has_the_text_and_nothing_that_could_run_or_load():
    html = (
        "<style>p{}</style><script>run()</script><p onclick=run() style='color:red' id=x>Hello"
        "<iframe src=/f></iframe><video src=/v>there</video><form action=/go><button>Buy</button></form>"
    )
    outline = orjson.dumps(outline_of(parse_tree(html))).decode()
    assert [word for word in ("Hello", "there", "Buy") if word not in outline] == []
    assert [
        word
        for word in ("run", "red", "/f", "/v", "/go", "video", "form", "button")
        if word in outline.replace("children", "")
    ] == []


def test_a_deep_page_keeps_its_text_and_a_long_one_says_that_it_is_cut():
    deep = outline_of(parse_tree("<div>" * 190 + "At the bottom"))
    assert b"At the bottom" in orjson.dumps(deep)
    assert not deep["is_cut"]
    assert outline_of(parse_tree("<p>a</p>" * 30_000))["is_cut"]


@pytest.mark.parametrize(
    ("url", "glob"),
    [
        ("https://a.cn/shop/item-12.html", "https://a.cn/shop/item-*"),
        ("https://a.cn/tzgg/202612/t20261201_7.html", "https://a.cn/tzgg/*/t*"),
        ("https://a.cn/product/brass-compass/", "https://a.cn/product/*"),
        ("https://a.cn/view.jsp?id=7", "https://a.cn/view.jsp[?]*"),
        ("https://a.cn/", "https://a.cn/*"),
    ],
)
def test_the_glob_for_pages_like_one(url, glob):
    assert glob_for_pages_like(url) == glob
