"""A draft gives the right values on pages that differ from its samples in what those share by chance."""

import pytest

import trotline

pytestmark = pytest.mark.filterwarnings("error")

# Each case has three samples with their values, and then further pages with theirs. None is no value.
CASES = {
    "dates in one month": [
        ("<p>Posted May 3, 2024 by Ann</p>", "May 3, 2024"),
        ("<p>Posted May 19, 2024 by Bo</p>", "May 19, 2024"),
        ("<p>Posted May 21, 2024 by Cy</p>", "May 21, 2024"),
        ("<p>Posted September 1, 2025 by Di</p>", "September 1, 2025"),
    ],
    "a value before such dates": [
        ("<p>Ann Lee May 3, 2024</p>", "Ann Lee"),
        ("<p>Bo May 19, 2024</p>", "Bo"),
        ("<p>Cy J. Ray May 21, 2024</p>", "Cy J. Ray"),
        ("<p>Di Fox June 1, 2025</p>", "Di Fox"),
    ],
    "a price that ends its text": [
        ("<p>Now only $5.99</p>", "$5.99"),
        ("<p>Now only $12.50</p>", "$12.50"),
        ("<p>Now only $7.25</p>", "$7.25"),
        ("<p>Now only $1,200 (was $1,500)</p>", "$1,200"),
    ],
    "a phone number after an address of any length": [
        ("<p>1 Quay St<br>Hull<br>(555) 010-2233</p>", "(555) 010-2233"),
        ("<p>2 Dock Rd<br>Leith<br>(555) 010-4455</p>", "(555) 010-4455"),
        ("<p>3 Pier Ln<br>Cork<br>(555) 010-6677</p>", "(555) 010-6677"),
        ("<p>Unit 9<br>4 Bay Rd<br>Bergen<br>555-010-8899<br>Open daily</p>", "555-010-8899"),
        ("<p>5 Net St<br>Oban</p>", None),
    ],
    "a labelled value that ends its text": [
        ("<p>Size: 4 | Maker: Northwind</p>", "Northwind"),
        ("<p>Size: 7 | Maker: Tide, Inc.</p>", "Tide, Inc."),
        ("<p>Size: 9 | Maker: Gull &amp; Co</p>", "Gull & Co"),
        ("<p>Maker: Old Salt | Size: 2</p>", "Old Salt"),
        ("<p>Size: 2 | Maker: Keel Works Origin: Oban</p>", "Keel Works"),
        ("<p>Size: 2 | Maker: | Origin: Oban</p>", None),
    ],
    "a label that ends another": [
        ("<p><b>Size:</b> 4<br><b>Price:</b> $5</p>", "$5"),
        ("<p><b>Size:</b> 7<br><b>Price:</b> $6</p>", "$6"),
        ("<p><b>Size:</b> 9<br><b>Price:</b> $7</p>", "$7"),
        ("<p><b>List Price:</b> $10<br><b>Price:</b> $8</p>", "$8"),
        ("<p><b>Price:</b> Call us<br><b>Size:</b> 3</p>", "Call us"),
    ],
    "a Chinese label": [
        ("<p>发布时间：2024-03-01 来源：市港务局</p>", "市港务局"),
        ("<p>发布时间：2024-03-02 来源：海事处</p>", "海事处"),
        ("<p>发布时间：2024-03-09 来源：渔政站</p>", "渔政站"),
        ("<p>来源：航道中心 浏览次数：12</p>", "航道中心"),
    ],
    "a Chinese date": [
        ("<p>市港务局 2024年3月1日 阅读 7</p>", "2024年3月1日"),
        ("<p>海事处 2024年3月12日 阅读 81</p>", "2024年3月12日"),
        ("<p>渔政站 2024年3月9日 阅读 5</p>", "2024年3月9日"),
        ("<p>航道中心 2025年11月30日</p>", "2025年11月30日"),
    ],
    "a later part of a labelled line": [
        ("<p>Added: 1 May 2020<br>Publisher: Keel (June 1, 2010)</p>", "June 1, 2010"),
        ("<p>Added: 2 May 2020<br>Publisher: Gull; 2nd ed. (June 9, 2010)</p>", "June 9, 2010"),
        ("<p>Added: 3 May 2020<br>Publisher: Tide (June 7, 2011)</p>", "June 7, 2011"),
        ("<p>Publisher: Salt (UK) (April 2012)<br>Added: 4 May 2020</p>", "April 2012"),
    ],
    "a value that is a link only on the samples": [
        ("<p><b>Team:</b> <a>Gulls</a><br><b>Age:</b> 20</p>", "Gulls"),
        ("<p><b>Team:</b> <a>Terns</a><br><b>Age:</b> 21</p>", "Terns"),
        ("<p><b>Team:</b> <a>Skuas</a><br><b>Age:</b> 22</p>", "Skuas"),
        ("<p><b>Team:</b> Free agent<br><b>Age:</b> 23</p>", "Free agent"),
    ],
    "a value that the samples share, and a menu has": [
        ('<a class="menu">Public</a><table><tr><td>Type:<td>Public</table>', "Public"),
        ('<a class="menu">Public</a><table><tr><td>Type:<td>Public</table>', "Public"),
        ('<a class="menu">Public</a><table><tr><td>Type:<td>Public</table>', "Public"),
        ('<a class="menu">Public</a><table><tr><td>Type:<td>Private</table>', "Private"),
    ],
    "values with commas between them": [
        ("<p>Genre: Drama, War<br>Rated: R</p>", ["Drama", "War"]),
        ("<p>Genre: Comedy<br>Rated: G</p>", ["Comedy"]),
        ("<p>Genre: Crime, Drama<br>Rated: R</p>", ["Crime", "Drama"]),
        ("<p>Rated: G<br>Genres: Film Noir, Sport, War</p>", ["Film Noir", "Sport", "War"]),
    ],
    "Chinese values in one text": [
        ("<p>主题词：港口、航道</p>", ["港口", "航道"]),
        ("<p>主题词：渔业</p>", ["渔业"]),
        ("<p>主题词：船舶、安全、检查</p>", ["船舶", "安全", "检查"]),
        ("<p>主题词：灯塔、维护</p>", ["灯塔", "维护"]),
    ],
    "links up to the next label": [
        ("<p><b>By:</b> <a>Ann</a>, <a>Bo</a> <b>Press:</b> <a>Keel</a></p>", ["Ann", "Bo"]),
        ("<p><b>By:</b> <a>Cy</a> <b>Press:</b> <a>Gull</a></p>", ["Cy"]),
        ("<p><b>By:</b> <a>Di</a>, <a>Ed</a> <b>Press:</b> <a>Tide</a></p>", ["Di", "Ed"]),
        (
            "<p><b>By:</b> <a>Fay</a>, <a>Gil, Jr.</a>, <a>Hu</a> <b>Year:</b> 2020</p>",
            ["Fay", "Gil, Jr.", "Hu"],
        ),
    ],
    "the lines of an address, without the phone number": [
        ("<p>1 Quay St<br>Hull<br>(555) 010-2233</p>", ["1 Quay St", "Hull"]),
        ("<p>2 Dock Rd<br>Leith<br>(555) 010-4455</p>", ["2 Dock Rd", "Leith"]),
        ("<p>3 Pier Ln<br>Cork<br>(555) 010-6677</p>", ["3 Pier Ln", "Cork"]),
        ("<p>Unit 9<br>4 Bay Rd<br>Oban<br>555-010-8899</p>", ["Unit 9", "4 Bay Rd", "Oban"]),
    ],
    "two layouts": [
        ('<span class="price">$5</span>', "$5"),
        ('<div class="sale">Sale <meta itemprop="low" content="$6"></div>', "$6"),
        ('<span class="price">$7</span>', "$7"),
        ('<span class="price">$8</span>', "$8"),
        ('<div class="sale">Sale <meta itemprop="low" content="$9"></div>', "$9"),
    ],
}


def page(body):
    return (
        f'<title>Chandlery</title><h1>An item</h1><div class="facts">{body}</div><div>Call 555-010-0000</div>'
    )


@pytest.mark.parametrize("case", CASES)
def test_a_draft_holds_on_other_pages(case):
    samples, others = CASES[case][:3], CASES[case][3:]
    schema = trotline.draft_schema(
        [page(body) for body, _ in samples], [{"f": value} for _, value in samples]
    )
    for body, value in samples + others:
        assert trotline.extract(schema, page(body)) == ([{"f": value}] if value else []), schema


def test_json_ld_stands_in_where_a_page_has_another_layout():
    def offer(price, name):
        script = f'<script type="application/ld+json">{{"@type": "Offer", "price": "{price}"}}</script>'
        return page(f'{script}<b class="{name}">${price}</b>')

    schema = trotline.draft_schema([offer(5, "price")], [{"price:number": 5}])
    assert trotline.extract(schema, offer(7, "price")) == [{"price": 7}]
    assert trotline.extract(schema, offer(8, "reduced")) == [{"price": 8}]


def test_a_page_that_a_menu_lists_is_not_taken_for_a_list():
    names = {"1.1": "Anchors", "1.2": "Buoys", "1.3": "Cleats", "1.4": "Davits"}
    menu = "".join(f"<li><i>{number}</i> <a>{name}</a></li>" for number, name in names.items())
    pages = [f"<ul>{menu}</ul><h1><i>{number}</i> <b>{name}</b></h1>" for number, name in names.items()]
    examples = [{"number": number, "name": name} for number, name in names.items()]
    schema = trotline.draft_schema(pages[:3], examples[:3])
    assert trotline.extract(schema, pages[3]) == examples[3:]
