"""Warns of an --include or a --keep that can match no link of a crawl."""

import re
import shlex
from collections.abc import Sequence

from trotline.agents.web.scope import Scope, root_of
from trotline.agents.web.urls import readable, resolve
from trotline.schemas.options import CrawlOptions

_WILDCARD = re.compile(r"[*?\[]")
_SCHEMES = ("http://", "https://")
_ORIGIN_AND_PATH = re.compile(r"https?://[^/]+/")
# A glob has no use for these, but a regular expression does.
_SIGN_OF_A_REGEX = re.compile(r"\\[dws./]|^\^|\$$|/\.[*+]|^\.[*+]")


def include_warnings(options: CrawlOptions, seeds: Sequence[str]) -> list[str]:
    if not options.include and not options.keep:
        return []
    scope = Scope(options)
    scope.roots.update(filter(None, [root_of(seed, options.scope) for seed in seeds]))
    warnings = []
    for option, globs in (("--include", options.include), ("--keep", options.keep)):
        for glob in globs:
            problem = _problem_with(glob, scope, option)
            if problem:
                warnings.append(f"{option} {shlex.quote(glob)} can never match: {problem}.")
    return warnings


def _problem_with(glob: str, scope: Scope, option: str) -> str | None:
    if _SIGN_OF_A_REGEX.search(glob):
        return "it is a glob, in which * stands for any text, and not a regular expression"
    if "#" in glob:
        return "a link's # and what follows it are dropped"

    start = _WILDCARD.split(glob)[0]
    if not any(scheme.startswith(start[: len(scheme)]) for scheme in _SCHEMES):
        suggestion = f"*{glob}" if "*" in glob else f"*{glob}*"
        return f"it is matched against the whole URL, so write {shlex.quote(suggestion)}"
    if start == glob and not _ORIGIN_AND_PATH.match(glob):
        return f"it has no wildcard, so write {shlex.quote(glob + '*')}"

    url = resolve(start, "") if _ORIGIN_AND_PATH.match(start) else None
    if url and scope.kind != "seeds" and not _may_be_in_scope(url, scope):
        return f"it lies outside --scope {scope.kind}, which {option} only narrows; add a seed there"
    return None


def _may_be_in_scope(start: str, scope: Scope) -> bool:
    """Whether any URL that starts like this one is in scope."""
    if scope.reaches(start):
        return True
    bare_start = readable(start).partition("://")[2].removeprefix("www.")
    return any(readable(root).startswith(bare_start) for root in scope.roots)
