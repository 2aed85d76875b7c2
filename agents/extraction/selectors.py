"""CSS selectors as soupsieve reads them, run by lexbor.

Lexbor lacks `:scope` and `:contains()`. The elements that those mean get an attribute for the time being,
and the selector asks for that.
"""

import re
from collections.abc import Iterator
from dataclasses import dataclass
from functools import cache, lru_cache

from selectolax.lexbor import LexborHTMLParser, LexborNode, SelectolaxError

from trotline.schemas.errors import UsageError
from trotline.schemas.wire import digest

MARK = "data-trotline-"
MAX_SELECTOR_LENGTH = 2000
_MAX_NESTING, _MISSES_TO_LOOK = 4, 20
_SCOPE = f"{MARK}scope"
_STRING = r""""(?:[^"\\]|\\.)*"|'(?:[^'\\]|\\.)*'"""
_TOKEN = re.compile(
    rf"""(?P<contains>:(?:-soup-)?contains(?P<own>-own)?\((?P<texts>(?:{_STRING}|[^()"'])*)\))
    |(?P<attribute>\[(?:{_STRING}|[^\]"'])*\])|{_STRING}|\\[0-9a-f]{{1,6}}\s?|\\.|:?[\w-]+|\s*[>+~,]\s*|\s+|.""",
    re.VERBOSE | re.IGNORECASE | re.DOTALL,
)
_ESCAPE = re.compile(r"\\(?:([0-9a-fA-F]{1,5})\s?|(.))", re.DOTALL)
_LOOKS_LIKE_XPATH = re.compile(r"\s*\(?\.?/|.*\[@")


@dataclass(frozen=True)
class Selector:
    written: str
    css: str
    # Each is an attribute, a text, and whether that must be the element's own.
    needles: tuple[tuple[str, str, bool], ...]
    is_scoped: bool


def quoted(text: str) -> str:
    return '"' + re.sub(r'(["\\])', r"\\\1", text).replace("\n", r"\a ") + '"'


def _unquoted(text: str) -> str:
    return _ESCAPE.sub(
        lambda m: m[2] or chr(int(m[1], 16) or 0xFFFD), text[1:-1] if text[0] in "\"'" else text
    )


def _alternatives(written: str) -> list[list[re.Match[str]]]:
    found: list[list[re.Match[str]]] = [[]]
    depth = 0
    for token in _TOKEN.finditer(written.strip()):
        depth += (token[0] == "(") - (token[0] == ")")
        if token[0] in ("[", '"', "'") or not 0 <= depth <= _MAX_NESTING:
            break
        if token[0].strip() == "," and not depth:
            found.append([])
        else:
            found[-1].append(token)
    else:
        if not depth:
            return found
    raise UsageError(
        f"the selector {written!r} has a bracket or quote that is not closed, or over {_MAX_NESTING} levels"
    )


def steps_of(written: str) -> list[str]:
    """Ever longer beginnings of its first alternative: "ul", "ul > li", "ul > li.sale"."""
    steps, text, depth = [], "", 0
    for token in (each[0] for each in _alternatives(written)[0]):
        starts_step = token.strip() in ("", ">", "+", "~") or token[0] in ".#[:"
        if starts_step and not depth and text and text[-1] not in " >+~":
            steps.append(text)
        depth += (token == "(") - (token == ")")
        text += token
    return [*steps, text]


@cache
def _empty_page() -> LexborHTMLParser:
    return LexborHTMLParser("<p>")


@lru_cache(maxsize=5000)
def selector_of(written: str) -> Selector:
    if not 0 < len(written.strip()) <= MAX_SELECTOR_LENGTH:
        raise UsageError(
            f"a selector has 1 to {MAX_SELECTOR_LENGTH:,} characters; leave it out to mean the element itself"
        )
    needles: list[tuple[str, str, bool]] = []

    def translated(token: re.Match[str]) -> str:
        if token["contains"]:
            texts = map(_unquoted, re.findall(rf"{_STRING}|[^\s,]+", token["texts"]))
            new = [(MARK + digest(text, token["own"], size=6), text, bool(token["own"])) for text in texts]
            needles.extend(new)
            return f":is({','.join(f'[{mark}]' for mark, _, _ in new)})"
        if token["attribute"] and re.match(r"\[[\w\s-]+!=", token[0]):
            return f":not({token[0].replace('!=', '=', 1)})"
        return f"[{_SCOPE}]" if token[0].lower() == ":scope" else token[0]

    parts = ["".join(map(translated, tokens)) for tokens in _alternatives(written)]
    parts = [f"[{_SCOPE}]{part}" if part.startswith(">") else part for part in parts]
    # A browser puts a tbody around rows, which a selector that was written for the raw HTML does not know.
    parts += [
        new
        for part in parts
        if (new := re.sub(r"(?<!tbody)(?<!tbody )>\s*tr\b", "> tbody > tr", part)) != part
    ]
    try:
        _empty_page().css(css := ",".join(parts))
    except (SelectolaxError, UnicodeError):
        fix = "check its spelling"
        if _LOOKS_LIKE_XPATH.match(written):
            fix = "it looks like XPath; write it as CSS, such as div.price"
        elif "::" in written:
            fix = 'leave out the part from "::", and use the type "text" or "attribute"'
        raise UsageError(f"{written!r} is not a CSS selector: {fix}") from None
    return Selector(written, css, tuple(needles), _SCOPE in css)


class Finder:
    """Finds elements in one page. As a context manager, it leaves the tree as it found it."""

    def __init__(self, tree: LexborHTMLParser) -> None:
        assert tree.root
        self.root = tree.root
        self._marked: dict[str, list[LexborNode]] = {}
        self._misses: dict[str, int] = {}
        self._absent: set[str] = set()  # selectors that match nowhere on the page

    def __enter__(self) -> "Finder":
        return self

    def __exit__(self, *error: object) -> None:
        for mark, nodes in self._marked.items():
            for node in nodes:
                del node.attrs[mark]

    def _holding(self, text: str) -> Iterator[LexborNode]:
        waiting = [self.root]
        while waiting:
            if (node := waiting.pop()).is_element_node and text in node.text():
                yield node
                waiting += node.iter()

    def _mark(self, mark: str, text: str, own: bool) -> None:
        self._marked[mark] = [
            node for node in self._holding(text) if not own or text in node.text(deep=False)
        ]
        for node in self._marked[mark]:
            node.attrs[mark] = ""

    def all(self, selector: Selector, within: LexborNode | None = None) -> list[LexborNode]:
        """In the page's order. With `within`, only its descendants."""
        if selector.css in self._absent:
            return []
        for needle in selector.needles:
            if needle[0] not in self._marked:
                self._mark(*needle)
        start = within or self.root
        if selector.is_scoped:
            start.attrs[_SCOPE] = ""
        found = start.css(selector.css)
        if selector.is_scoped:
            del start.attrs[_SCOPE]
        if "," in selector.css:  # lexbor gives an element once for each alternative that it matches
            found = list({node.mem_id: node for node in found}.values())
        return found[1:] if within and found and found[0].mem_id == within.mem_id else found

    def first(self, selector: Selector, within: LexborNode) -> LexborNode | None:
        if selector.css in self._absent or within.first_child is None:
            return None
        if not selector.needles and not selector.is_scoped:
            if (found := within.css_first(selector.css)) is None:
                self._misses[selector.css] = misses = self._misses.get(selector.css, 0) + 1
                if misses == _MISSES_TO_LOOK and self.root.css_first(selector.css) is None:
                    self._absent.add(selector.css)
            if found is None or found.mem_id != within.mem_id:
                return found
        return next(iter(self.all(selector, within)), None)
