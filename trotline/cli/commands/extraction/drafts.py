"""Makes the draft of `schema draft`, from examples or with an LLM, and says whether it works."""

import re
from collections.abc import Sequence
from typing import Any, NamedTuple

from trotline.agents.extraction.induction.examples import (
    MAX_FIELDS,
    declared_types,
    example_value,
    name_and_type,
)
from trotline.agents.extraction.induction.induce import induce
from trotline.agents.extraction.induction.locations import SamplePage
from trotline.agents.extraction.schema import CONVERSION_STEPS, schema_of
from trotline.agents.extraction.testing import NamedPage, run_schema_test
from trotline.cli.commands.extraction.declarations import SchemaDraftArguments
from trotline.cli.commands.extraction.examples import Examples, examples_for, field_name, valid_text
from trotline.cli.runtime.llm import open_endpoint
from trotline.cli.terminal.output import Terminal
from trotline.formatting import counted
from trotline.llm import drafting
from trotline.llm.endpoint import Endpoint
from trotline.schemas.errors import UsageError
from trotline.schemas.proposals import ProposalEvidence, SchemaTestResult

# A field's name ends at a colon, which may be a Chinese one.
_COLON = re.compile("[:：]")
_PAGE_NUMBER = re.compile(r" on page (\d+)(?=;[^'\"]*$)")


class Draft(NamedTuple):
    schema: dict[str, Any]
    origin: str
    evidence: ProposalEvidence
    # One line for each field that does not work.
    failures: list[str]


class Drafter:
    def __init__(self, arguments: SchemaDraftArguments, terminal: Terminal) -> None:
        """Refuses wrong use before any page is read."""
        self._arguments = arguments
        self._terminal = terminal
        self._descriptions = _parse_fields(arguments.field)
        has_no_field = not self._descriptions and not arguments.example
        if has_no_field or "" in self._descriptions or len(self._descriptions) > MAX_FIELDS:
            raise UsageError(
                f'say what to extract, up to {MAX_FIELDS} fields: with --example "price=¥199", or for an LLM '
                'with --field "price: the sale price"'
            )

        self._endpoint: Endpoint | None = None
        fields_with_examples = {field_name(example) for example in arguments.example}
        if self._descriptions.keys() - fields_with_examples:
            alternative = 'Or give each field an --example "NAME=VALUE", which needs no model'
            self._endpoint = open_endpoint(arguments.llm, terminal, alternative=alternative)

    async def draft(self, samples: Sequence[NamedPage]) -> Draft:
        examples, problems = examples_for(samples, self._arguments.example)
        with_examples = [sample for sample, values in zip(samples, examples, strict=True) if values]
        without_examples = [sample for sample, values in zip(samples, examples, strict=True) if not values]
        if self._endpoint:
            draft = await self._draft_with_llm(self._endpoint, [*with_examples, *without_examples], examples)
            return _with_warnings(draft, problems)

        induced = induce([sample.tree for sample in samples], examples, [sample.url for sample in samples])
        problems += [_with_page_names(problem, samples) for problem in induced.problems]
        draft = _tested(induced.schema, "examples", seen=with_examples, held_out=without_examples)
        has_links = any("url" in field.steps for field in schema_of(induced.schema).fields)
        if has_links and not all(sample.url for sample in samples):
            draft.evidence.notes.append(
                "A crawl makes its links absolute. To see that for files, give --url."
            )
        # A field that further pages lack may be optional. It does not hold back the fields that work.
        if 0 < len(draft.failures) < len(induced.schema["fields"]):
            problems += [f"{failure}; give it an example from that page too" for failure in draft.failures]
            draft = draft._replace(failures=[])
        return _with_warnings(draft, problems)

    async def _draft_with_llm(
        self, endpoint: Endpoint, samples: list[NamedPage], examples: Examples
    ) -> Draft:
        """The samples that have examples must come first."""
        descriptions = dict(self._descriptions)
        types = declared_types(key for page_examples in examples for key in page_examples)
        for name in types:
            descriptions.setdefault(name, "")
        first_page_examples = next(filter(None, examples), {})
        known_values = {}
        for key, values in first_page_examples.items():
            name, value_type = name_and_type(key)
            value = example_value(SamplePage(samples[0].tree, samples[0].url), name, values[0], value_type)
            types[name] = value.type
            # A number or a date may be written in another way on the page, so it is only a hint.
            if value.type in ("text", "url"):
                known_values[name] = value.text
            elif not descriptions[name]:
                descriptions[name] = f"the {value.type} {value.text}"

        # About a third of the pages are held out, to test the draft on.
        seen_count = len(samples) - (len(samples) + 1) // 3
        seen = samples[:seen_count]
        self._terminal.show(f"Asking {endpoint.model}")
        best = await drafting.draft(
            endpoint,
            seen,
            descriptions,
            known_values,
            tokens=self._arguments.llm.llm_tokens,
            rounds=self._arguments.rounds,
        )
        self._terminal.clear()

        schema = best.schema | {"fields": [_converted(field, types) for field in best.schema["fields"]]}
        draft = _tested(schema, f"the LLM {endpoint.model}", seen=seen, held_out=samples[seen_count:])
        note = f"The LLM took {counted(endpoint.calls, 'call')}."
        if best.induced:
            note += f" The selectors of {', '.join(best.induced)} were induced from its values."
        draft.evidence.notes.insert(0, note)
        llm_failures = [f"{name}: {best.faults[name]}" for name in best.failing]
        return draft._replace(failures=llm_failures or draft.failures)


def _converted(field: dict[str, Any], types: dict[str, str]) -> dict[str, Any]:
    """Adds the step that the type of the field's example asks for, if the model has left it out."""
    step = types.get(field["name"])
    steps = field["type"] if isinstance(field["type"], list) else [field["type"]]
    if step not in CONVERSION_STEPS or step in steps or "fields" in field:
        return field
    return field | {"type": [*steps, step]}


def _with_page_names(problem: str, samples: Sequence[NamedPage]) -> str:
    """Induction knows the pages only by their numbers."""
    return _PAGE_NUMBER.sub(lambda match: f" on {samples[int(match[1]) - 1].name}", problem)


def _with_warnings(draft: Draft, problems: list[str]) -> Draft:
    """The warnings go into the evidence, so that whoever approves the draft sees them too."""
    draft.evidence.notes += [f"Warning: {problem}." for problem in problems]
    return draft


def _parse_fields(given: Sequence[str]) -> dict[str, str]:
    """Reads values such as "price: the sale price". Returns each field's description, which may be empty."""
    descriptions = {}
    for text in given:
        name, *description = _COLON.split(valid_text(text), maxsplit=1)
        descriptions[name.strip()] = "".join(description).strip()
    return descriptions


def _tested(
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
