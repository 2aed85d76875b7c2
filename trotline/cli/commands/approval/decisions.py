"""`trotline approve`, `reject` and `revoke`: a person's decision on a proposal."""

import sys

from trotline.agents.control.approvals import Approvals, ProposalState
from trotline.approval.evidence import decision_summary, proposal_json, proposal_lines, proposal_title
from trotline.approval.service import ApprovalService, author_name, check_action, clean_user_text, find
from trotline.audit.journal_reader import JournalReader
from trotline.audit.replay.what_if import what_if
from trotline.cli.commands.approval.declarations import DecisionArguments
from trotline.cli.runtime.connection import Connection, run_connected
from trotline.cli.terminal.json_output import print_json
from trotline.cli.terminal.output import Terminal
from trotline.formatting import one_line
from trotline.schemas.errors import UsageError


def decide(arguments: DecisionArguments) -> int:
    action = arguments.command
    person = author_name(arguments.by)
    reason = clean_user_text(arguments.why)
    # Rejecting changes nothing that runs, and can be taken back.
    needs_confirmation = action != "reject" and not arguments.yes

    async def record_decision(connection: Connection) -> int:
        terminal = connection.terminal
        approval_service = ApprovalService(connection.pipeline)
        approvals = await approval_service.approvals()
        proposal_state = find(approvals, arguments.id)

        if proposal_state.history and proposal_state.history[-1].action == action:
            terminal.say(f"{proposal_state.proposal.id} is already {proposal_state.state}.")
        else:
            check_action(proposal_state, action)
            if action == "approve":
                await _show_with_effect(connection, approvals, proposal_state, as_json=arguments.json)
            question = f"{action.capitalize()} {proposal_title(proposal_state)}, as {person}?"
            if needs_confirmation and not await _confirm(terminal, question):
                terminal.say("Nothing has changed.")
                return 1
            proposal_state = await approval_service.decide(proposal_state, action, person, reason)
            terminal.say(one_line(decision_summary(approvals, proposal_state)), "bold")

        if arguments.json:
            print_json(proposal_json(approvals, proposal_state))
        return 0

    # The default thresholds can be approved before the first crawl, when no home or topic exists yet.
    approves_defaults = action == "approve" and arguments.id == "defaults"
    return run_connected(arguments, record_decision, creates_nothing=not approves_defaults)


async def _show_with_effect(
    connection: Connection, approvals: Approvals, proposal_state: ProposalState, *, as_json: bool
) -> None:
    journal = await JournalReader.of(connection.cluster)
    effect = await what_if(journal, proposal_state, None)
    lines = proposal_lines(approvals, proposal_state)
    if effect.pages:
        lines += ["", *effect.lines("recently stored page")]
    # With --json, standard output holds nothing but the JSON.
    print("\n".join(lines), file=sys.stderr if as_json else sys.stdout, flush=True)


async def _confirm(terminal: Terminal, question: str) -> bool:
    answer = await terminal.ask(f"{one_line(question)} [y/N] ")
    if answer is None:
        raise UsageError("nobody is there to confirm it; add --yes")
    return answer.lower() in ("y", "yes")
