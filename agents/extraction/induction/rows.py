"""Induces a schema for a list page: finds the repeated element that holds each row, and the fields in it."""

from collections import defaultdict
from typing import NamedTuple

from selectolax.lexbor import LexborNode

from trotline.agents.extraction.induction.candidates import row_selectors
from trotline.agents.extraction.induction.examples import Row
from trotline.agents.extraction.induction.fitting import fit_field
from trotline.agents.extraction.induction.landmarks import LabelTest
from trotline.agents.extraction.induction.locations import SamplePage, self_and_ancestors
from trotline.agents.extraction.induction.readings import FieldExample
from trotline.agents.extraction.induction.simple_selectors import Candidate, stable_classes
from trotline.agents.extraction.induction.values import ExampleValue
from trotline.agents.extraction.schema import Spec
from trotline.agents.extraction.selectors import compile_selector

_TagPath = tuple[str | None, ...]  # The tags from an element up to the root.

_MAX_ALIGNMENTS = 4
_MAX_LOCATIONS = 200  # Of one value.
_MAX_FITTED_ROWS = 30  # On one page.
_MIN_ROW_DEPTH = 3  # This rules out <html> and <body>.
_COMPARED_ANCESTORS = 3
_MIN_FIELDS_TO_DROP_ONE = 3
_MAX_FIELDS_TRIED_WITHOUT = 8

# A base selector should match the elements that look like rows, and no others. If it does not, it pays a
# fixed penalty, and another in proportion to the Jaccard distance between the two sets.
_MISMATCH_PENALTY = 0.25
_DISTANCE_PENALTY = 8.0


class _ExampleRow(NamedTuple):
    page: SamplePage
    values: Row


class _RowSchema(NamedTuple):
    cost: float
    spec: Spec


def schema_for_rows(
    rows_by_page: dict[SamplePage, list[Row]], is_label: LabelTest, min_rows: int, *, allow_missing: bool
) -> Spec | None:
    """Returns the cheapest schema that fits, if some page has `min_rows` rows like the examples.

    With `allow_missing`, the schema may lack one field that does not fit, such as one outside the rows.
    """
    spec = _schema_for_all_fields(rows_by_page, is_label, min_rows)
    names = field_names([row for rows in rows_by_page.values() for row in rows])
    if spec or not allow_missing or len(names) < _MIN_FIELDS_TO_DROP_ONE:
        return spec
    for name in reversed(names[:_MAX_FIELDS_TRIED_WITHOUT]):
        fewer = {page: [_without(row, name) for row in rows] for page, rows in rows_by_page.items()}
        spec = _schema_for_all_fields(fewer, is_label, min_rows)
        if spec:
            return spec
    return None


def _without(row: Row, name: str) -> Row:
    return {other: values for other, values in row.items() if other != name}


def _schema_for_all_fields(
    rows_by_page: dict[SamplePage, list[Row]], is_label: LabelTest, min_rows: int
) -> Spec | None:
    rows = []
    for page, page_rows in rows_by_page.items():
        for row in page_rows[:_MAX_FITTED_ROWS]:
            if any(row.values()):
                rows.append(_ExampleRow(page, row))

    best = None
    alignments = _alignments([_smallest_enclosing_elements(row) for row in rows])
    for row_elements in alignments[:_MAX_ALIGNMENTS]:
        schema = _fit_schema(rows, row_elements, is_label, min_rows)
        if schema and (best is None or schema.cost < best.cost):
            best = schema
    return best.spec if best else None


def _smallest_enclosing_elements(row: _ExampleRow) -> list[LexborNode]:
    """Returns the innermost elements that hold all of the row's values, those with the least text first."""
    enclosing_by_value = []
    for values in row.values.values():
        for value in values:
            enclosing_by_value.append(_enclosing_elements(row.page, value))
    common = []
    for element_id, element in enclosing_by_value[0].items():
        if all(element_id in enclosing for enclosing in enclosing_by_value):
            common.append(element)
    parent_ids = {element.parent.mem_id for element in common if element.parent}
    innermost = [element for element in common if element.mem_id not in parent_ids]
    return sorted(innermost, key=lambda element: len(row.page.text(element)))


def _enclosing_elements(page: SamplePage, value: ExampleValue) -> dict[int, LexborNode]:
    """Returns every element that has the value somewhere inside it, by its mem_id."""
    elements = {}
    for location in page.places(value, limit=_MAX_LOCATIONS) or page.locate(value):
        for element in self_and_ancestors(location.element):
            elements[element.mem_id] = element
    return elements


def _alignments(choices_by_row: list[list[LexborNode]]) -> list[list[LexborNode]]:
    """Returns the ways to give each row an element of its own, all with one tag path. The deepest is first.

    A row's element is one of its choices, or an ancestor of one.
    """
    groups_by_row = [_group_by_tag_path(choices) for choices in choices_by_row]
    alignments = []
    for tag_path in sorted(groups_by_row[0], key=len, reverse=True):
        if len(tag_path) < _MIN_ROW_DEPTH:
            continue
        assigned: dict[int, LexborNode] = {}
        for groups in groups_by_row:
            for element in groups.get(tag_path, ()):
                if element.mem_id not in assigned:
                    assigned[element.mem_id] = element
                    break
        if len(assigned) == len(choices_by_row):
            alignments.append(list(assigned.values()))
    return alignments


def _group_by_tag_path(elements: list[LexborNode]) -> dict[_TagPath, list[LexborNode]]:
    """Groups the elements and all their ancestors."""
    groups = defaultdict(list)
    for element in elements:
        for ancestor in self_and_ancestors(element):
            groups[_tag_path(ancestor)].append(ancestor)
    return groups


def _tag_path(element: LexborNode) -> _TagPath:
    return tuple([ancestor.tag for ancestor in self_and_ancestors(element)])


def _fit_schema(
    rows: list[_ExampleRow], row_elements: list[LexborNode], is_label: LabelTest, min_rows: int
) -> _RowSchema | None:
    """Fits a base selector and every field, taking `row_elements` to be the elements of the example rows."""
    elements_by_page = defaultdict(list)
    for row, element in zip(rows, row_elements, strict=True):
        elements_by_page[row.page].append(element)
    similar_by_page = {page: _similar_rows(page, elements) for page, elements in elements_by_page.items()}
    if all(len(similar) < min_rows for similar in similar_by_page.values()):
        return None
    base = _base_selector(elements_by_page, similar_by_page)
    if base is None:
        return None

    # The other rows are unlabelled examples. They favour the selectors that match in them too.
    labelled_ids = {element.mem_id for element in row_elements}
    unlabelled = []
    for page in elements_by_page:
        for element in page.finder.all(compile_selector(base.css))[:_MAX_FITTED_ROWS]:
            if element.mem_id not in labelled_ids:
                unlabelled.append(FieldExample(page, element, None))

    rules = []
    for name in field_names([row.values for row in rows]):
        labelled = [
            FieldExample(row.page, element, row.values.get(name))
            for row, element in zip(rows, row_elements, strict=True)
        ]
        rule = fit_field(name, labelled + unlabelled, is_label)
        if rule is None:
            return None
        rules.append(rule)
    cost = base.cost + sum(rule.cost for rule in rules)
    return _RowSchema(cost, {"baseSelector": base.css, "fields": [rule.spec for rule in rules]})


def field_names(rows: list[Row]) -> list[str]:
    """Returns the fields that have a value in some row, in the order in which they first do."""
    names = []
    for row in rows:
        for name, values in row.items():
            if values and name not in names:
                names.append(name)
    return names


def _similar_rows(page: SamplePage, examples: list[LexborNode]) -> set[int]:
    """Returns the mem_ids of the example rows, and of the elements that look like further rows."""
    row_tag = examples[0].tag
    contexts = [_context(example) for example in examples]
    common_classes = set.intersection(*[set(stable_classes(example)) for example in examples])
    inner_tags = _tags_within(examples[0])

    similar = {example.mem_id for example in examples}
    for element in page.root.css("*"):
        if element.tag != row_tag or _context(element) not in contexts or not page.text(element):
            continue
        if common_classes and common_classes.isdisjoint(stable_classes(element)):
            continue
        shared_tags = inner_tags & _tags_within(element)
        if len(shared_tags) > len(inner_tags) / 2:
            similar.add(element.mem_id)
    return similar


def _context(element: LexborNode) -> object:
    """Returns what the rows of one list share: their tag path, and the classes of their nearest ancestors."""
    _, *ancestors = self_and_ancestors(element)
    ancestor_classes = [frozenset(stable_classes(ancestor)) for ancestor in ancestors[:_COMPARED_ANCESTORS]]
    return (_tag_path(element), ancestor_classes)


def _tags_within(element: LexborNode) -> set[str | None]:
    return {descendant.tag for descendant in element.css("*")}


def _base_selector(
    elements_by_page: dict[SamplePage, list[LexborNode]], similar_by_page: dict[SamplePage, set[int]]
) -> Candidate | None:
    """Returns the cheapest selector that matches all the example rows, with its penalties in its cost."""
    first_page = next(iter(elements_by_page))
    first_row = elements_by_page[first_page][0]
    best = None
    for candidate in row_selectors(first_row, first_page.root):
        if best and candidate.cost >= best.cost:
            break
        penalized = _with_mismatch_penalties(candidate, elements_by_page, similar_by_page)
        if penalized and (best is None or penalized < best):
            best = penalized
    return best


def _with_mismatch_penalties(
    candidate: Candidate,
    elements_by_page: dict[SamplePage, list[LexborNode]],
    similar_by_page: dict[SamplePage, set[int]],
) -> Candidate | None:
    """Returns None if the selector misses an example row."""
    selector = compile_selector(candidate.css)
    cost = candidate.cost
    for page, examples in elements_by_page.items():
        matched = {element.mem_id for element in page.finder.all(selector)}
        if any(example.mem_id not in matched for example in examples):
            return None
        similar = similar_by_page[page]
        if matched != similar:
            distance_penalty = _DISTANCE_PENALTY * len(matched ^ similar) / len(matched | similar)
            cost += distance_penalty + _MISMATCH_PENALTY
    return Candidate(cost, candidate.css)
