"""Aligns several pages or rows of one template by tag path, to find the slots that they have in common."""

from collections import Counter, defaultdict
from collections.abc import Iterator, Sequence

from selectolax.lexbor import LexborNode

from trotline.agents.extraction.induction.locations import Region, SamplePage, visible_children
from trotline.agents.extraction.induction.profiles import label_before
from trotline.agents.extraction.induction.simple_selectors import stable_classes

# A place in a template: its elements in each region that has it, by the region's index.
Slot = dict[int, list[LexborNode]]
# An element's depth in its region, and the last few steps that lead to it.
_TagPath = tuple[object, ...]

# Elements are the rows of a list if there are more than this many to a page, on average.
MIN_ROWS_PER_PAGE = 1.3

_PATH_STEPS = 3
_MAX_ELEMENTS = 8000  # In one region.
_MAX_SLOTS_PER_PATH = 40


def value_slots(regions: Sequence[Region], attribute: str, *, multivalued: bool) -> list[Slot]:
    """Returns the slots that have text, or else the attribute, in at least half of the regions."""
    slots: defaultdict[object, Slot] = defaultdict(dict)
    for index, region in enumerate(regions):
        path_counts: Counter[_TagPath] = Counter()
        for path, element in _walk(region):
            if not _holds_value(region.page, element, attribute):
                continue
            # Several values may be all the elements with a path, or those whose parent follows a label.
            if multivalued:
                slots[path].setdefault(index, []).append(element)
                parent_label = label_before(region.page, element.parent) if element.parent else ""
                if parent_label:
                    slots[path, "in", parent_label].setdefault(index, []).append(element)
            # One value is told from the others with its path by its label, or by its position.
            path_counts[path] += 1
            position = path_counts[path]
            if position <= _MAX_SLOTS_PER_PATH:
                label = label_before(region.page, element)
                slots[path, label].setdefault(index, [element])
                slots[path, position][index] = [element]

    # One region alone does not show that a slot belongs to the template, unless there is no other.
    min_regions = max(len(regions) / 2, min(len(regions), 2))
    distinct = {}
    for slot in slots.values():
        if len(slot) >= min_regions:
            distinct[tuple(element_ids(slot))] = slot
    return list(distinct.values())


def row_slots(regions: Sequence[Region]) -> list[Slot]:
    """Returns the slots whose elements repeat as rows do, those with the most text first."""
    slots: defaultdict[_TagPath, Slot] = defaultdict(dict)
    for index, region in enumerate(regions):
        for path, element in _walk(region):
            if region.page.text(element):
                slots[path].setdefault(index, []).append(element)

    repeated = []
    for slot in slots.values():
        if element_count(slot) > MIN_ROWS_PER_PAGE * len(slot) and len(slot) >= len(regions) / 2:
            repeated.append(slot)
    return sorted(repeated, key=lambda slot: _text_weight(slot, regions), reverse=True)


def element_ids(slot: Slot) -> list[int]:
    return [element.mem_id for elements in slot.values() for element in elements]


def element_count(slot: Slot) -> int:
    return sum(len(elements) for elements in slot.values())


def _text_weight(slot: Slot, regions: Sequence[Region]) -> float:
    """Adds up the square roots of the texts' lengths, so that many rows outweigh a few long blocks."""
    lengths = []
    for index, elements in slot.items():
        page = regions[index].page
        lengths += [len(page.text(element)) for element in elements]
    return float(sum(length**0.5 for length in lengths))


def _walk(region: Region) -> Iterator[tuple[_TagPath, LexborNode]]:
    """Yields the tag path and the element for each of the region's elements, in document order."""
    # Each entry has an element, its depth, and the last steps that lead to it.
    stack: list[tuple[LexborNode, int, tuple[object, ...]]] = [(region.element, 0, ())]
    for _ in range(_MAX_ELEMENTS):
        if not stack:
            return
        element, depth, steps = stack.pop()
        yield (depth, *steps), element
        for child in reversed(visible_children(element)):
            first_class = stable_classes(child)[:1]
            step = (child.tag, *first_class, child.attributes.get("itemprop"))
            child_steps = (*steps, step)[-_PATH_STEPS:]
            stack.append((child, depth + 1, child_steps))


def _holds_value(page: SamplePage, element: LexborNode, attribute: str) -> bool:
    """An element holds no text value if it only wraps a child that has all its text."""
    if attribute:
        return bool(element.attributes.get(attribute))
    text = page.text(element)
    if not text:
        return False
    return all(len(page.text(child)) < len(text) for child in visible_children(element))
