"""Groups a page's runs into blocks, as a browser breaks text into paragraphs."""

from collections.abc import Mapping
from typing import NamedTuple

import numpy as np
from selectolax.lexbor import LexborHTMLParser

from trotline.agents.reader.html.dom import styles
from trotline.agents.reader.html.dom.code import tidy_code
from trotline.agents.reader.html.dom.document import Block, Columns, Document, Element, Integers
from trotline.agents.reader.html.dom.flat_tree import FlatTree
from trotline.agents.reader.html.dom.strings import INVISIBLE
from trotline.agents.reader.html.dom.walk import walk

_EMBEDDED = styles.PICTURE | styles.CHECKBOX
_PERMALINK_SIGNS = frozenset(("¶", "#", "§", "🔗", "⚓", "⚓︎", "\uf0c1", "\u200b", "↩", "↩︎"))
# Two elements are not set apart if their texts meet at one of these, as in `json.dumps(x)`.
_JOINS_NEXT = frozenset(" \t\n\u00a0.([{<=_/@#$*-&\"'“‘（「《")
_JOINS_PREVIOUS = frozenset(" \t\n\u00a0.,:;!?()[]{}<>=_/%-\"'”’），。：；、」》")
_FIRST_CJK = "\u2e80"
# A <br> counts as one break between two runs, and a box's edge as two. So one break is one <br>.
_BREAKS_PER_EDGE = 2


class _Elements(NamedTuple):
    """Each has an item for each element."""

    styles: Integers
    first_runs: Integers
    end_runs: Integers


def document_of(tree: LexborHTMLParser, marks: Mapping[int, int] | None = None) -> Document:
    """`marks` gives further styles, such as SELECTED, to some nodes, by their `mem_id`."""
    flat = walk(tree, marks or {})
    elements = _Elements(
        styles=_array([element.style for element in flat.elements]),
        first_runs=_array([element.first_run for element in flat.elements]),
        end_runs=_array([element.end_run for element in flat.elements]),
    )
    _erase_permalinks(flat, elements)

    # These have an item for each run. The last run is an extra one, which a page with no content needs.
    flat.run_texts.append("")
    flat.run_styles.append(0)
    run_styles = _array(flat.run_styles)
    run_lengths = _array(list(map(len, map(str.strip, flat.run_texts))))
    breaks_so_far = _count_breaks(flat, elements)

    has_content = (run_lengths > 0) | (run_styles & _EMBEDDED > 0)
    if not has_content.any():
        has_content[-1] = True
        elements.end_runs[0] += 1
    hidden_texts = _erase_hidden_parts(flat, has_content, run_styles, breaks_so_far)
    _set_neighbours_apart(flat, elements, breaks_so_far)

    # These have an item for each run that has content. Such a run starts a block if a break comes before it.
    runs = np.flatnonzero(has_content)
    content_styles = run_styles[runs]
    breaks_before = np.diff(breaks_so_far[runs], prepend=-_BREAKS_PER_EDGE)
    starts_block = breaks_before > 0
    run_blocks = starts_block.cumsum() - 1

    # These have an item for each block. The first two are positions in `runs`.
    firsts = np.flatnonzero(starts_block)
    lasts = np.append(firsts[1:], len(runs)) - 1
    some_styles = np.bitwise_or.reduceat(content_styles, firsts)
    all_styles = np.bitwise_and.reduceat(content_styles, firsts)
    first_runs = runs[firsts]
    end_runs = runs[lasts] + 1
    follows_line_break = breaks_before[firsts] == 1

    # An element starts in the first block that ends after its first run.
    starts = end_runs.searchsorted(elements.first_runs, "right")
    ends = first_runs.searchsorted(elements.end_runs, "left")
    ends = np.maximum(starts, ends)
    for element, start, end in zip(flat.elements, starts.tolist(), ends.tolist(), strict=True):
        element.start = start
        element.end = end

    run_ranges = (first_runs.tolist(), end_runs.tolist())
    texts = _block_texts(flat.run_texts, *run_ranges)
    block_fields = (some_styles.tolist(), all_styles.tolist(), follows_line_break.tolist())
    anchor_numbers = np.flatnonzero(elements.styles & styles.ANY_LINK).tolist()
    document = Document(
        blocks=list(map(Block, texts, *run_ranges, *block_fields)),
        block_texts=texts,
        elements=flat.elements,
        tags=[element.tag for element in flat.elements],
        anchors=[flat.elements[number] for number in anchor_numbers],
        run_texts=flat.run_texts,
        run_styles=flat.run_styles,
        hidden_texts=hidden_texts,
        unshown=flat.unshown,
        columns=Columns(
            element_styles=elements.styles,
            element_starts=starts,
            element_ends=ends,
            run_blocks=run_blocks,
            run_lengths=run_lengths[runs],
            run_styles=content_styles,
            some_styles=some_styles,
            all_styles=all_styles,
        ),
    )
    _restore_code(document, flat)
    return document


def _array(numbers: list[int]) -> Integers:
    return np.fromiter(numbers, np.intp, len(numbers))


def _count_breaks(flat: FlatTree, elements: _Elements) -> Integers:
    """Returns, for each run, how many breaks come before it on the page."""
    run_count = len(flat.run_texts)
    is_box = elements.styles & styles.BOX > 0
    edges = np.concatenate([elements.first_runs[is_box], elements.end_runs[is_box]])
    breaks = _BREAKS_PER_EDGE * np.bincount(edges, minlength=run_count)
    if flat.line_breaks:
        breaks += np.bincount(flat.line_breaks, minlength=run_count)
    return breaks.cumsum()


def _erase(flat: FlatTree, run: int) -> None:
    flat.run_texts[run] = ""
    flat.run_styles[run] = 0


def _erase_permalinks(flat: FlatTree, elements: _Elements) -> None:
    """Erases the signs, such as ¶, that link a heading to itself, or a footnote back to its mark."""
    is_one_run = elements.end_runs - elements.first_runs == 1
    is_candidate = (elements.styles & styles.IN_PAGE_LINK > 0) & is_one_run
    for run in elements.first_runs[is_candidate].tolist():
        if flat.run_texts[run].strip() in _PERMALINK_SIGNS:
            _erase(flat, run)


def _erase_hidden_parts(
    flat: FlatTree, has_content: np.typing.NDArray[np.bool_], run_styles: Integers, breaks_so_far: Integers
) -> dict[int, str]:
    """Erases what is hidden within a block that is shown, updates `has_content`, and returns the texts.

    A block that is hidden as a whole stays, since it may be a tab or a folded answer.
    """
    is_hidden = has_content & (run_styles & styles.HIDDEN > 0)
    if not is_hidden.any():
        return {}
    # The runs of one block have the same number of breaks before them.
    has_shown_run = np.zeros(breaks_so_far[-1] + 1, np.bool_)
    has_shown_run[breaks_so_far[has_content & ~is_hidden]] = True
    erased = np.flatnonzero(is_hidden & has_shown_run[breaks_so_far])
    has_content[erased] = False
    hidden_texts = {run: flat.run_texts[run] for run in erased.tolist()}
    for run in hidden_texts:
        _erase(flat, run)
    return hidden_texts


def _set_neighbours_apart(flat: FlatTree, elements: _Elements, breaks_so_far: Integers) -> None:
    """Puts a space between two links or styled spans that touch. A style sheet keeps those apart."""
    is_styled = elements.styles & (styles.HAS_CLASS | styles.ANY_LINK) > 0
    is_inline = elements.styles & styles.BOX == 0
    spans = np.flatnonzero(is_styled & is_inline & (elements.end_runs > elements.first_runs))

    # For each run, a span that ends just before it, or 0 if none does.
    span_before = np.zeros(len(breaks_so_far) + 1, np.intp)
    span_before[elements.end_runs[spans]] = spans
    first_runs = elements.first_runs[spans]
    touches = (span_before[first_runs] > 0) & (breaks_so_far[first_runs] == breaks_so_far[first_runs - 1])

    touching_spans = spans[touches].tolist()
    spans_before = span_before[first_runs[touches]].tolist()
    for span, previous in zip(touching_spans, spans_before, strict=True):
        if _needs_space(flat, flat.elements[previous], flat.elements[span]):
            run = flat.elements[span].first_run
            flat.run_texts[run] = " " + flat.run_texts[run]


def _needs_space(flat: FlatTree, previous: Element, span: Element) -> bool:
    run = span.first_run
    before = flat.run_texts[run - 1][-1:]
    after = flat.run_texts[run][:1]
    if not before or not after or before in _JOINS_NEXT or after in _JOINS_PREVIOUS:
        return False
    if flat.run_styles[run] & (styles.CODE | styles.SUPERSCRIPT | styles.SUBSCRIPT):
        return False
    if "a" in (previous.tag, span.tag):
        return True
    # Editors cut words into spans of one class, and Chinese sentences into spans of any class.
    if previous.get("class") == span.get("class"):
        return False
    return before < _FIRST_CJK or after < _FIRST_CJK


def _block_texts(run_texts: list[str], first_runs: list[int], end_runs: list[int]) -> list[str]:
    texts = []
    for first_run, end_run in zip(first_runs, end_runs, strict=True):
        text = "".join(run_texts[first_run:end_run]).strip().replace("\n", " ")
        # Splitting a text into words is slow, and most have no white space but single spaces.
        if "  " in text or not text.isprintable():
            text = " ".join(text.split()).strip(INVISIBLE)
        texts.append(text)
    return texts


def _restore_code(document: Document, flat: FlatTree) -> None:
    """Gives each code block its own white space back. `block_texts` keeps the collapsed text."""
    for element, language in flat.code_blocks:
        if element.start == element.end:
            continue
        block = document.blocks[element.start]
        block.first_run = element.first_run
        block.end_run = element.end_run
        block.text = tidy_code("".join(flat.run_texts[element.first_run : element.end_run]))
        block.is_code = True
        block.code_language = language
