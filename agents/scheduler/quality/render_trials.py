"""Learns for `--render auto` where a browser adds text or links.

Pages are grouped by their directory, their template and their `BrowserNeed`. A group's first pages are
rendered as a trial, and the rest only if that paid. A trial costs as much as dozens of pages, so a site has
an allowance of vain ones. Now and then one of its skipped pages is rendered as a spot check.
"""

from typing import Literal, NamedTuple

import msgspec

from trotline.agents.scheduler.quality.rendered_page import Gain
from trotline.agents.web.urls import split
from trotline.schemas.rendering import BrowserNeed, ScriptSigns
from trotline.schemas.stats import increment
from trotline.schemas.wire import digest
from trotline.streams.state.store import State
from trotline.streams.state.tables import Table, as_json

Advice = Literal["render", "trial", "skip"]

# How many of a group's pages must be rendered in vain before the rest are skipped.
_TRIALS: dict[BrowserNeed, int] = {"shell": 10, "likely": 3, "hinted": 2, "possible": 1}
# A group is rendered as long as one page gains for this many that do not.
_MISSES_PER_GAIN = 4
# A site's vain trials, by need. The first is for new templates, and the second for templates that were of no
# use in another directory. None is no limit. Each grows by one for so many skipped pages.
_ALLOWANCES: dict[BrowserNeed, tuple[int | None, int]] = {
    "shell": (None, 10),
    "likely": (None, 5),
    "hinted": (5, 3),
    "possible": (3, 1),
}
_PAGES_PER_FURTHER_TRIAL = 500
# The first spot check comes after this many skipped pages. Each one in vain doubles the number.
_PAGES_PER_SPOT_CHECK = 400


class TrialCounts(msgspec.Struct, array_like=True):
    """It is stored as an array, so add fields only at the end."""

    gains: int = 0
    misses: int = 0
    # By how much the last page's visible text grew, if that was all that it gained.
    last_side_growth: int = 0

    @property
    def pays(self) -> bool:
        return self.gains > 0 and self.misses <= self.gains * _MISSES_PER_GAIN


class SiteTrials(msgspec.Struct, kw_only=True, omit_defaults=True):
    skipped: int = 0
    vain_spot_checks: int = 0
    last_spot_check: int = 0  # The value of `skipped` at that time.
    # What has been spent of the two allowances, by need.
    vain_templates: dict[str, int] = msgspec.field(default_factory=dict)
    vain_directories: dict[str, int] = msgspec.field(default_factory=dict)


RENDER_TRIALS = Table(
    "render trials", "crawl/{crawl}/site/{site}/render-trials/{group}", as_json(TrialCounts)
)


class _Groups(NamedTuple):
    here: str  # The page's own group.
    anywhere: str  # The group of all such pages in any directory.


class RenderTrials:
    def __init__(self, state: State, crawl_id: str, site: str, stored: SiteTrials) -> None:
        self._counts = state[RENDER_TRIALS].under(crawl_id, site)
        self._stored = stored

    def _counts_of(self, group: str) -> TrialCounts:
        return self._counts.get(group) or TrialCounts()

    def advice_for(self, url: str, signs: ScriptSigns) -> Advice:
        if signs.need is None:
            return "skip"
        groups = _groups_of(url, signs)
        here = self._counts_of(groups.here)
        anywhere = self._counts_of(groups.anywhere)
        if here.pays:
            return "render"
        trials = _TRIALS[signs.need]
        if here.misses >= trials:
            return "skip"
        if anywhere.pays or (signs.need == "shell" and anywhere.misses < trials):
            return "render"
        is_known_template = anywhere.misses >= trials
        if is_known_template and here.misses:
            return "skip"
        return "trial" if self._can_afford_trial(signs.need, is_known_template=is_known_template) else "skip"

    def _can_afford_trial(self, need: BrowserNeed, *, is_known_template: bool) -> bool:
        for_new, for_known = _ALLOWANCES[need]
        allowance = for_known if is_known_template else for_new
        if allowance is None:
            return True
        spent = self._spent(is_known_template=is_known_template).get(need, 0)
        return spent < allowance + self._stored.skipped // _PAGES_PER_FURTHER_TRIAL

    def _spent(self, *, is_known_template: bool) -> dict[str, int]:
        return self._stored.vain_directories if is_known_template else self._stored.vain_templates

    def take_spot_check(self, *, is_cheap: bool) -> bool:
        """Counts a page that would be skipped. Returns True if it is to be rendered all the same."""
        stored = self._stored
        stored.skipped += 1
        interval = _PAGES_PER_SPOT_CHECK * 2**stored.vain_spot_checks
        if stored.skipped - stored.last_spot_check < interval or not is_cheap:
            return False
        stored.last_spot_check = stored.skipped
        return True

    def learn(self, url: str, signs: ScriptSigns, gain: Gain, *, is_spot_check: bool) -> None:
        if signs.need is None:
            return
        stored = self._stored
        groups = _groups_of(url, signs)
        # What adds the same to page after page is a notice about cookies, or a footer.
        anywhere = self._counts_of(groups.anywhere)
        is_notice = gain.side_growth > 0 and gain.side_growth == anywhere.last_side_growth
        has_gained = bool(gain) and not is_notice
        if is_spot_check:
            stored.vain_spot_checks = 0 if has_gained else stored.vain_spot_checks + 1
        elif not has_gained and self.advice_for(url, signs) == "trial":
            is_known_template = anywhere.misses >= _TRIALS[signs.need]
            increment(self._spent(is_known_template=is_known_template), signs.need)

        for group in groups:
            counts = self._counts_of(group)
            if has_gained and not counts.pays:
                counts = TrialCounts()  # The group gets a fresh start.
            if has_gained:
                counts.gains += 1
            else:
                counts.misses += 1
            if is_notice:
                counts.gains = max(counts.gains - 1, 0)  # The page before gained no more than this one.
            counts.last_side_growth = gain.side_growth
            self._counts.put(group, value=counts)


def _groups_of(url: str, signs: ScriptSigns) -> _Groups:
    directory = split(url).directory
    return _Groups(
        here=digest(directory, signs.template, signs.need, size=8),
        anywhere=digest(signs.template, signs.need, size=8),
    )
