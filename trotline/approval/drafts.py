"""Drafts a schema from examples, and gathers the evidence on which a person can approve it."""

import re
from collections.abc import Sequence
from typing import Any, NamedTuple

from trotline.agents.extraction.induction.induce import induce
from trotline.agents.extraction.induction.locations import PointedElements
from trotline.agents.extraction.schema import schema_of
from trotline.agents.extraction.testing import NamedPage, run_schema_test
from trotline.schemas.proposals import ProposalEvidence, SchemaTestResult

_PAGE_NUMBER = re.compile(r" on page (\d+)(?=;[^'\"]*$)")


class Draft(NamedTuple):
    schema: dict[str, Any]
    origin: str
    evidence: ProposalEvidence
    # One line for each field that does not work.
    failures: list[str]


def split_by_examples(
    samples: Sequence[NamedPage], examples: Sequence[object]
) -> tuple[list[NamedPage], list[NamedPage]]:
    """Returns the pages that have examples, and the others."""
    with_examples = [sample for sample, values in zip(samples, examples, strict=True) if values]
    without_examples = [sample for sample, values in zip(samples, examples, strict=True) if not values]
    return with_examples, without_examples


def draft_from_examples(
    samples: Sequence[NamedPage],
    examples: Sequence[object],
    known_problems: Sequence[str] = (),
    pointed_at: Sequence[PointedElements] = (),
) -> Draft:
    """The pages that have no examples are held out, to test the draft on."""
    with_examples, without_examples = split_by_examples(samples, examples)
    trees = [sample.tree for sample in samples]
    urls = [sample.url for sample in samples]
    induced = induce(trees, examples, urls, pointed_at)
    problems = [*known_problems, *(_with_page_names(problem, samples) for problem in induced.problems)]
    draft = tested(induced.schema, "examples", seen=with_examples, held_out=without_examples)
    has_links = any("url" in field.steps for field in schema_of(induced.schema).fields)
    if has_links and not all(sample.url for sample in samples):
        draft.evidence.notes.append("A crawl makes its links absolute. To see that for files, give --url.")
    # A field that further pages lack may be optional. It does not hold back the fields that work.
    if 0 < len(draft.failures) < len(induced.schema["fields"]):
        problems += [f"{failure}; give it an example from that page too" for failure in draft.failures]
        draft = draft._replace(failures=[])
    return with_warnings(draft, problems)


def _with_page_names(problem: str, samples: Sequence[NamedPage]) -> str:
    """Induction knows the pages only by their numbers."""
    return _PAGE_NUMBER.sub(lambda match: f" on {samples[int(match[1]) - 1].name}", problem)


def with_warnings(draft: Draft, problems: list[str]) -> Draft:
    """The warnings go into the evidence, so that whoever approves the draft sees them too."""
    draft.evidence.notes += [f"Warning: {problem}." for problem in problems]
    return draft


def tested(
    schema: dict[str, Any], origin: str, *, seen: Sequence[NamedPage], held_out: Sequence[NamedPage]
) -> Draft:
    """Tests a schema on the pages that it was made from, and on those that were held out."""
    parsed = schema_of(schema)
    evidence = ProposalEvidence()
    evidence.trial = run_schema_test(parsed, seen)
    failures = _empty_fields(evidence.trial)
    if not held_out:
        evidence.notes.append("No page was left to test it on; give more pages to see whether it holds.")
        return Draft(schema, origin, evidence, failures)

    evidence.held_out = run_schema_test(parsed, held_out)
    # A single page may really lack a field, so that counts only if nothing at all was found on it.
    found_nothing = not any(field.filled for field in evidence.held_out.fields)
    if not failures and (len(held_out) > 1 or found_nothing):
        failures = _empty_fields(evidence.held_out)
    return Draft(schema, origin, evidence, failures)


def _empty_fields(result: SchemaTestResult) -> list[str]:
    return [f"{field.name}: {field.why_empty}" for field in result.fields if not field.filled]
