"""Measures each block and box of a batch. The network, the region and the classifier all start from these.

Sizes are in bytes of UTF-8, so that a Chinese character counts as much as a short word.
"""

import re
from typing import NamedTuple

import numpy as np

from trotline.agents.reader.html.dom import styles
from trotline.agents.reader.html.main_text.arrays import Array, Flags, Indexes, sums_before
from trotline.agents.reader.html.main_text.batch import TAGS, PageBatch, tag_flags
from trotline.agents.reader.html.main_text.markup import box_marks, read_markup
from trotline.agents.reader.html.parsed_page import ParsedPage

# The kinds of byte that are counted.
OTHER, UPPER, DIGIT, SPACE, STOP, COMMA, COLON, MONEY, QUOTE, SIGN, HAN = range(11)
KIND_COUNT = HAN + 1
_MEMBERS_BY_KIND = {
    UPPER: bytes(range(ord("A"), ord("Z") + 1)),
    DIGIT: b"0123456789",
    SPACE: b" ",
    STOP: b".!?",
    COMMA: b",",
    COLON: b":",
    MONEY: b"$%",
    QUOTE: b"\"'",
    SIGN: b"#&()*+-/;<=>@[\\]^_`{|}~",
    HAN: bytes(range(0xE3, 0xEA)),  # The first of such a character's three bytes.
}
_WIDE_SIGNS = {
    "。": ".",
    "！": "!",
    "？": "?",
    "，": ",",
    "、": ",",
    "：": ":",
    "”": '"',
    "€": "$",
    "£": "$",
    "¥": "$",
}

# A block is prose if it has more bytes than this outside links.
_PROSE_BYTES = 80
_IS_FIELD = tag_flags("input select textarea")

# Only blocks of this many characters are compared with the title and the description.
_MIN_COMPARED_LENGTH = 16
_COMPARED_START = 24
_MAX_COMPARED_BLOCKS = 1500
_MAX_DESCRIPTION_LENGTH = 2000
_TITLE_WORD = re.compile(r"[\u3040-\u9fff]{2}|[^\W\d_\u3040-\u9fff]{5,}")
_TITLE_WORDS = 4


def _kinds_of_bytes() -> bytes:
    kinds = bytearray([OTHER]) * 256
    for kind, members in _MEMBERS_BY_KIND.items():
        for byte in members:
            kinds[byte] = kind
    return bytes(kinds)


_KINDS_OF_BYTES = _kinds_of_bytes()


class Amounts(NamedTuple):
    """The whole numbers that add up from blocks to boxes. All the arrays have the same shape."""

    size: Array  # Bytes of text, and one more for each block.
    unlinked: Array  # The same, outside links to other pages.
    prose: Array  # The same, but only in blocks that are prose.
    sentences: Array  # Full stops, question marks and exclamation marks.
    links: Array  # Links to other pages.
    images: Array
    fields: Array  # Form fields.
    prices: Array  # Signs of currency, or of a percentage.
    title_words: Array  # How often a block has one of the title's main words.
    described: Array  # Blocks whose start is in the description that the page declares.


class Measurements:
    def __init__(self, batch: PageBatch) -> None:
        self.batch = batch
        columns = batch.columns
        boxes = batch.boxes
        self._block_lengths = np.bincount(columns.run_blocks, columns.run_lengths, len(batch.texts))

        # The first is (kinds, blocks), and the second is (blocks,).
        self.kind_counts, self.last_kinds = _count_kinds(batch.texts)
        sizes = self.kind_counts.sum(0)
        # (blocks,) The share of the text that is in links to other pages.
        self.link_density = self.share_in_style(styles.LINK)
        unlinked = np.rint(sizes * (1 - self.link_density)).astype(np.intp)
        title_words, described = _compare_with_declared(batch)
        self.blocks = Amounts(
            size=sizes,
            unlinked=unlinked,
            prose=np.where(unlinked > _PROSE_BYTES, unlinked, 0),
            sentences=self.kind_counts[STOP],
            links=batch.count_by_block(columns.element_styles & styles.LINK > 0),
            images=np.bincount(columns.run_blocks[columns.run_styles & styles.PICTURE > 0], None, len(sizes)),
            fields=batch.count_by_block(_IS_FIELD[batch.element_tags]),
            prices=self.kind_counts[MONEY],
            title_words=title_words,
            described=described,
        )

        # These have a row for each field of Amounts.
        self.block_rows = np.array(self.blocks)
        self.rows_before = sums_before(self.block_rows)
        self.box_rows = self.rows_before[:, boxes.ends] - self.rows_before[:, boxes.starts]
        self.boxes = Amounts(*self.box_rows)
        self.pages = Amounts(*self.box_rows[:, boxes.roots])

        self.markup = read_markup(batch)
        self.marks = box_marks(batch, self.markup)
        # (boxes,) Boxes are similar if they are on one page, and have the same tag and the same names.
        outermost = boxes.elements.searchsorted(boxes.outermost)
        names = self.markup.of_box_elements[outermost]
        self.is_named = np.array(list(map(bool, self.markup.distinct)))[names]
        kinds = names * len(TAGS) + batch.element_tags[boxes.outermost]
        _, self.similar_sets = np.unique(kinds * len(batch.pages) + boxes.pages, return_inverse=True)
        self.similar_boxes = np.bincount(self.similar_sets)[self.similar_sets]

    def share_in_style(self, style: int) -> Array:
        """Returns (blocks,): how much of each block has any of these styles."""
        columns = self.batch.columns
        has_style = columns.run_styles & style > 0
        lengths = np.bincount(
            columns.run_blocks[has_style], columns.run_lengths[has_style], len(self.batch.texts)
        )
        # A block of pictures has no length.
        return np.where(
            self._block_lengths > 0, lengths / np.maximum(self._block_lengths, 1), self.some_have(style)
        )

    def some_have(self, style: int) -> Flags:
        return self.batch.columns.some_styles & style > 0

    def all_have(self, style: int) -> Flags:
        return self.batch.columns.all_styles & style > 0


def _count_kinds(texts: list[str]) -> tuple[Indexes, Indexes]:
    """Returns how many bytes of each kind each text has, and the kind of its last."""
    text = "\0".join(texts) + "\0"
    if not text.isascii():
        for sign, ascii_sign in _WIDE_SIGNS.items():
            text = text.replace(sign, ascii_sign)
    data = text.encode(errors="replace")
    ends = np.flatnonzero(np.frombuffer(data, np.uint8) == 0)
    kinds = np.frombuffer(data.translate(_KINDS_OF_BYTES), np.uint8)

    cells = np.arange(0, len(texts) * KIND_COUNT, KIND_COUNT).repeat(np.diff(ends, prepend=-1))
    cells += kinds
    counts = np.bincount(cells, minlength=len(texts) * KIND_COUNT).reshape(len(texts), KIND_COUNT)
    # Before an empty text comes a NUL, which is of no particular kind.
    return np.ascontiguousarray(counts.T), kinds[ends - 1].astype(np.intp)


def _compare_with_declared(batch: PageBatch) -> tuple[Indexes, Indexes]:
    """Returns, for each block, how many of the title's words it has, and whether the description has it."""
    with_title_word = []
    described = []
    for page, first_block in zip(batch.pages, batch.first_blocks.tolist(), strict=False):
        texts = enumerate(page.document.block_texts, first_block)
        compared = [(block, text) for block, text in texts if len(text) >= _MIN_COMPARED_LENGTH]
        del compared[_MAX_COMPARED_BLOCKS:]
        for word in _main_words(page.title.text):
            with_title_word += [block for block, text in compared if word in text]
        description = _description(page)
        if description:
            described += [block for block, text in compared if text[:_COMPARED_START] in description]
    block_count = len(batch.texts)
    title_words = np.bincount(np.array(with_title_word, np.intp), minlength=block_count)
    return title_words, np.bincount(np.array(described, np.intp), minlength=block_count)


def _main_words(title: str) -> list[str]:
    words = sorted(dict.fromkeys(_TITLE_WORD.findall(title)), key=len, reverse=True)[:_TITLE_WORDS]
    # Without its first letter, a word is found whether or not it has a capital.
    return [word[1:].lower() if len(word) > 2 else word for word in words]


def _description(page: ParsedPage) -> str:
    declared = page.declared
    descriptions = [*declared.metas.get("description", ()), *declared.metas.get("og:description", ())]
    for thing in declared.things:
        description = thing.get("description")
        if isinstance(description, str):
            descriptions.append(description)
    return " ".join(dict.fromkeys(descriptions))[:_MAX_DESCRIPTION_LENGTH]
