"""Decides whether `trotline crawl` starts a crawl, resumes one, or has nothing to do."""

from typing import Literal, NamedTuple

from trotline.agents.coordinator.limits import is_raised
from trotline.formatting import counted
from trotline.schemas.control import CrawlDefinition
from trotline.schemas.errors import UsageError
from trotline.schemas.options import LIMITS, CrawlOptions
from trotline.schemas.settings import flag
from trotline.schemas.stats import SITE_STOPPED, total
from trotline.schemas.status import CrawlStatus


class Plan(NamedTuple):
    action: Literal["start", "resume", "nothing"]
    # Tells the user what was decided, and why.
    notice: str | None = None


def records_stay(crawl_id: str) -> str:
    return f"The last one's records are still there, with --name {crawl_id}."


def check_rerun(*, fresh: bool, refresh: bool, retry_failed: bool) -> None:
    if fresh and (refresh or retry_failed):
        option = "--refresh" if refresh else "--retry-failed"
        raise UsageError(f"{option} adds to the last crawl, and --fresh starts a new one; give only one")


def refresh_notice(status: CrawlStatus) -> str:
    if status.state != "finished":
        return f"Run {status.run} of the crawl {status.name!r} has not finished, so it goes on."
    return f"Refreshing the crawl {status.name!r}, as its run {status.run + 1}."


def retry_notice(status: CrawlStatus) -> str:
    return (
        f"Trying the {counted(total(status.counts.failed), 'failed URL')} of the crawl {status.name!r} again."
    )


def make_plan(
    last: CrawlDefinition | None,
    status: CrawlStatus | None,
    options: CrawlOptions,
    seeds_digest: str | None,
    fresh: bool,
    *,
    has_resumed_sites: bool = False,
    retry_failed: bool = False,
    refresh: bool = False,
) -> Plan:
    """`last` and `status` are those of the newest crawl that has the same name."""
    if last is None:
        return Plan("start")

    changed = [flag(name) for name in last.options.differences(options) if name not in LIMITS]
    # A refresh takes in any new seeds.
    if last.seeds_digest != seeds_digest and not refresh:
        changed.append("seeds")
    starting = f"Starting a new crawl named {last.name!r}"
    last_records = records_stay(last.crawl_id)
    if fresh:
        return Plan("start", f"{starting}. {last_records}")
    if changed and retry_failed:
        raise UsageError(
            f"--retry-failed adds to the crawl {last.name!r}, which has other {' and '.join(changed)}; "
            "give the same as before, or leave out the seeds and the crawl options"
        )
    if refresh and status and not changed:
        return Plan("resume", refresh_notice(status))
    if retry_failed and status and status.counts.failed:
        return Plan("resume", retry_notice(status))
    if changed:
        return Plan("start", f"{starting}, because of other {' and '.join(changed)}. {last_records}")
    if status is None or status.state != "finished" or _can_go_further(status, options):
        return Plan("resume", f"Resuming the crawl {last.name!r}.")
    if has_resumed_sites and status.reason == "done" and SITE_STOPPED in status.counts.skipped:
        return Plan("resume", f"Resuming the crawl {last.name!r}, for what it skipped on a stopped site.")
    if retry_failed:
        return Plan("nothing", "No URL of this crawl has failed, so nothing was fetched.")
    if not status.counts.fetched:
        return Plan("start", f"{starting}, because the last one fetched nothing.")
    advice = "Add --refresh to get what has changed, or --fresh to crawl again"
    if status.counts.failed:
        advice += ". --retry-failed tries the failed URLs"
    return Plan("nothing", f"This crawl had already finished, so nothing was fetched. {advice}.")


def _can_go_further(status: CrawlStatus, options: CrawlOptions) -> bool:
    """Whether the finished crawl had more to fetch, and the new options do not hold it back."""
    if status.reason == "max-pages":
        return is_raised(status.options.max_pages, options.max_pages)
    if status.reason == "dry":
        return True
    if status.reason == "max-time":
        return is_raised(status.options.max_time, options.max_time)
    if status.reason == "done" and "max-depth" in status.counts.skipped:
        return is_raised(status.options.max_depth, options.max_depth)
    return False
