"""Generates the selectors that lead to an element, each with a cost: how likely it is to fail on other pages.

Names that the page's author chose are cheapest. Next come landmarks, which are labels such as "Price:" that
a reader sees. Positions cost the most.

`simple_selectors.py` tests one element, and `landmarks.py` finds one by a label. This file joins those into
paths from an ancestor.
"""

from collections.abc import Iterator

from selectolax.lexbor import LexborNode

from trotline.agents.extraction.induction.landmarks import Clues, by_landmark, in_named_scopes
from trotline.agents.extraction.induction.locations import self_and_ancestors
from trotline.agents.extraction.induction.simple_selectors import (
    BARE_TAG_COST,
    POSITION_COST,
    ROW_NAME,
    Candidate,
    by_name,
    css_tag,
    position_of,
    steps_for,
)

# The penalties of a selector that has no anchor.
_UNANCHORED_POSITION_PENALTY = 0.5
# The first <b> or <p> of a whole page is the right one only by luck.
_COMMON_TAG_PENALTY = 1.5

# The costs of a path from an ancestor, its anchor, down to the element.
_STEP_COST = 0.3
_CHILD_PATH_STEPS = 1.1  # A little over 1, so that the shorter descendant combinator wins a tie.
_PENALTY_PER_ANCHOR_LEVEL = 0.05
_PENALTY_PER_SKIPPED_LEVEL = 0.2  # For a common tag anywhere below the anchor.
_SCOPE_ANCHOR_COST = 0.3

_MAX_ANCHOR_LEVELS = 8
_MAX_LANDMARK_LEVELS = 4

_COMMON_TAGS = frozenset("a b div em font i li p span strong td".split())


def candidate_selectors(
    element: LexborNode, within: LexborNode, clues: Clues, *, briefly: bool = False
) -> Iterator[Candidate]:
    """Yields selectors for an element that holds a value, and is a descendant of `within`.

    With `briefly`, these are only the ones that need no path from an ancestor.
    """
    field_name = clues.field_name
    if briefly:
        yield from by_name(element, field_name)
        yield from by_landmark(element, clues)
        return

    path = []  # From the element up to a child of `within`.
    for ancestor in self_and_ancestors(element):
        if ancestor.mem_id == within.mem_id:
            break
        path.append(ancestor)
    own_steps = steps_for(element, field_name)

    # The element by itself.
    for cost, css in own_steps:
        if ":nth" in css:
            cost += _UNANCHORED_POSITION_PENALTY
        if css in _COMMON_TAGS and within.tag == "html" and field_name != ROW_NAME:
            cost += _COMMON_TAG_PENALTY
        yield Candidate(cost, css)

    # An anchor that has a name or a landmark, and a path down from it.
    for level, anchor in enumerate(path[:_MAX_ANCHOR_LEVELS]):
        anchor_selectors = []
        if level > 0:
            anchor_selectors += by_name(anchor, field_name)
        if level < _MAX_LANDMARK_LEVELS:
            landmarks = list(by_landmark(anchor, clues))
            anchor_selectors += landmarks
            anchor_selectors += in_named_scopes(landmarks, path[level + 1 :], field_name)
        if not anchor_selectors:
            continue
        level_penalty = _PENALTY_PER_ANCHOR_LEVEL * level
        for path_cost, path_css in _paths_down(path[:level], own_steps):
            for anchor_cost, anchor_css in anchor_selectors:
                yield Candidate(anchor_cost + path_cost + level_penalty, anchor_css + path_css)

    # The whole path, child by child.
    top = "html" if within.tag == "html" else ":scope"
    for path_cost, path_css in _paths_down(path, own_steps):
        if path_css.startswith(" >"):
            yield Candidate(path_cost + _SCOPE_ANCHOR_COST, top + path_css)


def row_selectors(row: LexborNode, within: LexborNode) -> list[Candidate]:
    """Returns selectors for a row of a list, the cheapest first. No landmark is used for a row."""
    return sorted(candidate_selectors(row, within, Clues(ROW_NAME, is_label=lambda _: False)))


def _paths_down(path: list[LexborNode], last_steps: list[Candidate]) -> Iterator[Candidate]:
    """Yields what can follow an anchor's selector, to lead from the anchor to the element.

    `path` runs from the element up to a child of the anchor, and is empty if the element is the anchor.
    `last_steps` are the selectors for the element alone.
    """
    if not path:
        yield Candidate(0.0, "")
        return
    element = path[0]
    between = list(reversed(path[1:]))
    tag_steps = [f" > {css_tag(ancestor)}" for ancestor in between]
    position_steps = [f" > {css_tag(ancestor)}:nth-of-type({position_of(ancestor)})" for ancestor in between]

    by_tags = "".join(tag_steps)
    by_all_positions = "".join(position_steps)
    by_one_position = []
    for index, position_step in enumerate(position_steps):
        steps = tag_steps.copy()
        steps[index] = position_step
        by_one_position.append("".join(steps))

    by_tags_cost = _STEP_COST * (_CHILD_PATH_STEPS + len(between) / 2)
    length_cost = _STEP_COST * len(path)
    bare_tag = css_tag(element)
    for cost, last_step in last_steps:
        # A bare tag is less likely to match a wrong element when it is under an anchor.
        if last_step == bare_tag:
            cost -= BARE_TAG_COST / 2
        distance_penalty = _PENALTY_PER_SKIPPED_LEVEL * len(between) if last_step in _COMMON_TAGS else 0.0
        yield Candidate(cost + _STEP_COST + distance_penalty, f" {last_step}")
        yield Candidate(cost + by_tags_cost, f"{by_tags} > {last_step}")
        for css in by_one_position:
            yield Candidate(cost + POSITION_COST + length_cost, f"{css} > {last_step}")
        if len(between) > 1:
            yield Candidate(cost + 2 * POSITION_COST + length_cost, f"{by_all_positions} > {last_step}")
