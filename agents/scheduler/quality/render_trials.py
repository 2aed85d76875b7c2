"""Learns for `--render auto` where a browser adds text or links.

Pages are grouped by their directory, their template and their `BrowserNeed`. A group's first pages are
rendered as a trial, and the rest only if that paid. A template that was of no use in one directory gets no
trial in the next, but now and then one of the site's skipped pages is rendered as a spot check.
"""

from typing import Literal, NamedTuple

import msgspec

from trotline.agents.web.urls import split
from trotline.schemas.rendering import BrowserNeed, ScriptSigns
from trotline.schemas.wire import digest
from trotline.streams.state.store import State
from trotline.streams.state.tables import Table, as_json

Advice = Literal["render", "trial", "skip"]

# How many of a group's pages must be rendered in vain before the rest are skipped.
_TRIALS: dict[BrowserNeed, int] = {"shell": 10, "likely": 3, "hinted": 1, "possible": 1}
# A group is rendered as long as one page gains for this many that do not.
_MISSES_PER_GAIN = 4
# A site gets this many vain trials of pages with only weak signs, and one more for each so many pages.
_WEAK_TRIALS: dict[BrowserNeed, int] = {"hinted": 5, "possible": 1}
_PAGES_PER_FURTHER_TRIAL = 500
# The first spot check comes after this many skipped pages. Each one in vain doubles the number.
_PAGES_PER_SPOT_CHECK = 400


class Gain(NamedTuple):
    """What the browser has added to a page."""

    is_in_record: bool = False  # It has changed the main text or the items, or added links.
    side_growth: int = 0  # If not, how many characters it has added beside the main text.

    def __bool__(self) -> bool:
        return self.is_in_record or self.side_growth > 0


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
    vain_trials: dict[str, int] = msgspec.field(default_factory=dict)  # By `BrowserNeed`.


RENDER_TRIALS = Table(
    "render trials", "crawl/{crawl}/site/{site}/render-trials/{group}", as_json(TrialCounts)
)


class RenderTrials:
    def __init__(self, state: State, crawl_id: str, site: str, stored: SiteTrials) -> None:
        self._counts = state[RENDER_TRIALS].under(crawl_id, site)
        self._stored = stored

    def advice_for(self, url: str, signs: ScriptSigns) -> Advice:
        if signs.need is None:
            return "skip"
        here, anywhere = (self._counts.get(group) or TrialCounts() for group in _groups_of(url, signs))
        if here.pays:
            return "render"
        trials = _TRIALS[signs.need]
        if here.misses >= trials:
            return "skip"
        if anywhere.pays or (signs.need == "shell" and anywhere.misses < trials):
            return "render"
        return "trial" if anywhere.misses < trials and self._can_afford_trial(signs.need) else "skip"

    def _can_afford_trial(self, need: BrowserNeed) -> bool:
        if need not in _WEAK_TRIALS:
            return True
        allowed = _WEAK_TRIALS[need] + self._stored.skipped // _PAGES_PER_FURTHER_TRIAL
        return self._stored.vain_trials.get(need, 0) < allowed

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
        last_growth = (self._counts.get(groups[1]) or TrialCounts()).last_side_growth
        is_notice = gain.side_growth > 0 and gain.side_growth == last_growth
        has_gained = bool(gain) and not is_notice
        if is_spot_check:
            stored.vain_spot_checks = 0 if has_gained else stored.vain_spot_checks + 1
        elif not has_gained and self.advice_for(url, signs) == "trial":
            stored.vain_trials[signs.need] = stored.vain_trials.get(signs.need, 0) + 1

        for group in groups:
            counts = self._counts.get(group) or TrialCounts()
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


def _groups_of(url: str, signs: ScriptSigns) -> tuple[str, str]:
    """Returns the page's group, and the group of all such pages in any directory."""
    directory = split(url).directory
    return digest(directory, signs.template, signs.need, size=8), digest(signs.template, signs.need, size=8)
