"""Fits one field's extraction rule: the cheapest selector and way of reading that give its examples back.

A rule's cost is that of its selector and its reading, plus penalties for how it does on the examples.
"""

from collections.abc import Iterator, Sequence
from typing import NamedTuple

from selectolax.lexbor import LexborNode

from trotline.agents.extraction.induction.landmarks import LabelTest
from trotline.agents.extraction.induction.readings import FieldExample, ReadingSearch, Source
from trotline.agents.extraction.induction.simple_selectors import mentions_field
from trotline.agents.extraction.induction.targets import (
    MAX_DISJUNCTS,
    Target,
    candidate_targets,
    json_ld_targets,
)
from trotline.agents.extraction.schema import Spec

# If the best single selector costs more than this, a disjunction is tried too.
_DISJUNCTION_THRESHOLD = 3.0

# These two are weighted by the share of the examples to which they apply.
_SEVERAL_MATCHES_PENALTY = 1.2
_REPEATED_MATCH_PENALTY = 0.3
# A value that all the samples share may also be in a menu, so a rule for it needs a label or a fitting name.
_UNEXPLAINED_CONSTANT_PENALTY = 1.0
_MAX_CLOSE_LABEL_COST = 1.5

_MAX_MATCHES = 500


class FieldRule(NamedTuple):
    cost: float
    spec: Spec


class _Disjunct(NamedTuple):
    cost: float
    selector: str
    covered: set[tuple[int, str]]  # The values that it extracts, each with the index of its example.


def is_multivalued(examples: Sequence[FieldExample]) -> bool:
    return any(len(example.values or ()) > 1 for example in examples)


def fit_field(
    name: str, examples: Sequence[FieldExample], is_label: LabelTest, *, multivalued: bool = False
) -> FieldRule | None:
    """Returns the cheapest rule that gives every labelled example's values, or None if there is none.

    The rule gives a list if `multivalued` is set, or if an example has several values.
    """
    search = _RuleSearch(name, examples, is_label, multivalued=multivalued or is_multivalued(examples))
    best = search.cheapest(candidate_targets(name, examples, is_label, values_per_example=1))

    if best is None or best.cost > _DISJUNCTION_THRESHOLD:
        targets = candidate_targets(name, examples, is_label, values_per_example=MAX_DISJUNCTS)
        disjunction = search.disjunction(targets)
        if disjunction:
            best = search.cheapest([disjunction], best)
        # A list may lack its first value, which is all that the first targets lead to.
        if is_multivalued(examples):
            best = search.cheapest(targets, best)
    return best


def fit_json_ld(name: str, examples: Sequence[FieldExample], is_label: LabelTest) -> FieldRule | None:
    """Returns a rule that reads JSON-LD, if that has the examples by more than chance."""
    are_varied = len({tuple(example.values) for example in examples if example.values}) > 1
    targets = [
        target
        for target in json_ld_targets(examples)
        if are_varied or mentions_field(target.source.path.partition(".")[2], name)
    ]
    return _RuleSearch(name, examples, is_label, multivalued=is_multivalued(examples)).cheapest(targets)


class _RuleSearch:
    def __init__(
        self, name: str, examples: Sequence[FieldExample], is_label: LabelTest, *, multivalued: bool
    ) -> None:
        self._name = name
        # The examples with values come first, because only they can rule a target out.
        self._examples = sorted(examples, key=lambda example: not example.values)
        self._labelled = [example for example in examples if example.values]
        self._multivalued = multivalued
        self._readings = ReadingSearch(name, self._examples, is_label, multivalued=multivalued)
        distinct = {tuple(example.values or ()) for example in self._labelled}
        self._is_constant = len(distinct) == 1 and len(self._labelled) > 1

    def cheapest(self, targets: list[Target], best: FieldRule | None = None) -> FieldRule | None:
        """`targets` are in order of cost, so the search ends at the first that costs as much as the best."""
        for target in targets:
            if best and target.cost >= best.cost:
                break
            for rule in self._rules_for(target):
                if best is None or rule.cost < best.cost:
                    best = rule
        return best

    def _rules_for(self, target: Target) -> Iterator[FieldRule]:
        """Yields a rule that reads the target's first match and, for a list, one that reads them all."""
        matches = []
        for example in self._examples:
            elements = _matches(target.selector, example)
            if example.values and not self._may_have_value(example, elements, target.source):
                return
            matches.append(elements)

        choices = (True, False) if self._multivalued else (False,)
        for every in choices:
            reading = self._readings.best(target.source, matches, every=every)
            if reading is None:
                continue
            cost = target.cost + reading.cost
            if not every:
                cost += self._ambiguity_penalty(matches, target.source)
            if self._is_constant and not (reading.has_label or self._is_explained(target)):
                cost += _UNEXPLAINED_CONSTANT_PENALTY
            selector = {"selector": target.selector} if target.selector else {}
            yield FieldRule(cost, {"name": self._name, **selector, **reading.spec})

    def _may_have_value(self, example: FieldExample, elements: list[LexborNode], source: Source) -> bool:
        """A quick test that rules most targets out."""
        assert example.values
        if example.values[0].type != "text" or source != Source():
            return bool(elements)
        keys = _keys(example)
        read = elements if self._multivalued else elements[:1]
        return any(key in example.page.text(element) for element in read for key in keys)

    def _ambiguity_penalty(self, matches: list[list[LexborNode]], source: Source) -> float:
        """Where a selector has several matches, the right one may not be the first on every page."""
        penalty = 0.0
        for example, elements in zip(self._examples, matches, strict=True):
            if not example.values or len(elements) < 2:
                continue
            is_repeat = source == Source() and len({example.page.text(element) for element in elements}) == 1
            penalty += _REPEATED_MATCH_PENALTY if is_repeat else _SEVERAL_MATCHES_PENALTY
        return penalty / len(self._examples)

    def _is_explained(self, target: Target) -> bool:
        has_close_label = "contains" in target.selector and target.cost <= _MAX_CLOSE_LABEL_COST
        return has_close_label or mentions_field(target.selector + target.source.path, self._name)

    def disjunction(self, targets: list[Target]) -> Target | None:
        """Joins a few selectors with commas, for values that are in several places or in several layouts.

        This is greedy set cover: each round adds the selector that covers the most values for its cost.
        """
        uncovered = set()
        for index, example in enumerate(self._labelled):
            uncovered |= {(index, key) for key in _keys(example)}

        disjuncts = []
        for target in targets:
            if target.selector and target.source == Source():
                disjuncts.append(_Disjunct(target.cost, target.selector, self._covered_by(target.selector)))

        selectors: list[str] = []
        total_cost = 0.0
        while uncovered:
            if not disjuncts or len(selectors) == MAX_DISJUNCTS:
                return None
            best = max(disjuncts, key=lambda disjunct: len(disjunct.covered & uncovered) / disjunct.cost)
            selectors.append(best.selector)
            total_cost += best.cost
            uncovered -= best.covered
        return Target(total_cost, ", ".join(selectors), Source())

    def _covered_by(self, selector: str) -> set[tuple[int, str]]:
        """Returns the example values that are a match's whole text, or none if it matches any other text."""
        covered = set()
        for index, example in enumerate(self._labelled):
            matches = _matches(selector, example)
            if not self._multivalued:
                matches = matches[:1]
            texts = {example.page.text(match) for match in matches} - {""}
            if not texts <= _keys(example):
                return set()
            covered |= {(index, text) for text in texts}
        return covered


def _keys(example: FieldExample) -> set[str]:
    return {value.key(example.page.converter) for value in example.values or ()}


def _matches(selector: str, example: FieldExample) -> list[LexborNode]:
    if not selector:
        return [example.element]
    return example.page.matches(selector, example.element)[:_MAX_MATCHES]
