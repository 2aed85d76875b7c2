"""Says which heading each of a page's links stands under."""

from bisect import bisect_left
from collections import defaultdict

from trotline.agents.reader.html.dom.document import Document
from trotline.agents.reader.html.links.targets import Targets

_HEADING_TAGS = ("h1", "h2", "h3", "h4", "h5", "h6")
_MAX_HEADING_LENGTH = 100
_MAX_ANCHORS = 5000


def urls_by_heading(document: Document, targets: Targets) -> dict[str, set[str]]:
    """Only the nearest heading above a link counts."""
    headings = [element for tag in _HEADING_TAGS for element in document.named(tag)]
    blocks = sorted(element.start for element in headings if element.end > element.start)
    urls: defaultdict[str, set[str]] = defaultdict(set)
    for anchor in document.anchors[:_MAX_ANCHORS]:
        headings_above = bisect_left(blocks, anchor.start)
        url = targets.of_link(anchor.get("href")) if headings_above else None
        if url:
            heading = document.block_texts[blocks[headings_above - 1]]
            urls[heading[:_MAX_HEADING_LENGTH]].add(url)
    return dict(urls)
