"""Makes the draft of `schema draft`, from examples or with an LLM, and says whether it works."""

import re
from collections.abc import Sequence
from typing import Any

from trotline.agents.extraction.induction.examples import (
    MAX_FIELDS,
    declared_types,
    example_value,
    name_and_type,
)
from trotline.agents.extraction.induction.locations import SamplePage
from trotline.agents.extraction.schema import CONVERSION_STEPS
from trotline.agents.extraction.testing import NamedPage
from trotline.approval.drafts import Draft, draft_from_examples, split_by_examples, tested, with_warnings
from trotline.cli.commands.extraction.declarations import SchemaDraftArguments
from trotline.cli.commands.extraction.examples import Examples, examples_for, field_name, valid_text
from trotline.cli.runtime.llm import open_endpoint
from trotline.cli.terminal.output import Terminal
from trotline.formatting import counted
from trotline.llm import drafting
from trotline.llm.endpoint import Endpoint
from trotline.schemas.errors import UsageError

# A field's name ends at a colon, which may be a Chinese one.
_COLON = re.compile("[:：]")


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
        if self._endpoint:
            with_examples, without_examples = split_by_examples(samples, examples)
            draft = await self._draft_with_llm(self._endpoint, [*with_examples, *without_examples], examples)
            return with_warnings(draft, problems)

        return draft_from_examples(samples, examples, problems)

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
        draft = tested(schema, f"the LLM {endpoint.model}", seen=seen, held_out=samples[seen_count:])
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


def _parse_fields(given: Sequence[str]) -> dict[str, str]:
    """Reads values such as "price: the sale price". Returns each field's description, which may be empty."""
    descriptions = {}
    for text in given:
        name, *description = _COLON.split(valid_text(text), maxsplit=1)
        descriptions[name.strip()] = "".join(description).strip()
    return descriptions
