"""Takes the links of one answer to their frontiers."""

from collections import defaultdict

from msgspec.structs import replace

from trotline.agents.scheduler.lane import Lane
from trotline.agents.scheduler.share import Share
from trotline.agents.step import Step, how_many_fit
from trotline.agents.web.urls import split
from trotline.schemas.pages import Link, Urls
from trotline.streams.topics import partition_of


def route(step: Step, share: Share, lane: Lane, links: list[Link], found: Urls) -> list[float]:
    """Returns how much the site's own URLs rose. What does not fit this commit goes by Kafka."""
    by_partition: defaultdict[int, list[Link]] = defaultdict(list)
    own: list[Link] = []
    for link in links:
        if (site := split(link.url).site) == lane.site:
            own.append(link)
        else:
            by_partition[partition_of(site, step.partitions)].append(link)
    fit = how_many_fit(own, found.meta)
    rises = [lane.frontier.add(link, found, share.crawl.definition.options) for link in own[:fit]]
    if own[fit:]:
        by_partition[step.journal.partition] += own[fit:]
    for partition, some in by_partition.items():
        step.send_urls(partition, split(some[0].url).site, replace(found, links=some), share.account.sent)
    return rises
