"""What has been proposed, what people have decided, and so which schemas, thresholds and labels are active.

A proposal's status changes like this. One that was rejected or revoked may still be approved later.

    pending ─► approved ─► revoked
       └─────► rejected

Anyone may write to the control topic, so a message that does not fit what came before it is ignored.
"""

import re
from dataclasses import dataclass, field
from functools import cached_property
from typing import Literal, NamedTuple

from trotline.agents.web.scope import matches
from trotline.agents.web.urls import check_routed_url, split
from trotline.schemas.control import ApprovalMessage
from trotline.schemas.errors import UsageError
from trotline.schemas.fetches import SchemaRef
from trotline.schemas.proposals import (
    ID_LENGTH,
    ApprovalDecision,
    Drift,
    Label,
    ModelLabels,
    Proposal,
    RepairResult,
    SchemaContent,
    Thresholds,
    hash_of,
)
from trotline.schemas.public import PageClass
from trotline.schemas.wire import dump

ProposalStatus = Literal["pending", "approved", "rejected", "revoked"]
# The status that follows from a status and a person's action.
_TRANSITIONS: dict[tuple[ProposalStatus, str], ProposalStatus] = {
    ("pending", "approve"): "approved",
    ("rejected", "approve"): "approved",
    ("revoked", "approve"): "approved",
    ("pending", "reject"): "rejected",
    ("approved", "revoke"): "revoked",
}
# Nothing is discarded until a person has approved some thresholds.
_NO_THRESHOLDS = Thresholds()
_GLOB_WILDCARD = re.compile(r"[*?]|\[.*?\]")


@dataclass(eq=False)
class ProposalState:
    proposal: Proposal
    state: ProposalStatus = "pending"
    # A schema gets its version, such as "articles@3", when it is first approved.
    version: str | None = None
    # The decisions that took effect.
    history: list[ApprovalDecision] = field(default_factory=list)
    # How often a decision has reactivated it: by approving it again, or by revoking its replacement.
    restorations: int = 0

    @cached_property
    def hash(self) -> str:
        return hash_of(self.proposal.content)

    def allows(self, action: str) -> bool:
        return (self.state, action) in _TRANSITIONS

    @cached_property
    def schema_ref(self) -> SchemaRef:
        content = self.proposal.content
        assert isinstance(content, SchemaContent)
        return SchemaRef(self.proposal.id, dump(content.schema).decode())


class ActiveLabel(NamedTuple):
    url: str
    page_class: PageClass
    by: Literal["person", "model"]
    junk_chance: float | None
    author: str = ""  # The name of the person or of the model.
    at: str = ""


class _ApprovedSchema(NamedTuple):
    content: SchemaContent
    state: ProposalState


class Approvals:
    def __init__(self) -> None:
        self.proposals: dict[str, ProposalState] = {}  # By id, oldest first.
        self.thresholds = _NO_THRESHOLDS
        self.drifts: dict[str, Drift] = {}  # By id.
        self.repairs: dict[str, RepairResult] = {}  # By the drift's id.
        # A URL is appended each time that its label may have changed.
        self.relabelled_urls: list[str] = []
        self._approved: list[ProposalState] = []  # The newest is last.
        self._schemas: list[_ApprovedSchema] = []  # The newest is first.
        # Both are by the URL's key.
        self._labels_by_people: dict[str, ActiveLabel] = {}
        self._labels_by_models: dict[str, ActiveLabel] = {}

    def apply(self, entry: ApprovalMessage) -> None:
        match entry:
            case Proposal():
                self._apply_proposal(entry)
            case ApprovalDecision():
                self._apply_decision(entry)
            case Label():
                label = ActiveLabel(
                    entry.url, entry.page_class, "person", entry.junk_chance, entry.by, entry.at
                )
                url = _add_label(self._labels_by_people, label)
                if url:
                    self.relabelled_urls.append(url)
            case Drift():
                self.drifts.setdefault(entry.id, entry)
            case RepairResult():
                self.repairs.setdefault(entry.drift, entry)

    def _apply_proposal(self, proposal: Proposal) -> None:
        if proposal.id != hash_of(proposal.content)[:ID_LENGTH]:
            return
        known = self.proposals.setdefault(proposal.id, ProposalState(proposal))
        # The same content may be proposed again, with newer evidence.
        if known.state == "pending" and known.proposal.content == proposal.content:
            known.proposal = proposal

    def _apply_decision(self, decision: ApprovalDecision) -> None:
        decided = self.proposals.get(decision.proposal)
        # The hash shows that the person decided on this very content.
        if decided is None or decided.hash != decision.hash or not decided.allows(decision.action):
            return

        decided.state = _TRANSITIONS[decided.state, decision.action]
        decided.history.append(decision)
        if decided.state == "approved":
            self._approved.append(decided)
            decided.version = self.version_for(decided)
        elif decided.state == "revoked":
            self._approved.remove(decided)

        self._count_restorations(decided)
        self._collect_schemas_and_thresholds()
        if isinstance(decided.proposal.content, ModelLabels):
            self._collect_model_labels()

    def _count_restorations(self, decided: ProposalState) -> None:
        if decided.state == "approved" and len(decided.history) > 1:
            decided.restorations += 1
        elif decided.state == "revoked":
            for approved in self._approved:
                if _do_same_job(approved.proposal, decided.proposal):
                    approved.restorations += 1

    def _collect_schemas_and_thresholds(self) -> None:
        self._schemas = []
        self.thresholds = _NO_THRESHOLDS
        for approved in self._approved:
            content = approved.proposal.content
            if isinstance(content, SchemaContent):
                self._schemas.append(_ApprovedSchema(content, approved))
            elif isinstance(content, Thresholds):
                self.thresholds = content
        self._schemas.reverse()

    def _collect_model_labels(self) -> None:
        old_labels = self._labels_by_models
        new_labels: dict[str, ActiveLabel] = {}
        for approved in self._approved:
            proposal = approved.proposal
            if not isinstance(proposal.content, ModelLabels):
                continue
            for url, page_class in proposal.content.labels.items():
                junk_chance = proposal.evidence.junk_chances.get(url)
                label = ActiveLabel(
                    url, page_class, "model", junk_chance, proposal.content.model, proposal.at
                )
                _add_label(new_labels, label)
        self._labels_by_models = new_labels

        for key, label in (old_labels | new_labels).items():
            if old_labels.get(key) != new_labels.get(key):
                self.relabelled_urls.append(label.url)

    def version_for(self, proposed: ProposalState) -> str | None:
        """Returns the version that a schema has, or would get if it were approved now."""
        content = proposed.proposal.content
        if proposed.version or not isinstance(content, SchemaContent):
            return proposed.version
        versions = [each.version for each in self.proposals.values() if each.version]
        names = [version.rpartition("@")[0] for version in versions]
        return f"{content.name}@{names.count(content.name) + 1}"

    def schema_for(self, url: str) -> ProposalState | None:
        """Takes the newest matching schema of each name, and returns the one with the most specific glob."""
        newest_by_name: dict[str, _ApprovedSchema] = {}
        for schema in self._schemas:
            if matches(schema.content.match, url):
                newest_by_name.setdefault(schema.content.name, schema)
        if not newest_by_name:
            return None
        most_specific = max(newest_by_name.values(), key=_literal_length_of_glob)
        return most_specific.state

    def replaced_by(self, proposal: Proposal) -> ProposalState | None:
        """Returns the newest approved proposal, other than this one, that does the same job."""
        for approved in reversed(self._approved):
            if approved.proposal.id != proposal.id and _do_same_job(approved.proposal, proposal):
                return approved
        return None

    def is_superseded(self, proposed: ProposalState) -> bool:
        """Returns whether a later approval has left this one with nothing to apply to."""
        if proposed.state != "approved":
            return False
        approved_later = self._approved[self._approved.index(proposed) + 1 :]
        return any(_apply_to_same_pages(later.proposal, proposed.proposal) for later in approved_later)

    def label_of(self, url: str) -> ActiveLabel | None:
        """A person's label overrules a model's."""
        key = split(url).key
        return self._labels_by_people.get(key) or self._labels_by_models.get(key)

    def labels(self) -> list[ActiveLabel]:
        labels_by_key = self._labels_by_models | self._labels_by_people
        return list(labels_by_key.values())

    def unrepaired_drifts(self) -> list[Drift]:
        """Returns the drifts of approved schemas for which no repair has been tried."""
        approved_ids = {schema.state.proposal.id for schema in self._schemas}
        untried = [drift for drift in self.drifts.values() if drift.id not in self.repairs]
        return [drift for drift in untried if drift.proposal in approved_ids]


def _literal_length_of_glob(schema: _ApprovedSchema) -> int:
    return len(_GLOB_WILDCARD.sub("", schema.content.match))


def _add_label(labels: dict[str, ActiveLabel], label: ActiveLabel) -> str | None:
    """Returns the label's URL in its normal form. If that is not a valid URL, it adds nothing."""
    try:
        url = check_routed_url(label.url)
    except UsageError:
        return None
    labels[split(url).key] = label._replace(url=url)
    return url


def _apply_to_same_pages(one: Proposal, other: Proposal) -> bool:
    if isinstance(one.content, SchemaContent) and isinstance(other.content, SchemaContent):
        return one.content.match == other.content.match
    return isinstance(one.content, Thresholds) and isinstance(other.content, Thresholds)


def _do_same_job(one: Proposal, other: Proposal) -> bool:
    if _apply_to_same_pages(one, other):
        return True
    if isinstance(one.content, SchemaContent) and isinstance(other.content, SchemaContent):
        return one.content.name == other.content.name
    return False
