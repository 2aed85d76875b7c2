"""Reads a number as shops and news sites write it."""

import re
import unicodedata
from decimal import Decimal

_NUMBER = re.compile(
    r"(?P<minus>(?<![\w.])[-−]\s?[$€£¥]?)?"
    r"(?P<digits>\d{1,3}(?:[ '’]\d{3}(?!\d))+(?:[.,]\d+)?|\d+(?:[.,]\d+)*|(?<![\w.])\.\d+)"
    r"(?:\s?(?P<unit>万亿|[千万萬亿億]|million\b|billion\b)|(?P<letter>[kKMw])(?![A-Za-z]))?"
)
_POWERS = {
    "千": 3,
    "k": 3,
    "K": 3,
    "万": 4,
    "萬": 4,
    "w": 4,
    "M": 6,
    "million": 6,
    "亿": 8,
    "億": 8,
    "billion": 9,
    "万亿": 12,
}
_MAX_DIGITS = 30


def _plain(digits: str) -> str:
    """The last mark is the decimal one, unless it repeats, or is a lone comma before three digits."""
    *groups, last = re.split(r"[.,]", digits := re.sub("[ '’]", "", digits))
    if not groups:
        return last
    mark = digits[-len(last) - 1]
    groups_thousands = digits.count(mark) > 1 or (
        mark == "," and len(last) == 3 and "." not in digits and groups != ["0"]
    )
    return "".join(groups) + "." * (not groups_thousands) + last


def number_in(text: str) -> int | float | None:
    """The first one: "¥1,299.00", "1.299,50 €" and "1.2万" give 1299, 1299.5 and 12000."""
    found = _NUMBER.search(unicodedata.normalize("NFKC", text[:2000]))
    if not found or len(found["digits"]) > _MAX_DIGITS:
        return None
    number = Decimal(_plain(found["digits"])).scaleb(_POWERS.get(found["unit"] or found["letter"], 0))
    number = -number if found["minus"] else number
    return int(number) if number == int(number) and abs(number) < 2**53 else float(number)
