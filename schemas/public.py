"""The messages that other programs write and read: seeds, records, failures, events and dead letters.

The docstrings of these messages are published, as descriptions in the JSON Schema files of `json/`.
"""

import re
from typing import TYPE_CHECKING, Any, Literal

import msgspec

from trotline.schemas.access import redacted
from trotline.schemas.errors import UsageError
from trotline.schemas.options import SELECTOR_OPTIONS, CrawlOptions
from trotline.schemas.settings import Setting, settings_of
from trotline.schemas.stats import Changes
from trotline.schemas.wire import Decoder, Message, Versioned

PageClass = Literal["content", "nav-shell", "junk"]
JunkKind = Literal["not-found", "error", "login", "bot-wall", "parked", "empty-shell", "spam"]
EndReason = Literal["done", "max-pages", "max-time", "dry", "stopped", "replaced"]
Grade = Literal["note", "warning", "page"]
AlertKind = Literal[
    "cool-down",
    "parked",
    "long-wait",
    "blocked",
    "login-lost",
    "unreachable",
    "no-example",
    "schema-drift",
    "reader-trouble",
    "browser-trouble",
    "rising-junk",
    "dead-letters",
    "growing-lag",
    "stalled",
    "no-broker",
    "no-network",
    "behind-schedule",
    "page-limit",
    "changes",
]

DEFAULT_CRAWL = "default"
GRADES: dict[AlertKind, Grade] = {
    "unreachable": "note",
    "changes": "note",
    "behind-schedule": "warning",
    "page-limit": "warning",
    "cool-down": "warning",
    "parked": "warning",
    "long-wait": "warning",
    "blocked": "warning",
    "login-lost": "warning",
    "no-example": "warning",
    "schema-drift": "warning",
    "reader-trouble": "warning",
    "browser-trouble": "warning",
    "rising-junk": "warning",
    "dead-letters": "warning",
    "growing-lag": "warning",
    "stalled": "page",
    "no-broker": "page",
    "no-network": "page",
}

_CRAWL_NAME = re.compile(r"\w[\w .:@+/-]{0,99}")
# A dead letter shows less of a message than is searched for passwords, so that the cut does not hide one.
_SEARCHED_BYTES = 3000
_SHOWN_CHARACTERS = 2000


class _SeedTarget(Versioned, kw_only=True):
    url: str = ""  # Only a seed that says `retry_failed` or `refresh` may leave it out.
    crawl: str = DEFAULT_CRAWL


def _seed_option_type(setting: Setting) -> Any:
    """Returns the type of a crawl option in a seed, where it may be left out."""
    if setting.name in SELECTOR_OPTIONS:
        return list[str] | str | None
    if setting.is_repeatable:
        return list[str] | None
    if setting.option.is_duration:
        return float | str | None
    return setting.value_type | None


def _with_crawl_options(base: type[msgspec.Struct]) -> type[msgspec.Struct]:
    """Returns a subclass that has an optional field for each crawl option."""
    fields = [(name, _seed_option_type(setting), None) for name, setting in settings_of(CrawlOptions).items()]
    return msgspec.defstruct("SeedWithOptions", fields, bases=(base,), kw_only=True)


# A type checker cannot see fields that are made at run time. The code reaches them only by name.
if TYPE_CHECKING:
    _SeedWithOptions = _SeedTarget
else:
    _SeedWithOptions = _with_crawl_options(_SeedTarget)


class Seed(_SeedWithOptions, kw_only=True, forbid_unknown_fields=True, omit_defaults=True):
    """The JSON form of a message on the seeds topic. An option left out takes the crawl's value."""

    meta: dict[str, Any] = msgspec.field(default_factory=dict)
    # More seeds follow, so the crawl waits for them before it spends its budget or ends.
    more: bool = False
    # It starts a new crawl of this name, which fetches again what the last one has fetched.
    fresh: bool = False
    # It queues the crawl's failed URLs again.
    retry_failed: bool = False
    # It begins one more run of a finished crawl, which asks again for every known page.
    refresh: bool = False
    crawl_id: str | None = None
    # Identifies the whole list of seeds, so that `trotline crawl` can tell whether it has changed.
    seeds_digest: str | None = None


class Attachment(msgspec.Struct, frozen=True):
    """A document that a page links to."""

    url: str
    name: str


class File(msgspec.Struct, frozen=True, kw_only=True):
    """The document that a record is of, as it was downloaded."""

    name: str
    bytes: int
    sha256: str
    pages: int | None  # Its pages, slides or sheets. It is null if the file does not say.


class Record(Versioned, kw_only=True):
    """One version of one page of one crawl."""

    id: str
    crawl: str
    crawl_id: str
    url: str
    depth: int
    fetched_at: str
    status: int
    page_class: PageClass
    confidence: float
    junk_kind: JunkKind | None = None
    labelled_by: Literal["person", "model"] | None = None
    relevance: float
    duplicate_of: str | None = None
    title: str | None
    author: str | None
    published: str | None
    language: str | None
    canonical: str | None = None
    json_ld: list[dict[str, Any]] = msgspec.field(default_factory=list)
    text: str | None
    truncated: bool = False
    schema: str | None = None
    items: list[dict[str, Any]] = msgspec.field(default_factory=list)
    meta: dict[str, Any]
    # The first release's records lack the fields from here on.
    # Whether --select matched on the page. It is null in a crawl without that option.
    selected: bool | msgspec.UnsetType | None = msgspec.UNSET
    page_id: str | msgspec.UnsetType = msgspec.UNSET
    requested_url: str | msgspec.UnsetType = msgspec.UNSET
    found_on: str | msgspec.UnsetType | None = msgspec.UNSET
    content_type: str | msgspec.UnsetType = msgspec.UNSET
    # What the operator's plug-in has added.
    extra: dict[str, Any] | msgspec.UnsetType = msgspec.UNSET
    change: Literal["new", "changed", "gone"] | msgspec.UnsetType = msgspec.UNSET
    version: int | msgspec.UnsetType = msgspec.UNSET
    run: int | msgspec.UnsetType = msgspec.UNSET
    content_hash: str | msgspec.UnsetType | None = msgspec.UNSET
    attachments: list[Attachment] | msgspec.UnsetType = msgspec.UNSET
    file: File | msgspec.UnsetType | None = msgspec.UNSET
    rendered: bool | msgspec.UnsetType = msgspec.UNSET  # It was read from what a browser had built.


class FailedUrl(Versioned, kw_only=True):
    """A URL that gave no record. Of the messages with one id, the last holds, and "queued" withdraws it."""

    id: str
    crawl: str
    crawl_id: str
    url: str
    state: Literal["failed", "skipped", "queued"]
    reason: str
    detail: str
    status: int | None
    tries: int
    found_on: str | None
    final_url: str
    page_id: str
    meta: dict[str, Any]


class CrawlEvent(Message, kw_only=True):
    id: str
    crawl: str
    crawl_id: str
    run: int
    at: str


class Started(CrawlEvent, kw_only=True, tag="started"):
    """The crawl was defined or reopened."""


class Finished(CrawlEvent, kw_only=True, tag="finished"):
    """The run is over and its last record is published. The counts cover all of the crawl's runs."""

    reason: EndReason
    pages: int
    fetched: int
    records: int
    failed: int
    skipped: int
    queued: int
    # The part of `fetched` that this run added. It is 0 if the crawl already had all that its seeds led to.
    fetched_in_run: int | None = None
    # What this run has found, if it was a refresh.
    changes: Changes | None = None


class Alert(CrawlEvent, kw_only=True, tag="alert"):
    """Something that a person should know. What concerns no one crawl or site leaves those fields empty."""

    kind: AlertKind
    grade: Grade
    site: str = ""
    message: str


Event = Started | Finished | Alert


class Origin(msgspec.Struct, frozen=True):
    """Where a message stands in Kafka. The topic's name is given without the prefix."""

    topic: str
    partition: int
    offset: int


class DeadLetter(Versioned, kw_only=True):
    """A message that could not be used. `message` shows its start; the whole of it is at `origin`."""

    origin: Origin
    reason: str
    message: str


def dead_letter(origin: Origin, reason: object, value: bytes | None) -> DeadLetter:
    """Describes an unusable message, without the passwords that its URLs may hold."""
    start = (value or b"")[:_SEARCHED_BYTES].decode(errors="replace")
    # JSON may escape the slashes of a URL, which would hide it from `redacted`.
    start = start.replace("\\/", "/")
    return DeadLetter(
        origin=origin,
        reason=redacted(str(reason))[:_SHOWN_CHARACTERS],
        message=redacted(start)[:_SHOWN_CHARACTERS],
    )


decode_event: Decoder[Event] = Decoder([Started, Finished, Alert])


def check_crawl_name(name: str) -> str:
    if not _CRAWL_NAME.fullmatch(name):
        raise UsageError(
            f"{name[:120]!r} cannot name a crawl: use up to 100 letters, digits, spaces and . _ - : @ + /, "
            "starting with a letter or digit"
        )
    return name
