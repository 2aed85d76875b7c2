"""Divides a crawl's page budget among its partitions.

A partition may request a page only against a grant. The pages that are granted and not given back never
exceed the crawl's limit. Within that rule, the budget goes to the partitions that have the best URLs.
"""

import math
from collections.abc import Collection
from typing import NamedTuple

import msgspec

from trotline.schemas.progress import BudgetGrant, PartitionReport

# A grant's minimum score is rounded down to a power of this, so that a small change sends no message.
_MIN_SCORE_STEP = 1.2


class PartitionProgress(msgspec.Struct, kw_only=True):
    """A partition that takes part in a crawl: its last report, and the last grant that it was sent."""

    report: PartitionReport
    grant: BudgetGrant
    # Its reports cannot end the crawl until they acknowledge the grant with this number.
    must_see: int = 0

    @property
    def partition(self) -> int:
        return self.report.partition

    @property
    def allocated(self) -> int:
        """The pages that it has been granted and has not given back."""
        return self.grant.granted - self.report.returned

    @property
    def unspent(self) -> int:
        return self.allocated - self.report.counts.pages


class NewGrant(NamedTuple):
    progress: PartitionProgress
    grant: BudgetGrant


class _FairShares(NamedTuple):
    # How many unspent pages each partition should hold. One that is left out should hold none.
    pages: dict[int, int]
    # Whether more URLs are queued than the budget has pages left.
    is_scarce: bool


def _fair_shares(reports: list[PartitionReport], pages_left: int, near_best: float) -> _FairShares:
    busy = [report for report in reports if report.counts.queued or report.counts.pending]
    busy.sort(key=lambda report: (-report.best, report.partition))
    surplus = pages_left - sum(report.counts.queued for report in busy)

    pages = {}
    if surplus >= 0:
        # Half of the surplus goes out now, so that new links rarely have to wait for a grant.
        for report in busy:
            pages[report.partition] = report.counts.queued + surplus // (2 * len(busy))
        return _FairShares(pages, is_scarce=False)

    # The pages are split evenly among the partitions whose best URL is nearly as good as the best of all.
    leading = [report for report in busy if report.best > 0 and report.best >= near_best * busy[0].best]
    for rank, report in enumerate(leading):
        share, remainder = divmod(pages_left, len(leading))
        pages[report.partition] = share + 1 if rank < remainder else share
    return _FairShares(pages, is_scarce=True)


def _min_score(reports: list[PartitionReport], partition: int, near_best: float) -> float:
    """Returns the score that a URL on this partition needs to compete with the best on the others."""
    best_elsewhere = max((report.best for report in reports if report.partition != partition), default=0.0)
    if best_elsewhere <= 0:
        return 0.0
    steps = math.floor(math.log(near_best * best_elsewhere, _MIN_SCORE_STEP))
    return _MIN_SCORE_STEP**steps


def allocate(
    partitions: Collection[PartitionProgress],
    page_limit: int,
    near_best: float,
    lowest_score: float | None = None,
) -> list[NewGrant]:
    """Returns the grants to send. The partitions with the best URLs are served first. See `NEAR_BEST`.

    With `lowest_score`, no URL that scores less may be requested, however much budget there is.
    """
    reports = [progress.report for progress in partitions]
    pages_spent = sum(report.counts.pages for report in reports)
    shares = _fair_shares(reports, max(page_limit - pages_spent, 0), near_best)
    unallocated = page_limit - sum(progress.allocated for progress in partitions)
    # More is allocated than the limit allows if a person has just lowered it.
    must_recall = unallocated < 0

    grants = []
    for progress in sorted(partitions, key=lambda progress: -progress.report.best):
        grant = msgspec.structs.replace(progress.grant)
        queued = progress.report.counts.queued
        share = shares.pages.get(progress.partition, 0)
        needed = min(share, queued)

        # A partition is topped up only when it runs low, so that most reports need no reply.
        top_up = 0
        if progress.unspent < max(needed, share // 2):
            top_up = max(min(unallocated, share - progress.unspent), 0)
        if top_up:
            grant.granted += top_up
            grant.keep = share
            unallocated -= top_up
        if progress.unspent + top_up < needed:
            must_recall = True

        if progress.partition in shares.pages or queued:
            grant.min_score = _min_score(reports, progress.partition, near_best) if shares.is_scarce else None
        if lowest_score:
            grant.min_score = max(grant.min_score or 0, lowest_score)
        grants.append(NewGrant(progress, grant))

    # When a partition lacks pages, those that hold more than their share are asked to give some back.
    if must_recall:
        for progress, grant in grants:
            share = shares.pages.get(progress.partition, 0)
            if progress.unspent > share:
                grant.keep = min(grant.keep, share)

    return [each for each in grants if _must_be_sent(each, must_recall)]


def _must_be_sent(new: NewGrant, must_recall: bool) -> bool:
    progress = new.progress
    if new.grant != progress.grant:
        return True
    # A partition gives pages back only when a grant arrives. It can gain one after that, since the page that
    # it spent on a sitemap is refunded. The same grant must then be sent again.
    has_seen_grant = progress.report.grant == progress.grant.number
    return must_recall and has_seen_grant and progress.unspent > new.grant.keep
