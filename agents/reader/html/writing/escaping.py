"""Keeps a page's text, code, formulas and addresses from acting as Markdown."""

import re

MIN_FENCE_LENGTH = 3

_NEEDS_ESCAPE = re.compile(
    r"[\\`*\[\]<~]"  # These have a meaning anywhere.
    r"|_(?:(?<![^\W_]_)|(?![^\W_]))"  # An underscore has one unless it is inside a word.
    r"|&(?=#?\w{1,32};)"  # This would start an entity.
)
# A search for one set of characters is many times faster.
_MAY_NEED_ESCAPE = re.compile(r"[\\`*\[\]<~_&]")
# It matches up to the character that would make a line something other than a paragraph's.
_BLOCK_MARKER = re.compile(
    r"[0-9]{1,9}(?=[.)](?: |\Z))"  # A numbered item.
    r"|(?=[-+](?: |\Z)|#{1,6}(?: |\Z)|>)"  # A bullet, a heading or a quotation.
    r"|(?=[-=|:][-=|: ]*\Z)"  # A rule, or the line under a heading or under a table's header.
)
_BACKTICKS = re.compile("`+")
_ACTIVE_IN_URL = re.compile(r"[()<>|\\` ]")
_ENTITY_START = re.compile(r"&(?=#?\w{1,32};)")
# A parser that knows no maths would act on these. An underscore after a letter can start no emphasis.
_ACTIVE_IN_TEX = re.compile(r"[`*~$]|<(?! )|\\(?![a-zA-Z ])|(?<![^\W_])_|&#?\w{1,32};|\]\(")
_BRACKETS = re.compile(r"\[[^\[\]]*\]")


def escaped(text: str) -> str:
    """Escapes whatever would act as Markdown or HTML within a line."""
    if not _MAY_NEED_ESCAPE.search(text):
        return text
    return _NEEDS_ESCAPE.sub(r"\\\g<0>", text)


def as_paragraph(line: str) -> str:
    """Keeps a line that is already escaped from starting a heading, a list or a quotation."""
    marker = _BLOCK_MARKER.match(line)
    return f"{marker[0]}\\{line[marker.end() :]}" if marker else line


def as_heading(line: str, level: int) -> str:
    """The line is already escaped. A parser would drop the number signs at its end."""
    stem = line.rstrip("#")
    if stem != line and stem[-1:] in ("", " "):
        line = f"{stem}\\{line[len(stem) :]}"
    return f"{'#' * level} {line}"


def fence(code: str, shortest: int) -> str:
    """Returns a run of backticks that is longer than any in the code, and at least `shortest` long."""
    longest_run = max(map(len, _BACKTICKS.findall(code)), default=0)
    return "`" * max(shortest, longest_run + 1)


def code_block(code: str, language: str) -> str:
    backticks = fence(code, MIN_FENCE_LENGTH)
    return f"{backticks}{language}\n{code}\n{backticks}"


def code_span(code: str) -> str:
    backticks = fence(code, 1) if "`" in code else "`"
    # A parser takes one space off each end, if both have one.
    if len(backticks) > 1 or (code.startswith(" ") and code.endswith(" ")):
        return f"{backticks} {code} {backticks}"
    return f"`{code}`"


def is_inert(tex: str) -> bool:
    """Whether a parser that knows no maths leaves this formula as it is."""
    unbracketed = _BRACKETS.sub("", tex)
    return not _ACTIVE_IN_TEX.search(tex) and "[" not in unbracketed and "]" not in unbracketed


def formula(tex: str, *, is_display: bool) -> str:
    """TeX cannot be escaped. Where it would need to be, this uses GitHub's form with backticks."""
    if not is_inert(tex):
        return f"${code_span(tex)}$"
    return f"$${tex}$$" if is_display else f"${tex}$"


def destination(url: str) -> str:
    url = _ACTIVE_IN_URL.sub(lambda match: f"%{ord(match[0]):02X}", url)
    return _ENTITY_START.sub("&amp;", url)
