"""Removes counters, clocks and tokens from a line of text.

"3 years ago" and "200 comments" are noise in a byline, but facts in a sentence. Prose therefore loses only
what can hardly be anything else.
"""

import functools
import re

from trotline.agents.reader.changes import noise_patterns as patterns

_MAX_SHORT_LENGTH = 160
_MAX_LENGTH_WITHOUT_DIGIT = 50
_ENDING_LENGTH = 70
_SENTENCE_ENDS = tuple(".!?。！？")
_SEPARATORS = " .,:;|/·•-–—()[]（）【】：，。"
_DIGIT = re.compile("[0-9]")
_WORD = re.compile(r"[a-z]{2}|[^\x00-\u00ff]")
_LONG_WORD = re.compile("[0-9a-z-]{16}")
_SENTENCE_BREAK = re.compile(r"[.!?][\"”)]? |[。！？]")


def without_noise(line: str, *, is_cell: bool = False) -> str:
    """Returns the same string if it has none. A table's cell keeps a time or a code that stands alone."""
    if len(line) > _MAX_SHORT_LENGTH:
        return _from_prose(line)
    has_digit = _DIGIT.search(line)
    if not has_digit and len(line) > _MAX_LENGTH_WITHOUT_DIGIT:
        return line
    lower = line.lower()
    if not has_digit and not patterns.CUES_WITHOUT_DIGIT.search(lower):
        return line
    rest = _from_short_line(lower, is_cell=is_cell)
    if rest == lower:
        return line
    # The model may keep or drop such a line according to its number, so none of it must count.
    if patterns.FILLER.fullmatch(rest):
        return ""
    if line.endswith(_SENTENCE_ENDS):
        return _from_prose(line)
    return rest.strip(_SEPARATORS)


# Each line is cleaned for both hashes, and a site repeats its menus on every page.
@functools.lru_cache(maxsize=4096)
def _from_short_line(lower: str, *, is_cell: bool) -> str:
    if _WORD.search(lower):
        for cues, pattern in patterns.IN_SHORT_LINES:
            if cues.search(lower):
                lower = pattern.sub("", lower)
    if is_cell:
        return lower
    if lower.count(":") > 1 and patterns.CLOCK_ALONE.fullmatch(lower.strip(_SEPARATORS)):
        return ""
    if _LONG_WORD.search(lower) and not patterns.NAMES_A_FACT.search(lower):
        return patterns.UNLABELLED_TOKEN.sub("", lower)
    return lower


def _from_prose(line: str) -> str:
    line = _without_last_stamp(line)
    for cue in patterns.CUES_IN_PROSE if line.isascii() else patterns.CUES_IN_CJK_PROSE:
        if cue in line and _DIGIT.search(line):
            rest, count = patterns.IN_PROSE.subn("", line.lower())
            return rest if count else line
    return line


def _without_last_stamp(line: str) -> str:
    """A template may put a counter right after a paragraph's last sentence."""
    start = max(len(line) - _ENDING_LENGTH, 0)
    if not _DIGIT.search(line, start):
        return line
    for sentence_break in _SENTENCE_BREAK.finditer(line, start, len(line) - 1):
        last = line[sentence_break.end() :].lower()
        rest = _from_short_line(last, is_cell=False)
        if rest != last and patterns.FILLER.fullmatch(rest):
            return line[: sentence_break.end()].rstrip()
    return line
