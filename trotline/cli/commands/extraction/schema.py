"""`trotline schema test`, `add` and `draft`. Each starts a broker only if it needs one."""

import contextlib
import re
from collections.abc import Sequence
from pathlib import Path
from typing import Any

import msgspec

from trotline.agents.extraction.run import TooCostly, items_of
from trotline.agents.extraction.schema import schema_of
from trotline.agents.extraction.testing import NamedPage, run_schema_test
from trotline.agents.web.scope import matches
from trotline.approval.drafts import Draft
from trotline.approval.evidence import as_json as schema_as_json
from trotline.approval.evidence import evidence_lines, schema_test_lines
from trotline.approval.schema_names import check_glob, common_glob, name_for_glob, schema_name
from trotline.approval.service import ApprovalService, find
from trotline.cli.commands.approval.proposals import report_proposed
from trotline.cli.commands.extraction.declarations import (
    SchemaAddArguments,
    SchemaDraftArguments,
    SchemaTestArguments,
)
from trotline.cli.commands.extraction.drafts import Drafter
from trotline.cli.commands.extraction.samples import named_samples, stored_samples
from trotline.cli.runtime import interrupts
from trotline.cli.runtime.connection import Connection, run_connected
from trotline.cli.terminal.json_output import print_json
from trotline.cli.terminal.output import Terminal
from trotline.files.schemas import read_schema
from trotline.formatting import one_line, safe
from trotline.schemas.errors import TrotlineError, UsageError
from trotline.schemas.proposals import ProposalEvidence, SchemaContent

# The start of a proposal's id, or a schema's version such as "shop@2".
_PROPOSAL_ID = re.compile(r"[0-9a-f]{4,10}|[\w.-]+@\d+")
_NO_PAGES = "name some pages, as files or URLs, or give --match GLOB to use those that crawls have stored"


def test(arguments: SchemaTestArguments) -> int:
    terminal = Terminal()
    glob = check_glob(arguments.match)
    target = arguments.schema
    is_proposal = bool(_PROPOSAL_ID.fullmatch(target)) and not Path(target).exists()
    schema = None if is_proposal else read_schema(target)
    samples = interrupts.run(named_samples(arguments, arguments.pages, terminal))
    if schema and samples:
        return _report_test(schema, samples, as_json=arguments.json)
    if schema and not glob:
        raise UsageError(_NO_PAGES)

    async def test_with_broker(connection: Connection) -> int:
        if schema and glob:
            return _report_test(schema, await _stored_pages(connection, glob), as_json=arguments.json)
        approvals = await ApprovalService(connection.pipeline).approvals()
        content = find(approvals, target).proposal.content
        if not isinstance(content, SchemaContent):
            raise UsageError(f"the proposal {target} is not a schema")
        pages = samples or await _stored_pages(connection, glob or content.match)
        return _report_test(content.schema, pages, as_json=arguments.json)

    return run_connected(arguments, test_with_broker, terminal, creates_nothing=True)


def _report_test(schema: dict[str, Any], samples: Sequence[NamedPage], *, as_json: bool) -> int:
    """Tests the schema and prints the result. Returns the exit status."""
    parsed = schema_of(schema)
    result = run_schema_test(parsed, samples)
    if as_json:
        facts = msgspec.to_builtins(result) | {"works": result.works}
        for page, sample in zip(facts["pages"], samples, strict=True):
            with contextlib.suppress(TooCostly):
                page["values"] = [] if page["problem"] else items_of(parsed, sample.tree, sample.url)
        print_json(facts)
    else:
        print("\n".join(schema_test_lines(result)))
    return 0 if result.works else 1


def add(arguments: SchemaAddArguments) -> int:
    terminal = Terminal()
    schema = read_schema(arguments.schema)
    glob = check_glob(arguments.match)
    if not glob:
        raise UsageError("say which pages the schema is for, like --match 'https://shop.example/item/*'")
    name = schema_name(arguments.name, default=str(schema.get("name") or Path(arguments.schema).stem))
    samples = interrupts.run(named_samples(arguments, arguments.pages, terminal))

    async def test_and_propose(connection: Connection) -> int:
        pages = samples or await stored_samples(connection.cluster, glob)
        evidence = _evidence_for(schema, pages)
        terminal.say("\n".join(evidence_lines(evidence)))
        content = SchemaContent(name=name, match=glob, schema=schema)
        await _propose(connection, content, "a file", evidence, as_json=arguments.json)
        return 0

    return run_connected(arguments, test_and_propose, terminal)


def _evidence_for(schema: dict[str, Any], samples: Sequence[NamedPage]) -> ProposalEvidence:
    parsed = schema_of(schema)
    evidence = ProposalEvidence()
    if not samples:
        evidence.notes.append("It has not been tried on any page.")
        evidence.notes += [f"Warning: {warning}" for warning in parsed.warnings]
        return evidence
    evidence.trial = run_schema_test(parsed, samples)
    if not evidence.trial.works:
        evidence.notes.append("It fails: a field fills on none of its samples.")
    return evidence


def draft(arguments: SchemaDraftArguments) -> int:
    terminal = Terminal()
    glob = check_glob(arguments.match)
    if not arguments.pages and not glob:
        raise UsageError(_NO_PAGES)
    if arguments.output and not Path(arguments.output).expanduser().parent.is_dir():
        raise UsageError(f"-o {arguments.output}: its folder does not exist; create it first")
    # A bad --name is refused before any work is done.
    schema_name(arguments.name, default="")
    drafter = Drafter(arguments, terminal)

    # A draft from named pages needs no broker until it is proposed.
    local_draft = None
    with terminal:
        samples = interrupts.run(named_samples(arguments, arguments.pages, terminal))
        if samples:
            local_draft = interrupts.run(drafter.draft(samples))
            _report_draft(arguments, terminal, local_draft)
    if local_draft and arguments.dry_run:
        return 0
    match = glob or common_glob([sample.url for sample in samples])

    async def draft_and_propose(connection: Connection) -> int:
        result = local_draft
        if result is None:
            result = await drafter.draft(await _stored_pages(connection, match))
            _report_draft(arguments, terminal, result)
        if arguments.dry_run:
            return 0
        if match == "*" and not glob:
            terminal.warn("With no --match, it is for every page of every site.")
        name = schema_name(arguments.name, default=name_for_glob(match))
        content = SchemaContent(name=name, match=match, schema=result.schema)
        await _propose(connection, content, result.origin, result.evidence, as_json=arguments.json)
        return 0

    return run_connected(arguments, draft_and_propose, terminal, creates_nothing=local_draft is None)


def _report_draft(arguments: SchemaDraftArguments, terminal: Terminal, result: Draft) -> None:
    """Prints and saves the draft. Raises an error if it does not work."""
    schema_text = schema_as_json(result.schema)
    if arguments.output:
        Path(arguments.output).expanduser().write_text(schema_text + "\n", encoding="utf-8")
    if not arguments.json:
        print(safe(schema_text), flush=True)
    elif result.failures or arguments.dry_run:
        # Otherwise the JSON is that of the proposal, which is printed once it is made.
        evidence = msgspec.to_builtins(result.evidence)
        print_json({"id": None, "schema": result.schema, "failures": result.failures, "evidence": evidence})
    terminal.say("\n".join(evidence_lines(result.evidence)))

    if result.failures:
        failures = "".join(f"\n  {one_line(failure)}" for failure in result.failures)
        raise TrotlineError(
            f"the draft fails, so it is not proposed:{failures}\nGive those fields an --example from each "
            "layout, or correct the schema and file it with `trotline schema add`."
        )


async def _propose(
    connection: Connection, content: SchemaContent, origin: str, evidence: ProposalEvidence, *, as_json: bool
) -> None:
    tested_pages = evidence.trial.pages if evidence.trial else []
    urls = [tested.page for tested in tested_pages if "://" in tested.page]
    if urls and not any(matches(content.match, url) for url in urls):
        connection.terminal.warn(
            f"{content.match!r} matches none of the samples, such as {urls[0]}; check --match."
        )
    approval_service = ApprovalService(connection.pipeline)
    proposal_state = await approval_service.propose(content, origin, evidence)
    report_proposed(connection.terminal, await approval_service.approvals(), proposal_state, as_json=as_json)


async def _stored_pages(connection: Connection, glob: str) -> list[NamedPage]:
    samples = await stored_samples(connection.cluster, glob)
    if not samples:
        raise UsageError(
            f"none of the latest stored pages matches {glob!r}; crawl some, or name files or URLs"
        )
    return samples
