"""Notices when the fields of a schema stop filling on a site.

Each field has a CUSUM test. Its statistic is the log of how much likelier the latest pages are if the fill
rate has fallen to a third than if it is as it was. A field that always filled is thus reported after about
six empty pages, and one that filled on half of the pages after about thirty.

A detector outlasts crawls, as a site's throttle does.
"""

import math
from typing import NamedTuple

import msgspec
from msgspec import field

from trotline.schemas.proposals import PageRef
from trotline.streams.state.tables import Table, as_json

# A field is tested only once it has had this many pages, and only if it fills at least this often.
_MIN_PAGES = 5
_MIN_FILL_RATE = 0.3
# The usual rate is taken to be no higher than this, and is measured over about this many pages.
_MAX_FILL_RATE = 0.95
_BASELINE_PAGES = 200

# The test looks for a rate that is this many times lower.
_FALL_FACTOR = 3
_ALARM_THRESHOLD = 13.0
# An alarm also names the other fields whose statistic is above this.
_REPORT_THRESHOLD = _ALARM_THRESHOLD / 3
_PAGES_TO_RECOVER = 5

_SAMPLE_PAGES = 6
# The weight of a new page in the share of listings, and the share below which a schema is not for listings.
_LISTING_WEIGHT = 0.1
_MIN_LISTING_SHARE = 0.2


class FillRateTest(msgspec.Struct, array_like=True):
    """The test of one field. It is stored as an array, so add fields only at the end."""

    # The baseline: the pages from before the statistic left 0, and on how many of them the field filled.
    pages: float = 0.0
    filled: float = 0.0
    statistic: float = 0.0
    # The same two counts for the pages since then.
    recent_pages: int = 0
    recent_filled: float = 0.0
    # After an alarm, this many pages in a row must fill before there can be another.
    pages_to_recover: int = 0

    @property
    def baseline_rate(self) -> float:
        return self.filled / max(self.pages, 1)

    @property
    def recent_rate(self) -> float:
        return self.recent_filled / self.recent_pages

    def is_low(self, filled: float) -> bool:
        return filled < self.baseline_rate / 2

    def add(self, filled: float) -> None:
        """`filled` is the share of a page's items that have the field."""
        if self.pages_to_recover:
            if self.is_low(filled):
                self.pages_to_recover = _PAGES_TO_RECOVER
            else:
                self.pages_to_recover -= 1
            return

        self.recent_pages += 1
        self.recent_filled += filled
        if self.pages >= _MIN_PAGES and self.filled / _MIN_FILL_RATE >= self.pages:
            self._update_statistic(filled)
        if not self.statistic:
            self._move_recent_pages_to_baseline()

    def _update_statistic(self, filled: float) -> None:
        usual_rate = min((self.filled + 0.5) / (self.pages + 1), _MAX_FILL_RATE)
        fallen_rate = usual_rate / _FALL_FACTOR
        evidence_against = filled * math.log(_FALL_FACTOR)
        evidence_for = (1 - filled) * math.log((1 - fallen_rate) / (1 - usual_rate))
        self.statistic = round(max(self.statistic - evidence_against + evidence_for, 0), 3)

    def _move_recent_pages_to_baseline(self) -> None:
        decay = min(_BASELINE_PAGES / (self.pages + 1), 1)
        self.pages = round(decay * self.pages + self.recent_pages, 3)
        self.filled = round(decay * self.filled + self.recent_filled, 3)
        self.recent_pages = 0
        self.recent_filled = 0.0


class FilledPage(NamedTuple):
    """A page, with the fields that filled on it. It is stored as an array, so add fields only at the end."""

    page: PageRef
    fields: list[str]


class FallenField(NamedTuple):
    name: str
    rate_before: float
    rate_after: float


class DriftDetector(msgspec.Struct, kw_only=True):
    """Tests one schema on one site."""

    tests: dict[str, FillRateTest] = field(default_factory=dict, name="fills")  # By field.
    # The share of nav-shells among the latest pages that had items.
    listing_share: float = field(default=0.0, name="listings")
    # Sample pages from before and after a fall, for drafting a repair.
    before: list[FilledPage] = field(default_factory=list)
    after: list[PageRef] = field(default_factory=list)
    alarms: int = 0
    restorations: int = 0  # Those of the schema, as of the last page.

    def follow_restorations(self, restorations: int) -> None:
        """A schema that is active again may raise a new alarm, since its repair has been undone."""
        if restorations == self.restorations:
            return
        self.restorations = restorations
        for test in self.tests.values():
            test.pages_to_recover = 0

    def add(self, page: PageRef, filled: dict[str, float], *, is_listing: bool) -> list[FallenField]:
        """Returns the fields that have fallen, if this page raises an alarm."""
        if any(filled.values()):
            weight = _LISTING_WEIGHT if self.before else 1.0
            sample = 1.0 if is_listing else 0.0
            self.listing_share += (sample - self.listing_share) * weight
        elif is_listing and self.listing_share < _MIN_LISTING_SHARE:
            # A glob that is meant for articles often matches their listings too, which have no items.
            return []

        for name, share in filled.items():
            self.tests.setdefault(name, FillRateTest()).add(share)

        suspects = [name for name, test in self.tests.items() if test.statistic]
        worst = max(suspects, key=lambda name: self.tests[name].statistic, default=None)
        self._keep_sample(page, filled, worst)
        if worst and self.tests[worst].statistic >= _ALARM_THRESHOLD:
            return self._raise_alarm()
        return []

    def _keep_sample(self, page: PageRef, filled: dict[str, float], worst: str | None) -> None:
        if worst and self.tests[worst].is_low(filled.get(worst, 0)):
            self.after = [*self.after, page][-_SAMPLE_PAGES:]
            return

        fields = [name for name, share in filled.items() if share]
        if not fields:
            return
        # The fullest pages are kept, and of those the latest.
        candidates = [FilledPage(page, fields), *self.before]
        candidates.sort(key=lambda sample: -len(sample.fields))
        self.before = candidates[:_SAMPLE_PAGES]
        if not worst:
            self.after = []

    def _raise_alarm(self) -> list[FallenField]:
        self.alarms += 1
        fallen = []
        for name, test in list(self.tests.items()):
            if test.statistic > _REPORT_THRESHOLD:
                fallen.append(FallenField(name, test.baseline_rate, test.recent_rate))
                self.tests[name] = FillRateTest(test.pages, test.filled, pages_to_recover=_PAGES_TO_RECOVER)
        return fallen


DRIFT_DETECTORS = Table("drift detectors", "watch/{site}/{proposal}", as_json(DriftDetector))
