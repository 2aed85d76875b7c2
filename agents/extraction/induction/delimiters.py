"""Proposes the ways to find where a value starts and ends in a text, each with a cost.

A label and the end of a line are cheapest, since they belong to the template. Words and punctuation next to
the value may be data that the samples share by chance, and counts of lines or marks shift most easily.
"""

import re
from collections.abc import Iterator, Sequence
from itertools import takewhile
from typing import NamedTuple

from trotline.agents.extraction.induction import formats
from trotline.agents.extraction.induction.landmarks import LabelTest, is_prose

_MAX_LABEL_WORDS = 4
_MAX_LABEL_LENGTH = 40
_MAX_COUNT = 12
_CONTEXT_LENGTH = 80

_HAN = "\u4e00-\u9fff"
_HAS_HAN = re.compile(f"[{_HAN}]")
_LETTER = re.compile(r"[^\W\d]")
_COLON = re.compile("[:：]")
_FINAL_COLON = re.compile(r"\s*[:：]\s*$")
_END_OF_PHRASE = re.compile(r"[\n|｜;；,，·•\[【]")
_FINAL_MARK = re.compile(r"(?P<before>\s?)(?P<mark>[^\w\s])(?P<after>\s?)\s*$")
_FIRST_MARK = re.compile(r"(?P<before>\s*)(?P<mark>[^\w\s])(?P<after>\s?)")
_FIRST_LABEL = re.compile(rf"[^\w]*?(?P<label>[^\W\d][^:：\n]{{0,{_MAX_LABEL_LENGTH}}}?)\s*[:：](?![:/])")
_PLURAL = re.compile(r"(?<=[a-z]{3})(?:(?<![siu])s|\(s\))$")
_END_OF_LINE = r"\n|$"
# What sites put between the facts on one line.
_SEPARATORS = r"\s*[|｜•]|\s\s|[,;，；]\n"
_NEXT_LABEL = r"[,;]? [A-Z][a-z]+:(?!/)"
_NEXT_CHINESE_LABEL = rf"[\s，；]+[{_HAN}]{{2,6}}[:：]"
_NEXT_LABELLED_LINE = r"\n.{1,40}\n?[:：]"


class Left(NamedTuple):
    cost: float
    regex: str
    label: str = ""  # The label that it looks for, if any.
    ends_line: bool = False  # Whether the value is on the line after that label.

    @property
    def usual_end(self) -> str:
        """Where a value ends if nothing else is known: with its line, or at the next fact on that."""
        # Where labels have lines of their own, a colon on the value's line is a part of the value.
        if not self.label or self.ends_line or is_prose(self.label):
            return f"{_SEPARATORS}|{_END_OF_LINE}"
        next_label = _NEXT_CHINESE_LABEL if _HAS_HAN.search(self.label) else _NEXT_LABEL
        return f"{_SEPARATORS}|{next_label}|{_END_OF_LINE}"


class Right(NamedTuple):
    cost: float
    regex: str  # For a lookahead.
    greedy: bool = False  # Whether the value runs to the last match on its line, and not to the first.


def left_delimiters(before: str, value: str, is_label: LabelTest) -> Iterator[Left]:
    """Takes the text before one example value."""
    if not before.strip():
        yield Left(0.0, "^")
    yield from _labels_in_value(before, value, is_label)
    yield from _labels_before(before, is_label)
    yield from _within_labelled_line(before, value, is_label)
    yield from _words_before(before, is_label)

    for regex in formats.formats_ending(before.rstrip()[-_CONTEXT_LENGTH:]):
        yield Left(0.45, rf"{regex}\s*")

    final = _FINAL_MARK.search(before[-_CONTEXT_LENGTH:])
    if final:
        mark = _spaced_mark(final)
        yield Left(0.4, rf"{mark}\s*")
        yield Left(0.5, rf".*{mark}\s*")
        count = before.count(final["mark"])
        if count <= _MAX_COUNT:
            sign = re.escape(final["mark"])
            yield Left(0.8, rf"^(?:[^{sign}]*{sign}){{{count}}}\s*")

    line_count = before.count("\n")
    if before.endswith("\n") and line_count <= _MAX_COUNT:
        yield Left(0.7 + 0.1 * line_count, rf"^(?:.*\n){{{line_count}}}")
    word_count = len(before.split())
    if before[-1:].isspace() and 0 < word_count <= _MAX_LABEL_WORDS:
        yield Left(0.5 + 0.15 * word_count, rf"^(?:\S+\s+){{{word_count}}}")


def _labels_in_value(before: str, value: str, is_label: LabelTest) -> Iterator[Left]:
    """An example may include its label, as "MSRP: $19,990" does."""
    first = _FIRST_LABEL.match(value)
    if first and first.start("label") == 0 and _can_be_label(first["label"], is_label):
        guard = r"(?<!\w )\b" if not re.search(r"\w $", before) else r"\b"
        yield Left(0.0, rf"{guard}(?={_label_regex(first['label'])}\s*[:：])", first["label"])


def _labels_before(before: str, is_label: LabelTest) -> Iterator[Left]:
    """Yields a label with a colon, or one that has a line to itself."""
    context = before[-_CONTEXT_LENGTH:]
    colon = _FINAL_COLON.search(context)
    if not colon:
        line = context.rstrip().rpartition("\n")[2]
        if context.rstrip(" ").endswith("\n") and _can_be_label(line, is_label):
            is_sentence = len(line.split()) > _MAX_LABEL_WORDS or line.endswith("。")
            cost = 0.15
            if is_sentence:
                cost += 1.0
            if _has_digit(line):
                cost += 2.0
            yield Left(cost, rf"(?:^|\n){_label_regex(line)}\n", line, ends_line=True)
        return

    colon_regex = "[:：]" if _HAS_HAN.search(context) or "：" in colon[0] else ":"
    if colon[0][0].isspace():
        colon_regex = rf"\s*{colon_regex}"
    # Where a value is missing, the next label must not be taken for it.
    ends_line = "\n" in _COLON.split(colon[0])[-1]
    if ends_line:
        not_a_label = rf"(?![|;]|[^|\n]*{colon_regex}\n)"
    else:
        not_a_label = rf"(?![|;]|\w+{colon_regex}\s|(?<=\n).{{1,40}}{colon_regex})"
    phrase = _END_OF_PHRASE.split(context[: colon.start()])[-1]
    for cost, label, guard in _labels_ending(phrase):
        if _can_be_label(label, is_label):
            start = rf"{guard}{_label_regex(label)}{colon_regex}\s*"
            yield Left(cost, start + not_a_label, label, ends_line)
            yield Left(cost + 0.1, start, label, ends_line)


def _labels_ending(phrase: str) -> Iterator[tuple[float, str, str]]:
    """Yields a cost, a label, and a regex that keeps it from matching the end of a longer label."""
    if _HAS_HAN.search(phrase):
        # A short label may be padded with spaces, to line up with the others.
        words = _COLON.split(phrase)[-1].split()
        padded = list(takewhile(lambda word: len(word) == 1, reversed(words)))
        if words:
            yield 0.0, " ".join(reversed(padded)) or words[-1], r"(?<!\w)"
        yield 0.25, "".join(words)[-2:], ""
        yield 0.3, "".join(words)[-4:], ""
        return

    # After an earlier colon, the phrase starts with the value of another fact.
    phrase = re.split(r"\s\s", phrase.strip())[-1]
    is_whole = not _COLON.search(phrase)
    words = _COLON.split(phrase)[-1].split()
    for count in range(1, min(len(words), _MAX_LABEL_WORDS) + 1):
        label = " ".join(words[-count:])
        boundary = r"\b" if label[0].isalnum() else ""
        if is_whole and count == len(words):
            yield 0.0, label, rf"(?<!\w ){boundary}"
        yield 0.15 + 0.02 * count, label, boundary


def _within_labelled_line(before: str, value: str, is_label: LabelTest) -> Iterator[Left]:
    """The value may be a later part of a fact, as the date is in "Publisher: Vintage (June 1, 2010)"."""
    context = before[-2 * _CONTEXT_LENGTH :]
    colon = max(context.rfind(":"), context.rfind("："))
    line_start = context.rfind("\n")
    for end in {colon + 1, line_start + 1} - {0}:
        skipped = context[end:].strip()
        if not skipped or "\n" in skipped:
            continue
        known = formats.known_format([value])
        final = _FINAL_MARK.search(context)
        for left in _labels_before(context[:end], is_label):
            if known:
                yield Left(left.cost + 0.4, rf"{left.regex}.*?(?={known})", left.label)
            if final:
                yield Left(left.cost + 0.5, rf"{left.regex}.*?{_spaced_mark(final)}\s*", left.label)


def _words_before(before: str, is_label: LabelTest) -> Iterator[Left]:
    """Yields the words that lead up to the value, such as "Posted by"."""
    tail = re.split(r"\d", before.rstrip()[-_MAX_LABEL_LENGTH:])[-1].rpartition("\n")[2]
    words = tail.split()
    for count in range(1, min(len(words), _MAX_LABEL_WORDS - 1) + 1):
        phrase = " ".join(words[-count:])
        if not _can_be_label(phrase, is_label):
            continue
        # Before a comma or a dash, a word is more often the end of another value than a label.
        cost = 0.7 if phrase[-1] in ",-–—/|;)" else 0.35 - 0.02 * count
        boundary = r"\b" if phrase[0].isascii() and phrase[0].isalpha() else ""
        yield Left(cost, rf"{boundary}{_literal(phrase)}\s*")


def right_delimiters(afters: Sequence[str], left: Left, is_label: LabelTest) -> Iterator[Right]:
    """Takes the text after each example value, for values that are on one line."""
    end = left.usual_end
    yield Right(0.0, end)
    yield Right(0.1, _END_OF_LINE)

    rests = [after.partition("\n")[0][:_CONTEXT_LENGTH] for after in afters]
    rests = [rest for rest in rests if rest.strip()]
    next_labels = _next_labels(rests)
    if next_labels:
        yield Right(0.15, rf"[\s,;，；]*(?:{next_labels})\s*[:：]|{end}")
        yield Right(0.25, rf"\W*(?:{next_labels})\s*[:：]|{_END_OF_LINE}")

    # A site's name ends the title of each of its pages.
    if len(rests) == len(afters) > 1 and len(set(rests)) == 1 and _is_constant(rests[0]):
        yield Right(0.15, rf"\s*{_literal(rests[0])}|{_END_OF_LINE}")

    for rest in rests:
        for regex in formats.formats_starting(rest.lstrip()):
            yield Right(0.2, rf"\s*{regex}|{_END_OF_LINE}")
        first = _FIRST_MARK.match(rest)
        if first:
            yield Right(0.25, rf"\s*{_spaced_mark(first)}|{_END_OF_LINE}")
            yield Right(0.4, rf"\s*{_spaced_mark(first)}", greedy=True)
        word = re.match(r"\W*[^\W\d]+", rest)
        if word and _can_be_label(word[0].strip(), is_label):
            boundary = r"\s+" if rest[0].isspace() else r"\s*"
            yield Right(0.45, rf"{boundary}{_literal(word[0])}|{_END_OF_LINE}")
        if rest.lstrip()[0].isdigit():
            yield Right(0.6, rf"\s*\d|{_END_OF_LINE}")
    yield Right(0.7, r"\s|$")


def block_ends(afters: Sequence[str], is_label: LabelTest) -> Iterator[Right]:
    """Takes the text after each example's last value, for values that may be on several lines."""
    end = f"{_NEXT_LABELLED_LINE}|$"
    yield Right(0.05, end)
    yield Right(0.3, "$")

    next_labels = _next_labels(afters)
    if next_labels:
        yield Right(0.2, rf"\W*(?:{next_labels})\s*[:：]|{end}")

    next_lines = [after.strip().partition("\n")[0] for after in afters if after.strip()]
    for line in next_lines:
        for regex in formats.formats_starting(line):
            yield Right(0.3, rf"\n{regex}|{end}")
    # With one example, the next line may as well be a further value.
    headings = sorted({_label_regex(line) for line in next_lines if _can_be_label(line, is_label)})
    if headings and len(afters) > 1:
        yield Right(0.3 + 0.1 * len(headings), rf"\n(?:{'|'.join(headings)})(?:\n|$)|{end}")
    for after in afters:
        first = _FIRST_MARK.match(after)
        if first and len(afters) > 1:
            yield Right(0.6, rf"\s*{_spaced_mark(first)}|{end}")


def _next_labels(afters: Sequence[str]) -> str:
    """Returns an alternation of the labels that follow the values."""
    matches = [_FIRST_LABEL.match(after[:_CONTEXT_LENGTH]) for after in afters]
    labels = [match["label"] for match in matches if match]
    short = [label for label in labels if len(label.split()) <= _MAX_LABEL_WORDS]
    return "|".join(sorted({_label_regex(label) for label in short if not formats.has_calendar_word(label)}))


def _can_be_label(text: str, is_label: LabelTest) -> bool:
    if not (1 < len(text) <= _MAX_LABEL_LENGTH and _LETTER.search(text)):
        return False
    return not formats.has_calendar_word(text) and is_label(_PLURAL.sub("", text))


def _is_constant(text: str) -> bool:
    """Digits, dates and notes in brackets are data, even where the samples agree on them."""
    return not _has_digit(text) and text.strip()[0] not in "([（," and not formats.has_calendar_word(text)


def _has_digit(text: str) -> bool:
    return any(map(str.isdigit, text))


def _label_regex(label: str) -> str:
    """Allows both "Author" and "Authors"."""
    stem = _PLURAL.sub("", label)
    is_countable = re.search("[a-z]{2}[a-rt-z]$", stem)
    regex = _literal(stem)
    if is_countable:
        regex += "s?"
    if label.endswith("(s)"):
        regex += r"(?:\(s\))?"
    return regex


def _spaced_mark(match: re.Match[str]) -> str:
    """A dash with spaces around it separates, whereas one without them may be a hyphen."""
    mark = re.escape(match["mark"])
    if match["mark"] in "-/." and match["after"]:
        return rf"\s{mark}\s" if match["before"] else rf"{mark}\s"
    return mark


def _literal(text: str) -> str:
    """Returns a regex for the text, with any amount of whitespace between its words."""
    return r"\s*".join(re.escape(word) for word in text.split())
