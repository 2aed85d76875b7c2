"""What the reader knows of a page once it has walked the tree.

- A *run* is a piece of text in one style, such as the words of a link.
- A *block* is the runs between two tags that start a new line, such as a paragraph or a table cell.
- A *box* is an element that starts a new line, such as a <p>, a <table> or a <div>.

Runs and blocks are numbered in the page's order, so each element is a range of both.
"""

from collections import defaultdict
from dataclasses import dataclass
from functools import cached_property
from typing import NamedTuple

import msgspec
import numpy as np
from numpy.typing import NDArray

from trotline.agents.reader.html.dom.styles import HIDDEN, Attributes

Integers = NDArray[np.intp]


class Block(msgspec.Struct, gc=False):
    # Its white space is collapsed, except in code. It is empty if the block has only pictures.
    text: str
    first_run: int
    end_run: int
    # The styles that any of its runs has, and those that all of them have. Runs of white space do not count.
    some_styles: int
    all_styles: int
    # Only one <br> separates it from the block before.
    follows_line_break: bool
    is_code: bool = False
    code_language: str = ""


class Element(msgspec.Struct, gc=False):
    tag: str
    attributes: Attributes  # Elements may share these.
    # Its itemprop, role, id and class, with spaces between.
    names: str
    # The styles that it sets itself, such as BOX.
    style: int
    # How many elements are around it.
    depth: int
    # Its first run, and the run after its last.
    first_run: int
    end_run: int
    # Its first block, and the block after its last. An element with no content has the next block as both.
    start: int
    end: int

    def get(self, name: str) -> str:
        return self.attributes.get(name) or ""


class Run(msgspec.Struct, gc=False):
    # Its white space is as the page has it.
    text: str
    style: int
    # The <a> that it is in.
    link: Element | None
    # For a picture or a checkbox, its <img> or <input>.
    embedded: Element | None


class DropDown(NamedTuple):
    on_change: str
    options: list[tuple[str, str]]  # Each has its value and its text.


class Unshown(msgspec.Struct):
    """What a page holds for machines, apart from its elements' attributes."""

    title: str = ""  # The text of <title>.
    script_count: int = 0
    # Each script that runs has one. That of an inline script is empty.
    script_urls: list[str] = msgspec.field(default_factory=list)
    json_ld: list[str] = msgspec.field(default_factory=list)  # The text of each such script.
    next_data: str = ""  # The text of the script in which Next.js hands a page its data.
    # The text of each other script, and of each <textarea> that holds markup for a script.
    scripts: list[str] = msgspec.field(default_factory=list)
    # The markup in each <template> and <noframes>.
    fallbacks: list[str] = msgspec.field(default_factory=list)
    # Each <select> that may lead to other pages.
    drop_downs: list[DropDown] = msgspec.field(default_factory=list)
    # The numbers of the elements that have any of the CONTROL_ATTRIBUTES.
    controls: list[int] = msgspec.field(default_factory=list)


class Columns(NamedTuple):
    """Some of a document's numbers once more, as arrays, for code that treats all blocks or boxes at once."""

    # These have an item for each element.
    element_styles: Integers
    element_starts: Integers
    element_ends: Integers
    # These have an item for each run that has content. Its length leaves out the white space at its ends.
    run_blocks: Integers
    run_lengths: Integers
    run_styles: Integers
    # These have an item for each block.
    some_styles: Integers
    all_styles: Integers


@dataclass
class Document:
    # There is always at least one block, which may be empty.
    blocks: list[Block]
    block_texts: list[str]
    # They are in the order in which they start, and the first is <html>. Scripts, styles, line breaks, and
    # what is inside code blocks, formulas and drawings are left out, except for links.
    elements: list[Element]
    tags: list[str]  # Those of the elements.
    # The <a> and <area> elements that have an href.
    anchors: list[Element]
    # The runs are kept as two lists, since most are never looked at one by one. See `runs_of`.
    run_texts: list[str]
    run_styles: list[int]
    # By run, the texts that were erased because they are hidden within a block that is shown.
    hidden_texts: dict[int, str]
    unshown: Unshown
    columns: Columns

    def named(self, tag: str) -> list[Element]:
        return [self.elements[number] for number in self.numbers_by_tag.get(tag, ())]

    def shown_length(self) -> int:
        """Counts the characters of the text that is not hidden."""
        columns = self.columns
        return int(columns.run_lengths[columns.run_styles & HIDDEN == 0].sum())

    def text_of(self, element: Element, max_runs: int = 200) -> str:
        """Returns the start of an element's text, on one line."""
        if element.end - element.start > 1:
            return self._text_across_blocks(element, max_runs)
        end_run = min(element.end_run, element.first_run + max_runs)
        return " ".join("".join(self.run_texts[element.first_run : end_run]).split())

    def _text_across_blocks(self, element: Element, max_runs: int) -> str:
        words = []
        last_run = min(element.end_run, element.first_run + max_runs)
        for number in range(element.start, element.end):
            block = self.blocks[number]
            if block.first_run >= last_run:
                break
            runs = self.run_texts[max(block.first_run, element.first_run) : min(block.end_run, last_run)]
            words += "".join(runs).split()
        return " ".join(words)

    def runs_of(self, block: Block) -> list[Run]:
        runs = []
        for number in range(block.first_run, block.end_run):
            link = self._link_by_run[number]
            embedded = self._embedded_by_run.get(number)
            runs.append(Run(self.run_texts[number], self.run_styles[number], link, embedded))
        return runs

    @cached_property
    def numbers_by_tag(self) -> dict[str, list[int]]:
        """For each tag, the numbers of its elements."""
        numbers = defaultdict(list)
        for number, tag in enumerate(self.tags):
            numbers[tag].append(number)
        return dict(numbers)

    @cached_property
    def _link_by_run(self) -> list[Element | None]:
        links: list[Element | None] = [None] * len(self.run_texts)
        for anchor in self.anchors:
            links[anchor.first_run : anchor.end_run] = [anchor] * (anchor.end_run - anchor.first_run)
        return links

    @cached_property
    def _embedded_by_run(self) -> dict[int, Element]:
        embedded = self.named("img") + self.named("input")
        return {element.first_run: element for element in embedded if element.end_run > element.first_run}
