"""What a crawl remembers of a page, so that a refresh can tell whether it has changed.

Validators and readings are stored for every page, and so as arrays. Add fields only at the end.
"""

from typing import Any

import msgspec

from trotline.schemas.wire import Message


class Validators(msgspec.Struct, frozen=True, kw_only=True, array_like=True):
    """What identifies the last body that was read."""

    etag: str = ""
    last_modified: str = ""  # As the server wrote it.
    body_digest: str = ""
    sent_at: float = 0.0  # When that body was requested.
    size: int = 0

    @property
    def is_of_rendered_page(self) -> bool:
        """Such a page can change while its body does not, so nothing identifies it but the time."""
        return not self.body_digest


class Reading(msgspec.Struct, frozen=True, kw_only=True, array_like=True):
    """What was read from that body."""

    content_hash: str = ""
    page_hash: str = ""
    title_hash: str = ""
    # The items can be compared only if the same schema has made them.
    schema: str = ""
    items_hash: str = ""
    page_class: str = ""
    junk_kind: str | None = None


class Baseline(msgspec.Struct, kw_only=True, omit_defaults=True):
    """A stored page, as today's reader reads it."""

    url: str
    depth: int
    meta: dict[str, Any]
    validators: Validators
    reading: Reading


class Baselines(Message, kw_only=True, tag="baselines"):
    """Some of a crawl's baselines, on their way to the partition that has asked for them."""

    crawl_id: str
    reader: str
    pages: list[Baseline]
    is_last: bool = False
