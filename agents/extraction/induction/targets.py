"""Lists the places from which a rule may read a field's values: a selector, and a part of what it matches."""

import math
import re
from collections.abc import Iterator, Sequence
from itertools import islice
from typing import NamedTuple

from trotline.agents.extraction.induction.candidates import candidate_selectors
from trotline.agents.extraction.induction.landmarks import Clues, LabelTest, is_prose
from trotline.agents.extraction.induction.locations import ValueLocation, self_and_ancestors
from trotline.agents.extraction.induction.readings import FieldExample, Source
from trotline.agents.extraction.induction.values import ExampleValue, normalize
from trotline.agents.extraction.selectors import MAX_SELECTOR_LENGTH

MAX_DISJUNCTS = 4

_NO_SELECTOR_COST = 0.5  # For a rule that reads the example's element itself.
_ATTRIBUTE_PENALTY = 0.4
# An attribute may agree with the text that a person copied on the samples, and differ on other pages.
_UNSEEN_COPY_PENALTY = 0.6
_URL_IN_TEXT_PENALTY = 1.0  # A link that shows its address may show it shortened elsewhere.
_PENALTY_PER_ENCLOSING_LEVEL = 0.1
# JSON-LD seldom moves. Its texts may differ from those that the page shows, but its numbers should not.
_JSON_LD_TEXT_COST = 1.3
_JSON_LD_CONVERTED_COST = 0.7
_PENALTY_PER_KEY = 0.02
_NUMBERED_MEMBER_PENALTY = 1.0
# A name such as an author's may be a link on the samples, and plain text elsewhere.
_LABELLED_LINK_PENALTY = 1.0

_MAX_SEED_EXAMPLES = 3  # The examples from which candidates are generated.
_MAX_TARGETS = 1000
_MAX_LAST_RESORTS = 50
# An element that is further from the value is read only by a label, so a few selectors for it are enough.
_MAX_NEAR_LEVELS = 2
_MAX_NEAR_EXTRA_TEXT = 300
_MAX_FAR_SELECTORS = 6
_FAR_PENALTY = 0.5

_INNER_LABEL = re.compile(r"[^\W\d][^:：]{1,24}[:：](?![:/])")


class Target(NamedTuple):
    cost: float
    selector: str  # Empty for the example's element itself.
    source: Source


def candidate_targets(
    name: str, examples: Sequence[FieldExample], is_label: LabelTest, values_per_example: int
) -> list[Target]:
    """Returns the targets that lead to the first values of the first examples, the cheapest first."""
    lowest_costs: dict[tuple[str, Source], float] = {}
    labelled = [example for example in examples if example.values]
    for example in labelled[:_MAX_SEED_EXAMPLES]:
        for value in islice(example.values or (), values_per_example):
            for location in example.page.locate(value, example.element):
                for cost, selector, source in _targets_for(name, example, value, location, is_label):
                    if cost < lowest_costs.get((selector, source), math.inf):
                        lowest_costs[selector, source] = cost

    # A selector must be short enough to be one part of a disjunction.
    max_length = MAX_SELECTOR_LENGTH / MAX_DISJUNCTS
    targets = []
    for (selector, source), cost in lowest_costs.items():
        if len(selector) < max_length:
            targets.append(Target(cost, selector, source))
    targets.sort()
    # The costliest spell out every position, so they fit where nothing else tells elements apart.
    return targets[:_MAX_TARGETS] + targets[_MAX_TARGETS:][-_MAX_LAST_RESORTS:]


def json_ld_targets(examples: Sequence[FieldExample]) -> list[Target]:
    """Returns the paths that lead to the first example value, the cheapest first."""
    example, value = next((example, example.values[0]) for example in examples if example.values)
    paths = {location.path for location in example.page.places(value, example.element) if location.path}
    return sorted(Target(_json_ld_cost(path, value), "", Source(path=path)) for path in paths)


def _targets_for(
    name: str, example: FieldExample, value: ExampleValue, location: ValueLocation, is_label: LabelTest
) -> Iterator[Target]:
    """Yields the targets for the value's own element and, if it is in the text, for those around that."""
    if location.path:
        yield Target(_json_ld_cost(location.path, value), "", Source(path=location.path))
        return

    page = example.page
    source = Source(attribute=location.attribute)
    clues = Clues(name, is_label, text_before=_with_inner_label(page.text_before(location, value), value))
    # In a list, the text before a link is on every sample page even if it is another row's.
    has_label = bool(clues.own_label) and example.element.tag == "html" and not is_prose(name)
    is_shown = value.type == "text" and normalize(value.text) in page.text(example.element)
    for level, element in enumerate(self_and_ancestors(location.element)):
        extra_text = len(page.text(element)) - len(page.text(location.element))
        is_far = level > _MAX_NEAR_LEVELS or extra_text > _MAX_NEAR_EXTRA_TEXT
        penalty = _FAR_PENALTY if is_far else _PENALTY_PER_ENCLOSING_LEVEL * level
        if location.attribute:
            penalty = _ATTRIBUTE_PENALTY
            if is_shown:
                penalty += _UNSEEN_COPY_PENALTY
        elif value.type == "url":
            penalty += _URL_IN_TEXT_PENALTY
        elif element.tag == "a" and has_label and len(example.values or ()) == 1:
            penalty += _LABELLED_LINK_PENALTY

        if element.mem_id == example.element.mem_id:
            cost = _NO_SELECTOR_COST + penalty
            if is_far:
                cost += _FAR_PENALTY
            yield Target(cost, "", source)
            return
        candidates = list(candidate_selectors(element, example.element, clues, briefly=is_far))
        if is_far:
            candidates = sorted(candidates)[:_MAX_FAR_SELECTORS]
        for cost, selector in candidates:
            yield Target(cost + penalty, selector, source)
        if location.attribute:
            return


def _with_inner_label(text_before: str, value: ExampleValue) -> str:
    """An example may include its label, as "MSRP: $19,990" does."""
    inner_label = _INNER_LABEL.match(value.text)
    return f"{text_before}\n{inner_label[0]}" if inner_label else text_before


def _json_ld_cost(path: str, value: ExampleValue) -> float:
    _type, *keys = path.split(".")
    cost = _JSON_LD_TEXT_COST if value.type == "text" else _JSON_LD_CONVERTED_COST
    numbered_keys = [key for key in keys if key.isdigit()]
    return cost + _PENALTY_PER_KEY * len(keys) + _NUMBERED_MEMBER_PENALTY * len(numbered_keys)
