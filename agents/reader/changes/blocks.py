"""Chooses the blocks of a page whose change is a change of the page.

The model weighs a whole page, so another counter or teaser can make it keep or drop a doubtful line far away.
Its choice is therefore widened by rules that look at a block alone. Such a line then counts either way.
"""

import re
from typing import NamedTuple

import numpy as np

from trotline.agents.reader.changes import names, prices
from trotline.agents.reader.changes.furniture import Furniture, marked_elements
from trotline.agents.reader.changes.tally import Tally, tally_of
from trotline.agents.reader.html.dom import styles
from trotline.agents.reader.html.dom.document import Element
from trotline.agents.reader.html.page_text import Flags
from trotline.agents.reader.html.shown import Shown

# A link of this size may be a teaser's headline, and the blocks just below it that teaser's summary.
_MIN_HEADLINE_SIZE = 12
_SUMMARY_BLOCKS = 2
_MIN_PROSE_SIZE = 200
_MIN_SENTENCE_SIZE = 60
_MIN_ENTRY_SIZE = 30
_DATE = re.compile("[0-9]:[0-9]{2}|(?:19|20)[0-9]{2}")
_DIGIT = re.compile("[0-9]")


class Counted(NamedTuple):
    is_counted: Flags
    stamps: list[Element]  # Their markup says that they hold a counter or a clock.


def counted_blocks(shown: Shown, *, is_listing: bool) -> Counted:
    tally = tally_of(shown.text)
    document = tally.document
    is_predicted = not shown.is_selected and not shown.text.is_declared
    is_listing = is_listing and is_predicted
    headline = shown.page.title.block if is_predicted else None
    top = int(tally.is_main.argmax()) if headline is None else headline

    is_counted = tally.is_main.copy()
    is_price = np.zeros_like(is_counted)
    if is_listing:
        is_counted[:] = True
    elif is_predicted:
        is_counted |= _plain_text_in_gaps(tally, top)
        is_price[prices.lines_with_prices(document, top)] = True
    is_counted &= (tally.sizes > 0) & (document.columns.all_styles & styles.STRIPPED == 0)

    is_wanted = is_counted | is_price
    marked = marked_elements(document, is_wanted)
    furniture = Furniture(tally, headline, is_listing=is_listing)
    furniture.add_marked(marked)
    furniture.add_labelled(is_wanted)
    is_counted &= ~furniture.blocks() | furniture.own_text()
    is_counted[_stray_numbers(tally, is_counted, is_listing=is_listing)] = False
    is_counted[prices.own_prices(document, is_price & ~furniture.is_rotating, top)] = True
    stamps = [element for element, marks in marked if marks & names.STAMP]
    return Counted(is_counted, [stamp for stamp in stamps if not _is_all_main_text(tally, stamp)])


def _is_all_main_text(tally: Tally, element: Element) -> bool:
    """A class such as "content_views" may be that of the article itself."""
    is_box = element.style & styles.BOX
    return bool(is_box and 0 < tally.main_sizes[element.start : element.end].sum() == tally.main_sizes.sum())


def _plain_text_in_gaps(tally: Tally, top: int) -> Flags:
    """Finds the blocks without links between the page's headline and the end of its main text."""
    is_plain = np.zeros_like(tally.is_main)
    main = tally.main_sizes.nonzero()[0]
    if len(main) == 0:
        return is_plain
    is_plain[min(main[0], top) : main[-1]] = True
    is_plain &= ~tally.has_link & (tally.document.columns.all_styles & (styles.HIDDEN | styles.BUTTON) == 0)
    may_be_headline = tally.is_link & (tally.sizes >= _MIN_HEADLINE_SIZE)
    for distance in range(1, _SUMMARY_BLOCKS + 1):
        is_plain[distance:] &= ~may_be_headline[:-distance]
    return is_plain


def _stray_numbers(tally: Tally, is_counted: Flags, *, is_listing: bool) -> list[int]:
    """Outside the main text, a short line with a number may be a counter in words that we do not know."""
    is_stray = is_counted & ~tally.is_main & ~tally.is_link & (tally.sizes < _MIN_PROSE_SIZE)
    texts = tally.document.block_texts
    with_digits = [number for number in is_stray.nonzero()[0].tolist() if _DIGIT.search(texts[number])]
    return [number for number in with_digits if not _is_fact(texts[number], is_listing=is_listing)]


def _is_fact(line: str, *, is_listing: bool) -> bool:
    if prices.CURRENCY.search(line):
        return True
    return len(line) >= (_MIN_ENTRY_SIZE if is_listing else _MIN_SENTENCE_SIZE) and not _DATE.search(line)
