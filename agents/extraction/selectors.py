"""Translates CSS selectors from the dialect of soupsieve, which Crawl4AI uses, into that of lexbor.

Lexbor lacks `:scope` and `:contains()`. Each is translated into a test for a marker attribute, which
`finder.py` sets for a while on the elements that are meant.
"""

import re
import sys
from dataclasses import dataclass
from functools import cache, lru_cache
from typing import NamedTuple

from selectolax.lexbor import LexborHTMLParser, SelectolaxError

from trotline.schemas.errors import UsageError
from trotline.schemas.wire import digest

MARKER_PREFIX = "data-trotline-"
SCOPE_MARKER = f"{MARKER_PREFIX}scope"
MAX_SELECTOR_LENGTH = 2000
_MAX_NESTING = 4

_STRING = r""""(?:[^"\\]|\\.)*"|'(?:[^'\\]|\\.)*'"""
_TOKEN = re.compile(
    rf"""
      (?P<contains>:(?:-soup-)?contains(?P<own>-own)?\((?P<texts>(?:{_STRING}|[^()"'])*)\))
    | (?P<attribute>\[(?:{_STRING}|[^\]"'])*\])
    | {_STRING}
    | \\[0-9a-f]{{1,6}}\s? | \\.    # an escape
    | :?[\w-]+                      # a name or a pseudo-class
    | \s*[>+~,]\s* | \s+            # a combinator or a comma
    | .
    """,
    re.VERBOSE | re.IGNORECASE | re.DOTALL,
)
# One of these is a token by itself only if nothing closes it.
_UNCLOSED_TOKENS = ("[", '"', "'")
_COMBINATORS = ("", ">", "+", "~")  # Without their spaces, so the descendant combinator is empty.
_CONTAINS_ARGUMENT = re.compile(rf"{_STRING}|[^\s,]+")
_NOT_EQUAL_TEST = re.compile(r"\[[\w\s-]+!=")
_ROW_WITHOUT_TBODY = re.compile(r"(?<!tbody)(?<!tbody )>\s*tr\b")
_SURROGATES = range(0xD800, 0xE000)
_ESCAPE = re.compile(r"\\(?:(?P<hex>[0-9a-fA-F]{1,6})\s?|(?P<character>.))", re.DOTALL)
_SURROGATE = re.compile("[\ud800-\udfff]")
_LOOKS_LIKE_XPATH = re.compile(r"\s*\(?\.?/|.*\[@")

Token = re.Match[str]


class TextCondition(NamedTuple):
    """One argument of a `:contains()`."""

    marker: str  # The attribute that the translated selector tests for.
    text: str
    own_text_only: bool


@dataclass(frozen=True)
class Selector:
    source: str  # As the schema has it.
    css: str  # As lexbor runs it.
    text_conditions: tuple[TextCondition, ...]
    uses_scope: bool


@lru_cache(maxsize=5000)
def compile_selector(source: str) -> Selector:
    """Raises UsageError, with a hint at the fix, if the selector is not valid."""
    if not 0 < len(source.strip()) <= MAX_SELECTOR_LENGTH:
        raise UsageError(
            f"a selector has 1 to {MAX_SELECTOR_LENGTH:,} characters; leave it out to mean the element itself"
        )
    if _SURROGATE.search(source):
        raise UsageError(f"the selector {source!r} has bytes that are not UTF-8; give it as UTF-8 text")
    conditions: list[TextCondition] = []
    alternatives = []
    for tokens in _tokenize(source):
        alternative = "".join([_translate(token, conditions) for token in tokens])
        if alternative.startswith(">"):
            alternative = f"[{SCOPE_MARKER}]{alternative}"
        alternatives.append(alternative)
    css = ",".join(alternatives + _variants_with_tbody(alternatives))
    try:
        _empty_page().css(css)
    except (SelectolaxError, UnicodeError):
        raise UsageError(f"{source!r} is not a CSS selector: {_hint_for(source)}") from None
    return Selector(source, css, tuple(conditions), uses_scope=SCOPE_MARKER in css)


def prefixes_of(source: str) -> list[str]:
    """Returns ever longer beginnings of a selector's first alternative: "ul", "ul > li", "ul > li.sale"."""
    prefixes = []
    prefix = ""
    depth = 0
    for token in _tokenize(source)[0]:
        text = token[0]
        starts_step = text.strip() in _COMBINATORS or text[0] in ".#[:"
        prefix_is_complete = depth == 0 and prefix != "" and prefix[-1] not in " >+~"
        if starts_step and prefix_is_complete:
            prefixes.append(prefix)
        if text == "(":
            depth += 1
        elif text == ")":
            depth -= 1
        prefix += text
    return [*prefixes, prefix]


def css_string(text: str) -> str:
    """Writes a text as a CSS string, in double quotes."""
    escaped = text.replace("\\", "\\\\").replace('"', '\\"').replace("\n", "\\a ")
    return f'"{escaped}"'


def _tokenize(source: str) -> list[list[Token]]:
    """Returns the tokens of each of the selector's comma-separated alternatives."""
    alternatives: list[list[Token]] = [[]]
    depth = 0
    for token in _TOKEN.finditer(source.strip()):
        text = token[0]
        if text == "(":
            depth += 1
        elif text == ")":
            depth -= 1
        if text in _UNCLOSED_TOKENS or not 0 <= depth <= _MAX_NESTING:
            raise _unbalanced(source)
        if depth == 0 and text.strip() == ",":
            alternatives.append([])
        else:
            alternatives[-1].append(token)
    if depth != 0:
        raise _unbalanced(source)
    return alternatives


def _unbalanced(source: str) -> UsageError:
    return UsageError(
        f"the selector {source!r} has a bracket or quote that is not closed, or over {_MAX_NESTING} levels"
    )


def _translate(token: Token, conditions: list[TextCondition]) -> str:
    """Returns the token as lexbor needs it. A `:contains()` also adds its arguments to `conditions`."""
    text = token[0]
    if token["contains"]:
        tests = []
        for argument in _CONTAINS_ARGUMENT.findall(token["texts"]):
            wanted = _unquote(argument)
            marker = MARKER_PREFIX + digest(wanted, token["own"], size=6)
            conditions.append(TextCondition(marker, wanted, own_text_only=bool(token["own"])))
            tests.append(f"[{marker}]")
        return f":is({','.join(tests)})"
    if token["attribute"] and _NOT_EQUAL_TEST.match(text):
        equal_test = text.replace("!=", "=", 1)
        return f":not({equal_test})"
    if text.lower() == ":scope":
        return f"[{SCOPE_MARKER}]"
    return text


def _unquote(text: str) -> str:
    if text[0] in "\"'":
        text = text[1:-1]
    return _ESCAPE.sub(_unescape, text)


def _unescape(escape: re.Match[str]) -> str:
    if escape["character"]:
        return escape["character"]
    code_point = int(escape["hex"], 16)
    is_character = 0 < code_point <= sys.maxunicode and code_point not in _SURROGATES
    return chr(code_point) if is_character else "\N{REPLACEMENT CHARACTER}"


def _variants_with_tbody(alternatives: list[str]) -> list[str]:
    """A browser puts a tbody around rows, which a selector that was written for the raw HTML leaves out."""
    variants = []
    for alternative in alternatives:
        variant = _ROW_WITHOUT_TBODY.sub("> tbody > tr", alternative)
        if variant != alternative:
            variants.append(variant)
    return variants


@cache
def _empty_page() -> LexborHTMLParser:
    """Returns a page to try selectors on, since lexbor checks a selector only when it runs it."""
    return LexborHTMLParser("<p>")


def _hint_for(source: str) -> str:
    if _LOOKS_LIKE_XPATH.match(source):
        return "it looks like XPath; write it as CSS, such as div.price"
    if "::" in source:
        return 'leave out the part from "::"; in a schema, use the type "text" or "attribute"'
    return "check its spelling"
