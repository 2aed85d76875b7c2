"""Corrects the network's likely blocks by what the markup says, and finds what is plainly boilerplate.

Markup is believed only where the network does not firmly disagree. Each array has an item for each block of
the batch, unless its name or comment says that it is for boxes.
"""

import numpy as np

from trotline.agents.reader.html.dom import styles
from trotline.agents.reader.html.main_text.arrays import Flags, Indexes, covered
from trotline.agents.reader.html.main_text.batch import tag_flags
from trotline.agents.reader.html.main_text.likely_blocks import CERTAIN, Estimate
from trotline.agents.reader.html.main_text.markup import BOILERPLATE, COMMENT, MAIN, NOTE
from trotline.agents.reader.html.main_text.measurements import Measurements

_SECTION_TAGS = tag_flags("section")
_CODE_TAGS = tag_flags("pre")
# A box that is marked as main is believed if it holds this share of the page's likely text.
_AGREEING_SHARE = 0.85
# Comments are left out only beside this much other prose.
_MIN_ARTICLE_BYTES = 300
# In a manual, a box that is marked as boilerplate is believed only below this mean probability.
_MANUAL_BOILERPLATE_PROBABILITY = 0.08
# Elsewhere, a hidden block is boilerplate below this probability. Above it, or if it is code, it is a tab
# or a folded answer.
_HIDDEN_PROBABILITY = 0.2

# These are probabilities of a block.
_SURE = 0.95
_DOUBTFUL = 0.55
# These are probabilities of a page's type.
_LISTING_PROBABILITY = 0.7
_SPREAD_PROBABILITY = 0.5
_MIN_SURE_BYTES = 150
_TEASER_LINK_DENSITY = 0.3


def find_main_boxes(measured: Measurements, is_likely: Flags) -> Flags:
    """Returns (boxes,): those such as <main> and <article> that agree with the network."""
    batch = measured.batch
    likely_bytes = batch.sum_by_box(measured.blocks.size * is_likely)
    agrees = (likely_bytes > 0) & (likely_bytes >= _AGREEING_SHARE * batch.of_whole_page(likely_bytes))
    return np.asarray(agrees & (measured.marks & MAIN > 0))


def outside_main_box(measured: Measurements, is_main_box: Flags) -> Flags:
    """On a page that has a main box, finds all but that box and what leads to it from the headline."""
    # Main boxes are nested, so the first of a page is the outermost.
    return _outside_first_of(measured, np.flatnonzero(is_main_box))


def find_strays(measured: Measurements, estimate: Estimate) -> Flags:
    """On a page that has sure paragraphs, finds the doubtful blocks that stand apart from them."""
    batch = measured.batch
    is_sure = estimate.probabilities >= _SURE * CERTAIN
    sure_prose = measured.blocks.prose * is_sure
    has_text = batch.sum_by_page(sure_prose) > _MIN_SURE_BYTES
    has_text &= ~estimate.is_manual() & (estimate.probability_of("nav-shell") < _LISTING_PROBABILITY)

    # Links after the last of those paragraphs lead to related pages.
    numbers = np.arange(len(batch.texts))
    is_after_text = numbers > batch.max_by_page(numbers * (sure_prose > 0))[batch.block_pages]
    is_teaser = is_after_text & ~is_sure & (measured.link_density > _TEASER_LINK_DENSITY)

    # An article lies in one box, whereas the text of a product or a service is spread over its page.
    sure_bytes = batch.sum_by_box(sure_prose)
    has_several_blocks = batch.boxes.ends - batch.boxes.starts > 1
    holds_all_sure_prose = sure_bytes == batch.of_whole_page(sure_bytes)
    innermost_first = np.flatnonzero(has_several_blocks & holds_all_sure_prose)[::-1]
    is_apart = _outside_first_of(measured, innermost_first) & (estimate.probabilities < _DOUBTFUL * CERTAIN)
    is_apart &= (estimate.probability_of("product", "service") < _SPREAD_PROBABILITY)[batch.block_pages]
    is_note = batch.blocks_in_boxes(measured.marks & NOTE > 0)
    return np.asarray((is_teaser | is_apart) & ~is_note & has_text[batch.block_pages])


def _outside_first_of(measured: Measurements, boxes: Indexes) -> Flags:
    """Finds all but each page's first box among these, and what leads to that box from the headline."""
    batch = measured.batch
    starts = batch.first_blocks[:-1].copy()
    ends = batch.first_blocks[1:].copy()
    pages, firsts = np.unique(batch.boxes.pages[boxes], return_index=True)
    starts[pages] = batch.boxes.starts[boxes[firsts]]
    ends[pages] = batch.boxes.ends[boxes[firsts]]
    starts = np.where(batch.headlines >= 0, np.minimum(starts, batch.headlines), starts)
    return ~covered(starts, ends, len(batch.texts))


def find_comments(measured: Measurements, estimate: Estimate) -> Flags:
    """Finds readers' comments under an article. In a forum, they are the main text."""
    batch = measured.batch
    is_article = ~estimate.may_be("forum") & ~estimate.is_manual()
    # One box with such a name may be the article itself, as with "comments-open".
    is_comment_box = (measured.marks & COMMENT > 0) & (measured.similar_boxes > 1)
    is_comment = batch.blocks_in_boxes(is_comment_box)
    other_prose = batch.sum_by_page(measured.blocks.prose * (estimate.is_likely & ~is_comment))
    return np.asarray(is_comment & (is_article & (other_prose > _MIN_ARTICLE_BYTES))[batch.block_pages])


def find_boilerplate(measured: Measurements, estimate: Estimate, is_likely: Flags) -> Flags:
    """Finds the unlikely blocks that are buttons, hidden, or in a box such as a share bar or an advert."""
    batch = measured.batch
    sizes = measured.blocks.size
    is_manual = estimate.is_manual()

    # These are (boxes,).
    likely_bytes = batch.sum_by_box(sizes * is_likely)
    is_unlikely = 2 * likely_bytes < np.minimum(measured.boxes.size, batch.of_whole_page(likely_bytes))
    expected_bytes = batch.sum_by_box(sizes * estimate.probabilities) / CERTAIN
    is_very_unlikely = expected_bytes < _MANUAL_BOILERPLATE_PROBABILITY * measured.boxes.size
    # A manual names a section after its heading, which may well be "Comments" or "Navigation".
    is_believed = ~is_manual[batch.boxes.pages] | (is_very_unlikely & ~batch.boxes_with(_SECTION_TAGS))
    in_marked_box = batch.blocks_in_boxes((measured.marks & BOILERPLATE > 0) & is_unlikely & is_believed)

    is_hidden = measured.all_have(styles.HIDDEN) & ~is_manual[batch.block_pages]
    is_hidden &= estimate.probabilities < _HIDDEN_PROBABILITY * CERTAIN
    is_hidden &= ~batch.blocks_in(_CODE_TAGS)
    return np.asarray((in_marked_box | is_hidden | measured.all_have(styles.BUTTON)) & ~is_likely)
