"""Each site's latest status, built up from the messages of the sites topic."""

from collections import Counter, defaultdict
from collections.abc import Container, Iterable
from dataclasses import dataclass, field
from typing import Any, NamedTuple

from trotline.agents.control.view import ControlView
from trotline.schemas.errors import BadMessage
from trotline.schemas.status import SiteStatus, decode_site
from trotline.schemas.wire import timestamp

GEARS = ("fast", "normal", "slow", "cool-down")
_MAX_THROTTLE_CHANGES = 60


class ThrottleChange(NamedTuple):
    """A site's throttle from some time on. The dashboard gets it as a JSON array, in this order."""

    at: float
    gear: str
    interval: float
    refusals: int

    def matches(self, status: SiteStatus) -> bool:
        return (
            self.gear == status.gear and self.interval == status.interval and self.refusals == status.refusals
        )


ChangesBySite = dict[str, list[ThrottleChange]]


@dataclass(slots=True)
class SiteRow:
    """What is known of one site."""

    latest: SiteStatus
    requests: dict[str, int] = field(default_factory=dict)  # By crawl id.
    throttle_changes: list[ThrottleChange] = field(default_factory=list)  # The latest few, oldest first.

    def update(self, status: SiteStatus) -> bool:
        """Returns whether the throttle has changed."""
        self.latest = status
        self.requests[status.crawl_id] = status.requests
        last = self.throttle_changes[-1] if self.throttle_changes else None
        # After a restart, the topic is read again, and the saved changes already have its older statuses.
        if last and (last.matches(status) or status.at < last.at):
            return False
        self.throttle_changes.append(ThrottleChange(status.at, status.gear, status.interval, status.refusals))
        del self.throttle_changes[:-_MAX_THROTTLE_CHANGES]
        return last is not None


class SiteStatusView:
    def __init__(self, max_sites: int | None = None) -> None:
        """Beyond `max_sites`, it forgets the site that was updated least recently."""
        self.rows: dict[str, SiteRow] = {}  # By site, least recently updated first.
        self.refusals = 0  # A running total over all sites.
        # By site, the changes that were known before a restart. Each moves to its site's row.
        self.saved_changes: ChangesBySite = {}
        self._unsaved_changes: ChangesBySite = {}
        self._max_sites = max_sites
        self._busy_sites: defaultdict[str, set[str]] = defaultdict(set)  # By crawl id.

    def take(self, value: bytes) -> None:
        """Applies one message of the sites topic. One that cannot be decoded is ignored."""
        try:
            status = decode_site(value)
        except BadMessage:
            return

        # The row is removed and inserted again, which moves it to the end.
        row = self.rows.pop(status.site, None)
        earlier_refusals = row.latest.refusals if row else 0
        self.refusals += max(status.refusals - earlier_refusals, 0)
        if row is None:
            row = SiteRow(status, throttle_changes=self.saved_changes.pop(status.site, []))
        if row.update(status):
            self._unsaved_changes[status.site] = row.throttle_changes
        self.rows[status.site] = row

        if status.busy:
            self._busy_sites[status.crawl_id].add(status.site)
        else:
            self._busy_sites[status.crawl_id].discard(status.site)
        if self._max_sites and len(self.rows) > self._max_sites:
            self._forget_oldest()

    def take_unsaved_changes(self) -> ChangesBySite:
        """Returns all the changes of each site whose throttle has changed since the last call."""
        changes = self._unsaved_changes
        self._unsaved_changes = {}
        return changes

    def _forget_oldest(self) -> None:
        site = next(iter(self.rows))
        row = self.rows.pop(site)
        for crawl_id in row.requests:
            self._busy_sites[crawl_id].discard(site)

    def busy(self, crawl_ids: Iterable[str]) -> set[str]:
        """Returns the sites on which any of these crawls has work left."""
        sites: set[str] = set()
        for crawl_id in crawl_ids:
            sites.update(self._busy_sites.get(crawl_id, ()))
        return sites

    def count_by_gear(self, sites: Iterable[str]) -> dict[str, int]:
        counts = Counter(self.rows[site].latest.gear for site in sites)
        return {gear: counts[gear] for gear in GEARS}


def most_troubled(row: SiteRow) -> tuple[object, ...]:
    """A sort key that puts blocked sites first, then those in cool-down, and then the slow ones.

    Within each of those groups, sites go by their number of refusals and then by name.
    """
    status = row.latest
    return (
        not status.blocked,
        status.gear != "cool-down",
        status.gear != "slow",
        -status.refusals,
        status.site,
    )


def state_of(row: SiteRow, control_view: ControlView, busy: Container[str]) -> str:
    """Returns one word for what a site is doing. `busy` has the sites with work left."""
    status = row.latest
    commands = {control_view.site_command(status.site, crawl_id) for crawl_id in row.requests}
    if "stop" in commands:
        return "stopped"
    if "pause" in commands:
        return "paused"
    if status.blocked:
        return "blocked"
    if status.site in busy:
        return "busy"
    return "idle"


def site_facts(
    row: SiteRow, control_view: ControlView, busy: Container[str], crawl_id: str | None = None
) -> dict[str, Any]:
    """Returns a site as JSON. Its requests are those of one crawl, or else of all."""
    status = row.latest
    return {
        "site": status.site,
        "state": state_of(row, control_view, busy),
        "gear": status.gear,
        "interval": status.interval,
        "cause": status.cause,
        "refusals": status.refusals,
        "refused_at": timestamp(status.refused_at) if status.refused_at else None,
        "blocked": status.blocked or None,
        "requests": row.requests[crawl_id] if crawl_id else sum(row.requests.values()),
        "at": timestamp(status.at),
    }
