"""Finds the text around each link. It may say where the link leads when the anchor does not."""

from bisect import bisect_left
from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from typing import NamedTuple

from trotline.agents.reader.html.dom.document import Document, Element
from trotline.schemas.links import Link

_HEADING_TAGS = ("h1", "h2", "h3", "h4", "h5", "h6")
_LIST_TAGS = ("ul", "ol", "dl")
_MAX_LINKS = 5000
_MAX_PARENTS = 2
_MAX_HEADING_LENGTH = 100
# This much is taken on each side of a link.
_RUNS_BESIDE = 6
_LENGTH_BESIDE = 100
# A link with less text than this beside it stands alone, and the next block may describe it.
_MIN_LENGTH_BESIDE = 15
_MAX_DESCRIPTION_LENGTH = 150


class Surroundings(NamedTuple):
    """What stands around one link of a page."""

    url: str
    heading: str  # The nearest one above it.
    parents: tuple[str, ...]  # In a nested list, such as a table of contents, the entries that it is under.
    text: str  # The words on both sides of it, or else the line that follows it.
    nesting: int  # How many lists are around its own list.


@dataclass
class _OpenList:
    end_run: int
    last_anchor: str = ""


def surroundings_of(document: Document, links: Sequence[tuple[int, Link]]) -> list[Surroundings]:
    """Takes each link with the number of its element, in the page's order."""
    links = links[:_MAX_LINKS]
    headings = [element for tag in _HEADING_TAGS for element in document.named(tag)]
    heading_blocks = sorted(element.start for element in headings if element.end > element.start)

    entry_blocks = _blocks_that_start_with_links(document, links)

    found = []
    for (number, link), lists in zip(links, _lists_around(document, links), strict=True):
        anchor = document.elements[number]
        headings_above = bisect_left(heading_blocks, anchor.start)
        heading = document.block_texts[heading_blocks[headings_above - 1]] if headings_above else ""
        outer_lists = lists[-1 - _MAX_PARENTS : -1]
        surroundings = Surroundings(
            url=link.url,
            heading=heading[:_MAX_HEADING_LENGTH],
            parents=tuple(outer.last_anchor for outer in outer_lists),
            text=_text_beside(document, anchor, entry_blocks),
            nesting=max(len(lists) - 1, 0),
        )
        found.append(surroundings)
    return found


def _lists_around(document: Document, links: Sequence[tuple[int, Link]]) -> Iterator[list[_OpenList]]:
    """For each link, yields the lists that it is in, the outermost first. The next step changes them."""
    numbers = [number for tag in _LIST_TAGS for number in document.numbers_by_tag.get(tag, ())]
    later_lists = sorted(numbers, reverse=True)
    open_lists: list[_OpenList] = []
    for number, link in links:
        first_run = document.elements[number].first_run
        while open_lists and open_lists[-1].end_run <= first_run:
            open_lists.pop()
        while later_lists and later_lists[-1] < number:
            end_run = document.elements[later_lists.pop()].end_run
            if end_run > first_run:
                open_lists.append(_OpenList(end_run))
        yield open_lists
        if open_lists:
            open_lists[-1].last_anchor = link.anchor


def _blocks_that_start_with_links(document: Document, links: Sequence[tuple[int, Link]]) -> set[int]:
    texts = document.block_texts
    starts = ((document.elements[number].start, link.anchor) for number, link in links)
    return {block for block, anchor in starts if block < len(texts) and texts[block].startswith(anchor)}


def _text_beside(document: Document, anchor: Element, entry_blocks: set[int]) -> str:
    if anchor.start >= len(document.blocks):
        return ""
    block = document.blocks[anchor.start]
    first_run = max(anchor.first_run - _RUNS_BESIDE, block.first_run)
    end_run = min(anchor.end_run + _RUNS_BESIDE, block.end_run)
    runs = document.run_texts
    before = "".join(run[-_LENGTH_BESIDE:] for run in runs[first_run : anchor.first_run])
    after = "".join(run[:_LENGTH_BESIDE] for run in runs[anchor.end_run : end_run])
    text = f"{before[-_LENGTH_BESIDE:]} {after[:_LENGTH_BESIDE]}".strip()

    next_block = anchor.start + 1
    # The next entry of a list does not describe this one.
    is_described = next_block < len(document.blocks) and next_block not in entry_blocks
    if len(text) < _MIN_LENGTH_BESIDE and is_described:
        return f"{text} {document.block_texts[next_block][:_MAX_DESCRIPTION_LENGTH]}".strip()
    return text
