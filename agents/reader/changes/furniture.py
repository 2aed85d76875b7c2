"""Finds a page's adverts, teasers and menus, by their markup and their headings.

These rules do not ask the model, which may keep a box with one set of headlines and drop it with the next.
"""

import re
from typing import NamedTuple

import numpy as np

from trotline.agents.reader.changes import names
from trotline.agents.reader.changes.prices import is_price
from trotline.agents.reader.changes.tally import Tally
from trotline.agents.reader.html.dom import styles
from trotline.agents.reader.html.dom.document import Document, Element, Integers
from trotline.agents.reader.html.page_text import Flags

_LABELS = r"""(?:
    related(?:\ \w+){0,2} | recommended(?:\ \w+){0,2} | (?:read|see)\ (?:more|next|also) | also\ (?:read|see)
  | (?:you|readers|customers|people)\ (?:may|might|also|who)\ [\w\ ]{3,40}
  | (?:most\ )?popular(?:\ \w+){0,2} | most\ (?:read|viewed|shared) | trending(?:\ \w+){0,2}
  | (?P<section> (?:top|latest|recent|similar|other|more)\ (?:stories|posts|articles|news|products|items)
               | more (?:\ (?:from|on|in|like|to)\ [\w\ ]{2,30})? )
  | don.t\ miss | up\ next | editor.?s.?\ picks? | recently\ viewed | from\ around\ the\ web
  | advertisement | sponsored(?:\ \w+){0,2} | promoted(?:\ \w+)? | ad | anzeige | publicité | publicidad
  | lesen\ sie\ auch | mehr\ zum\ thema | auch\ interessant | (?:à\ )?lire\ aussi
  | lee\ también | leia\ também
  | (?:相关|相關|推荐|推薦|热门|熱門|热点|精彩|延伸|扩展)
    (?:阅读|閱讀|新闻|新聞|文章|推荐|推薦|报道|资讯|内容|商品|产品|视频)
  | 猜你喜欢 | 为[你您]推荐 | 大家都在看 | (?:点击|阅读|热门)排行榜? | 广告 | 廣告 | 関連記事 | [上下]一[篇条]
)"""
_LABEL = re.compile(rf"\W{{0,3}}{_LABELS}(?:(?P<alone>\W{{0,3}}$)|\ ?[:：|»>】])", re.VERBOSE)
_LABEL_LENGTH = 60
# A teaser's picture, date and summary take up to this many blocks between two headlines.
_MAX_CARD_BLOCKS = 4
_MAX_SUMMARY_SIZE = 250
_MIN_OWN_LINE_SIZE = 20
_MAX_BOX_BLOCKS = 100
_MAX_LABELS = 100  # Finding a label's box takes a pass over the page.
# Besides its label and its links, a teaser's line has only this many characters.
_MAX_UNLINKED_REST = 15
# A box whose name says that it leads elsewhere is believed if links make up this share of its text.
_MIN_LINK_SHARES = {names.TEASERS: 0.05, names.FRAME: 0.25}
# A box is the page's content, whatever its name, if it has most of the main text and this much of it.
_MIN_CONTENT_SIZE = 600
_MIN_ENTRIES_SIZE = 200
_MIN_PRICED_ENTRIES = 3
_MAX_FRAMED_SHARE = 0.25
_FURNITURE = names.ADVERT | names.TEASERS | names.FRAME | names.CARD | names.COMMENTS


class Marked(NamedTuple):
    element: Element
    marks: int


def marked_elements(document: Document, is_wanted: Flags) -> list[Marked]:
    """Returns the elements that have marks, of those that hold a wanted block."""
    columns = document.columns
    wanted_before = np.concatenate(([0], is_wanted.cumsum()))
    holds_any = wanted_before[columns.element_ends] > wanted_before[columns.element_starts]
    numbers = np.flatnonzero(holds_any & (columns.element_styles & (styles.BOX | styles.HAS_CLASS) > 0))
    by_names = names.BY_NAMES
    by_tag = names.BY_TAG
    elements = map(document.elements.__getitem__, numbers.tolist())
    marked = [each for each in elements if by_names[each.names] or each.tag in by_tag]
    return [Marked(each, by_names[each.names] | by_tag.get(each.tag, 0)) for each in marked]


class Furniture:
    """Each array has a flag for each block."""

    def __init__(self, tally: Tally, headline: int | None, *, is_listing: bool) -> None:
        self._tally = tally
        self._headline = -1 if headline is None else headline
        self._is_listing = is_listing
        self._sizes_before = _sums_before(tally.sizes)
        self._linked_before = _sums_before(tally.linked_sizes)
        self._main_before = _sums_before(tally.main_sizes)
        self.is_rotating = np.zeros_like(tally.is_main)  # It is an advert or a teaser.
        self.is_frame = np.zeros_like(tally.is_main)
        self._has_teaser_markup = np.zeros_like(tally.is_main)  # It is rotating by its class or id.

    def add_marked(self, marked: list[Marked]) -> None:
        frame_end = 0
        for element, marks in marked:
            start = element.start
            end = element.end
            if start < frame_end and not marks & (names.ADVERT | names.TEASERS):
                continue
            if not marks & _FURNITURE or self._is_content(start, end) or not self._fills_blocks(element):
                continue
            if marks & names.ADVERT or (
                marks & names.TEASERS and self._leads_away(start, end, names.TEASERS)
            ):
                self.is_rotating[start:end] = True
                self._has_teaser_markup[start:end] = True
            elif self._is_listing:
                if marks & names.FRAME and not self._holds_entries(element):
                    self.is_frame[start:end] = True
                    frame_end = end
            elif marks & (names.FRAME | names.CARD) and self._leads_away(start, end, names.FRAME):
                self.is_frame[start:end] = True
            else:
                self.is_frame[start:end] |= ~self._tally.is_main[start:end]

    def add_labelled(self, is_wanted: Flags) -> None:
        """Adds the lines such as "Read more: ...", and the links below a heading such as "Most read"."""
        tally = self._tally
        document = tally.document
        is_all_link = document.columns.all_styles & styles.LINK > 0
        # A label stands in a line with a link, or just above one.
        may_be_label = tally.has_link & ~is_all_link & is_wanted
        may_be_label[:-1] |= tally.has_link[1:] & ~tally.has_link[:-1] & _is_just_above(is_wanted)[:-1]
        may_be_label |= is_all_link & tally.is_main & (document.columns.some_styles & styles.BOLD > 0)
        label_count = 0
        for number in np.flatnonzero(may_be_label & ~self.is_rotating).tolist():
            label = _LABEL.match(document.block_texts[number][:_LABEL_LENGTH].lower())
            if label is None or number == self._headline:
                continue
            # On a list page, "Latest news" stands above the entries.
            if label["section"] and self._is_listing:
                continue
            if not tally.has_link[number] and label["alone"] is not None:
                label_count += 1
                if label_count > _MAX_LABELS:
                    return
                end = self._end_of_teasers(number)
                self.is_rotating[number:end] |= not self._has_main_text(number, end)
            elif tally.sizes[number] - tally.linked_sizes[number] <= label.end() + _MAX_UNLINKED_REST:
                self.is_rotating[number] = True

    def blocks(self) -> Flags:
        """Some sites build their whole pages of what they call teasers, promos or menus."""
        tally = self._tally
        framed_size = tally.main_sizes[self.is_frame].sum()
        if framed_size > max(_MAX_FRAMED_SHARE * self._main_before[-1], _MIN_CONTENT_SIZE):
            return self.is_rotating | (self.is_frame & ~tally.is_main)
        return self.is_rotating | self.is_frame

    def own_text(self) -> Flags:
        """Finds the main text that a box's name hides wrongly, as of a recipe's ingredients in a side bar."""
        tally = self._tally
        unlinked_sizes = tally.main_sizes - tally.linked_sizes
        has_own_words = unlinked_sizes >= _MIN_OWN_LINE_SIZE
        # A teaser has a link and a summary below it. A line with both is more often a writer's reference.
        is_reference = has_own_words & tally.has_link & ~self._has_teaser_markup
        is_paragraph = unlinked_sizes > _MAX_SUMMARY_SIZE
        is_own = np.where(self.is_rotating, is_reference | is_paragraph, has_own_words)
        if self._is_listing and self._are_teasers_the_entries():
            is_own |= tally.is_main & self._has_teaser_markup
        return is_own

    def _are_teasers_the_entries(self) -> bool:
        teaser_size = self._tally.main_sizes[self._has_teaser_markup].sum()
        return bool(teaser_size > max(self._main_before[-1] / 2, _MIN_CONTENT_SIZE))

    def _is_content(self, start: int, end: int) -> bool:
        """A wrapper may be named after a side bar that it makes room for."""
        if start <= self._headline < end:
            return True
        main_size = self._main_before[end] - self._main_before[start]
        return main_size > 0 and (main_size == self._main_before[-1] or self._has_main_text(start, end))

    def _has_main_text(self, start: int, end: int) -> bool:
        main_size = self._main_before[end] - self._main_before[start]
        return main_size >= _MIN_CONTENT_SIZE and 2 * main_size > self._main_before[-1]

    def _holds_entries(self, element: Element) -> bool:
        """On a list page, a class such as "with-nav" or "rail" may be that of the list itself."""
        main_size = self._main_before[element.end] - self._main_before[element.start]
        size = self._sizes_before[element.end] - self._sizes_before[element.start]
        if element.tag in names.BY_TAG or main_size < _MIN_ENTRIES_SIZE:
            return False
        # Of a shop's entries, the model may keep little more than the names.
        texts = self._tally.document.block_texts[element.start : element.end]
        return 2 * main_size > size or sum(map(is_price, texts)) >= _MIN_PRICED_ENTRIES

    def _fills_blocks(self, element: Element) -> bool:
        if element.style & styles.BOX:
            return True
        blocks = self._tally.document.blocks
        starts_block = element.first_run <= blocks[element.start].first_run
        return starts_block and element.end_run >= blocks[element.end - 1].end_run

    def _leads_away(self, start: int, end: int, mark: int) -> bool:
        linked_size = self._linked_before[end] - self._linked_before[start]
        return linked_size >= _MIN_LINK_SHARES[mark] * (self._sizes_before[end] - self._sizes_before[start])

    def _end_of_teasers(self, label: int) -> int:
        tally = self._tally
        columns = tally.document.columns
        end = label + 1
        # The label's own box is the innermost that starts with it and holds more.
        is_around = (columns.element_starts == label) & (columns.element_ends > end)
        box_end = int(columns.element_ends[is_around].min(initial=len(tally.sizes) + _MAX_BOX_BLOCKS + 1))
        if box_end - label > _MAX_BOX_BLOCKS:
            # The label has no box of its own, so the teasers end where the text goes on.
            while end < min(len(tally.sizes), label + _MAX_BOX_BLOCKS) and tally.is_link[end]:
                end += 1
            return end
        for number in range(label + 1, box_end):
            is_paragraph = tally.main_sizes[number] - tally.linked_sizes[number] > _MAX_SUMMARY_SIZE
            if is_paragraph or number - end > _MAX_CARD_BLOCKS:
                return end
            if tally.has_link[number]:
                end = number + 1
        return box_end


def _is_just_above(is_wanted: Flags) -> Flags:
    """The model may drop a box's heading and links, and yet keep a summary."""
    is_above = is_wanted.copy()
    for distance in range(1, 2 * _MAX_CARD_BLOCKS + 1):
        is_above[:-distance] |= is_wanted[distance:]
    return is_above


def _sums_before(sizes: Integers) -> list[int]:
    return [0, *sizes.cumsum().tolist()]
