"""The facts that made-up sites state about their subjects, and the formats in which they write them."""

import calendar
import datetime
from collections.abc import Callable
from random import Random
from typing import NamedTuple

# Makes one value. The number is the same throughout a site, and picks the site's format.
Maker = Callable[[Random, int], str]

_SYLLABLES = "ba cor del en fi gar hol is jun ka lem mor nu os pel quin ra sol tur ul ven wes".split()
_HAN = "海山江河林城新光明华安宁东南西北中大高长金银云风星月春秋文武天成达通"
_DATE_FORMATS = (
    "{month} {d.day}, {d.year}",
    "{d.day} {month:.3} {d.year}",
    "{d.month}/{d.day}/{d.year}",
    "{d:%Y-%m-%d}",
    "{month} {d.year}",
    "{month:.3}-{d:%d-%Y}",
)
_CHINESE_DATE_FORMATS = ("{d.year}年{d.month}月{d.day}日", "{d:%Y-%m-%d}", "{d:%Y/%m/%d} 09:{d:%d}")


class Fact(NamedTuple):
    name: str
    labels: str  # Those that sites choose from, with "|" between them.
    make: Maker
    most: int = 1  # The most values that it has on one page.
    share: float = 1.0  # The share of the pages that have it.


class Vertical(NamedTuple):
    title: Maker
    facts: list[Fact]
    is_chinese: bool = False


def word(random: Random, _style: int = 0) -> str:
    return "".join(random.choices(_SYLLABLES, k=random.randint(2, 3))).title()


def words(random: Random, _style: int = 0) -> str:
    return " ".join(word(random) for _ in range(random.randint(1, 3)))


def han(random: Random, _style: int = 0) -> str:
    return "".join(random.choices(_HAN, k=random.randint(2, 4)))


def _filled(*formats: str) -> Maker:
    """Each page has any of the formats. In one, # is a digit, @ a word and ~ a Chinese word."""

    def make(random: Random, _style: int) -> str:
        fillers = {
            "#": lambda: str(random.randint(1, 9)),
            "@": lambda: word(random),
            "~": lambda: han(random),
        }
        return "".join(fillers[sign]() if sign in fillers else sign for sign in random.choice(formats))

    return make


def _by_site(*makers: Maker) -> Maker:
    return lambda random, style: makers[style % len(makers)](random, style)


def _one_of(choices: str) -> Maker:
    return _filled(*choices.split("|"))


def _dates(formats: tuple[str, ...], days: int) -> Maker:
    """With few `days`, the samples often share their month, as those of a job board do."""

    def make(random: Random, style: int) -> str:
        date = datetime.date(2024, 1, 12) - datetime.timedelta(days=random.randrange(days))
        return formats[style % len(formats)].format(d=date, month=calendar.month_name[date.month])

    return make


_person = _filled("@ @", "@ @", "@ J. @", "@ @-@", "@ O'@")
_company = _filled("@ @", "@, Inc.", "@ & @", "@ Group", "@")
_title = _filled("@ @", "The @ of @", "@: A @ Story", "@ - @ @", "@ (@ Edition)", "@ #", "@, @ and @")
_city = _filled("@, CA", "@ @, NY", "@, TX", "St. @, MO")
_price = _by_site(_filled("$##.99", "$#.##", "$###.00", "$#,###.##"), _filled("£##.##", "£#", "£###"))
_yuan = _by_site(_filled("¥##.00", "¥###.#0", "¥#,###.00"), _filled("##元", "###.#元", "####元"))
_phone = _by_site(
    _filled("(###) ###-####"), _filled("###-###-####"), _filled("###.###.####", "+1 ###.###.####")
)
_chinese_phone = _filled("0##-########", "0###-#######", "13#########")
_address = _filled("### @ St.", "## @ @ Ave, Suite #", "#### N. @ Blvd", "One @ Plaza")
_date = _dates(_DATE_FORMATS, days=4000)
_recent_date = _dates(_DATE_FORMATS, days=50)
_chinese_date = _dates(_CHINESE_DATE_FORMATS, days=50)

VERTICALS = {
    "auto": Vertical(
        _filled("201# @ @", "201# @ @ #dr Sedan", "201# @-@ @ #.#L"),
        [
            Fact("price", "MSRP|Starting MSRP|Price", _filled("$##,###", "$##,### - $##,###", "$###,###")),
            Fact("invoice", "Invoice|Invoice Price", _filled("$##,###"), share=0.7),
            Fact("engine", "Engine|Standard Engine", _filled("#.#L V6", "#.#-liter I-4, ### hp", "Electric")),
            Fact("fuel_economy", "MPG|Fuel Economy", _filled("## City / ## Hwy"), share=0.85),
            Fact("body", "Body Style|Class", _one_of("Sedan|Sedan|SUV|Crew Cab Pickup"), share=0.8),
        ],
    ),
    "book": Vertical(
        _title,
        [
            Fact("author", "Author|By|Written by", _person, most=3),
            Fact("series", "Series", words, share=0.4),
            Fact("publisher", "Publisher|Published by", _company),
            Fact("publication_date", "Publication Date|Pub. Date|Published", _date),
            Fact("isbn_10", "ISBN|ISBN-10", _filled("0#########", "0########X"), share=0.8),
            Fact("isbn_13", "ISBN-13|EAN|ISBN 13", _filled("978##########")),
            Fact("format", "Format|Binding", _one_of("Paperback|Paperback|Hardcover|Audio CD")),
        ],
    ),
    "camera": Vertical(
        _filled("@ @ ##.# MP Digital Camera", "@ DSC-W### (Black)", '@ Z## - #x zoom, #.#" LCD'),
        [
            Fact("list_price", "List Price|Retail Price", _price, share=0.5),
            Fact("price", "Price|Our Price", _price),
            Fact("manufacturer", "Manufacturer|Brand|Mfr", _one_of("Corvex|Corvex|Lumen Optics|Pelra")),
            Fact("part", "Mfr Part #|Model|SKU", _filled("DSC###/B", "####B00#", "Z##")),
            Fact("stock", "Availability", _one_of("In Stock|In Stock|Ships in # days"), share=0.8),
        ],
    ),
    "job": Vertical(
        _filled("Senior @ Engineer", "@ Analyst - @", "@/@ Developer (Contract)", "@ Manager, @"),
        [
            Fact("company", "Company|Employer", _company),
            Fact("location", "Location|Job Location", _city),
            Fact("salary", "Salary|Pay Rate", _filled("$##,000 per year", "$##/hr", "DOE"), share=0.5),
            Fact("job_type", "Job Type|Status", _one_of("Full Time|Full Time|Contract"), share=0.8),
            Fact("date_posted", "Posted|Date Posted|Date", _recent_date),
        ],
    ),
    "movie": Vertical(
        _title,
        [
            Fact("director", "Director|Directed by", _person, most=2),
            Fact("cast", "Starring|Cast", _person, most=5, share=0.9),
            Fact("genre", "Genre|Genres", _one_of("Drama|Comedy|Action|Science Fiction|Kids/Family"), most=3),
            Fact("mpaa_rating", "MPAA Rating|Rated|Rating", _one_of("R|R|PG-13|PG|G|Not Rated"), share=0.85),
            Fact("runtime", "Runtime|Running Time", _filled("1## min", "1 hr. ## min."), share=0.8),
            Fact("released", "Release Date|In Theaters", _date),
        ],
    ),
    "player": Vertical(
        _person,
        [
            Fact("team", "Team|Current team", _filled("@ Hawks", "@ @ Kings", "@ 76ers")),
            Fact("position", "Position|Pos", _one_of("G|F|C|Guard-Forward")),
            Fact("height", "Height|Ht", _by_site(_filled("6-#", "7-0", "6-11"), _filled("6' #\"", "7' 1\""))),
            Fact("weight", "Weight|Wt", _by_site(_filled("2##", "19#"), _filled("2## lbs.", "18# lbs."))),
            Fact("born", "Born|Birth Date", _date),
            Fact("college", "College|School", words, share=0.7),
        ],
    ),
    "restaurant": Vertical(
        _filled("@'s", "Cafe @", "The @ Grill & Bar", "@ @"),
        [
            Fact("address", "Address|Location", _address),
            Fact("neighborhood", "Neighborhood|Area", words, share=0.6),
            Fact("phone", "Phone|Tel|Telephone", _phone, share=0.95),
            Fact("fax", "Fax", _phone, share=0.4),
            Fact("cuisine", "Cuisine|Food", _one_of("Italian|Seafood|American (New)|Thai|Tex-Mex"), most=3),
        ],
    ),
    "university": Vertical(
        _filled("University of @", "@ College", "@ State University - @", "@ Institute of @"),
        [
            Fact("city", "Location|City", _city),
            Fact("phone", "Phone|General information|Main phone", _phone),
            Fact("website", "Website|Web site|URL", _filled("www.@.example", "www.@.example/@"), share=0.9),
            Fact("type", "Type|Control", _one_of("Public|Public|Private|Private, for-profit")),
            Fact("students", "Enrollment|Students", _filled("#,###", "##,###", "###"), share=0.8),
        ],
    ),
    "shop": Vertical(
        _filled("~~ ~款", "~ ~ ###ml", "【~】~~ #件装"),
        [
            Fact("list_price", "市场价|原价", _yuan, share=0.6),
            Fact("price", "价格|售价|促销价", _yuan),
            Fact("brand", "品牌|品　　牌", han),
            Fact("origin", "产地|商品产地", _one_of("中国大陆|中国大陆|浙江宁波|日本"), share=0.7),
            Fact("sku", "商品编号|货号", _filled("10######", "A##-###")),
            Fact("colors", "颜色|可选颜色", _one_of("黑色|白色|深蓝|酒红色|银灰"), most=3),
        ],
        is_chinese=True,
    ),
    "government": Vertical(
        _filled("关于~~的通知", "~市~局关于印发《~~办法》的通知", "202#年~~公告（第#号）"),
        [
            Fact("index", "索引号|索 引 号", _filled("00#######/202#-00###")),
            Fact("agency", "发布机构|来源|发文机关", _filled("~市~局", "市~委员会", "~区人民政府办公室")),
            Fact("number", "文号|发文字号", _filled("~发〔202#〕##号", "~办函〔202#〕#号"), share=0.7),
            Fact("published", "发布日期|发布时间|时间", _chinese_date),
            Fact("keywords", "主题词|关键词", han, most=3, share=0.8),
            Fact("phone", "联系电话|咨询电话", _chinese_phone, share=0.8),
        ],
        is_chinese=True,
    ),
}
