"""Verifies a schema's fields on a new layout, and induces new selectors for those that have broken.

A container is a selector with fields inside it: a whole schema, or a nested field. Throughout, `old` are the
regions in which the fields still worked, and `new` are the corresponding regions of the new layout.
"""

from collections.abc import Sequence
from typing import NamedTuple

from selectolax.lexbor import LexborNode

from trotline.agents.extraction.induction.candidates import row_selectors
from trotline.agents.extraction.induction.field_values import (
    MAX_SAMPLED_ROWS,
    extracted_values,
    matched_elements,
)
from trotline.agents.extraction.induction.landmarks import LabelTest
from trotline.agents.extraction.induction.locations import Region
from trotline.agents.extraction.induction.profiles import Profile
from trotline.agents.extraction.induction.relocation import best_slots, move_field
from trotline.agents.extraction.induction.slots import Slot, element_ids, row_slots
from trotline.agents.extraction.schema import CONTAINER_TYPES, LIST_TYPES, Spec
from trotline.agents.extraction.selectors import compile_selector

# A field still works if it keeps more than this share of its fill rate, and its values are this similar.
_MIN_FILL_RATE_KEPT = 0.6
_MIN_CONTENT_SIMILARITY = 0.3

_MAX_NEW_REGIONS = 3 * MAX_SAMPLED_ROWS
_MAX_TRIED_ROW_SLOTS = 10
_MAX_TRIED_ROW_SELECTORS = 200


class RepairedField(NamedTuple):
    score: float  # 1 if it still works, the slot's score if it has moved, and 0 if it was not found.
    spec: Spec


class RepairedContainer(NamedTuple):
    score: float  # The mean of its fields' scores.
    selector: str
    fields: list[Spec]


class _Move(NamedTuple):
    """A slot to which a broken field may have moved."""

    score: float
    field_index: int
    slot: Slot


def repair_container(
    selector: str,
    fields: list[Spec],
    old: Sequence[Region],
    new_parents: Sequence[Region],
    is_label: LabelTest,
    *,
    repeats: bool,
) -> RepairedContainer | None:
    """Finds the container within `new_parents`: the selector under which its fields are best repaired.

    `repeats` says whether it is the rows of a list. Returns None if no field is found under any selector.
    """
    best = None
    for candidate in _container_selectors(selector, new_parents, repeats=repeats):
        new = _regions_matching(candidate, new_parents, limit=MAX_SAMPLED_ROWS if repeats else 1)
        if not new:
            continue
        repaired = _repair_fields(fields, old, new[:_MAX_NEW_REGIONS], is_label)
        score = sum(field.score for field in repaired) / max(len(repaired), 1)
        if best is None or score > best.score:
            best = RepairedContainer(score, candidate, [field.spec for field in repaired])
        if candidate == selector and all(field.score for field in repaired):
            break
    if best is None or best.score == 0:
        return None
    return best


def _container_selectors(former: str, parents: Sequence[Region], *, repeats: bool) -> list[str]:
    """Returns the selectors to try, starting with the former one."""
    selectors = [former]
    if repeats:
        for slot in row_slots(parents)[:_MAX_TRIED_ROW_SLOTS]:
            selector = _selector_for_rows(slot, parents)
            if selector:
                selectors.append(selector)
    elif parents[0].element.tag == "html":
        selectors.append("html")
    else:
        selectors.append(":scope > *")
    return list(dict.fromkeys(selectors))


def _selector_for_rows(slot: Slot, parents: Sequence[Region]) -> str | None:
    """Returns the cheapest selector that matches the slot's elements, and no others."""
    first_index = next(iter(slot))
    candidates = row_selectors(slot[first_index][0], parents[first_index].element)
    for candidate in candidates[:_MAX_TRIED_ROW_SELECTORS]:
        if all(_matches_exactly(candidate.css, parents[index], rows) for index, rows in slot.items()):
            return candidate.css
    return None


def _matches_exactly(css: str, parent: Region, elements: list[LexborNode]) -> bool:
    matches = parent.page.finder.all(compile_selector(css), parent.element)
    return [match.mem_id for match in matches] == [element.mem_id for element in elements]


def _regions_matching(css: str, parents: Sequence[Region], limit: int) -> list[Region]:
    """Returns up to `limit` matches from each parent."""
    selector = compile_selector(css)
    regions = []
    for parent in parents:
        # The root is not among its own descendants, so "html" needs a search of the whole page.
        within = None if css == "html" else parent.element
        for element in parent.page.finder.all(selector, within)[:limit]:
            regions.append(Region(parent.page, element))
    return regions


def _repair_fields(
    specs: list[Spec], old: Sequence[Region], new: Sequence[Region], is_label: LabelTest
) -> list[RepairedField]:
    """Keeps the fields that work, and moves the others. One that cannot be found stays as it is."""
    repaired: dict[int, RepairedField] = {}  # By the field's index.
    taken_ids: set[int] = set()  # The elements whose text a field reads.
    moves = []
    for index, spec in enumerate(specs):
        if spec["type"] in CONTAINER_TYPES:
            repaired[index] = _repair_nested_field(spec, old, new, is_label)
            continue
        if spec["type"] == "computed":
            repaired[index] = RepairedField(0, spec)
            continue
        verified = _verify_field(spec, old, new)
        if verified is None:
            moves += [_Move(score, index, slot) for score, slot in best_slots(spec, old, new)]
            continue
        repaired[index] = verified
        if not spec.get("attribute"):
            for region in new:
                taken_ids.update(element.mem_id for element in matched_elements(spec, region))

    # The best moves are made first. In the first pass, a field can move only to elements that are free.
    # In the second, one that reads just a part of its element can share it with another field.
    moves.sort(key=lambda move: move.score, reverse=True)
    for sharing in (False, True):
        for move in moves:
            if move.field_index in repaired:
                continue
            spec = specs[move.field_index]
            slot_ids = element_ids(move.slot)
            is_allowed = _reads_part_of_element(spec) if sharing else taken_ids.isdisjoint(slot_ids)
            if not is_allowed:
                continue
            moved = move_field(spec, move.slot, old, new, is_label)
            if moved is None:
                continue
            repaired[move.field_index] = RepairedField(move.score, moved)
            if not spec.get("attribute"):
                taken_ids.update(slot_ids)
    return [repaired.get(index, RepairedField(0, spec)) for index, spec in enumerate(specs)]


def _reads_part_of_element(spec: Spec) -> bool:
    return "pattern" in spec or "attribute" in spec


def _verify_field(spec: Spec, old: Sequence[Region], new: Sequence[Region]) -> RepairedField | None:
    """Returns the field unchanged, or None if it has broken.

    A field that had no values in the old regions cannot be looked for, so it is kept with a score of 0.
    """
    old_values = extracted_values(spec, old)
    if not old_values:
        return RepairedField(0, spec)
    new_values = extracted_values(spec, new)
    if len(new_values) / len(new) <= _MIN_FILL_RATE_KEPT * len(old_values) / len(old):
        return None
    if Profile(old_values).content_similarity(Profile(new_values)) < _MIN_CONTENT_SIMILARITY:
        return None
    return RepairedField(1, spec)


def _repair_nested_field(
    spec: Spec, old: Sequence[Region], new: Sequence[Region], is_label: LabelTest
) -> RepairedField:
    old_inner = []
    for region in old:
        old_inner += [Region(region.page, element) for element in matched_elements(spec, region)]
    if not old_inner:
        return RepairedField(0, spec)
    repeats = spec["type"] in LIST_TYPES
    container = repair_container(spec["selector"], spec["fields"], old_inner, new, is_label, repeats=repeats)
    if container is None:
        return RepairedField(0, spec)
    return RepairedField(container.score, spec | {"selector": container.selector, "fields": container.fields})
