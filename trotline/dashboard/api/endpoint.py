"""How an endpoint is declared, and the parts of requests and responses that several have."""

from collections.abc import Awaitable, Callable, Iterable
from itertools import islice
from typing import Annotated, Any, Literal, NamedTuple, TypeVar

from msgspec import Meta, Struct, field

from trotline.approval.service import author_name
from trotline.dashboard.state import Dashboard

T = TypeVar("T")
PageNumber = Annotated[int, Meta(ge=0)]


class Endpoint(NamedTuple):
    method: Literal["GET", "POST"]
    path: str
    respond: Callable[[Dashboard, Any], Awaitable[object]]
    input_type: type  # The query of a GET, or the JSON body of a POST, is checked against this.


class NoQuery(Struct):
    pass


class CrawlQuery(Struct):
    crawl: str  # A name or an id.


class ActionBody(Struct, kw_only=True, forbid_unknown_fields=True):
    by: str = ""

    def author(self) -> str:
        """Returns the name that was typed into the page, or else the login name of the server's user."""
        return author_name(self.by.strip() or None)


class Confirmation(Struct):
    message: str = field(name="said")


class Paging(NamedTuple):
    """One page of a list."""

    matching: int
    page: int
    page_rows: int

    @classmethod
    def of(cls, matching: int, wanted_page: int, page_rows: int) -> "Paging":
        """A page number past the end gives the last page."""
        last_page = max(matching - 1, 0) // page_rows
        return cls(matching, min(wanted_page, last_page), page_rows)

    @property
    def start(self) -> int:
        return self.page * self.page_rows

    @property
    def end(self) -> int:
        return self.start + self.page_rows

    def cut(self, rows: Iterable[T]) -> list[T]:
        return list(islice(rows, self.start, self.end))

    def as_json(self) -> dict[str, Any]:
        return self._asdict()


async def refresh_and_confirm(dashboard: Dashboard, message: str) -> Confirmation:
    """Waits for the monitor to see the change, so that the page shows it when it next loads."""
    await dashboard.monitor.refresh(after_a_change=True)
    return Confirmation(message)
