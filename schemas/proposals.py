"""What a machine may propose, the evidence that comes with it, and what people decide."""

import hashlib
from typing import Any, Literal

import msgspec
import orjson
from msgspec import field

from trotline.schemas.public import PageClass
from trotline.schemas.wire import Message

MAX_LABELS = 1000  # The most that one proposal may hold.
ID_LENGTH = 10

# A shorter run of pages says nothing of a topic: a crawl needs a few to get past the front page.
MIN_DRY_AFTER = 20


class Content(msgspec.Struct, kw_only=True, tag_field="kind", omit_defaults=True):
    """What is proposed. Its hash leaves out defaults, so that adding a field changes no proposal's id."""


class SchemaContent(Content, kw_only=True, tag="schema"):
    """An extraction schema, and the URLs that it is for."""

    name: str
    match: str  # A glob that must match the whole URL.
    schema: dict[str, Any]


class Thresholds(Content, kw_only=True, tag="thresholds"):
    """What it takes for something to be discarded or given up. None means that nothing is."""

    withhold: float | None = None  # At this probability, a page's record is not published.
    prune: float | None = None  # At this probability, a page's links are not followed.
    abandon: float | None = None  # At this mean probability over its pages, a site is given up.
    abandon_after: int = 50  # No site is given up before this many pages.
    dry_after: int | None = None  # A crawl ends once this many pages have brought next to nothing relevant.

    def __post_init__(self) -> None:
        for threshold in (self.withhold, self.prune, self.abandon):
            if threshold is not None and not 0 < threshold <= 1:
                raise ValueError("a threshold is a probability: over 0, and at most 1")
        if self.abandon_after < 1:
            raise ValueError("--abandon-after is a number of pages, 1 or more")
        if self.dry_after is not None and self.dry_after < MIN_DRY_AFTER:
            raise ValueError(f"--dry-after is a number of pages, {MIN_DRY_AFTER} or more, or 0 for off")

    def should_abandon(self, pages: int, junk: float) -> bool:
        """Whether to abandon a site. `junk` is the sum of its pages' probabilities of being junk."""
        if not self.abandon or pages < self.abandon_after:
            return False
        return junk >= self.abandon * pages


class ModelLabels(Content, kw_only=True, tag="labels"):
    """The classes that a language model gave to some pages."""

    model: str
    labels: dict[str, PageClass]  # By URL.


AnyContent = SchemaContent | Thresholds | ModelLabels
DEFAULT_THRESHOLDS = Thresholds(withhold=0.9, prune=0.95, abandon=0.9)


def hash_of(content: AnyContent) -> str:
    canonical_json = orjson.dumps(msgspec.to_builtins(content), option=orjson.OPT_SORT_KEYS)
    return hashlib.sha256(canonical_json).hexdigest()


class FieldResult(msgspec.Struct, kw_only=True):
    name: str
    filled: int = 0
    of: int = 0  # How many items there were. A page with no items counts as one.
    values: list[str] = field(default_factory=list)  # The first few, as JSON, and shortened.
    why_empty: str | None = None


class PageResult(msgspec.Struct, kw_only=True):
    page: str
    items: int
    problem: str | None = None


class SchemaTestResult(msgspec.Struct, kw_only=True):
    """How a schema did on sample pages."""

    pages: list[PageResult]
    fields: list[FieldResult]
    warnings: list[str] = field(default_factory=list)

    @property
    def works(self) -> bool:
        return bool(self.fields) and all(result.filled for result in self.fields)


class ProposalEvidence(msgspec.Struct, kw_only=True, omit_defaults=True):
    notes: list[str] = field(default_factory=list)
    # How a schema did on the pages that it was drafted from.
    trial: SchemaTestResult | None = None
    # How it did on other pages.
    held_out: SchemaTestResult | None = None
    # For labels: by URL, the probability of junk that the reader had given to each page.
    junk_chances: dict[str, float] = field(default_factory=dict)


class Proposal(Message, kw_only=True, tag="proposal"):
    """It has no effect until it is approved. Its id is the start of its content's hash."""

    id: str
    content: AnyContent
    origin: str  # What made the proposal.
    at: str
    evidence: ProposalEvidence = field(default_factory=ProposalEvidence)


def proposal_of(content: AnyContent, origin: str, at: str, evidence: ProposalEvidence) -> Proposal:
    proposal_id = hash_of(content)[:ID_LENGTH]
    return Proposal(id=proposal_id, content=content, origin=origin, at=at, evidence=evidence)


class ApprovalDecision(Message, kw_only=True, tag="ruling"):
    """A person's decision on a proposal."""

    proposal: str
    hash: str  # The hash of the content that the person saw.
    action: Literal["approve", "reject", "revoke"]
    by: str
    at: str
    why: str = ""


class Label(Message, kw_only=True, tag="label"):
    """A person's correction of a page's class. It applies to this URL in every crawl."""

    url: str
    page_class: PageClass
    by: str
    at: str
    junk_chance: float | None = None  # The reader's probability of junk, if it has read the page.


class PageRef(msgspec.Struct, array_like=True):
    """Enough to find a page on the fetches topic. It is stored as an array, so add fields only at the end."""

    url: str
    at: float


class Drift(Message, kw_only=True, tag="drift"):
    """Fields of an active schema have begun to come out empty on one site."""

    id: str
    site: str
    proposal: str
    fields: list[str]
    before: list[PageRef]  # The last pages on which the fields had values.
    after: list[PageRef]  # Pages on which they had none.


class RepairResult(Message, kw_only=True, tag="mended"):
    """What came of the attempt to repair a drift."""

    drift: str
    proposal: str | None = None
    failure: str = ""
