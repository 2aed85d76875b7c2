"""Schemas from examples, and their repair after a site changes its layout."""

import pytest

import trotline
from tests.support import shop
from trotline.agents.extraction.induction.repair import repair
from trotline.agents.extraction.testing import NamedPage
from trotline.cli.commands.extraction.examples import examples_for
from trotline.extracting import parse_tree

# The numbers of items whose pages no schema is made from.
UNSEEN = range(20, 30)


def samples(*pages):
    return [NamedPage(str(number), "", parse_tree(page)) for number, page in enumerate(pages)]


def extracted(schema, pages):
    return [trotline.extract(schema, page) for page in pages]


def as_shown(n):
    """An item as its page shows it, where the price is text."""
    return shop.item(n) | {"price": f"{shop.item(n)['price']:.2f}"}


@pytest.mark.parametrize("layout", [shop.old, shop.new])
def test_examples_give_a_schema_that_holds_on_other_pages(layout):
    schema = trotline.draft_schema([layout(n) for n in range(3)], [as_shown(n) for n in range(3)])
    assert extracted(schema, map(layout, UNSEEN)) == [[as_shown(n)] for n in UNSEEN]
    assert ":nth" not in str(schema)


@pytest.mark.parametrize("given", [1, 2])
def test_a_row_or_two_of_a_chinese_list_give_all_rows(given):
    schema = trotline.draft_schema([shop.rows(0)], [shop.row_items(0)[:given]])
    assert trotline.extract(schema, shop.rows(3)) == shop.row_items(3)


def test_a_chinese_label_anchors_a_value_that_moves():
    def page(*facts):
        return "<ul>" + "".join(f"<li><b>{name}：</b><span>{value}</span></li>" for name, value in facts)

    pages = [page(("品牌", "远航"), ("价格", "¥199")), page(("价格", "¥59"), ("产地", "宁波"))]
    schema = trotline.draft_schema(pages, [{"price": "¥199"}, {"price": "¥59"}])
    unseen = page(("产地", "厦门"), ("品牌", "海风"), ("价格", "¥8"))
    assert trotline.extract(schema, unseen) == [{"price": "¥8"}]


def test_an_example_that_is_not_on_its_page_is_an_error():
    with pytest.raises(trotline.TrotlineError, match="page 1 does not have 'Teapot'"):
        trotline.draft_schema([shop.old(0)], [{"title": "Teapot"}])


def test_examples_on_the_command_line_find_their_pages():
    given = [
        "maker=Harbour Supply",
        "title=Compass model 12",
        "maker=Tide and Twine",
        "title=Lantern model 11",
    ]
    assert examples_for(samples(*map(shop.old, range(3))), given).by_page == [
        {},
        {"maker": ["Harbour Supply"], "title": ["Lantern model 11"]},
        {"title": ["Compass model 12"], "maker": ["Tide and Twine"]},
    ]


def test_a_repair_finds_the_fields_in_a_new_layout():
    before = samples(*map(shop.old, range(5)))
    after = samples(*map(shop.new, range(5, 9)))
    repaired = repair(shop.SCHEMA, before, after)
    assert extracted(repaired, map(shop.new, UNSEEN)) == [[shop.item(n)] for n in UNSEEN]


def test_a_repair_keeps_what_works_and_still_fits_the_old_pages():
    def renamed(n):
        return shop.old(n).replace('"price"', '"amount"')

    before = samples(*map(shop.old, range(5)))
    after = samples(*map(renamed, range(5, 9)))
    repaired = repair(shop.SCHEMA, before, after)
    # The price is the second of three fields.
    assert repaired["fields"][::2] == shop.SCHEMA["fields"][::2]
    assert trotline.extract(repaired, renamed(20)) == [shop.item(20)]
    assert trotline.extract(repaired, shop.old(20)) == [shop.item(20)]


def test_a_repair_finds_the_new_rows_of_a_list():
    schema = trotline.draft_schema([shop.rows(0)], [shop.row_items(0)[:2]])
    after = samples(*(shop.rows(n, redesigned=True) for n in (3, 4)))
    repaired = repair(schema, samples(*map(shop.rows, range(3))), after)
    assert trotline.extract(repaired, shop.rows(7, redesigned=True)) == shop.row_items(7)


def test_there_is_no_repair_if_the_values_are_gone():
    shell = '<title>The Chandlery</title><div id="app">Loading</div>'
    assert repair(shop.SCHEMA, samples(*map(shop.old, range(5))), samples(*[shell] * 4)) is None
