"""Formats proposals and their evidence, for the commands and the dashboard."""

import difflib
from collections import Counter
from typing import Any

import msgspec
import orjson
from rich.cells import cell_len, set_cell_size

from trotline.agents.control.approvals import Approvals, ProposalState
from trotline.formatting import counted, one_line
from trotline.schemas.proposals import (
    ApprovalDecision,
    Drift,
    ModelLabels,
    ProposalEvidence,
    SchemaContent,
    SchemaTestResult,
    Thresholds,
)

_MAX_LABELS_SHOWN = 40
_DIFF_HEADER_LINES = 2  # A unified diff starts with the names of two files, which a proposal does not have.
_THRESHOLD_DESCRIPTIONS = {
    "withhold": "a page gives no record if its probability of junk is {threshold:g} or more",
    "prune": "a page's links are not followed at {threshold:g} or more",
    "abandon": "a site is given up if its pages average {threshold:g} or more, after {pages} pages",
    "dry_after": "a crawl with a topic ends once {threshold:,} pages have brought next to nothing relevant",
}


def as_json(value: object) -> str:
    return orjson.dumps(value, option=orjson.OPT_INDENT_2).decode()


def schema_test_lines(result: SchemaTestResult, page_noun: str = "sample page") -> list[str]:
    """Returns a table of how often each field of a schema was filled, and with which values."""
    items = sum(page.items for page in result.pages)
    lines = [f"On {counted(len(result.pages), page_noun)}, {counted(items, 'item')}:"]

    name_width = max((cell_len(field.name) for field in result.fields), default=0)
    for field in result.fields:
        name = set_cell_size(field.name, name_width)
        fill_rate = field.filled / max(field.of, 1)
        filled = f"{field.filled}/{field.of}  {fill_rate:.0%}"
        values = ", ".join(field.values)
        lines.append(f"  {name}  {filled:>11}  {values}".rstrip())
        if field.why_empty:
            indent = " " * name_width
            lines.append(f"  {indent}  {'empty':>11}  {field.why_empty}")

    lines += [f"Warning: {warning}" for warning in result.warnings]
    return [one_line(line) for line in lines]


def evidence_lines(evidence: ProposalEvidence) -> list[str]:
    lines = []
    if evidence.trial:
        lines += schema_test_lines(evidence.trial)
    if evidence.held_out:
        lines += schema_test_lines(evidence.held_out, "further page")
    lines += [one_line(note) for note in evidence.notes]
    return lines


def proposal_title(proposed: ProposalState) -> str:
    """Returns a proposal's title, such as "schema articles@3 for */news/*"."""
    content = proposed.proposal.content
    match content:
        case SchemaContent():
            return f"schema {proposed.version or content.name} for {content.match}"
        case Thresholds():
            enabled = []
            for name in _THRESHOLD_DESCRIPTIONS:
                threshold = getattr(content, name)
                if threshold:
                    enabled.append(f"{name} {threshold:g}")
            return f"thresholds: {', '.join(enabled) or 'none'}"
        case ModelLabels():
            return f"{counted(len(content.labels), 'label')}, model-labelled by {content.model}"


def display_status(approvals: Approvals, proposed: ProposalState) -> str:
    """Returns a proposal's status, or "superseded" if one that was approved later has replaced it."""
    if approvals.is_superseded(proposed):
        return "superseded"
    return proposed.state


def _definition_lines(content: SchemaContent | Thresholds) -> list[str]:
    """Spells out a schema or a set of thresholds, in a form that can be compared line by line."""
    if isinstance(content, SchemaContent):
        schema_lines = as_json(content.schema).split("\n")
        return [f"match: {content.match}", *schema_lines]

    lines = []
    for name, template in _THRESHOLD_DESCRIPTIONS.items():
        threshold = getattr(content, name)
        if threshold:
            description = template.format(threshold=threshold, pages=content.abandon_after)
            lines.append(f"{name}: {description}")
        else:
            lines.append(f"{name}: off")
    return lines


def _label_lines(proposed: ProposalState, content: ModelLabels) -> list[str]:
    class_counts = Counter(content.labels.values())
    totals = ", ".join(f"{count:,} {page_class}" for page_class, count in class_counts.most_common())
    lines = [f"{totals}:"]

    junk_probabilities = proposed.proposal.evidence.junk_chances
    for url, page_class in list(content.labels.items())[:_MAX_LABELS_SHOWN]:
        line = f"  {page_class:<10}{url}"
        if url in junk_probabilities:
            line += f"  (the reader's probability of junk: {junk_probabilities[url]:.2f})"
        lines.append(line)

    hidden = len(content.labels) - _MAX_LABELS_SHOWN
    if hidden > 0:
        lines.append(f"  and {hidden:,} more; `trotline proposals {proposed.proposal.id} --json` lists all")
    return lines


def content_lines(approvals: Approvals, proposed: ProposalState) -> list[str]:
    """Shows what is proposed. Until it is approved, this is a diff against what it would replace."""
    content = proposed.proposal.content
    if isinstance(content, ModelLabels):
        return _label_lines(proposed, content)

    new_lines = _definition_lines(content)
    if proposed.state == "approved":
        return new_lines

    active = approvals.replaced_by(proposed.proposal)
    if not active or isinstance(active.proposal.content, ModelLabels):
        added = [f"+{line}" for line in new_lines]
        return ["Nothing like it is active, so all of it is new:", *added]

    old_lines = _definition_lines(active.proposal.content)
    diff = list(difflib.unified_diff(old_lines, new_lines, lineterm=""))
    heading = f"Its difference from {active.version or active.proposal.id}, which is active:"
    return [heading, *diff[_DIFF_HEADER_LINES:]]


def _decision_line(decision: ApprovalDecision) -> str:
    line = f"{decision.at}  {decision.action} by {decision.by}"
    if decision.why:
        line += f": {decision.why}"
    return line


def proposal_lines(approvals: Approvals, proposed: ProposalState) -> list[str]:
    """Returns all that a person is shown of a proposal before deciding on it."""
    proposal = proposed.proposal
    lines = [
        f"Proposal {proposal.id}, {display_status(approvals, proposed)}: {proposal_title(proposed)}",
        f"From {proposal.origin}, at {proposal.at}. SHA-256 {proposed.hash}",
        *(_decision_line(decision) for decision in proposed.history),
        "",
        *content_lines(approvals, proposed),
        "",
        *evidence_lines(proposal.evidence),
    ]
    if not lines[-1]:
        lines.pop()
    return [one_line(line) for line in lines]


def decision_summary(approvals: Approvals, proposed: ProposalState) -> str:
    """Says what the latest decision on a proposal has done."""
    proposal = proposed.proposal
    if proposed.state == "rejected":
        return f"Rejected {proposal.id}."

    if proposed.state == "revoked":
        message = f"Revoked {proposal.id}."
        restored = approvals.replaced_by(proposal)
        if restored:
            message += f" The active one is {proposal_title(restored)}."
        if any(result.proposal == proposal.id for result in approvals.repairs.values()):
            message += " The fields that it repaired will be empty again."
        return message

    message = f"Approved {proposal.id}: {proposal_title(proposed)}."
    if isinstance(proposal.content, SchemaContent):
        message += " It applies to the pages that are asked for from now on."
    return message


def decision_json(decision: ApprovalDecision) -> dict[str, str]:
    return {
        "action": decision.action,
        "by": decision.by,
        "at": decision.at,
        "why": decision.why,
        "hash": decision.hash,
    }


def proposal_json(approvals: Approvals, proposed: ProposalState) -> dict[str, Any]:
    """Returns a proposal as `--json` and the dashboard's API give it. The keys are public."""
    proposal = proposed.proposal
    return {
        "id": proposal.id,
        "state": display_status(approvals, proposed),
        "version": proposed.version,
        "hash": proposed.hash,
        **msgspec.to_builtins(proposal.content),
        "origin": proposal.origin,
        "at": proposal.at,
        "evidence": msgspec.to_builtins(proposal.evidence),
        "rulings": [decision_json(decision) for decision in proposed.history],
    }


def _repair_status(approvals: Approvals, drift: Drift) -> str | None:
    """Says how far the repair of a drift has got. Returns None if the drift needs no more attention."""
    result = approvals.repairs.get(drift.id)
    if not result:
        return "A repair is being drafted"

    repair = approvals.proposals.get(result.proposal or "")
    if not repair:
        return f"No repair: {result.failure}"
    if repair.state == "pending":
        return f"`trotline approve {result.proposal}` shows a repair"
    if repair.state == "revoked":
        return f"Its repair {result.proposal} was revoked, so those fields are empty again"
    return None


def drift_lines(approvals: Approvals) -> list[str]:
    """Returns a line for each drift of an active schema that still needs attention."""
    lines = []
    for drift in approvals.drifts.values():
        schema = approvals.proposals.get(drift.proposal)
        if not schema or display_status(approvals, schema) != "approved":
            continue
        status = _repair_status(approvals, drift)
        if status:
            fields = ", ".join(drift.fields)
            lines.append(one_line(f"{schema.version} has drifted on {drift.site} ({fields}). {status}."))
    # A schema that fails again after a revocation has drifted twice in the same way.
    return list(dict.fromkeys(lines))
