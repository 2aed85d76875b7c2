"""Fits a field whose examples no one rule suits, as when a sale puts the price in another element.

The examples are divided in two, and the rule for one part becomes the fallback of the rule for the other.
"""

from collections.abc import Iterator, Sequence

from trotline.agents.extraction.induction.field_values import all_values
from trotline.agents.extraction.induction.fitting import FieldRule, fit_field, fit_json_ld, is_multivalued
from trotline.agents.extraction.induction.landmarks import LabelTest
from trotline.agents.extraction.induction.locations import Region
from trotline.agents.extraction.induction.readings import FieldExample
from trotline.agents.extraction.induction.values import ExampleValue, normalize

# A rule that costs no more than this is not worth a search for a better one.
_SOUND_COST = 4.0
_FEWER_EXAMPLES_PENALTY = 0.5
_FALLBACK_PENALTY = 1.5
# This is added for each example that a rule does not give. It is high, so that only a very costly rule loses
# to one that misses an example.
_MISSED_EXAMPLE_PENALTY = 5.0
# A path costs more if it has a position or a pattern, or gives a value where the field is absent.
_MAX_JSON_LD_COST = 1.5
_MAX_ODD_EXAMPLES = 4  # This many examples are each tried as the one with another layout.


def fit_layouts(name: str, examples: Sequence[FieldExample], is_label: LabelTest) -> FieldRule | None:
    """Returns a rule for all the examples if there is a sound one, and otherwise one for most of them."""
    rule = fit_field(name, examples, is_label)
    if rule and rule.cost <= _SOUND_COST:
        return _with_json_ld_fallback(rule, name, examples, is_label)
    options = [rule] if rule else []
    options += _LayoutSearch(name, examples, is_label).options()
    return min(options, key=lambda option: option.cost, default=None)


def missed_values(rule: FieldRule, example: FieldExample) -> list[ExampleValue]:
    """Returns those of the example's values that the rule does not give."""
    converter = example.page.converter
    found = {normalize(text) for text in all_values(rule.spec, Region(example.page, example.element))}
    return [value for value in example.values or () if normalize(value.key(converter)) not in found]


class _LayoutSearch:
    def __init__(self, name: str, examples: Sequence[FieldExample], is_label: LabelTest) -> None:
        self._name = name
        self._labelled = [example for example in examples if example.values]
        self._absent = [example for example in examples if example.values == []]
        self._is_label = is_label

    def options(self) -> Iterator[FieldRule]:
        if len(self._labelled) < 2:
            return
        for odd in self._labelled[:_MAX_ODD_EXAMPLES]:
            others = [example for example in self._labelled if example is not odd]
            majority = self._fit(others, silent_on=[])
            if majority is None:
                continue
            yield self._with_penalties(majority)

            # The first rule must find nothing on the other's pages, or the fallback would not be tried.
            odd_rule = self._fit([odd], silent_on=others)
            if odd_rule is None:
                continue
            if _is_silent(majority, [odd]):
                yield _with_fallback(majority, odd_rule)
            elif _is_silent(odd_rule, others):
                yield _with_fallback(odd_rule, majority)

        # No two examples have the same layout, or there are more than two layouts.
        first = self._fit(self._labelled[:1], silent_on=[])
        if first:
            yield self._with_penalties(first)

    def _with_penalties(self, rule: FieldRule) -> FieldRule:
        """Takes a rule that was fitted without some of the examples."""
        missed_count = sum(1 for example in self._labelled if missed_values(rule, example))
        return rule._replace(
            cost=rule.cost + _MISSED_EXAMPLE_PENALTY * missed_count + _FEWER_EXAMPLES_PENALTY
        )

    def _fit(self, examples: list[FieldExample], silent_on: list[FieldExample]) -> FieldRule | None:
        absent = [example._replace(values=[]) for example in silent_on]
        multivalued = is_multivalued(self._labelled)
        return fit_field(
            self._name, examples + absent + self._absent, self._is_label, multivalued=multivalued
        )


def _with_json_ld_fallback(
    rule: FieldRule, name: str, examples: Sequence[FieldExample], is_label: LabelTest
) -> FieldRule:
    """A site's JSON-LD is the same in all its layouts, including those that no sample has."""
    json_ld = None if "path" in rule.spec else fit_json_ld(name, examples, is_label)
    if json_ld is None or json_ld.cost > _MAX_JSON_LD_COST:
        return rule
    return _with_fallback(rule, json_ld)


def _with_fallback(primary: FieldRule, fallback: FieldRule) -> FieldRule:
    fallback_spec = {key: value for key, value in fallback.spec.items() if key != "name"}
    return FieldRule(
        primary.cost + fallback.cost + _FALLBACK_PENALTY, primary.spec | {"fallback": fallback_spec}
    )


def _is_silent(rule: FieldRule, examples: list[FieldExample]) -> bool:
    return not any(all_values(rule.spec, Region(example.page, example.element)) for example in examples)
