"""Examples with types, examples that are links or lie in JSON-LD, and examples that cannot be found."""

import datetime
import json

import pytest

import trotline
from tests.support import shop

pytestmark = pytest.mark.filterwarnings("error")

URL = "https://shop.example/sea/item.html"


def product(n):
    json_ld = {
        "@context": "https://schema.org",
        "@graph": [
            {"@type": "WebSite", "name": "Chandlery"},
            {
                "@type": "Product",
                "sku": f"SKU-{n}x",
                "color": [f"red{n}", f"blue{n}"],
                "offers": [{"@type": "Offer", "lowPrice": n + 0.5}],
            },
        ],
    }
    return f"""<script type="application/ld+json">{json.dumps(json_ld)}</script>
    <h1>Lantern {n}</h1><img class="photo" src="blank.gif" data-src="../img/{n}.jpg">
    <p>In stock: {n + 3}. Price: ¥{1300 + n:,}.00</p><p class="day">上架 2026年3月{n}日</p>
    <span class="euros"><b>{n}</b><sup>,95</sup> €</span><a class="maker" href="/maker/{n}">Maker</a>"""


@pytest.mark.parametrize(
    ("key", "example", "expected"),
    [
        ("price:number", 1305, 1309),
        ("price:number", "1305", 1309),
        ("price:number", "¥1,305.00", 1309),
        ("euros:number", 5.95, 9.95),
        ("day:date", "2026-03-05", "2026-03-09"),
        ("day:date", datetime.date(2026, 3, 5), "2026-03-09"),
        ("day:date", "2026年3月5日", "2026-03-09"),
        ("price:text", "¥1,305.00", "¥1,309.00"),
        ("maker", "/maker/5", "https://shop.example/maker/9"),
        ("maker", "https://shop.example/maker/5", "https://shop.example/maker/9"),
        ("maker:url", "/maker/5", "https://shop.example/maker/9"),
        ("maker:text", "/maker/5", "/maker/9"),
        ("photo", "../img/5.jpg", "https://shop.example/img/9.jpg"),
        ("photo", "https://shop.example/img/5.jpg", "https://shop.example/img/9.jpg"),
        ("sku", "SKU-5x", "SKU-9x"),
        ("low:number", 5.5, 9.5),
        ("colours", ["red5", "blue5"], ["red9", "blue9"]),
    ],
)
@pytest.mark.parametrize("urls", [None, [URL]])
def test_an_example_gives_values_of_its_type(key, example, expected, urls):
    schema = trotline.draft_schema([product(5)], [{key: example}], urls)
    (item,) = trotline.extract(schema, product(9), URL)
    assert item == {key.partition(":")[0]: expected}


def test_the_rows_of_a_price_list_have_numbers_and_absolute_urls():
    def listing(numbers):
        rows = [
            f'<li><a href="item-{n}.html"><img src="/{n}.png">Rope {n}</a> <em>${n * 650:,}.50</em></li>'
            for n in numbers
        ]
        return f"<nav><a href='/'>Home</a></nav><ul>{''.join(rows)}</ul>"

    example = {
        "name": "Rope 2",
        "price:number": 1300.5,
        "link": "item-2.html",
        "photo": "https://shop.example/2.png",
    }
    schema = trotline.draft_schema([listing(range(2, 6))], [example])
    assert trotline.extract(schema, listing([7, 8]), URL) == [
        {
            "name": f"Rope {n}",
            "price": n * 650 + 0.5,
            "link": f"https://shop.example/sea/item-{n}.html",
            "photo": f"https://shop.example/{n}.png",
        }
        for n in (7, 8)
    ]


def test_a_name_may_have_a_colon():
    schema = trotline.draft_schema([product(5)], [{"og:title": "Lantern 5"}])
    assert trotline.extract(schema, product(9)) == [{"og:title": "Lantern 9"}]


def test_a_misspelt_type_gets_a_warning():
    with pytest.warns(UserWarning, match="'numbr' is no type"):
        trotline.draft_schema([product(5)], [{"price:numbr": "1,305"}])


@pytest.mark.parametrize(
    ("examples", "message"),
    [
        ({"price:number": "cheap"}, "'cheap', the example for 'price', is no number"),
        ({"day:date": "soon"}, "is no date; write it like"),
        ({"price:number": 1305, "price:date": "2026-03-05"}, "both as number and as date"),
    ],
)
def test_an_example_that_does_not_fit_its_type_is_an_error(examples, message):
    with pytest.raises(trotline.UsageError, match=message):
        trotline.draft_schema([product(5)], [examples])


def test_a_field_that_is_not_found_is_left_out_with_a_warning():
    with pytest.warns(UserWarning) as caught:
        schema = trotline.draft_schema([product(5)], [{"title": "Lantern 5", "weight": "3 kg"}])
    assert trotline.extract(schema, product(9)) == [{"title": "Lantern 9"}]
    assert "'weight' is left out" in str(caught[-1].message)


def test_one_wrong_example_does_not_cost_its_field():
    examples = [{"title": "Lantern 1"}, {"title": "Lamp 2"}, {"title": "Lantern 3"}]
    with pytest.warns(UserWarning, match="page 2 does not have 'Lamp 2'"):
        schema = trotline.draft_schema([product(n) for n in (1, 2, 3)], examples)
    assert trotline.extract(schema, product(9)) == [{"title": "Lantern 9"}]


def test_a_list_is_drafted_without_a_field_that_is_not_in_its_rows():
    rows = [row | {"shop": "Chandlery"} for row in shop.row_items(0)[:2]]
    with pytest.warns(UserWarning, match="'shop' is left out"):
        schema = trotline.draft_schema([shop.rows(0) + "<footer>Chandlery</footer>"], [rows])
    assert trotline.extract(schema, shop.rows(3)) == shop.row_items(3)


def test_the_command_drafts_the_rest_and_names_the_missing_field(standalone, tmp_path):
    for n in (5, 9):
        (tmp_path / f"{n}.html").write_text(product(n))
    examples = ["price:number=1305", "weight=3 kg", "photo=https://shop.example/img/5.jpg"]
    options = [f"--example={example}" for example in examples]
    result = standalone("schema", "draft", str(tmp_path), *options, "--dry-run")
    assert "'weight' is left out" in result.err
    assert trotline.extract(json.loads(result.out), product(7), URL) == [
        {"price": 1307, "photo": "https://shop.example/img/7.jpg"}
    ]


def test_a_field_that_is_named_after_a_meta_tag_keeps_its_name():
    schema = trotline.draft_schema([product(5)], [{"og:url": "Lantern 5"}])
    assert trotline.extract(schema, product(9)) == [{"og:url": "Lantern 9"}]
