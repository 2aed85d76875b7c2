"""Each function that a plug-in may have: trotline crawl URL --plugin plugin.py"""

import re

from trotline import PluginLink, PluginPage


def classify(page: PluginPage) -> str | None:
    """None leaves the page to Trotline's model."""
    return "junk" if re.search("no longer available|已下架", page.text or "") else None


def score(link: PluginLink, page: PluginPage | None) -> float:
    """This is added to the link's score, of which about 1 is usual. A sitemap's links come with no page."""
    year = re.search(r"/(20\d\d)/", link.url)
    return (int(year[1]) - 2025) / 4 if year else 0


def follow_link(link: PluginLink, page: PluginPage | None) -> bool:
    """False drops the link."""
    return link.anchor not in ("Print", "打印")


def record_fields(page: PluginPage) -> dict[str, object]:
    """These go into the record's `extra`."""
    return {"characters": len(page.text or ""), "year": (page.published or "")[:4]}
