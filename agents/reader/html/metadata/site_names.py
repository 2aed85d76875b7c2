"""Finds the names that a site goes by, so that they are not taken for a page's title or author."""

import re

from trotline.agents.reader.html.dom.document import Document, Element
from trotline.agents.reader.html.metadata.declared import DeclaredMetadata
from trotline.agents.web.urls import split

_NOT_ALPHANUMERIC = re.compile(r"[\W_]+")
# The href alone decides, so that the answer is the same at each of a page's URLs.
_FRONT_PAGE_HREF = re.compile(r"/(?:index\.\w+)?|(?:https?:)?//(?P<host>[^/]+)/?(?:index\.\w+)?")
_WORDS_FOR_FRONT_PAGE = frozenset(
    "home homepage start startseite accueil inicio início 首页 首頁 ホーム".split()
)
_COPYRIGHT = re.compile(r"©[\d ,–-]{0,20}(?P<holder>[^.,|·©]{1,80})")
_LAST_BLOCKS = 3
_MAX_SEARCHED_LINKS = 12
_MAX_NAME_LENGTH = 60
_MAX_NAME_RUNS = 10


def normalize(text: str) -> str:
    """Keeps only letters and digits, in lower case, so that texts can be compared."""
    return _NOT_ALPHANUMERIC.sub("", text.casefold())


def declared_site_names(declared: DeclaredMetadata, url: str) -> set[str]:
    """Returns the site's domain and the names that the page declares for it, normalized."""
    site = split(url).site
    # Some templates declare each page's headline as the site's name.
    names = [name for name in declared.site_names if len(name) <= _MAX_NAME_LENGTH]
    return {normalize(name) for name in (site, site.partition(".")[0], *names)}


def shown_site_names(document: Document, url: str) -> set[str]:
    """Returns the texts of the first links to the front page, and the holder of the copyright, normalized."""
    links = document.anchors[:_MAX_SEARCHED_LINKS]
    texts = [document.text_of(link, _MAX_NAME_RUNS) for link in links if _leads_to_front_page(link, url)]
    for text in document.block_texts[-_LAST_BLOCKS:]:
        notice = _COPYRIGHT.search(text) if "©" in text else None
        if notice:
            texts.append(notice["holder"])
    return {normalize(text) for text in texts} - _WORDS_FOR_FRONT_PAGE - {""}


def _leads_to_front_page(link: Element, url: str) -> bool:
    match = _FRONT_PAGE_HREF.fullmatch(link.get("href"))
    if not match:
        return link.get("rel") == "home"
    if not match["host"]:
        return True
    own_host = split(url).authority.removeprefix("www.")
    return match["host"].removeprefix("www.") == own_host
