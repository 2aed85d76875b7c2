"""`trotline replay`: whether the recorded decisions come out again, or what a proposal would have changed."""

import time
from functools import partial
from typing import Literal

import msgspec

from trotline import __version__
from trotline.agents.worker.version import logic_digest
from trotline.approval.evidence import proposal_title
from trotline.approval.service import find
from trotline.audit.journal_reader import JournalReader
from trotline.audit.replay import parallel
from trotline.audit.replay.partition import MAX_MISMATCHES, ReplayResult
from trotline.audit.replay.what_if import what_if
from trotline.cli.commands.auditing.declarations import ReplayArguments
from trotline.cli.runtime.connection import Connection, run_connected
from trotline.cli.terminal.json_output import print_json
from trotline.formatting import counted, duration, format_time, one_line
from trotline.schemas.control import CrawlDefinition
from trotline.schemas.wire import dump
from trotline.streams.topics import Topic

Conclusion = Literal["match", "mismatch", "incomplete", "other-version"]

# The status 2 means that the replay cannot tell.
_EXIT_STATUSES: dict[Conclusion, int] = {"match": 0, "mismatch": 1, "incomplete": 2, "other-version": 2}
_SHOWN_CHARACTERS = 2000


def replay(arguments: ReplayArguments) -> int:
    return run_connected(arguments, partial(_replay, arguments), creates_nothing=True)


async def _replay(arguments: ReplayArguments, connection: Connection) -> int:
    crawl = await connection.pipeline.crawl(arguments.name)
    started_at = time.monotonic()
    connection.terminal.show("Reading the crawl's past")
    if arguments.proposal is not None:
        await _report_effect(connection, crawl, arguments.proposal, as_json=arguments.json)
        return 0
    result = await parallel.replay(connection.cluster, crawl.crawl_id)
    connection.terminal.clear()
    return report_result(crawl.name, result, time.monotonic() - started_at, as_json=arguments.json)


def report_result(crawl_name: str, result: ReplayResult, seconds: float, *, as_json: bool) -> int:
    """Prints the result, and returns the exit status."""
    conclusion = _conclusion(result)
    notes = _notes(result)
    if as_json:
        facts = msgspec.to_builtins(result)
        # The notes cover these two.
        del facts["gaps"], facts["writers"]
        print_json(facts | {"result": conclusion, "notes": notes, "seconds": round(seconds, 3)})
    else:
        lines = [_headline(crawl_name, result, seconds), *_first_mismatch_lines(result), *notes]
        print("\n".join(map(one_line, lines)))
    return _EXIT_STATUSES[conclusion]


def _other_versions(result: ReplayResult) -> list[str]:
    """Describes the versions that wrote the crawl, other than this one."""
    others = result.writers - {(__version__, logic_digest())}
    return sorted(f"{version} (logic {logic})" for version, logic in others)


def _conclusion(result: ReplayResult) -> Conclusion:
    if result.mismatches:
        return "other-version" if _other_versions(result) else "mismatch"
    return "incomplete" if result.gaps else "match"


def _notes(result: ReplayResult) -> list[str]:
    notes = [f"Not checked in full. In {gap}." for gap in result.gaps]
    if result.gaps:
        notes.append("docs/audit.md says how to keep the topics longer.")
    other_versions = _other_versions(result)
    if other_versions:
        if result.mismatches:
            meaning = "A difference may come from that; replay with that version to be sure"
        else:
            meaning = "This one decides the same"
        notes.append(
            f"It was written by Trotline {', '.join(other_versions)}, and this is {__version__} "
            f"(logic {logic_digest()}). {meaning}."
        )
    return notes


def _headline(crawl_name: str, result: ReplayResult, seconds: float) -> str:
    found = "1 mismatch" if result.mismatches == 1 else f"{result.mismatches:,} mismatches"
    if result.mismatches >= MAX_MISMATCHES:
        found += " or more"
    counts = f"{counted(result.decisions, 'decision')} and {counted(result.records, 'record')}"
    return f"Replayed {counts} of the crawl {crawl_name!r} in {duration(seconds)}: {found}."


def _first_mismatch_lines(result: ReplayResult) -> list[str]:
    first = result.first
    if first is None:
        return []
    lines = [
        f"The first is in commit {first.commit:,} of partition {first.partition}, "
        f"at {format_time(first.at, exact=True)} ({first.what}):",
        f"  recorded  {dump(first.recorded).decode()[:_SHOWN_CHARACTERS]}",
        f"  replayed  {dump(first.replayed).decode()[:_SHOWN_CHARACTERS]}",
        "Its inputs:" if first.inputs else "It had no input but the time.",
    ]
    for message in first.inputs:
        lines.append(f"  {message['topic']} at offset {message['offset']:,}: {message['start']}")
    return lines


async def _report_effect(
    connection: Connection, crawl: CrawlDefinition, proposal_id: str, *, as_json: bool
) -> None:
    journal = await JournalReader.of(connection.cluster)
    proposal_state = find(journal.control_view.approvals, proposal_id)
    effect = await what_if(journal, proposal_state, crawl.crawl_id)
    connection.terminal.clear()
    lost_fetches = await journal.has_lost(Topic.FETCHES, crawl.crawl_id)
    lost_verdicts = await journal.has_lost(Topic.VERDICTS, crawl.crawl_id)
    if lost_fetches or lost_verdicts:
        connection.terminal.warn("Retention has removed some of the crawl's pages; this is about the rest.")

    if as_json:
        print_json({"proposal": proposal_state.proposal.id} | vars(effect))
    else:
        headline = one_line(f"Proposal {proposal_state.proposal.id}: {proposal_title(proposal_state)}")
        print("\n".join([headline, *effect.lines("stored page")]))
