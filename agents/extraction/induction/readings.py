"""Finds the cheapest way to read a field's example values from the elements that a selector matches."""

import math
from collections.abc import Callable, Iterator, Sequence
from typing import NamedTuple

from selectolax.lexbor import LexborNode

from trotline.agents.extraction.elements import lines_of, own_text_of, text_nodes_of, text_of
from trotline.agents.extraction.induction.landmarks import LabelTest, is_prose
from trotline.agents.extraction.induction.locations import SamplePage, visible_children
from trotline.agents.extraction.induction.patterns import (
    Cut,
    Occurrences,
    likeliest_spans,
    list_cuts,
    value_cuts,
)
from trotline.agents.extraction.induction.values import ExampleValue, Span, key_of
from trotline.agents.extraction.schema import LINE_STEPS, MAX_PATTERN_LENGTH, Spec

_LABELLED_PATTERN_PENALTY = 0.45
_PATTERN_PENALTY = 0.8
_SPLIT_PENALTY = 0.6
# A text that is much longer than its value has more in it that a cut without a label may take by mistake.
_USUAL_EXTRA_LENGTH = 40
_PENALTY_PER_DOUBLING = 0.35
# An element that has a link or an empty child on the samples may have more text in them on other pages.
_OPEN_ENDED_PENALTY = 0.6
_FIRST_NODE_COST = 0.1
# After a label, the tags that end a line or a text node are the surest sign of where the value ends.
_COSTS_AFTER_LABEL = {"text-nodes": 0.05, "lines": 0.2, "text": 0.35, "own-text": 0.5}

_EXTRA_VALUES_PENALTY = 3.0
# On a single example, a person may well give only the first values of a long list.
_FURTHER_VALUES_PENALTY = 1.5
# It is doubled for a single example, where nothing shows that a rule for every value would be unsound.
_MISSING_VALUES_PENALTY = 2.5
# Further lines of a block are less likely to be further values than further matches of a selector are.
_EXTRA_LINES_PENALTY = 2.5
# Each of these is weighted by the share of the examples to which it applies.
_NO_VALUE_IF_UNLABELLED_PENALTY = 2.0
_VALUE_IF_ABSENT_PENALTY = 4.0

_LIST_MEMBERS = "a, li, span"
_MAX_CUT_TEXT_LENGTH = 40_000
_MAX_CUT_EXAMPLES = 12
# A pattern may have to skip this many texts to find the values of a list.
_MAX_OTHER_TEXTS = 20


class FieldExample(NamedTuple):
    """A page or a row, and a field's values there.

    `values` is empty if the field is known to be absent, and None if the example is unlabelled.
    """

    page: SamplePage
    element: LexborNode
    values: list[ExampleValue] | None


class Source(NamedTuple):
    """The part of an element that is read. With neither field, that is its text."""

    attribute: str = ""
    path: str = ""  # Into its JSON-LD.


class Reading(NamedTuple):
    cost: float
    spec: Spec  # The keys of a field that say how to read, without its name and its selector.
    has_label: bool


class _Reader(NamedTuple):
    step: str
    cost: float
    read: Callable[[SamplePage, LexborNode], list[str]]


# For each example, the texts that a rule reads.
_Texts = tuple[tuple[str, ...], ...]


def _text_reader(step: str, cost: float, read: Callable[[LexborNode], str]) -> _Reader:
    return _Reader(step, cost, lambda page, element: [page.read(read, element)])


_TEXT_READERS = [
    _text_reader("text", 0.0, text_of),
    _text_reader("own-text", 0.35, own_text_of),
    _text_reader("lines", 0.15, lines_of),
    _text_reader("text-nodes", 0.2, text_nodes_of),
]


class ReadingSearch:
    """Fits readings for one field. It remembers its results, since many selectors match the same elements."""

    def __init__(
        self, name: str, examples: Sequence[FieldExample], is_label: LabelTest, *, multivalued: bool
    ) -> None:
        self._is_prose = is_prose(name)
        self._examples = examples
        self._is_label = is_label
        self._multivalued = multivalued
        self._type = next(example.values[0].type for example in examples if example.values)
        self._wanted = [
            {value.key(example.page.converter) for value in example.values or ()} for example in examples
        ]
        self._readings: dict[object, Reading | None] = {}
        self._cuts: dict[object, Cut | None] = {}

    def best(self, source: Source, matches: Sequence[list[LexborNode]], *, every: bool) -> Reading | None:
        """Takes the matches in each example. With `every`, all of them are read, and not only the first."""
        if not every:
            matches = [elements[:1] for elements in matches]
        key = (source, every, *(tuple(element.mem_id for element in elements) for elements in matches))
        if key not in self._readings:
            readings = self._readings_that_fit(source, matches, every=every)
            self._readings[key] = min(readings, key=lambda reading: reading.cost, default=None)
        return self._readings[key]

    def _readings_that_fit(
        self, source: Source, matches: Sequence[list[LexborNode]], *, every: bool
    ) -> Iterator[Reading]:
        is_open_ended = not every and source == Source() and self._is_open_ended(matches)
        for reader in _readers(source):
            by_line = every and reader.step in LINE_STEPS
            texts = tuple(
                _read(reader, example.page, elements, every=every)
                for example, elements in zip(self._examples, matches, strict=True)
            )
            cut = self._best_cut(texts, every=every, by_line=by_line)
            cost = reader.cost
            if cut and not cut.pattern and is_open_ended:
                if reader.step == "text-nodes":
                    cut = self._tested(Cut(_FIRST_NODE_COST, "(.+)"), texts, by_line=False)
                else:
                    cost += _OPEN_ENDED_PENALTY
            elif cut and cut.has_label and not self._is_prose:
                cost = _COSTS_AFTER_LABEL.get(reader.step, cost)
            if cut:
                yield Reading(
                    cost + cut.cost, self._spec(source, reader.step, cut, every=every), cut.has_label
                )

    def _is_open_ended(self, matches: Sequence[list[LexborNode]]) -> bool:
        """Tells whether a value has an element of its own in the match, or an empty element after it."""
        if self._multivalued or self._type != "text":
            return False
        for example, elements, wanted in zip(self._examples, matches, self._wanted, strict=True):
            page = example.page
            if not wanted or page.text(elements[0]) not in wanted:
                continue
            children = visible_children(elements[0])
            if children and not page.text(children[-1]) and children[-1].tag not in ("img", "a"):
                return True
            inner = [element for child in children for element in child.css(_LIST_MEMBERS)]
            if not self._is_prose and any(page.text(element) in wanted for element in inner):
                return True
        return False

    def _best_cut(self, texts: _Texts, *, every: bool, by_line: bool) -> Cut | None:
        key = (texts, every, by_line)
        if key in self._cuts:
            return self._cuts[key]
        best = None
        if every or not self._multivalued:
            best = self._tested(Cut(self._length_penalty(texts, every=every)), texts, by_line=by_line)
        if best is None or best.cost > _LABELLED_PATTERN_PENALTY:
            for cut in sorted(set(self._proposed_cuts(texts, every=every))):
                if best and cut.cost >= best.cost:
                    break
                tested = self._tested(cut, texts, by_line=by_line)
                best = min(filter(None, (best, tested)), default=None)
        self._cuts[key] = best
        return best

    def _proposed_cuts(self, texts: _Texts, *, every: bool) -> Iterator[Cut]:
        if any(len(text) > _MAX_CUT_TEXT_LENGTH for example_texts in texts for text in example_texts):
            return
        labelled = [pair for pair in zip(self._examples, texts, strict=True) if pair[0].values]
        labelled = labelled[:_MAX_CUT_EXAMPLES]
        if any(len(found) > len(example.values or ()) + _MAX_OTHER_TEXTS for example, found in labelled):
            return
        if self._multivalued and not every:
            first_texts = [example_texts[0] for _, example_texts in labelled if example_texts]
            blocks = [_closest_spans(example, "".join(example_texts)) for example, example_texts in labelled]
            cuts = list_cuts(first_texts, blocks, self._is_label) if all(blocks) else []
        else:
            occurrences = [_first_occurrences(example, example_texts) for example, example_texts in labelled]
            found = [occurrence for occurrence in occurrences if occurrence]
            cuts = value_cuts(found, self._is_label) if len(found) == len(labelled) else []

        length_penalty = self._length_penalty(texts, every=every)
        for cut in cuts:
            cost = cut.cost
            if cut.separator:
                cost += _SPLIT_PENALTY
            if cut.has_label:
                cost += _LABELLED_PATTERN_PENALTY
            elif cut.pattern:
                cost += _PATTERN_PENALTY + length_penalty
            if len(cut.pattern) <= MAX_PATTERN_LENGTH:
                yield cut._replace(cost=cost)

    def _length_penalty(self, texts: _Texts, *, every: bool) -> float:
        if every:
            return 0.0
        extra = max(
            sum(map(len, example_texts)) - sum(len(value.text) for value in example.values)
            for example, example_texts in zip(self._examples, texts, strict=True)
            if example.values
        )
        return _PENALTY_PER_DOUBLING * math.log2(max(extra / _USUAL_EXTRA_LENGTH, 1))

    def _tested(self, cut: Cut, texts: _Texts, *, by_line: bool) -> Cut | None:
        """Returns the cut with its penalties added, or None if it is wrong on a labelled example."""
        cost = cut.cost
        found_count = 0
        wanted_count = 0
        missing_count = 0
        for example, example_texts, wanted in zip(self._examples, texts, self._wanted, strict=True):
            parts = [part for text in example_texts for part in cut.apply(text)]
            found = {key_of(part, self._type, example.page.converter) for part in parts} - {""}
            if example.values is None:
                if not found:
                    cost += _NO_VALUE_IF_UNLABELLED_PENALTY / len(texts)
            elif not wanted:
                if found:
                    cost += _VALUE_IF_ABSENT_PENALTY / len(texts)
            elif found and (found.issuperset(wanted) or found.issubset(wanted)):
                found_count += len(found | wanted)
                wanted_count += len(wanted)
                missing_count += len(wanted - found)
            else:
                return None
        if missing_count and cut.pattern and not cut.has_label:
            return None
        is_single = sum(1 for wanted in self._wanted if wanted) == 1
        if missing_count:
            cost += _MISSING_VALUES_PENALTY * (2 if is_single else 1)
            cost += missing_count / wanted_count
        if found_count > wanted_count:
            cost += _FURTHER_VALUES_PENALTY if is_single else _EXTRA_VALUES_PENALTY
            cost += math.log(found_count / wanted_count)
            if by_line or cut.separator == r"\n":
                cost += _EXTRA_LINES_PENALTY
        return cut._replace(cost=cost)

    def _spec(self, source: Source, first_step: str, cut: Cut, *, every: bool) -> Spec:
        steps = [first_step]
        if cut.pattern:
            steps.append("regex")
        if cut.separator:
            steps.append("split")
        if self._type != "text":
            steps.append(self._type)
        # A conversion reads the text or the field's attribute by itself. For a date it may read "datetime".
        if steps in (["text", "number"], ["attribute", self._type]):
            steps = [self._type]
        spec = {
            "type": steps if len(steps) > 1 else steps[0],
            "attribute": source.attribute,
            "path": source.path,
            "pattern": cut.pattern,
            "separator": cut.separator,
            "all": every,
        }
        return {key: value for key, value in spec.items() if value}


def _readers(source: Source) -> list[_Reader]:
    if source.attribute:
        return [
            _Reader("attribute", 0.0, lambda _, element: [element.attributes.get(source.attribute) or ""])
        ]
    if source.path:
        return [_Reader("json-ld", 0.0, lambda page, element: page.json_ld(element).values(source.path))]
    return _TEXT_READERS


def _read(reader: _Reader, page: SamplePage, elements: list[LexborNode], *, every: bool) -> tuple[str, ...]:
    texts = [text for element in elements for text in reader.read(page, element)]
    if not every:
        return tuple(texts[:1])
    if reader.step in LINE_STEPS:
        return tuple(line for text in texts for line in text.split("\n"))
    return tuple(texts)


def _first_occurrences(example: FieldExample, texts: Sequence[str]) -> Occurrences | None:
    """Returns the first text that has the example's first value."""
    assert example.values
    for text in texts:
        spans = example.values[0].spans_in(text, example.page.converter)
        if spans:
            return Occurrences(text, spans)
    return None


def _closest_spans(example: FieldExample, text: str) -> list[Span]:
    """Returns a place for each of the example's values, as close together as can be, or else none."""
    spans_by_value = [value.spans_in(text, example.page.converter) for value in example.values or ()]
    if not all(spans_by_value):
        return []
    first_spans, *others = spans_by_value
    blocks = []
    for first in likeliest_spans(text, first_spans):
        block = [first]
        for spans in others:
            free = [span for span in spans if not any(_overlap(span, taken) for taken in block)]
            block.append(min(free or spans, key=lambda span: abs(span[0] - block[-1][1])))
        blocks.append(sorted(block))
    return min(blocks, key=lambda block: block[-1][1] - block[0][0])


def _overlap(first: Span, second: Span) -> bool:
    return first[0] < second[1] and second[0] < first[1]
