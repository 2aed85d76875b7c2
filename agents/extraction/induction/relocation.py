"""Finds where a broken field has moved to in a new layout, and fits a rule for it there."""

from collections.abc import Sequence
from typing import NamedTuple

from selectolax.lexbor import LexborNode

from trotline.agents.extraction.elements import text_of
from trotline.agents.extraction.induction.field_values import (
    MAX_SAMPLED_ROWS,
    all_values,
    compile_field,
    extracted_values,
)
from trotline.agents.extraction.induction.fitting import fit_field
from trotline.agents.extraction.induction.landmarks import LabelTest
from trotline.agents.extraction.induction.locations import Region, SamplePage
from trotline.agents.extraction.induction.profiles import FieldValue, Profile
from trotline.agents.extraction.induction.readings import FieldExample
from trotline.agents.extraction.induction.slots import Slot, element_count, value_slots
from trotline.agents.extraction.induction.values import ExampleValue
from trotline.agents.extraction.schema import CONVERSION_STEPS, Field, Spec

_MIN_SLOT_SCORE = 0.45
_MAX_TRIED_SLOTS = 4
_COVERAGE_EXPONENT = 0.7
# A slot with several elements in each region, but not very many, is slightly preferred.
_SEVERAL_VALUES_FACTOR = 1.05
_MAX_PREFERRED_VALUES = 2 * MAX_SAMPLED_ROWS

# The keys that a fitted rule replaces. Others, such as "default" and "transform", stay.
_RULE_KEYS = "selector source attribute path pattern group separator all fallback".split()


class ScoredSlot(NamedTuple):
    score: float
    slot: Slot


def best_slots(spec: Spec, old: Sequence[Region], new: Sequence[Region]) -> list[ScoredSlot]:
    """Returns the few slots of the new regions that are most like the field in the old ones, best first."""
    field = compile_field(spec)
    old_values = extracted_values(spec, old)
    old_fill_rate = len(old_values) / len(old)
    attribute = _attribute_read_by(field, old_values[0].element)
    # A slot may look like the field's whole element, or like the value that its steps made of that.
    old_raw_values = [_raw_value(value.page, value.element, attribute) for value in old_values]
    raw_profile = Profile(old_raw_values, field.name)
    value_profile = Profile(old_values, field.name)

    scored = []
    for slot in value_slots(new, attribute, multivalued=field.all):
        first_values = [
            _raw_value(new[index].page, elements[0], attribute) for index, elements in slot.items()
        ]
        profile = Profile(first_values)
        similarity = max(raw_profile.similarity(profile), value_profile.similarity(profile))
        fill_rate = len(slot) / len(new)
        coverage = min(fill_rate / old_fill_rate, 1)
        score = similarity * coverage**_COVERAGE_EXPONENT
        values_per_region = element_count(slot) / len(slot)
        if 1 < values_per_region <= _MAX_PREFERRED_VALUES:
            score *= _SEVERAL_VALUES_FACTOR
        if score >= _MIN_SLOT_SCORE:
            scored.append(ScoredSlot(score, slot))
    scored.sort(key=lambda scored_slot: scored_slot.score, reverse=True)
    return scored[:_MAX_TRIED_SLOTS]


def move_field(
    spec: Spec, slot: Slot, old: Sequence[Region], new: Sequence[Region], is_label: LabelTest
) -> Spec | None:
    """Returns the field with a selector for the slot, or None if that gives nothing like its old values."""
    field = compile_field(spec)
    multivalued = field.all or bool(field.separator)
    variants = []
    rule = fit_field(field.name, _slot_as_examples(field, slot, new), is_label, multivalued=field.all)
    if rule:
        variants += [_with_new_selector(spec, rule.spec), _with_new_rule(spec, rule.spec)]
    # The old values may have been a part of their element's text, such as what follows a label.
    parts = _parts_as_examples(spec, slot, new)
    rule = fit_field(field.name, parts, is_label, multivalued=multivalued) if parts else None
    if rule:
        variants.append(_with_new_rule(spec, rule.spec))

    # Of the ways to read the slot, take the one whose values are most like the old ones.
    old_profile = Profile(extracted_values(spec, old))
    best = None
    best_score = 0.0
    for variant in variants:
        values = extracted_values(variant, new)
        if not values:
            continue
        score = len(values) * old_profile.content_similarity(Profile(values))
        if score > best_score:
            best = variant
            best_score = score
    if best is None:
        return None

    # Keep the keys in their former order.
    former_keys = {key: best[key] for key in spec if key in best}
    return former_keys | best


def _slot_as_examples(field: Field, slot: Slot, regions: Sequence[Region]) -> list[FieldExample]:
    """Labels each region with the slot's values in it. A region without the slot stays unlabelled."""
    first_elements = next(iter(slot.values()))
    attribute = _attribute_read_by(field, first_elements[0])
    examples = []
    for index, region in enumerate(regions):
        values = None
        if index in slot:
            values = [
                ExampleValue(_raw_value(region.page, element, attribute).text) for element in slot[index]
            ]
        examples.append(FieldExample(region.page, region.element, values))
    return examples


def _parts_as_examples(spec: Spec, slot: Slot, regions: Sequence[Region]) -> list[FieldExample]:
    """Labels each region with what the field's own steps cut from the slot, if that is anything."""
    steps = [step for step in compile_field(spec).steps if step not in CONVERSION_STEPS]
    if not {"own-text", "regex", "split"} & set(steps) or "attribute" in steps:
        return []
    reading = _without(spec, "selector", "source", "transform", "fallback") | {"type": steps}
    examples = []
    for index, region in enumerate(regions):
        values = []
        for element in slot.get(index, ()):
            values += [ExampleValue(text) for text in all_values(reading, Region(region.page, element))]
        examples.append(FieldExample(region.page, region.element, values or None))
    return examples if any(example.values for example in examples) else []


def _with_new_selector(spec: Spec, fitted: Spec) -> Spec:
    """Returns the field with the fitted selector. It reads its element as it did before."""
    moved = _without(spec, "selector", "source")
    if "selector" in fitted:
        moved["selector"] = fitted["selector"]
    return moved


def _with_new_rule(spec: Spec, fitted: Spec) -> Spec:
    """Returns the field with the fitted selector and steps, followed by its own conversions."""
    fitted_steps = fitted["type"] if isinstance(fitted["type"], list) else [fitted["type"]]
    conversions = [step for step in compile_field(spec).steps if step in CONVERSION_STEPS]
    steps = fitted_steps + conversions
    moved = _without(spec, *_RULE_KEYS) | fitted
    moved["type"] = steps if len(steps) > 1 else steps[0]
    return moved


def _without(spec: Spec, *keys: str) -> Spec:
    return {key: value for key, value in spec.items() if key not in keys}


def _attribute_read_by(field: Field, element: LexborNode) -> str:
    """Returns "" if the field reads the element's text."""
    if field.attribute:
        return field.attribute
    if field.steps[0] == "url":
        for name in ("href", "src"):
            if name in element.attributes:
                return name
    return ""


def _raw_value(page: SamplePage, element: LexborNode, attribute: str) -> FieldValue:
    """Returns the element's whole text or attribute, before any pattern or conversion."""
    if attribute:
        return FieldValue(page, element, element.attributes.get(attribute) or "")
    return FieldValue(page, element, text_of(element))
