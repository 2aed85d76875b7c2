"""Proposes the ways to cut example values out of longer texts.

A pattern is a left delimiter and a group. The group has either the format of the values, or anything up to a
right delimiter. Several values in one text are cut out as a block, which a separator then splits.
"""

import re
from collections.abc import Iterable, Iterator, Sequence
from functools import lru_cache
from itertools import pairwise
from typing import NamedTuple

from trotline.agents.extraction.induction import formats
from trotline.agents.extraction.induction.delimiters import (
    Left,
    Right,
    block_ends,
    left_delimiters,
    right_delimiters,
)
from trotline.agents.extraction.induction.landmarks import LabelTest
from trotline.agents.extraction.induction.values import Span
from trotline.agents.extraction.run import worded_parts

# In a longer text, a pattern that may start anywhere is too slow, or too likely to go wrong.
_MAX_UNANCHORED_LENGTH = 2000
_MAX_OCCURRENCES = 3
_MAX_GAP_LENGTH = 12

_FORMAT_BONUS = 0.2
_SHAPE_COST = 0.35
_ONLY_OCCURRENCE_COST = 0.35
_FIRST_OCCURRENCE_COST = 0.9
_LAST_LINE_COST = 0.8
_LINE_COUNT_COST = 0.9
_SPACE_SEPARATOR_COST = 0.6

_CONJUNCTIONS = ("and", "&", "und", "et", "和")


class Occurrences(NamedTuple):
    """A text, and the places in it that may be the one that an example means."""

    text: str
    spans: list[Span]


class Cut(NamedTuple):
    """The higher its cost, the less likely it is to generalise. With no pattern, it takes the whole text."""

    cost: float
    pattern: str = ""
    separator: str = ""
    has_label: bool = False

    def apply(self, text: str) -> list[str]:
        if self.pattern:
            match = _compiled(self.pattern).search(text)
            if not match:
                return []
            text = match[1]
        if self.separator:
            return worded_parts(_compiled(self.separator).split(text))
        return [text]


class _Context(NamedTuple):
    before: str
    value: str
    after: str


def value_cuts(examples: Sequence[Occurrences], is_label: LabelTest) -> list[Cut]:
    """Returns cuts that may give one value from each text. The caller tests them."""
    cuts = []
    for left, contexts in _lefts_that_fit(examples, is_label):
        values = [context.value for context in contexts]
        bodies = list(_by_format(values, left))
        rights = right_delimiters([context.after for context in contexts], left, is_label)
        bodies += [(right.cost, _up_to(right, ".")) for right in rights]
        if any("\n" in value for value in values):
            ends = block_ends([context.after for context in contexts], is_label)
            bodies += [(right.cost + 0.3, _up_to(right, r"[\s\S]")) for right in ends]
        for cost, body in bodies:
            cuts.append(Cut(left.cost + cost, f"{left.regex}({body})", has_label=bool(left.label)))

    if all(len(example.text) <= _MAX_UNANCHORED_LENGTH for example in examples):
        cuts += _without_left_delimiter(examples)
    return cuts


def list_cuts(texts: Sequence[str], spans_by_text: Sequence[list[Span]], is_label: LabelTest) -> list[Cut]:
    """Returns cuts that may give several values from each text. Each text's spans are in order."""
    gaps = []
    blocks = []
    for text, spans in zip(texts, spans_by_text, strict=True):
        gaps += [text[end:start] for (_, end), (start, _) in pairwise(spans)]
        blocks.append(Occurrences(text, [(spans[0][0], spans[-1][1])]))
    separators = list(_separators(gaps))
    if not separators:
        return []

    block_cuts = [Cut(0.0)]
    for left, contexts in _lefts_that_fit(blocks, is_label):
        afters = [context.after for context in contexts]
        if any("\n" in gap for gap in gaps):
            bodies = [(right.cost, _up_to(right, r"[\s\S]")) for right in block_ends(afters, is_label)]
            bodies += _marked_lines(gaps)
            if len(contexts) > 1:
                more_lines = max(context.value.count("\n") for context in contexts)
                bodies.append((_LINE_COUNT_COST, rf".+(?:\n.+){{0,{more_lines}}}"))
        else:
            rights = right_delimiters(afters, left, is_label)
            bodies = [(right.cost, _up_to(right, ".")) for right in rights]
        for cost, body in bodies:
            block_cuts.append(Cut(left.cost + cost, f"{left.regex}({body})", has_label=bool(left.label)))
    return [
        cut._replace(cost=cut.cost + cost, separator=separator)
        for cut in block_cuts
        for cost, separator in separators
    ]


def _marked_lines(gaps: list[str]) -> Iterator[tuple[float, str]]:
    """Links that have a mark between each two, such as a comma, go on for as long as the marks do."""
    if all(re.fullmatch(r"\n.+\n", gap) for gap in gaps):
        marks = "|".join(sorted({re.escape(gap.strip()) for gap in gaps}))
        yield 0.0, rf".+(?:\n(?:{marks})\n.+)*"


def _lefts_that_fit(
    examples: Sequence[Occurrences], is_label: LabelTest
) -> Iterator[tuple[Left, list[_Context]]]:
    """Yields each left delimiter that leads to the value in every text, with what surrounds those values."""
    is_long = any(len(example.text) > _MAX_UNANCHORED_LENGTH for example in examples)
    lefts: set[Left] = set()
    for text, spans in examples[:_MAX_OCCURRENCES]:
        for start, end in likeliest_spans(text, spans):
            lefts.update(left_delimiters(text[:start], text[start:end], is_label))
    for left in sorted(lefts):
        if is_long and left.regex.startswith(".*"):
            continue
        contexts = [_context_after(left, example) for example in examples]
        if all(contexts):
            yield left, [context for context in contexts if context]


def likeliest_spans(text: str, spans: list[Span]) -> list[Span]:
    """A value that follows a colon or fills its line is more likely to be meant than one in a sentence."""

    def is_in_prose(span: Span) -> bool:
        before = text[max(span[0] - 3, 0) : span[0]].rstrip(" ")
        return before[-1:] not in ("", "\n", ":", "：")

    return sorted(spans, key=is_in_prose)[: 2 * _MAX_OCCURRENCES]


def _context_after(left: Left, example: Occurrences) -> _Context | None:
    text, spans = example
    match = _compiled(left.regex).search(text)
    for start, end in spans:
        if match and match.end() == start:
            return _Context(text[:start], text[start:end], text[end:])
    return None


def _by_format(values: list[str], left: Left) -> Iterator[tuple[float, str]]:
    known = formats.known_format(values)
    if known and left.label:
        # The label vouches for a value of another form too, such as "Call us" in place of a price.
        yield -_FORMAT_BONUS, rf"{known}|{_up_to(Right(0.0, left.usual_end), '.')}"
    elif known:
        yield -_FORMAT_BONUS, known
    shape = formats.shape_of(values[0])
    if shape:
        yield _SHAPE_COST, shape


def _without_left_delimiter(examples: Sequence[Occurrences]) -> Iterator[Cut]:
    values = [text[slice(*spans[0])] for text, spans in examples]
    known = formats.known_format(values)
    shape = formats.shape_of(values[0])
    for cost, regex in ((-_FORMAT_BONUS, known), (0.1, shape)):
        if regex:
            is_alone = all(len(_compiled(regex).findall(example.text)) == 1 for example in examples)
            occurrence_cost = _ONLY_OCCURRENCE_COST if is_alone else _FIRST_OCCURRENCE_COST
            yield Cut(cost + occurrence_cost, f"({regex})")
    yield Cut(_LAST_LINE_COST, r"\n(.+)$")
    yield Cut(_LAST_LINE_COST + 0.1, r"\s(\S+)$")


def _up_to(right: Right, character: str) -> str:
    if right.regex == r"\n|$" and character == ".":
        return r"\S.*"
    laziness = "" if right.greedy else "?"
    return rf"\S{character}*{laziness}(?={right.regex})"


def _separators(gaps: Iterable[str]) -> Iterator[tuple[float, str]]:
    """Takes what stands between the values, and yields costs and separators."""
    distinct = set(gaps)
    if not distinct or any(len(gap) > _MAX_GAP_LENGTH for gap in distinct):
        return
    tokens = {token for gap in distinct for token in re.findall(r"\w+|\S", gap)}
    words = sorted(token for token in tokens if token in _CONJUNCTIONS)
    marks = sorted(token for token in tokens if not token.isalnum() and token not in words)
    if len(words) + len(marks) < len(tokens):
        return

    # Values that have lines of their own stay whole, even if they have a comma in them.
    if all("\n" in gap for gap in distinct):
        yield 0.0, "|".join([*(rf"\n\W*{word}\n" for word in words), r"\n"])
    alternatives = [word if not word.isascii() else rf"\s{word}\s" for word in words]
    for mark in marks:
        is_spaced = all(f" {mark} " in gap for gap in distinct if mark in gap)
        alternatives.append(rf"\s{re.escape(mark)}\s" if is_spaced else re.escape(mark))
    if alternatives:
        yield 0.1, "|".join([*alternatives, r"\n"])
    yield _SPACE_SEPARATOR_COST, "|".join([*alternatives, r"\s\s|\n"])
    yield _SPACE_SEPARATOR_COST + 0.1, "|".join([*alternatives, r"\s"])


@lru_cache(maxsize=5000)
def _compiled(regex: str) -> re.Pattern[str]:
    return re.compile(regex)
