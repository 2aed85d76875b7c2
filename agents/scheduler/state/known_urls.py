"""Goes through all of a crawl's URLs in one partition, over as many commits as that takes."""

from itertools import islice

from trotline.agents.scheduler.frontier.crawl_url import CRAWL_URLS
from trotline.agents.transaction import Transaction

SCANNED_PER_COMMIT = 5000


def next_url_ids(tx: Transaction, crawl_id: str, after: str) -> list[str]:
    """Returns the ids for one commit. If they are fewer than `SCANNED_PER_COMMIT`, they are the last."""
    urls = tx[CRAWL_URLS].under(crawl_id)
    later_ids = (url_id for url_id in urls.scan(start=after) if url_id != after)
    return list(islice(later_ids, SCANNED_PER_COMMIT))
