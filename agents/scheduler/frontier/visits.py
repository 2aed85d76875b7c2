"""What is stored of each page's last visit."""

import msgspec

from trotline.schemas.visits import Reading, Validators
from trotline.schemas.wire import digest
from trotline.streams.state.tables import Table, as_json


class Visit(msgspec.Struct, kw_only=True, array_like=True):
    """It is stored as an array, so add fields only at the end."""

    validators: Validators | None = None
    reading: Reading = msgspec.field(default_factory=Reading)
    version: int = 0  # How many records the page has given.
    is_live: bool = False  # It has a record, and the last does not say that it is gone.


VISITS = Table("visits", "crawl/{crawl}/visit/{url_id}", as_json(Visit))


def version_id(url_id: str, version: int) -> str:
    """Returns a record's id. A page's first record takes the id of its URL."""
    return url_id if version == 1 else digest(url_id, version)
