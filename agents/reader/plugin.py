"""Runs the operator's own functions on each page and link.

They run in the reader, so what they return is stored in the verdict, and a replay does not need them.
"""

import copy
import difflib
import importlib
import inspect
import math
import runpy
from collections.abc import Callable, Mapping
from dataclasses import dataclass, field
from typing import Any, get_args

import orjson

from trotline.agents.web.formats import media_type_as_read
from trotline.schemas.errors import UsageError
from trotline.schemas.links import Link
from trotline.schemas.public import PageClass
from trotline.schemas.verdicts import Page, Verdict

MAX_BONUS = 10.0  # With this limit, a seed still comes before any link.
MAX_EXTRA_BYTES = 256 << 10
_SHOWN_ERROR_LENGTH = 300
# Each function that a plug-in may define, in the order in which they run.
_SIGNATURES = {
    "classify": "classify(page)",
    "score": "score(link, page)",
    "follow_link": "follow_link(link, page)",
    "record_fields": "record_fields(page)",
}
_MIN_LIKENESS = 0.75
_CLASSES: tuple[PageClass, ...] = get_args(PageClass)


@dataclass(frozen=True)
class PluginPage:
    """A page as a plug-in sees it."""

    url: str
    html: str
    title: str | None
    text: str | None
    language: str | None
    page_class: PageClass
    probabilities: dict[PageClass, float]
    relevance: float
    author: str | None = None
    published: str | None = None
    canonical: str | None = None
    json_ld: list[dict[str, Any]] = field(default_factory=list)
    items: list[dict[str, Any]] = field(default_factory=list)
    content_type: str = "text/html"
    depth: int = 0
    found_on: str | None = None
    meta: dict[str, Any] = field(default_factory=dict)  # The seed's.


@dataclass(frozen=True)
class PluginLink:
    url: str
    anchor: str
    aside: bool  # The link is outside the page's main text.


def _plugin_page(verdict: Verdict, html: str, page: Page) -> PluginPage:
    """It holds copies, so that a plug-in which changes them does not change the record."""
    request = verdict.request
    return PluginPage(
        url=request.url,
        html=html,
        title=page.title,
        text=page.text,
        language=page.language,
        page_class=page.page_class,
        probabilities=dict(page.probabilities),
        relevance=page.relevance,
        author=page.author,
        published=page.published,
        canonical=page.canonical,
        json_ld=copy.deepcopy(page.json_ld),
        items=copy.deepcopy(page.extracted.items) if page.extracted else [],
        content_type=media_type_as_read(verdict.media_type, request.url),
        depth=request.depth,
        found_on=request.found_on or None,
        meta=copy.deepcopy(request.meta),
    )


def _probabilities(result: object) -> dict[PageClass, float]:
    """Takes what `classify` returned: a class, or a weight for each of some classes."""
    given: Any = {result: 1.0} if isinstance(result, str) else result
    if isinstance(given, Mapping) and given.keys() <= set(_CLASSES):
        weights = {name: float(given.get(name, 0)) for name in _CLASSES}
        total = sum(weights.values())
        if min(weights.values()) >= 0 and 0 < total < math.inf:
            return {name: round(weight / total, 4) for name, weight in weights.items()}
    raise ValueError(
        f"it gave {result!r:.80}, not None, one of {', '.join(_CLASSES)}, or their probabilities"
    )


def _bonus(result: Any) -> float:
    """Takes what `score` returned: a number or None."""
    bonus = float(result or 0)
    if math.isnan(bonus):
        raise ValueError("it gave NaN, not a number")
    return round(min(max(bonus, -MAX_BONUS), MAX_BONUS), 4)


def _extra(result: object) -> dict[str, Any]:
    """Takes what `record_fields` returned, and returns it as JSON would hold it."""
    if not isinstance(result, Mapping):
        raise ValueError(f"it gave {result!r:.80}, not a dict or None")
    encoded = orjson.dumps(dict(result), option=orjson.OPT_SERIALIZE_NUMPY)
    if len(encoded) > MAX_EXTRA_BYTES:
        raise ValueError(f"it gave {len(encoded):,} bytes of JSON, and the limit is {MAX_EXTRA_BYTES:,}")
    extra: dict[str, Any] = orjson.loads(encoded)
    return extra


def _links_in(verdict: Verdict) -> list[Link]:
    if verdict.page:
        return verdict.page.links
    if verdict.sitemap:
        return verdict.sitemap.pages
    return []


def _namespace_of(name: str) -> Mapping[str, Any]:
    if name.endswith(".py"):
        return runpy.run_path(name)
    return vars(importlib.import_module(name))


def _is_like(name: str, hook: str) -> bool:
    """Finds the likes of `clasify`, `followLink`, `score_link` and `fields`."""
    name = name.lower()
    if difflib.SequenceMatcher(a=name, b=hook).ratio() >= _MIN_LIKENESS:
        return True
    return hook in name.split("_") or (name != "link" and name in hook.split("_"))


def _misspelt_hooks(namespace: Mapping[str, Any], missing: list[str]) -> list[str]:
    """Returns a hint for each of the plug-in's own functions that is named nearly like a hook it lacks."""
    hints = []
    for name, value in namespace.items():
        is_own_function = inspect.isfunction(value) and value.__module__ == namespace.get("__name__")
        if not is_own_function or name.startswith("_") or name in _SIGNATURES:
            continue
        for hook in missing:
            if _is_like(name, hook):
                hints.append(f"Trotline never calls {name}; did you mean {_SIGNATURES[hook]}?")
    return hints


def _describe(error: BaseException) -> str:
    text = f"{type(error).__name__}: {error}"
    encodable = text.encode(errors="replace").decode()  # A lone surrogate could not be stored.
    return encodable[:_SHOWN_ERROR_LENGTH]


@dataclass(frozen=True)
class Plugin:
    hooks: dict[str, Callable[..., object]]
    warnings: list[str] = field(default_factory=list)

    @classmethod
    def load(cls, name: str) -> "Plugin":
        """`name` is a file that ends in .py, or a module."""
        try:
            namespace = _namespace_of(name)
        except (Exception, SystemExit) as error:
            raise UsageError(
                f"cannot load the plug-in {name}: {type(error).__name__}: {error}; "
                "give --plugin a .py file, or a module that is installed beside Trotline"
            ) from None
        hooks = {hook: namespace[hook] for hook in _SIGNATURES if callable(namespace.get(hook))}
        hints = _misspelt_hooks(namespace, missing=[hook for hook in _SIGNATURES if hook not in hooks])
        if not hooks:
            error_text = f"the plug-in {name} must define {' or '.join(_SIGNATURES.values())}"
            raise UsageError(". ".join([error_text, *hints]))
        return cls(hooks, [f"{name}: {hint}" for hint in hints])

    def apply(self, verdict: Verdict, html: str) -> None:
        """Runs each hook. One that fails changes nothing, and the verdict reports the error."""
        for name, hook in self.hooks.items():
            page = _plugin_page(verdict, html, verdict.page) if verdict.page else None
            try:
                _RUNNERS[name](hook, verdict, page)
            except (Exception, SystemExit) as error:
                url = verdict.request.url
                verdict.reader_error = f"the plug-in's {name} failed on {url}: {_describe(error)}"


def _classify(hook: Callable[..., object], verdict: Verdict, plugin_page: PluginPage | None) -> None:
    page = verdict.page
    # A bot wall slows its site down, and a plug-in must not be able to undo that.
    if page is None or page.junk_kind == "bot-wall":
        return
    result = hook(plugin_page)
    if result is None:
        return
    page.probabilities = _probabilities(result)
    page.page_class = max(_CLASSES, key=page.probabilities.__getitem__)
    page.confidence = page.probabilities[page.page_class]
    page.reasons = ["the plug-in says so"]
    if page.page_class != "junk":
        page.junk_kind = None


def _ask_of_each_link(hook: Callable[..., object], verdict: Verdict, page: PluginPage | None) -> list[object]:
    """No link is changed until the hook has answered for all, in case it fails on a later one."""
    return [hook(PluginLink(link.url, link.anchor, link.aside), page) for link in _links_in(verdict)]


def _score(hook: Callable[..., object], verdict: Verdict, page: PluginPage | None) -> None:
    bonuses = [_bonus(result) for result in _ask_of_each_link(hook, verdict, page)]
    for link, bonus in zip(_links_in(verdict), bonuses, strict=True):
        link.bonus = bonus


def _follow_link(hook: Callable[..., object], verdict: Verdict, page: PluginPage | None) -> None:
    # A function that falls off its end has no opinion, and must not end the crawl by that.
    drops = [result is not None and not result for result in _ask_of_each_link(hook, verdict, page)]
    for link, is_dropped in zip(_links_in(verdict), drops, strict=True):
        if is_dropped:
            link.role = "dropped"


def _record_fields(hook: Callable[..., object], verdict: Verdict, page: PluginPage | None) -> None:
    if verdict.page is None:
        return
    result = hook(page)
    if result is not None:
        verdict.page.extra = _extra(result)


_RUNNERS = {
    "classify": _classify,
    "score": _score,
    "follow_link": _follow_link,
    "record_fields": _record_fields,
}
