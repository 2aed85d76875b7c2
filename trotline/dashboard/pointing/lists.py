"""Takes the first values of a list, which a person has pointed at, to mean the whole list.

Induction does that by itself for rows, in which every field has a value. But beside a single value, such as a
title, it would take two tags for all that is wanted, and fit a rule that leaves out the third.
"""

from selectolax.lexbor import LexborNode

from trotline.agents.extraction.induction.locations import self_and_ancestors

_Step = tuple[str | None, str]  # An element's tag and its first class.


def _step_of(element: LexborNode) -> _Step:
    classes = (element.attributes.get("class") or "").split()
    return element.tag, classes[0] if classes else ""


def _path_below(ancestor: LexborNode, element: LexborNode) -> list[_Step]:
    path = []
    for each in self_and_ancestors(element):
        if each.mem_id == ancestor.mem_id:
            break
        path.append(_step_of(each))
    return path


def whole_list(picked: list[LexborNode]) -> list[LexborNode]:
    """Returns all the elements like these if these are the first of them, and otherwise just these."""
    if len(picked) < 2:
        return picked
    around_last = {each.mem_id for each in self_and_ancestors(picked[-1])}
    container = next(each for each in self_and_ancestors(picked[0]) if each.mem_id in around_last)
    path = _path_below(container, picked[0])
    alike = [each for each in container.css("*") if _path_below(container, each) == path]
    is_start = [each.mem_id for each in alike[: len(picked)]] == [each.mem_id for each in picked]
    return alike if is_start else picked
