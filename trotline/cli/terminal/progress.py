"""Shows a crawl as it runs: its notices, its counts, and what each site is waiting for."""

import asyncio
import time
from collections.abc import Sequence

import orjson
from rich.text import Text

from trotline.agents.control.approvals import Approvals
from trotline.agents.web.urls import readable
from trotline.approval.evidence import drift_lines
from trotline.cli.terminal.output import Terminal
from trotline.formatting import counted, counts_line, notice_line, safe, wait_line
from trotline.schemas.proposals import Thresholds
from trotline.schemas.status import CrawlStatus
from trotline.streams.topics import Incoming
from trotline.summary import has_only_sign_in_pages, savings, summary

_CLASS_STYLES = {"content": "green", "nav-shell": "blue", "junk": "red"}
_REFRESH_SECONDS = 0.2
# A log gets a new line as soon as a site begins or ends one of these waits.
_UNUSUAL_WAITS = ("retry-after", "parked")


def _waits_only_for_logins(status: CrawlStatus) -> bool:
    counts = status.counts
    if not counts.signed_out_sites or status.state != "running":
        return False
    if counts.signed_out_sites >= status.sites:
        return True
    has_spent_budget = status.page_limit is not None and counts.pages >= status.page_limit
    return has_spent_budget and all(wait.why not in ("answer", "browser") for wait in status.waits)


class Progress:
    def __init__(self, terminal: Terminal, earlier: CrawlStatus | None = None) -> None:
        """The notices that the `earlier` status already had are not shown again."""
        self._terminal = terminal
        self._notices_shown = earlier.notice_count if earlier else 0
        self.status: CrawlStatus | None = None
        # What keeps the whole crawl waiting, if anything does.
        self.obstacle: str | None = None
        # This is set once all that is left to do needs a new login.
        self.needs_login = asyncio.Event()
        self._has_lost_login = False

    def update(self, status: CrawlStatus) -> None:
        self.status = status
        self._show_notices(status)
        # Until this command has seen a login fail, the status may be from before the site was resumed.
        if self._has_lost_login and _waits_only_for_logins(status):
            self.needs_login.set()

    def _show_notices(self, status: CrawlStatus) -> None:
        unseen = status.notice_count - self._notices_shown
        if unseen <= 0:
            return
        for notice in status.notices[-unseen:]:
            if notice.alert == "changes":
                continue  # The records and the summary say as much.
            self._terminal.say(notice_line(notice), "red" if notice.alert else "yellow")
            if notice.alert == "login-lost":
                self._has_lost_login = True
        self._notices_shown = status.notice_count

    async def display(self) -> None:
        """Keeps the footer up to date. It never returns."""
        while True:
            if self.status or self.obstacle or self._terminal.is_terminal:
                self._terminal.track(self._footer_lines, subject=self._subject())
            await asyncio.sleep(_REFRESH_SECONDS)

    def _subject(self) -> str:
        if self.obstacle:
            return self.obstacle
        waits = self.status.waits if self.status else []
        return str([(wait.site, wait.why) for wait in waits if wait.why in _UNUSUAL_WAITS])

    def _footer_lines(self) -> list[str]:
        if self.obstacle:
            return [self.obstacle]
        if not self.status:
            return ["Waiting for the seeds to be accepted"]
        waits = self.status.waits if self.status.state == "running" else []
        lines = [counts_line(self.status)]
        lines += [wait_line(wait, time.time()) for wait in waits]
        other_sites = self.status.sites - len(waits)
        if waits and other_sites > 0:
            lines.append(f"and {counted(other_sites, 'more site')}")
        return lines

    def show_pages(self, batch: Sequence[Incoming], *, with_relevance: bool) -> None:
        """Prints one short line for each record."""
        for message in batch:
            record = orjson.loads(message.value)
            row = Text()
            change = record.get("change", "new")
            kind = record["page_class"] if change == "new" else change
            row.append(f"{kind:<10}", _CLASS_STYLES.get(kind, "yellow"))
            if with_relevance:
                row.append(f"{record['relevance']:.2f}  ")
            url = safe(readable(record["url"]))
            row.append(" ".join(url.split()))
            row.append(f"  {safe(record['title'] or '')}", "dim")
            self._terminal.print_row(row)

    def summarise(self, status: CrawlStatus, approvals: Approvals) -> int:
        """Prints the summary. Returns the exit status: 1 if the crawl fetched nothing, or needs a login."""
        self._terminal.clear()
        headline, *lines = summary(status)
        self._terminal.say(headline, "bold")
        # Once thresholds are approved, there is no need to say what they would save.
        if approvals.thresholds == Thresholds():
            lines.append(savings(status) or "")
        lines += drift_lines(approvals)
        for line in filter(None, lines):
            self._terminal.say(line)
        has_nothing = not status.counts.fetched or has_only_sign_in_pages(status.counts)
        changes = status.changes
        if changes and status.counts.failed:
            has_nothing = not (changes.new or changes.changed or changes.gone or changes.unchanged)
        is_unfinished = status.state != "finished"
        return 1 if is_unfinished or (status.reason == "done" and has_nothing) else 0
