"""Writes the summary of a crawl: what it fetched, what it did not, and what probably lies out of reach."""

import shlex
from collections import Counter

from trotline.formatting import HTTP_REASON_PREFIX, counted, duration, reason_words, size
from trotline.out_of_reach import out_of_reach_lines
from trotline.schemas.options import SELECTOR_OPTIONS, CrawlOptions
from trotline.schemas.proposals import MIN_DRY_AFTER
from trotline.schemas.stats import SITE_STOPPED, Changes, CrawlCounts, CrawlStats, ReasonCount
from trotline.schemas.status import STRAY_RELEVANT_PAGES, CrawlStatus

# Why a crawl finished.
_FINISH_REASONS = {
    "done": "nothing is left to fetch",
    "max-pages": "it reached --max-pages {options.max_pages:,}; run it again with a higher limit to go on",
    "max-time": "it reached --max-time; run it again with a higher limit to go on",
    "dry": "it reached the approved --dry-after; run it again to go on",
    "stopped": "it was stopped",
    "replaced": "a new crawl took its name",
}


def savings(status: CrawlStatus) -> str | None:
    """Returns what the default thresholds would have saved, if anything."""
    records = status.counts.would_withhold
    fetches = status.counts.would_skip
    if not records and not fetches:
        return None
    fetches_noun = "fetch" if fetches == 1 else "fetches"
    return (
        f"The default thresholds would have withheld {counted(records, 'junk record')} and saved "
        f"{fetches:,} {fetches_noun}; `trotline approve defaults` makes them active."
    )


def summary(status: CrawlStatus) -> list[str]:
    """Returns the lines that report on a crawl: how it stands, what it fetched, and what it did not."""
    counts = status.counts
    lines = [_headline(status), *_fetched_lines(status)]
    lines += _dry_lines(status)
    lines += _rendering_lines(status)
    lines += selector_lines(status.options, counts.stats())
    lines += _since_lines(status)
    lines += _reason_lines("Failed:", counts.failed)
    lines += _reason_lines("Skipped:", counts.skipped)
    lines += _reason_lines("Links not followed:", counts.links_dropped)
    lines += _moved_lines(counts)
    lines += _include_lines(status.options, counts)
    lines += out_of_reach_lines(status)
    if status.reason:
        diagnosis = _diagnosis(status)
        if diagnosis:
            lines.append(diagnosis)
    if status.reason == "done" and SITE_STOPPED in counts.skipped:
        lines.append(
            "To fetch what a stopped site skipped, run `trotline resume --site SITE`, and then the same "
            "`crawl` or `seed` command again."
        )
    return lines


def _headline(status: CrawlStatus) -> str:
    elapsed = duration(status.seconds)
    if status.counts.signed_out_sites and status.state != "finished":
        return f"Crawl {status.name!r} is not finished: it is waiting for a new login."
    if not status.reason:
        return f"Crawl {status.name!r} is {status.state} after {elapsed}."
    why = _FINISH_REASONS[status.reason].format(options=status.options)
    return f"Crawl {status.name!r} finished in {elapsed}: {why}."


def _fetched_lines(status: CrawlStatus) -> list[str]:
    """The counts cover all of a crawl's runs, so those of a reopened crawl must not pass for this run's."""
    if status.changes:
        unfinished = status.counts.queued + status.counts.pending
        rest = f" It has not reached {counted(unfinished, 'URL')}." if unfinished else ""
        return [f"Run {status.run}: {changes_words(status.changes)}.{rest}"]
    fetched = _fetched_words(status.counts)
    run_start = status.run_start
    if run_start is None or not run_start.fetched:
        return [f"Fetched {fetched}"]
    has_requested_nothing = status.counts.pages == run_start.pages and not run_start.is_retry
    if status.reason == "done" and has_requested_nothing and not status.fetched_in_run:
        this_run = (
            f"Run {status.run} fetched nothing: the crawl had already dealt with its seeds. To fetch them "
            "again, add --fresh, which starts a new crawl."
        )
    else:
        this_run = f"Run {status.run} fetched {counted(status.fetched_in_run or 0, 'page')}."
    return [this_run, f"Its {status.run} runs together fetched {fetched}"]


def _dry_lines(status: CrawlStatus) -> list[str]:
    if not status.has_run_dry:
        return []
    if status.dry_pages < MIN_DRY_AFTER:
        # The requests that were in flight when it ended have found more.
        return ["The topic had run dry, but the last few pages were relevant again."]
    line = (
        f"The topic has run dry: at most {STRAY_RELEVANT_PAGES} of the last {status.dry_pages:,} pages "
        "were relevant. Other seeds or terms may find more."
    )
    if status.reason != "dry":
        line += " `trotline tune --dry-after N` proposes to end such crawls after N pages."
    return [line]


def changes_words(changes: Changes) -> str:
    words = f"{changes.in_words}, {changes.unchanged:,} unchanged"
    if changes.bytes_saved:
        words += f"; conditional requests saved {size(changes.bytes_saved)}"
    return words


def _noindex_pages(counts: CrawlCounts) -> int:
    recorded = counts.records - counts.gone
    return counts.fetched - recorded - counts.unchanged - counts.withheld - counts.not_kept - counts.too_old


def _fetched_words(counts: CrawlCounts) -> str:
    line = counted(counts.fetched, "page")
    classes = [f"{count:,} {name}" for name, count in Counter(counts.classes).most_common()]
    if classes:
        line += f" ({', '.join(classes)})"

    line += f", {counted(counts.records, 'record')}"
    if counts.items:
        line += f" with {counted(counts.items, 'item')}"
    special_cases = {
        "changed": counts.changed,
        "gone": counts.gone,
        "visits found no change": counts.unchanged,
        "said noindex": _noindex_pages(counts),
        "outside --keep": counts.not_kept,
        "older than --published-since": counts.too_old,
        "withheld as junk": counts.withheld,
        "marked as duplicates": counts.duplicates,
    }
    remarks = [f"{count:,} {what}" for what, count in special_cases.items() if count]
    if remarks:
        line += f" ({', '.join(remarks)})"

    unfinished = counts.queued + counts.pending
    if unfinished:
        line += f"; {unfinished:,} still queued"
    return line + "."


def selector_lines(options: CrawlOptions, stats: CrawlStats) -> list[str]:
    """Says on how many pages --select matched, and names each selector that matched on none."""
    if not stats.fetched:
        return []
    lines = []
    if options.select:
        line = f"--select matched on {stats.selected:,} of {counted(stats.fetched, 'page')}."
        if stats.selected < stats.fetched:
            line += " The reader chose the text of the rest, whose records have `selected` false."
        lines.append(line)
    for name in SELECTOR_OPTIONS:
        for selector in getattr(options, name):
            if not stats.selector_pages.get(selector):
                option = f"--{name} {shlex.quote(selector)}"
                lines.append(f"{option} matched on no page. Try it with `trotline inspect URL {option}`.")
    return lines


def _rendering_lines(status: CrawlStatus) -> list[str]:
    counts = status.counts
    if not status.options.renders or not counts.fetched:
        return []
    if not counts.rendered and not counts.rendered_in_vain:
        return ["No page was rendered."]
    lead_in = "Its runs together rendered" if status.run > 1 else "Rendered"
    line = f"{lead_in} {counted(counts.rendered, 'page')}"
    if counts.rendered_in_vain:
        line += f", and {counts.rendered_in_vain:,} more to which the browser added nothing"
    return [f"{line}. Their scripts, styles and data took {counted(counts.resource_requests, 'request')}."]


def _since_lines(status: CrawlStatus) -> list[str]:
    if not status.since:
        return []
    line = f"It keeps what was published on {status.since} or later."
    if status.counts.undated:
        line += f" It also kept {counted(status.counts.undated, 'page')} of content with no date."
    return [line]


def _moved_lines(counts: CrawlCounts) -> list[str]:
    moved = counts.moved_seeds.get("moved")
    if moved is None:
        return []
    if moved.count == 1:
        return [f"A seed has moved to {moved.url}, so the scope took in {moved.detail}."]
    return [f"{moved.count:,} seeds have moved and taken their scope along, such as to {moved.url}."]


def _include_lines(options: CrawlOptions, counts: CrawlCounts) -> list[str]:
    lines = []
    for glob in options.include:
        if counts.fetched and counts.include_misses.get(glob) == counts.fetched:
            lines.append(
                f"--include {shlex.quote(glob)} matched no page. It must match a whole URL, and the pages "
                "on the way there need an --include too."
            )
    return lines


def _reason_lines(heading: str, by_reason: dict[str, ReasonCount]) -> list[str]:
    """Returns the heading and a line for each reason, the most frequent first, with an example URL."""
    if not by_reason:
        return []
    lines = [heading]
    for reason in sorted(by_reason, key=lambda reason: -by_reason[reason].count):
        found = by_reason[reason]
        lead_in = ", such as" if found.count > 1 else ":"
        line = f"  {found.count:,} {reason_words(reason)}"
        if found.url:
            line += f"{lead_in} {found.url}"
        if found.detail and not reason.startswith(HTTP_REASON_PREFIX):
            line += f" ({found.detail})"
        lines.append(line)
    return lines


def has_only_sign_in_pages(counts: CrawlCounts) -> bool:
    return counts.fetched > 0 and counts.junk_kinds.get("login") == counts.fetched


def _diagnosis(status: CrawlStatus) -> str | None:
    """Returns why a finished crawl gave nothing of use, or None if it gave something."""
    counts = status.counts
    shells = counts.junk_kinds.get("empty-shell", 0)
    if shells > counts.fetched / 2 and not status.options.renders:
        return (
            f"{shells:,} of {counted(counts.fetched, 'page')} came as empty JavaScript shells. This site "
            "builds its pages in the browser; add --render auto."
        )
    if has_only_sign_in_pages(counts):
        return "No pages: the site gave only sign-in pages."
    if counts.records:
        return None
    if counts.not_kept and counts.not_kept == counts.fetched:
        return "No records: no page matched --keep. It must match a whole URL, as in '*/news/*'."
    if counts.too_old:
        return f"No records: nothing was found that was published on {status.since} or later."
    if counts.withheld:
        return "No records: the approved thresholds withheld them as junk. `trotline proposals` lists those."
    if counts.fetched:
        return "No records: every page that was fetched says noindex."
    if "redirect-to-sign-in" in counts.skipped:
        return "No records: the site wants a login."
    redirect = counts.skipped.get("redirect-out-of-scope")
    if redirect:
        return f"No records: the seed redirects {redirect.detail}, out of scope. Seed that, or widen --scope."
    if "sitemap" in counts.skipped and not counts.failed and "out-of-scope" in counts.links_dropped:
        return "No records: what it lists is out of scope. Widen --scope, or use --scope seeds for just that."
    other_skips = counts.skipped.keys() - {"redirect"}
    if counts.failed or other_skips:
        return "No records: no seed could be fetched, for the reasons above."
    if status.reason == "done":
        return "No records: the seeds only redirect to each other."
    return "No records: the crawl ended before a page was read."
