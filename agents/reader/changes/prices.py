"""Finds a product's price where it is not in the main text: beside that, or only in the page's data."""

import re
from typing import Any

import numpy as np

from trotline.agents.reader.html.dom import styles
from trotline.agents.reader.html.dom.document import Document
from trotline.agents.reader.html.metadata.declared import DeclaredMetadata
from trotline.agents.reader.html.page_text import Flags

_OFFER_PROPERTIES = ("price", "lowPrice", "highPrice", "priceCurrency", "availability")
# Those that lead to other products, such as "isRelatedTo", are left out.
_NESTING_PROPERTIES = ("@graph", "mainEntity", "hasVariant", "offers", "priceSpecification")
_META_NAMES = ("price", "product:price:amount", "product:sale_price:amount", "og:price:amount")

CURRENCY = re.compile(
    r"[$£€¥￥₹₩₽₺₫฿₪₴₱₦元円원]|zł|kr\b|Kč|руб|USD|EUR|GBP|CHF|CNY|RMB|JPY|AUD|CAD|Rs\b|K[nr]\b|Ft\b|lei\b|TL\b|SEK|NOK|DKK|PLN|INR|AED|SAR"
)
_DIGIT = re.compile("[0-9]")
_MAX_PRICE_LENGTH = 80
# A price is looked for from this many blocks above the headline to this many below it.
_BLOCKS_ABOVE = 6
_BLOCKS_BELOW = 80
# A teaser's price is within this many blocks below its link.
_CARD_BLOCKS = 3


def declared_prices(declared: DeclaredMetadata) -> list[str]:
    """They are sorted, since a shop may list its variants in any order."""
    first_meta = next(declared.meta(*_META_NAMES), "")
    return [first_meta, *sorted(_offers_in(declared.json_ld))]


def _offers_in(value: Any) -> list[str]:
    if isinstance(value, list):
        return [offer for item in value for offer in _offers_in(item)]
    if not isinstance(value, dict):
        return []
    facts = [f"{name}={value[name]}" for name in _OFFER_PROPERTIES if name in value]
    offers = [f"{value.get('sku')} {facts}"] if facts else []
    for name in _NESTING_PROPERTIES:
        if name in value:
            offers += _offers_in(value[name])
    return offers


def is_price(line: str) -> bool:
    return len(line) <= _MAX_PRICE_LENGTH and bool(_DIGIT.search(line) and CURRENCY.search(line))


def lines_with_prices(document: Document, headline: int) -> list[int]:
    start = max(headline - _BLOCKS_ABOVE, 0)
    texts = document.block_texts[start : headline + _BLOCKS_BELOW]
    is_plain = document.columns.all_styles[start : start + len(texts)] & (styles.LINK | styles.STRIPPED) == 0
    return [start + index for index in is_plain.nonzero()[0].tolist() if is_price(texts[index])]


def own_prices(document: Document, has_price: Flags, headline: int) -> list[int]:
    """Returns the first price below the headline, and the others up to the first that follows a link."""
    is_link = document.columns.all_styles & styles.LINK > 0
    own: list[int] = []
    for number in np.flatnonzero(has_price).tolist():
        previous = own[-1] if own else -1
        follows_link = is_link[max(number - _CARD_BLOCKS, previous + 1) : number].any()
        if follows_link and previous >= headline:
            break
        own.append(number)
    return own
