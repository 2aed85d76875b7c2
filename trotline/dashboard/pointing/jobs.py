"""What the dashboard asks of the child process in `child.py`, and what it gets back."""

from typing import Annotated, Any, Literal

from msgspec import Meta, Struct, field

from trotline.agents.archive import StoredPage
from trotline.schemas.proposals import ProposalEvidence


class Pick(Struct, kw_only=True, forbid_unknown_fields=True):
    """One value that a person has pointed at."""

    field: Annotated[str, Meta(min_length=1, max_length=100)]
    type: Literal["text", "number", "date", "url"] = "text"
    element: Annotated[int, Meta(ge=0)]  # Its number in the page's outline.
    text: str = ""  # The part of the element's text that is meant, if not all of it.


class OutlineJob(Struct, tag="outline"):
    html: str


class DraftJob(Struct, tag="draft"):
    pages: list[StoredPage]
    picks: list[list[Pick]]  # For each page. The draft is tried on the pages that have none.


class PageItems(Struct):
    items: list[dict[str, Any]] = field(default_factory=list)  # The first few.
    count: int = 0
    problem: str | None = None


class DraftResult(Struct, kw_only=True):
    schema: dict[str, Any] | None = None
    evidence: ProposalEvidence = field(default_factory=ProposalEvidence)
    failures: list[str] = field(default_factory=list)  # If there are any, it cannot be proposed.
    items: list[PageItems] = field(default_factory=list)  # For each page.
