"""Removes the rows of deleted crawls from a partition's state, as many as one commit can take at a time.

The crawl's messages in the compacted topics get tombstones, so the broker removes those too.
"""

import itertools
import re

from trotline.agents.transaction import Transaction
from trotline.schemas.journal import CrawlPurged
from trotline.schemas.status import preview_key, site_key
from trotline.streams.state.store import State
from trotline.streams.state.tables import AS_BYTES, Table
from trotline.streams.topics import Topic

_KEYS_PER_COMMIT = 2000
# A key of the table of site queues. Each site that the crawl has known has one.
_SITE_QUEUE_KEY = re.compile(rb"crawl/[^/]+/site/([^/]+)/lane")

# The crawls that are being purged, each with the last key that was removed. The purge goes on from that key,
# because RocksDB is slow to step over deleted ones.
PURGES = Table("purges", "purge/{crawl_id}", AS_BYTES)


def crawl_prefix(crawl_id: str) -> bytes:
    """A table's rows are removed with their crawl if its key pattern begins with this."""
    return f"crawl/{crawl_id}/".encode()


class Purge:
    def __init__(self, state: State) -> None:
        self.pending = list(state[PURGES].scan())  # Crawl ids.

    def add(self, tx: Transaction, crawl_id: str) -> None:
        if crawl_id not in self.pending:
            self.pending.append(crawl_id)
            tx[PURGES].put(crawl_id, value=b"")

    def advance(self, tx: Transaction) -> None:
        if not self.pending or tx.is_full:
            return
        crawl_id = self.pending[0]
        last_removed = tx[PURGES].get(crawl_id) or b""
        remaining = tx.state.scan(crawl_prefix(crawl_id), start=last_removed)
        keys = list(itertools.islice(remaining, _KEYS_PER_COMMIT))
        for key in keys:
            tx.state.put(key, None)
            site_queue = _SITE_QUEUE_KEY.fullmatch(key)
            if site_queue:
                tx.send_tombstone(Topic.SITES, site_key(crawl_id, site_queue[1].decode()))

        if keys:
            tx[PURGES].put(crawl_id, value=keys[-1])
        else:
            # Only the coordinator's partition has the crawl's own status, but a spare tombstone does no harm.
            tx.send_tombstone(Topic.STATUS, crawl_id)
            tx.send_tombstone(Topic.STATUS, preview_key(crawl_id, tx.partition))
            tx[PURGES].delete(crawl_id)
            self.pending.remove(crawl_id)
            tx.log_decision(CrawlPurged(crawl_id=crawl_id))
