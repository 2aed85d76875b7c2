"""Shows proposals with their evidence, and records what people decide."""

from typing import Any, Literal

from msgspec import Struct

from trotline.agents.control.approvals import Approvals, ProposalState
from trotline.approval.evidence import (
    content_lines,
    decision_json,
    decision_summary,
    display_status,
    drift_lines,
    proposal_json,
    proposal_title,
)
from trotline.approval.service import ApprovalService, check_action, clean_user_text, find, listed
from trotline.audit.journal_reader import JournalReader
from trotline.audit.replay.what_if import what_if
from trotline.dashboard.api.endpoint import (
    ActionBody,
    Confirmation,
    Endpoint,
    PageNumber,
    Paging,
    refresh_and_confirm,
)
from trotline.dashboard.state import Dashboard
from trotline.formatting import one_line
from trotline.schemas.errors import TrotlineError

_PROPOSALS_PER_PAGE = 200


class ProposalsQuery(Struct):
    page: PageNumber = 0


class ProposalQuery(Struct):
    id: str


class DecisionBody(ActionBody, kw_only=True):
    id: str
    action: Literal["approve", "reject", "revoke"]
    why: str = ""
    # These two say what the person was shown: the proposal's content, and the one that it was compared with.
    hash: str
    compared_with: str | None = None


def _compared_with(approvals: Approvals, proposed: ProposalState) -> str:
    """Returns the id of the active proposal that this one would replace, or "" if there is none."""
    active = approvals.replaced_by(proposed.proposal)
    return active.proposal.id if active else ""


def _row(approvals: Approvals, proposed: ProposalState) -> dict[str, Any]:
    return {
        "id": proposed.proposal.id,
        "state": display_status(approvals, proposed),
        "what": proposal_title(proposed),
        "origin": proposed.proposal.origin,
        # The default thresholds are not proposed at any time, until someone decides on them.
        "at": proposed.proposal.at if proposed.proposal.id in approvals.proposals else None,
        "last_ruling": decision_json(proposed.history[-1]) if proposed.history else None,
    }


async def proposals(dashboard: Dashboard, query: ProposalsQuery) -> object:
    """Lists the proposals: the pending ones first, and within each group the newest."""
    approvals = dashboard.monitor.control_view.approvals
    newest_first = reversed(listed(approvals))
    pending_first = sorted(newest_first, key=lambda proposed: proposed.state != "pending")
    paging = Paging.of(len(pending_first), query.page, _PROPOSALS_PER_PAGE)
    return paging.as_json() | {
        "proposals": [_row(approvals, proposed) for proposed in paging.cut(pending_first)],
        "drifts": drift_lines(approvals),
        # Any decision may change what another proposal would do. The page watches this count.
        "rulings": sum(len(proposed.history) for proposed in pending_first),
    }


async def proposal(dashboard: Dashboard, query: ProposalQuery) -> object:
    """Returns one proposal with its evidence and, if it can be approved, what that would change."""
    approvals = await ApprovalService(dashboard.pipeline).approvals()
    proposed = find(approvals, query.id)
    allowed_actions = [action for action in ("approve", "reject", "revoke") if proposed.allows(action)]
    response = proposal_json(approvals, proposed) | {
        "what": proposal_title(proposed),
        "actions": allowed_actions,
        "lines": [one_line(line) for line in content_lines(approvals, proposed)],
        "compared_with": _compared_with(approvals, proposed),
    }
    if "approve" in allowed_actions:
        journal = await JournalReader.of(dashboard.pipeline.cluster)
        effect = await what_if(journal, proposed, None)
        response["effect"] = effect.lines("recently stored page") if effect.pages else []
    return response


async def decide(dashboard: Dashboard, body: DecisionBody) -> Confirmation:
    service = ApprovalService(dashboard.pipeline)
    approvals = await service.approvals()
    proposed = find(approvals, body.id)
    if proposed.hash != body.hash:
        raise TrotlineError("that is not the proposal that you were shown; look at it again")
    check_action(proposed, body.action)
    if body.compared_with not in (None, _compared_with(approvals, proposed)):
        raise TrotlineError("what is active has changed since you were shown this; look at it again")

    decided = await service.decide(proposed, body.action, body.author(), clean_user_text(body.why))
    message = decision_summary(await service.approvals(), decided)
    return await refresh_and_confirm(dashboard, message)


ENDPOINTS = [
    Endpoint("GET", "/api/proposals", proposals, ProposalsQuery),
    Endpoint("GET", "/api/proposal", proposal, ProposalQuery),
    Endpoint("POST", "/api/rule", decide, DecisionBody),
]
