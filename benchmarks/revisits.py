"""Measures how soon a standing crawl's rule sees a change, against one interval with the same requests.

uv run python -m benchmarks.revisits

Each simulated site has lists that gain articles, and pages in directories that are edited at random times.
The seed sets a site's size and rates. A delay is the time from a change to the next visit, after a warm-up.
"""

import argparse
import bisect
import heapq
import math
import random
import statistics
from collections import defaultdict
from typing import NamedTuple

from trotline.agents.scheduler.scoring.change_rates import History, PageKind, learn, next_visit
from trotline.schemas.options import RevisitBounds

_HOUR = 3600
_DAY = 86_400
_WARM_UP = 15 * _DAY
_END = 60 * _DAY
_BOUNDS = {
    "10m..7d": RevisitBounds(600, 7 * _DAY),
    "10m..30d": RevisitBounds(600, 30 * _DAY),
    "1h..30d": RevisitBounds(_HOUR, 30 * _DAY),
}


class Page(NamedTuple):
    kind: PageKind
    directory: int
    changed_at: list[float]


class Outcome(NamedTuple):
    requests: int
    mean_delay: float


def _change_times(rng: random.Random, per_day: float, *, is_by_day: bool) -> list[float]:
    """If `is_by_day`, all changes fall within ten hours of each day."""
    times = []
    day = rng.expovariate(per_day)
    while day * _DAY < _END:
        whole_days, part = divmod(day, 1)
        times.append(whole_days * _DAY + part * (10 * _HOUR if is_by_day else _DAY))
        day += rng.expovariate(per_day)
    return times


def make_site(seed: int) -> list[Page]:
    rng = random.Random(seed)
    is_by_day = rng.random() < 0.5
    pages = []
    for _ in range(rng.randint(5, 15)):
        per_day = rng.lognormvariate(math.log(8), 1)
        pages.append(Page("list", 0, _change_times(rng, per_day, is_by_day=is_by_day)))
    for directory in range(rng.randint(6, 14)):
        # Most directories are nearly still, and a few change every few days.
        usual_per_day = 0.001 * 300 ** (rng.random() ** 1.5)
        for _ in range(rng.randint(50, 350)):
            per_day = rng.lognormvariate(math.log(usual_per_day), 0.8)
            pages.append(Page("content", directory, _change_times(rng, per_day, is_by_day=is_by_day)))
    return pages


def crawl(pages: list[Page], bounds: RevisitBounds) -> Outcome:
    """Visits each page when the scheduler's rule says, until every change has been seen."""
    histories = [History() for _ in pages]
    groups: defaultdict[tuple[PageKind, int], History] = defaultdict(History)
    # A first visit has no earlier one. The first visits are a second apart.
    due: list[tuple[float, int, float | None]] = [(number, number, None) for number in range(len(pages))]
    requests = 0
    delays: list[float] = []
    while due:
        now, number, visited_at = heapq.heappop(due)
        page = pages[number]
        group = groups[page.kind, page.directory]
        if visited_at is not None:
            first = bisect.bisect(page.changed_at, visited_at)
            seen = page.changed_at[first : bisect.bisect(page.changed_at, now)]
            delays += [now - changed_at for changed_at in seen if changed_at > _WARM_UP]
            learn(histories[number], group, page.kind, bounds, now - visited_at, has_changed=bool(seen))
        if now < _END:
            if now > _WARM_UP:
                requests += 1
            interval = next_visit(histories[number], group, page.kind, bounds, None).interval
            heapq.heappush(due, (now + interval, number, now))
    return Outcome(requests, statistics.mean(delays))


def delay_ratio(pages: list[Page], bounds: RevisitBounds) -> tuple[float, float]:
    """Returns the ratio of the mean delays, and the requests for each page and day."""
    learnt = crawl(pages, bounds)
    interval = len(pages) * (_END - _WARM_UP) / learnt.requests
    # With one interval and no tie to the time of day, a change waits for half of it on average.
    return learnt.mean_delay / (interval / 2), _DAY / interval


def main() -> None:
    parser = argparse.ArgumentParser(
        description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter
    )
    parser.add_argument("--first-seed", type=int, default=1000, help="tune only on seeds under 1000")
    parser.add_argument("--sites", type=int, default=20)
    options = parser.parse_args()
    sites = [make_site(options.first_seed + number) for number in range(options.sites)]
    for name, bounds in _BOUNDS.items():
        ratios, requests = zip(*(delay_ratio(site, bounds) for site in sites), strict=True)
        spread = f"{min(ratios):.2f} to {max(ratios):.2f}"
        print(
            f"--revisit {name}: {statistics.mean(ratios):.3f} of one interval's delay ({spread}), "
            f"at {statistics.mean(requests):.2f} requests for each page and day"
        )


if __name__ == "__main__":
    main()
