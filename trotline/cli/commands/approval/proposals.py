"""`trotline proposals`, and the notice that other commands give when they make a proposal."""

from functools import partial

from trotline.agents.control.approvals import Approvals, ProposalState
from trotline.approval.evidence import (
    display_status,
    drift_lines,
    proposal_json,
    proposal_lines,
    proposal_title,
)
from trotline.approval.service import ApprovalService, find, listed
from trotline.cli.commands.approval.declarations import ProposalsArguments
from trotline.cli.runtime.connection import Connection, run_connected
from trotline.cli.terminal.json_output import print_json
from trotline.cli.terminal.output import Terminal
from trotline.formatting import one_line


def proposals(arguments: ProposalsArguments) -> int:
    return run_connected(arguments, partial(_report, arguments), creates_nothing=True)


async def _report(arguments: ProposalsArguments, connection: Connection) -> int:
    approvals = await ApprovalService(connection.pipeline).approvals()
    if arguments.id:
        _print_one(approvals, find(approvals, arguments.id), as_json=arguments.json)
    else:
        _print_all(approvals, as_json=arguments.json)
    return 0


def _print_one(approvals: Approvals, proposal_state: ProposalState, *, as_json: bool) -> None:
    if as_json:
        print_json(proposal_json(approvals, proposal_state))
    else:
        print("\n".join(proposal_lines(approvals, proposal_state)))


def _print_all(approvals: Approvals, *, as_json: bool) -> None:
    if as_json:
        print_json([proposal_json(approvals, proposal_state) for proposal_state in listed(approvals)])
        return
    print(f"{'id':<12}{'state':<12}what")
    for proposal_state in listed(approvals):
        proposal = proposal_state.proposal
        status = display_status(approvals, proposal_state)
        what = f"{proposal_title(proposal_state)}  (from {proposal.origin})"
        print(one_line(f"{proposal.id:<12}{status:<12}{what}"))
    for line in drift_lines(approvals):
        print(line)


def report_proposed(
    terminal: Terminal, approvals: Approvals, proposal_state: ProposalState, *, as_json: bool
) -> None:
    if as_json:
        print_json(proposal_json(approvals, proposal_state))
    proposal_id = proposal_state.proposal.id
    if proposal_state.state == "pending":
        notice = (
            f"Proposed as {proposal_id}: {proposal_title(proposal_state)}. "
            f"It has no effect until `trotline approve {proposal_id}`."
        )
    else:
        status = display_status(approvals, proposal_state)
        notice = f"This is the same as proposal {proposal_id}, which is {status}."
    terminal.say(one_line(notice), "bold")
