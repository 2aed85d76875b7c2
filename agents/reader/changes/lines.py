"""Turns the blocks that count into the lines and the link targets that are hashed."""

import re
from bisect import bisect_right
from collections import defaultdict

from trotline.agents.reader.changes.blocks import counted_blocks
from trotline.agents.reader.changes.noise import without_noise
from trotline.agents.reader.changes.targets import targets_in
from trotline.agents.reader.html.dom.document import Document, Element
from trotline.agents.reader.html.shown import Shown

_MAX_STAMP_RUNS = 12
_MAX_STAMP_LENGTH = 40
# A longer row lays out a page.
_MAX_ROW_BLOCKS = 20
_DIGIT = re.compile("[0-9]")


def lines_of(shown: Shown, *, is_listing: bool) -> list[str]:
    document = shown.text.document
    is_counted, stamps = counted_blocks(shown, is_listing=is_listing)
    cleared = _without_stamps(document, stamps)
    lines = []
    for number in is_counted.nonzero()[0].tolist():
        block = document.blocks[number]
        text = cleared.get(number, block.text)
        line = text if block.is_code else without_noise(text)
        if line is not text and _is_datum(document, number, text):
            line = text
        if line:
            lines.append(line)
        elif not is_listing:
            # The link of a counter leads to the comments. On a list page, it may be an entry's only one.
            is_counted[number] = False
    return lines + targets_in(document, is_counted)


def _without_stamps(document: Document, stamps: list[Element]) -> dict[int, str]:
    """Returns the text that is left of each block that has a stamp."""
    runs_by_block: defaultdict[int, set[int]] = defaultdict(set)
    for stamp in stamps:
        if stamp.end_run - stamp.first_run > _MAX_STAMP_RUNS:
            continue
        text = document.text_of(stamp)
        if len(text) <= _MAX_STAMP_LENGTH and _DIGIT.search(text):
            for number in range(stamp.start, stamp.end):
                runs_by_block[number].update(range(stamp.first_run, stamp.end_run))

    cleared = {}
    for number, runs in runs_by_block.items():
        block = document.blocks[number]
        texts = [document.run_texts[run] for run in range(block.first_run, block.end_run) if run not in runs]
        cleared[number] = " ".join("".join(texts).split())
    return cleared


def _is_datum(document: Document, number: int, text: str) -> bool:
    """Says whether the block is a time or a code in a table of data, as in a timetable or a list of parts."""
    return without_noise(text, is_cell=True) is text and _is_in_row(document, number)


def _is_in_row(document: Document, number: int) -> bool:
    rows = document.numbers_by_tag.get("tr")
    if not rows:
        return False
    position = bisect_right(rows, number, key=lambda row: document.elements[row].start)
    row = document.elements[rows[position - 1]]
    return row.start <= number < row.end and 2 <= row.end - row.start <= _MAX_ROW_BLOCKS
