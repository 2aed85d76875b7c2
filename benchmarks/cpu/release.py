"""Compares this checkout with an earlier release, on what no peer can be compared on."""

from statistics import median
from typing import NamedTuple

from benchmarks.cpu.crawlers import UNPACED, Crawlers
from benchmarks.cpu.meter import idle_share

_ONE_SITE_REPEATS = 80


class Figures(NamedTuple):
    pages_a_second_from_one_site: float
    seconds_to_first_request: float
    seconds_to_exit: float
    idle_percent_of_a_core: float
    kilobytes_kept_for_a_page: float


def _measure(crawlers: Crawlers) -> Figures:
    with crawlers.serving():
        one_site = crawlers.trotline_on_one_site("big", *UNPACED, "--scope=seeds", repeats=_ONE_SITE_REPEATS)
        # The pace leaves out robots.txt and the first page.
        steady = [request.at for request in crawlers.requests()[2:]]
        one_seed = crawlers.trotline("small", *UNPACED, hosts=1)
        first_request_at = crawlers.requests()[0].at
        idle = idle_share(crawlers.python, crawlers.folder)
        many_sites = crawlers.trotline("small", *UNPACED)

    sizes = crawlers.stored_bytes()
    by_topic = [f"{topic} {size / many_sites.pages:,.0f}" for topic, size in sizes.most_common(6)]
    print(f"    bytes for a page, by topic: {', '.join(by_topic)}", flush=True)
    return Figures(
        pages_a_second_from_one_site=(len(steady) - 1) / (steady[-1] - steady[0]),
        seconds_to_first_request=first_request_at - one_seed.usage.began,
        seconds_to_exit=one_site.usage.ended - steady[-1],
        idle_percent_of_a_core=100 * idle,
        kilobytes_kept_for_a_page=sizes.total() / many_sites.pages / 1000,
    )


def compare(checkouts: dict[str, Crawlers], repeats: int) -> None:
    """Measures the checkouts in turn. With two, it also prints the ratio of the first to the second."""
    results: dict[str, list[Figures]] = {name: [] for name in checkouts}
    for _ in range(repeats):
        for name, crawlers in checkouts.items():
            print(f"  {name}:")
            results[name].append(_measure(crawlers))

    for field in Figures._fields:
        print(f"  {field.replace('_', ' ')}:")
        medians = []
        for name, figures in results.items():
            values = [getattr(each, field) for each in figures]
            medians.append(median(values))
            print(f"    {name}: {', '.join(f'{value:.2f}' for value in values)}")
        if len(medians) == 2:
            print(f"    ratio of the medians: {medians[0] / medians[1]:.2f}")
