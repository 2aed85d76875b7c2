"""Works out which part of the records topic to read for one crawl."""

from trotline.schemas.status import CrawlStatus, RecordSpan
from trotline.streams.kafka.cluster import Offsets


def record_starts(status: CrawlStatus | None, partitions: int) -> Offsets:
    """Returns, for every partition, an offset that comes before all of the crawl's records."""
    spans = status.record_spans if status else {}
    return {partition: spans.get(partition, RecordSpan()).start for partition in range(partitions)}


def record_ends(status: CrawlStatus | None, topic_ends: Offsets) -> Offsets:
    """Returns, for every partition, an offset that comes after all of the crawl's records so far."""
    # Only once a crawl has finished have all its partitions reported all their records.
    if status is None or status.state != "finished" or not status.record_spans:
        return topic_ends
    ends = dict.fromkeys(topic_ends, 0)
    for partition, span in status.record_spans.items():
        topic_end = topic_ends[partition]
        ends[partition] = topic_end if span.end is None else min(span.end, topic_end)
    return ends
