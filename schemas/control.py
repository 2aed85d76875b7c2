"""The control topic: the facts that every worker needs. It has one partition and never expires."""

from typing import Literal, get_args

from msgspec import field

from trotline.schemas.options import CrawlOptions, OperatorOptions
from trotline.schemas.proposals import ApprovalDecision, Drift, Label, Proposal, RepairResult
from trotline.schemas.public import DeadLetter
from trotline.schemas.wire import Decoder, Message

# It is raised when the logic comes to decide otherwise on the same inputs. See `Worker.rules`.
CURRENT_RULES = 2
# The key of the scorer's weights that a new crawl gets. See `CrawlDefinition.scoring`.
CURRENT_SCORING = 2


class CrawlDefinition(Message, kw_only=True, tag="definition"):
    """A crawl's name and options. It is sent again when the crawl's limits change."""

    crawl_id: str
    name: str
    options: CrawlOptions
    seeds_digest: str | None = None
    # How often a limit has been lowered. No request is made on a grant from before the last time.
    lowerings: int = 0
    # The first day that --published-since keeps, as YYYY-MM-DD. A duration counts back from the first seed.
    since: str = ""
    scoring: int = 1  # The edition of the scorer's weights.


class ScopeExtended(Message, kw_only=True, tag="reach"):
    """The hosts, prefixes or sites that new seeds add to a crawl's scope."""

    crawl_id: str
    roots: list[str]


class ExampleTerms(Message, kw_only=True, tag="likeness"):
    """The terms that were taken from one of a crawl's example pages."""

    crawl_id: str
    terms: tuple[str, ...]


class CrawlCommand(Message, kw_only=True, tag="order"):
    """A person's command to a whole crawl."""

    crawl_id: str
    action: Literal["pause", "resume", "stop", "delete"]
    by: str = ""


class SiteCommand(Message, kw_only=True, tag="site-order"):
    """A person's command about one site. With no `crawl_id`, it applies to every crawl."""

    site: str
    action: Literal["pause", "resume", "stop"]
    crawl_id: str | None = None
    by: str = ""


class CrawlDeleted(Message, kw_only=True, tag="deleted"):
    """The coordinator's reply to a delete command: the crawl has ended, and its state may be removed."""

    crawl_id: str


class CrawlAttached(Message, kw_only=True, tag="attend"):
    """A `trotline crawl` command is following this crawl, so the workers that it started are to run it."""

    crawl_id: str
    worker_group: str = field(name="crew")


class Worker(Message, kw_only=True, tag="worker"):
    """A worker has started. If it is in a group, it runs only the crawls that are attached to that group."""

    id: str
    version: str
    operator_options: OperatorOptions = field(name="bounds")
    logic: str = ""  # A digest of the logic's source code.
    worker_group: str | None = field(default=None, name="crew")
    dashboard: str | None = None
    # The edition of the logic's rules that it follows, so that a replay can follow the same.
    rules: int = 1
    reader: str = ""  # The version of its reader.
    has_browser: bool = False  # It found one when it started.

    @property
    def is_from_first_release(self) -> bool:
        return self.rules == 1

    @property
    def runs_any_crawl(self) -> bool:
        """The workers in a group belong to one `trotline crawl` command, and run no other crawl."""
        return self.worker_group is None


ApprovalMessage = Proposal | ApprovalDecision | Label | Drift | RepairResult
ControlMessage = (
    CrawlDefinition
    | ScopeExtended
    | ExampleTerms
    | CrawlCommand
    | SiteCommand
    | CrawlDeleted
    | CrawlAttached
    | Worker
    | ApprovalMessage
)
decode_control: Decoder[ControlMessage] = Decoder(get_args(ControlMessage))


# What one offset of the topic holds. A message that cannot be used is replaced by its dead letter. None is an
# offset with no message, such as the marker of another producer's Kafka transaction.
ControlEntry = ControlMessage | DeadLetter | None
