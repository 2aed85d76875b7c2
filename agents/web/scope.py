"""Decides which links a crawl follows."""

import copy
import fnmatch
import re
from collections.abc import Iterable, Iterator

from trotline.agents.web.file_formats import has_document_extension
from trotline.agents.web.formats import has_ignored_extension
from trotline.agents.web.trap_patterns import is_growing_url
from trotline.agents.web.urls import Url, readable, split, unify_escapes
from trotline.schemas.options import CrawlOptions, ScopeKind

SCOPE_FILTER_REASONS = ("out-of-scope", "excluded", "not-included", "not-a-page", "trap-growth")
# A folder's name may have a dot too, as /manual/3.0.beta and /docs/tides.js do.
_FILE_NAME = re.compile(
    r"[^/]*\.(?:[sxjp]?html?|php\d?|as[phm]x?|jsp[ax]?|jsf|do|action|cfm|cgi|pl|dll|page"
    r"|md|txt|xml|rss|rdf|atom|gz|pdf|docx?|xlsx?)$",
    re.IGNORECASE,
)


def _without_www(url: Url) -> str:
    return url.authority.removeprefix("www.")


def root_of(seed: str, kind: ScopeKind) -> str | None:
    """Returns the prefix, host or site that a seed adds to the scope. The other kinds have no roots."""
    url = split(seed)
    if kind == "prefix":
        # /docs, /docs/ and /docs/index.html all mean /docs and what is under it.
        directory = _FILE_NAME.sub("", url.path)
        return _without_www(url) + unify_escapes(directory).rstrip("/")
    if kind == "site":
        port = url.authority.removeprefix(url.host)
        return url.site + port
    if kind == "host":
        return _without_www(url)
    return None


def _prefixes(url: Url) -> Iterator[str]:
    prefix = _without_www(url)
    yield prefix
    for segment in unify_escapes(url.path).split("/")[1:]:
        prefix = f"{prefix}/{segment}"
        yield prefix


def is_under(link: str, prefix: str) -> bool:
    """The prefix is in the form that `root_of` gives."""
    return prefix in _prefixes(split(link))


def matches(glob: str, link: str) -> bool:
    """Matches a glob against the whole URL, both as it is sent and with its percent-encoding undone."""
    return fnmatch.fnmatchcase(link, glob) or fnmatch.fnmatchcase(readable(link), glob)


def _matches_any(globs: Iterable[str], link: str) -> bool:
    return any(matches(glob, link) for glob in globs)


class Scope:
    def __init__(self, options: CrawlOptions) -> None:
        self.kind = options.scope
        self.roots: set[str] = set()
        self._further_roots: frozenset[str] = frozenset()
        self._include = options.include
        self._exclude = options.exclude
        self._follows_documents = options.documents

    def with_roots(self, roots: Iterable[str]) -> "Scope":
        """Returns a scope that has these roots too. Ours can be very many, so they are not copied."""
        missing = frozenset(root for root in roots if not self._has_root(root))
        if not missing:
            return self
        wider = copy.copy(self)
        wider._further_roots |= missing
        return wider

    def _has_root(self, root: str | None) -> bool:
        return root in self.roots or root in self._further_roots

    def excludes(self, link: str) -> bool:
        return _matches_any(self._exclude, link)

    def includes_by_name(self, link: str, name: str) -> bool:
        """Whether an --include matches the link, and spells out that part of it. `name` is in lower case."""
        return any(name in glob.lower() and matches(glob, link) for glob in self._include)

    def reaches(self, link: str) -> bool:
        """Whether the link is under one of the roots."""
        if self.kind == "any":
            return True
        if self.kind == "prefix":
            return any(map(self._has_root, _prefixes(split(link))))
        return self._has_root(root_of(link, self.kind))

    def filtered(self, link: str) -> str | None:
        """Returns the reason not to follow a link, whatever the roots are, or None if there is none."""
        if self.excludes(link):
            return "excluded"
        if self._include and not _matches_any(self._include, link):
            return "not-included"
        path = split(link).path
        if has_ignored_extension(path) and not (self._follows_documents and has_document_extension(path)):
            return "not-a-page"
        if is_growing_url(link):
            return "trap-growth"
        return None

    def filter_reason(self, link: str, *, redirect_of_seed: bool = False) -> str | None:
        """Returns the reason not to follow a link, or None if it is followed."""
        if not redirect_of_seed:
            return self.filtered(link) if self.reaches(link) else "out-of-scope"

        # The target of a seed's redirect stands for the seed, which is followed whatever --include says.
        if self.kind != "seeds" and not self.reaches(link):
            return "out-of-scope"
        if self.excludes(link):
            return "excluded"
        return None
