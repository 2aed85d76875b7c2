"""An example value, and how it is recognised in a page's text."""

import re
import unicodedata
from functools import lru_cache
from typing import NamedTuple

from trotline.agents.extraction.conversions import Converter
from trotline.agents.extraction.induction import formats

Span = tuple[int, int]

_MAX_SEARCHED_LENGTH = 2000
_NUMBER = re.compile(
    rf"(?:(?<![\w.])[-−])?(?:{formats.CURRENCY_SIGN}\s*)?"
    rf"(?:\d{{1,3}}(?:[ '’\xa0\u202f]\d{{3}}(?!\d))+(?:[.,]\d+)?|{formats.NUMBER})"
    r"(?:\s?(?:万亿|[千万萬亿億]|[mb]illion\b)|[kKMw]\b)?"
)
# The last alternative is for the forms that only `date_in` knows.
_DATES = [re.compile(regex) for regex in (*formats.DATES, r".*\d.*")]
# Chinese and Japanese have no spaces between words, so a value may start anywhere in them.
_WORD_CHARACTER = re.compile(r"[^\W\u3040-\u9fff]")


class ExampleValue(NamedTuple):
    text: str
    type: str = "text"  # Or the step that converts it: one of CONVERSION_STEPS.
    # The `mem_id` of each element that a person pointed at for its field. If any, the value is only in those.
    pointed_at: frozenset[int] = frozenset()

    def key(self, converter: Converter) -> str:
        return key_of(self.text, self.type, converter)

    def spans_in(self, text: str, converter: Converter) -> list[Span]:
        """Returns where the text has the value. Places that are no part of a longer word come first."""
        if self.type in ("text", "url"):
            return _literal_spans(self.text, text)
        key = self.key(converter)
        patterns = [_NUMBER] if self.type == "number" else _DATES
        for pattern in patterns:
            matches = pattern.finditer(text)
            spans = [match.span() for match in matches if key_of(match[0], self.type, converter) == key]
            if spans:
                return spans
        return []


def key_of(text: str, value_type: str, converter: Converter) -> str:
    """Returns the form in which values of a type are compared, or "" if the text has no such value."""
    if value_type == "text":
        return normalize(text)
    value = converter.convert(value_type, text)
    return "" if value is None else str(value)


def normalize(text: str) -> str:
    """Returns the form in which texts are compared: NFKC, without any whitespace."""
    return "".join(unicodedata.normalize("NFKC", text).split())


def is_whole_words(text: str, span: Span) -> bool:
    return not any(_splits_word(text, position) for position in span)


def _splits_word(text: str, position: int) -> bool:
    if not 0 < position < len(text):
        return False
    before = text[position - 1]
    after = text[position]
    if not (_WORD_CHARACTER.match(before) and _WORD_CHARACTER.match(after)):
        return False
    # A unit may follow its number directly, as in "250lbs".
    return before.isdigit() == after.isdigit()


def _literal_spans(value: str, text: str) -> list[Span]:
    if len(value) > _MAX_SEARCHED_LENGTH:
        return []
    spans = [match.span() for match in _with_any_spaces(value).finditer(text)]
    return [span for span in spans if is_whole_words(text, span)] or spans


@lru_cache(maxsize=1000)
def _with_any_spaces(value: str) -> re.Pattern[str]:
    characters = [re.escape(character) for character in value if not character.isspace()]
    return re.compile(r"\s*".join(characters))
