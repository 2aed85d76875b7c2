"""Running schemas in Crawl4AI's format, with what Trotline adds to it."""

import pytest

import trotline
from trotline.agents.extraction import run
from trotline.agents.extraction.schema import schema_of
from trotline.agents.extraction.testing import NamedPage, run_schema_test
from trotline.extracting import parse_tree

PAGE = """<html lang="en"><div class="item sale" data-id="7"><h2> Big <b>red</b> kettle </h2>
<a href="../k?x=1#top" rel="next">more</a><span class="price">$1,299.50 <s>was 1,400</s></span>
<time datetime="2026-03-04T10:00">last spring</time><i>2026年3月5日</i><p>one<br>two</p>
<ul><li>steel</li><li>red</li></ul><table><tr><th>Maker</th><td>Northwind</td></tr></table>
<script>var x = 1</script><script type="application/ld+json">/* <![CDATA[ */ {"@type": ["Product"],
"brand": {"name": "Tide &amp; Twine"}, "offers": [{"price": 12.50}, {"price": 9},]}</script>
</div><hr><div class="subtext"><u>3 points</u></div>"""
TEXT_FIELD = {"name": "t", "type": "text"}


def extract_field(url=None, **field):
    """Returns what one field, of the type "text" unless it says otherwise, extracts from PAGE."""
    schema = {"baseSelector": "div.item", "fields": [{"name": "f", "type": "text"} | field]}
    items = trotline.extract(schema, PAGE, url)
    return items[0].get("f") if items else None


@pytest.mark.parametrize(
    ("field", "expected"),
    [
        ({"selector": "h2"}, "Big red kettle"),
        ({"selector": "h2", "transform": "uppercase"}, "BIG RED KETTLE"),
        ({"selector": "h3", "default": 0}, 0),
        ({"selector": "div"}, None),
        ({"selector": "script"}, "var x = 1"),
        ({"type": "attribute", "attribute": "data-id"}, "7"),
        ({"type": "attribute", "attribute": "class"}, ["item", "sale"]),
        ({"selector": "p", "type": "html"}, "<p>one<br/>two</p>"),
        ({"selector": ".price", "type": "regex", "pattern": r"was (\S+)"}, "1,400"),
        ({"selector": "h2", "type": ["text", "regex"], "pattern": "Big(red)"}, "red"),
        ({"selector": "ul", "type": "nested", "fields": [TEXT_FIELD | {"selector": "li"}]}, {"t": "steel"}),
        ({"selector": "ol", "type": "nested", "fields": [TEXT_FIELD]}, {}),
        ({"selector": "li", "type": "list", "fields": [TEXT_FIELD]}, [{"t": "steel"}, {"t": "red"}]),
        ({"source": "+ div.sub", "selector": "u"}, "3 points"),
        ({"selector": 'th:-soup-contains("Maker") + td'}, "Northwind"),
        ({"selector": "table > tbody > tr > td"}, "Northwind"),
        ({"selector": "table > tr > td"}, "Northwind"),
        ({"selector": ":scope > h2 > b"}, "red"),
        ({"type": "computed", "expression": "1 + 1", "default": "never run"}, "never run"),
        ({"selector": "li", "all": True}, ["steel", "red"]),
        ({"selector": "p", "type": "lines", "all": True}, ["one", "two"]),
        ({"selector": "h2", "type": "text-nodes"}, "Big\nred\nkettle"),
        ({"selector": "h2", "type": "split", "separator": " "}, ["Big", "red", "kettle"]),
        ({"selector": ".price", "type": ["split", "number"], "separator": "(was)"}, [1299.5, 1400]),
        ({"selector": "li", "type": "split", "separator": "e+", "all": True}, ["st", "l", "r", "d"]),
        ({"type": "json-ld", "path": "Product.brand"}, "Tide & Twine"),
        ({"type": "json-ld", "path": "Product.offers.price"}, "12.50"),
        ({"type": "json-ld", "path": "Product.offers.1.price"}, "9"),
        ({"type": ["json-ld", "number"], "path": "Product.offers.price", "all": True}, [12.5, 9]),
        ({"type": "json-ld", "path": "Book.name"}, None),
        ({"selector": "h3", "fallback": {"selector": "li", "type": "text"}}, "steel"),
        ({"selector": "b", "fallback": {"selector": "li", "type": "text"}}, "red"),
        ({"selector": ".price", "type": "own-text"}, "$1,299.50"),
        ({"selector": ".price", "type": "number"}, 1299.5),
        ({"selector": "time", "type": "date"}, "2026-03-04"),
        ({"selector": "i", "type": "date"}, "2026-03-05"),
        ({"selector": "a", "type": "url", "url": "https://a.example/b/c/"}, "https://a.example/b/k?x=1#top"),
    ],
)
def test_a_field_extracts_its_value(field, expected):
    assert extract_field(**field) == expected


def test_glue_gives_the_text_as_crawl4ai_does():
    schema = {"baseSelector": "h2", "glue": True, "fields": [TEXT_FIELD]}
    assert trotline.extract(schema, PAGE) == [{"t": "Bigredkettle"}]


CLASS_FIELD = {"name": "f", "type": "attribute", "attribute": "class", "default": "none"}
ABSENT_FIELD = {"name": "t", "type": "attribute", "attribute": "id", "transform": "strip"}


@pytest.mark.parametrize(
    ("field", "own", "in_crawl4ai"),
    [
        (CLASS_FIELD | {"transform": "uppercase"}, ["ITEM", "SALE"], "none"),
        (CLASS_FIELD | {"type": ["attribute", "regex"], "pattern": r"item (\w+)"}, "sale", "none"),
        (CLASS_FIELD | {"type": "list", "selector": "li", "fields": [ABSENT_FIELD]}, [{}, {}], "none"),
    ],
)
def test_glue_gives_the_default_where_crawl4ai_fails(field, own, in_crawl4ai):
    schema = {"baseSelector": "div.item", "fields": [field]}
    assert trotline.extract(schema, PAGE) == [{"f": own}]
    assert trotline.extract(schema | {"glue": True}, PAGE) == [{"f": in_crawl4ai}]


def test_glue_writes_a_source_around_its_siblings_as_crawl4ai_does():
    html = "<picture><source><img></picture>"
    schema = {"baseSelector": "picture", "fields": [{"name": "f", "type": "html"}]}
    assert trotline.extract(schema, html) == [{"f": "<picture><source/><img/></picture>"}]
    glued = trotline.extract(schema | {"glue": True}, html)
    assert glued == [{"f": "<picture><source><img/></source></picture>"}]


def test_an_item_without_a_required_field_is_dropped():
    schema = {
        "baseSelector": "div",
        "fields": [TEXT_FIELD | {"selector": "u", "required": True}, TEXT_FIELD | {"name": "all"}],
    }
    assert trotline.extract(schema, PAGE) == [{"t": "3 points", "all": "3 points"}]


@pytest.mark.parametrize(
    ("field", "message"),
    [
        ({"selector": "//h2"}, "XPath"),
        ({"selector": "h2::text"}, 'the type "text"'),
        ({"selector": "a[href"}, "not closed"),
        ({"type": "regex", "pattern": "("}, "not a regular expression"),
        ({"type": "regex", "pattern": "(a{1000}){1000}"}, "repeats"),
        ({"type": "attribute", "atribute": "href"}, "misspelt"),
        ({"type": "json-ld", "path": "price"}, "Product.offers.price"),
        ({"fallback": {"type": "text", "selector": "//b"}}, "fallback: .*XPath"),
        ({"type": "list", "selector": "li"}, '"fields" must be a list'),
    ],
)
def test_a_bad_field_is_an_error_that_names_it(field, message):
    with pytest.raises(trotline.UsageError, match=f"field 'f'.*{message}"):
        extract_field(**field)


def test_a_slow_pattern_times_out(monkeypatch):
    monkeypatch.setattr(run, "MAX_CPU_SECONDS", 0.1)
    schema = {"baseSelector": "p", "fields": [{"name": "f", "type": "regex", "pattern": r"^(a|aa)+\1$"}]}
    with pytest.raises(trotline.TrotlineError, match="simplify its pattern"):
        trotline.extract(schema, f"<p>{'a' * 5000}!")


def test_a_schema_test_says_which_step_of_a_selector_stopped_matching():
    fields = [
        TEXT_FIELD | {"selector": "ul > li.blue b"},
        {"name": "u", "selector": "a", "type": "attribute", "attribute": "src"},
    ]
    schema = schema_of({"baseSelector": ".item", "fields": fields})
    page = NamedPage(name="p.html", url="", tree=parse_tree(PAGE))
    result = run_schema_test(schema, [page])
    assert not result.works
    assert [field.why_empty for field in result.fields] == [
        "on p.html, `ul > li` matches 2, but `ul > li.blue` matches nothing",
        "on p.html, <a> has no src; it has href, rel",
    ]


@pytest.mark.parametrize(
    ("escape", "text"), [(r"\000041", "A"), (r"\d800", "\ufffd"), (r"\ffffff", "\ufffd")]
)
def test_an_escape_in_contains_is_read_as_css_reads_it(escape, text):
    schema = {"baseSelector": f'p:contains("{escape}")', "fields": [{"name": "text", "type": "text"}]}
    assert trotline.extract(schema, f"<p>b</p><p>{text}</p>") == [{"text": text}]
