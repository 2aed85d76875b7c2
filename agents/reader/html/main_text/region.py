"""Chooses each page's main region, and keeps it whole.

The network decides block by block, so its likely blocks have holes between them: a heading here, a line of
code there. They serve to find the region. Within it, what the author wrote is left out only if it is plainly
boilerplate. What a template put there, in wrappers of its own, must also be plausible to the network.

A manual is trusted further than other pages. It has no adverts or teasers among its paragraphs, and it has
many blocks that would be boilerplate elsewhere, such as lists of links.
"""

from typing import NamedTuple

import numpy as np

from trotline.agents.reader.html.dom import styles
from trotline.agents.reader.html.main_text.arrays import Flags, covered, sums_before
from trotline.agents.reader.html.main_text.attachments import find_attachments
from trotline.agents.reader.html.main_text.batch import tag_flags
from trotline.agents.reader.html.main_text.boilerplate import (
    find_boilerplate,
    find_comments,
    find_main_boxes,
    find_strays,
    outside_main_box,
)
from trotline.agents.reader.html.main_text.likely_blocks import CERTAIN, Estimate
from trotline.agents.reader.html.main_text.markup import CAPTION, NOTE
from trotline.agents.reader.html.main_text.measurements import Measurements
from trotline.agents.reader.html.main_text.product_details import find_description, find_prices, find_sections
from trotline.agents.reader.html.main_text.stock_lines import stock_lines

# The tags in which an author writes a text, as opposed to those in which a template wraps things.
_FLOW_TAGS = tag_flags(
    "p h1 h2 h3 h4 h5 h6 ul ol li dl dt dd table thead tbody tr td th caption pre blockquote section "
    "details summary center figure figcaption"
)
# These are kept whole if they are mostly likely.
_UNIT_TAGS = tag_flags("p ul ol li dl dd tr pre blockquote details figure")
_SECTION_TAGS = tag_flags("section")
_HEADING_TAGS = tag_flags("h2 h3 h4 h5 h6")
_CODE_TAGS = tag_flags("pre")

# A box is a region if this share of its text is likely, not counting boilerplate.
_REGION_SHARE = 0.55
_MANUAL_REGION_SHARE = 0.3
# With this share, a main box is kept from end to end.
_WHOLE_MAIN_BOX_SHARE = 0.75

# The probability that a block needs if it is in a template's wrapper, or is at the text's edge.
_PLAUSIBLE = 0.2
_PLAUSIBLE_IN_MANUAL = 0.035
_LINK_DENSITY = 0.6  # A block with more is a link.
_ONLY_LINK_DENSITY = 0.9  # A block with more is nothing but a link.

# In a forum, a box is a post if at least this many with the same markup are likely.
_MIN_POSTS = 2
# A heading's text starts within this many blocks below it.
_HEADING_DISTANCE = 2
# A caption and its credit are within this many blocks below their picture.
_CAPTION_DISTANCE = 3


class MainBlocks(NamedTuple):
    """Each has a flag for each block."""

    is_main: Flags
    # The captions of the main text's pictures that are not main text. They belong wherever the pictures do.
    is_caption: Flags


def main_blocks(measured: Measurements, estimate: Estimate) -> MainBlocks:
    return _Regions(measured, estimate).main_blocks()


class _Regions:
    """Each array has an item for each block of the batch, unless its name or comment says otherwise."""

    def __init__(self, measured: Measurements, estimate: Estimate) -> None:
        self._measured = measured
        batch = measured.batch
        self._batch = batch
        self._estimate = estimate
        is_manual = estimate.is_manual()
        self._in_manual = is_manual[batch.block_pages]
        self._box_in_manual = is_manual[batch.boxes.pages]
        min_probabilities = np.where(self._in_manual, _PLAUSIBLE_IN_MANUAL, _PLAUSIBLE)
        self._is_plausible = estimate.probabilities >= min_probabilities * CERTAIN

        is_comment = find_comments(measured, estimate)
        is_likely = estimate.is_likely & ~is_comment & ~find_strays(measured, estimate)
        self._is_main_box = find_main_boxes(measured, is_likely)
        self._is_likely = is_likely & ~outside_main_box(measured, self._is_main_box)
        self._is_boilerplate = is_comment | find_boilerplate(measured, estimate, self._is_likely)

        # These are (boxes,).
        self._likely_bytes = batch.sum_by_box(measured.blocks.size * self._is_likely)
        counted_bytes = batch.sum_by_box(measured.blocks.size * ~self._is_boilerplate)
        self._likely_shares = self._likely_bytes / np.maximum(counted_bytes, 1)
        min_shares = np.where(self._box_in_manual, _MANUAL_REGION_SHARE, _REGION_SHARE)
        self._is_region = self._likely_shares >= min_shares

        self._is_link = measured.link_density > _LINK_DENSITY
        self._is_unlinked_picture = measured.all_have(styles.PICTURE) & ~self._is_link
        is_note_box = (measured.marks & NOTE > 0) & (self._likely_bytes == 0)
        self._is_note_or_code = batch.blocks_in_boxes(is_note_box | batch.boxes_with(_CODE_TAGS))
        self._in_flow = self._find_flow()

    def main_blocks(self) -> MainBlocks:
        rest_of_regions = self._holes() | self._rest_of_units() | self._rest_of_main_box()
        is_main = self._is_likely | (rest_of_regions & ~self._is_boilerplate)
        is_main |= self._rest_of_posts()
        is_main |= self._edges(is_main)
        is_main |= self._headings(is_main)
        is_main[self._product_details(is_main)] = True
        is_main[find_attachments(self._measured, is_main, self._is_boilerplate)] = True
        is_main[stock_lines(self._measured, is_main, self._in_manual)] = False
        is_caption = self._captions(is_main)
        return MainBlocks(is_main & ~is_caption, is_caption)

    def _find_flow(self) -> Flags:
        """Finds the blocks that only an author's tags separate from a likely block."""
        is_wrapper = self._batch.boxes_with(~_FLOW_TAGS) & (self._likely_bytes == 0)
        in_wrapper = self._batch.blocks_in_boxes(is_wrapper)
        return np.asarray(~in_wrapper | self._is_note_or_code | self._is_unlinked_picture)

    def _holes(self) -> Flags:
        """Finds what lies between a region's first and last likely blocks."""
        batch = self._batch
        likely_blocks = np.flatnonzero(self._is_likely)
        likely_before = sums_before(self._is_likely)
        firsts = likely_blocks[likely_before[batch.boxes.starts[self._is_region]]]
        lasts = likely_blocks[likely_before[batch.boxes.ends[self._is_region]] - 1]
        is_between = covered(firsts, lasts, len(batch.texts))

        # Between a forum's posts are signatures and profiles.
        in_forum = self._estimate.may_be("forum")[batch.block_pages]
        is_only_link = self._measured.link_density > _ONLY_LINK_DENSITY
        is_wanted = self._in_flow | (self._is_plausible & ~in_forum & ~is_only_link)
        return np.asarray(is_between & (is_wanted | self._in_manual))

    def _rest_of_units(self) -> Flags:
        """Completes lists, rows and the like, and all of a manual's sections and its main box."""
        batch = self._batch
        # A page that is laid out with a table has a row that holds all of it.
        is_small = 2 * self._measured.boxes.size <= batch.of_whole_page(self._likely_bytes)
        is_unit = batch.boxes_with(_UNIT_TAGS) & (is_small | self._box_in_manual)
        is_unit |= (batch.boxes_with(_SECTION_TAGS) | self._is_main_box) & self._box_in_manual
        in_unit = batch.blocks_in_boxes(is_unit & self._is_region)
        return np.asarray(in_unit & (self._in_flow | self._in_manual))

    def _rest_of_main_box(self) -> Flags:
        """Finds the author's text before and after the likely blocks, such as a heading or footnotes."""
        is_believed = self._is_main_box & (self._likely_shares >= _WHOLE_MAIN_BOX_SHARE)
        in_main_box = self._batch.blocks_in_boxes(is_believed)
        is_wanted = self._is_note_or_code | (self._in_flow & self._is_plausible & ~self._is_link)
        return np.asarray(in_main_box & is_wanted)

    def _rest_of_posts(self) -> Flags:
        """In a forum, finds the posts that have the same markup as those that are likely."""
        batch = self._batch
        measured = self._measured
        sets = measured.similar_sets
        is_likely_box = self._likely_bytes >= _REGION_SHARE * measured.boxes.size
        likely_counts = np.bincount(sets, is_likely_box)[sets]
        is_post = (likely_counts >= _MIN_POSTS) & (likely_counts >= _REGION_SHARE * measured.similar_boxes)
        is_post &= measured.is_named & self._estimate.may_be("forum")[batch.boxes.pages]
        is_post &= self._likely_bytes == 0
        is_shown = ~measured.all_have(styles.HIDDEN | styles.BUTTON)
        return np.asarray(batch.blocks_in_boxes(is_post) & is_shown & ~self._is_link)

    def _headings(self, is_main: Flags) -> Flags:
        """Finds the headings within the main text that stand just above a part of it, in any wrapper."""
        batch = self._batch
        numbers = np.arange(len(is_main))
        is_text = is_main & ~self._is_unlinked_picture
        text_before = sums_before(is_text)
        ends = np.minimum(numbers + 1 + _HEADING_DISTANCE, batch.first_blocks[batch.block_pages + 1])
        is_above_text = text_before[ends] > text_before[1:]
        is_below_text = text_before[:-1] > text_before[batch.first_blocks[batch.block_pages]]
        is_heading = batch.blocks_in(_HEADING_TAGS) & batch.blocks_in_boxes(self._is_region)
        return np.asarray(is_heading & is_above_text & is_below_text & ~self._is_link & ~self._is_boilerplate)

    def _edges(self, is_main: Flags) -> Flags:
        """Finds the plausible blocks that join on to the main text or the headline, without a gap."""
        batch = self._batch
        is_wanted = self._is_plausible & batch.blocks_in_boxes(self._is_region)
        is_wanted &= self._in_manual | (self._in_flow & ~self._is_link)
        # A picture has no text to judge it by, and may be all that a notice consists of.
        is_below_headline = np.arange(len(is_main)) > batch.headlines[batch.block_pages]
        is_wanted |= self._is_unlinked_picture & is_below_headline
        is_wanted &= ~self._is_boilerplate

        is_anchor = is_main.copy()
        is_anchor[batch.headlines[batch.headlines >= 0]] = True
        # A stretch is blocks in a row that are all anchors or wanted, after one that is neither.
        starts_stretch = ~(is_anchor | is_wanted)
        starts_stretch[batch.first_blocks[:-1]] = True
        stretches = starts_stretch.cumsum()
        has_anchor = np.bincount(stretches, is_anchor) > 0
        return np.asarray(is_wanted & has_anchor[stretches])

    def _product_details(self, is_main: Flags) -> list[int]:
        prices = find_prices(self._measured, self._estimate, self._is_link)
        description = find_description(self._measured, self._estimate, is_main, self._is_link)
        sections = find_sections(self._measured, self._estimate, ~self._is_link & ~self._is_boilerplate)
        return prices + description + sections

    def _captions(self, is_main: Flags) -> Flags:
        """Finds the captions that the network does not take for a part of the text."""
        batch = self._batch
        is_picture = self._measured.all_have(styles.PICTURE)
        pictures = np.flatnonzero(is_main & is_picture)
        ends = np.minimum(
            pictures + 1 + _CAPTION_DISTANCE, batch.first_blocks[batch.block_pages[pictures] + 1]
        )
        is_caption = covered(pictures, ends, len(is_main)) & ~is_picture
        is_caption &= batch.blocks_in_boxes(self._measured.marks & CAPTION > 0)
        return np.asarray(is_caption & ~self._is_likely & ~self._is_boilerplate & ~self._in_manual)
