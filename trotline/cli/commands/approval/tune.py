"""`trotline tune`: proposes thresholds, either those given or those that fit the labels."""

from typing import Any

import msgspec

from trotline.agents.control.approvals import Approvals
from trotline.approval import tuning
from trotline.approval.service import ApprovalService
from trotline.cli.commands.approval.declarations import TuneArguments
from trotline.cli.commands.approval.proposals import report_proposed
from trotline.cli.runtime.connection import Connection, run_connected
from trotline.schemas.errors import UsageError
from trotline.schemas.proposals import ProposalEvidence, Thresholds


def tune(arguments: TuneArguments) -> int:
    changes = _given_changes(arguments)
    # Bad values are refused before anything starts.
    _changed(Thresholds(), changes)

    async def propose(connection: Connection) -> int:
        approval_service = ApprovalService(connection.pipeline)
        approvals = await approval_service.approvals()
        if changes:
            thresholds = _changed(approvals.thresholds, changes)
            origin = "options to `tune`"
            evidence = ProposalEvidence()
        else:
            thresholds, notes = _fit_to_labels(approvals)
            connection.terminal.say("\n".join(notes))
            origin = "tuning"
            evidence = ProposalEvidence(notes=notes)
        proposal_state = await approval_service.propose(thresholds, origin, evidence)
        report_proposed(connection.terminal, approvals, proposal_state, as_json=arguments.json)
        return 0

    return run_connected(arguments, propose, creates_nothing=not changes)


def _given_changes(arguments: TuneArguments) -> dict[str, Any]:
    changes = {}
    for name in Thresholds.__struct_fields__:
        value = getattr(arguments, name)
        if value is None:
            continue
        # A value of 0 turns its threshold off.
        is_off = value == 0 and name != "abandon_after"
        changes[name] = None if is_off else value
    return changes


def _changed(thresholds: Thresholds, changes: dict[str, Any]) -> Thresholds:
    try:
        return Thresholds(**msgspec.structs.asdict(thresholds) | changes)
    except ValueError as error:
        raise UsageError(str(error)) from None


def _fit_to_labels(approvals: Approvals) -> tuple[Thresholds, list[str]]:
    """Returns the thresholds, and notes that explain them."""
    pages = []
    model_labelled = 0
    for label in approvals.labels():
        # The reader has no opinion of a page that it has not read.
        if label.junk_chance is None:
            continue
        pages.append(tuning.LabelledPage(label.junk_chance, label.page_class == "junk"))
        if label.by == "model":
            model_labelled += 1
    thresholds, notes = tuning.tune(pages, approvals.thresholds)
    if model_labelled:
        notes.append(f"{model_labelled:,} of the labels are model-labelled.")
    return thresholds, notes
