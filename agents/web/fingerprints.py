"""Tells whether two pages say the same, or nearly.

Nearness is the share of runs of three words that two texts have in common, estimated by one-permutation
MinHash: the hashes of a text's runs fall into bins, and the smallest in each bin stands for the text.
"""

import re
import zlib
from bisect import bisect_left
from itertools import pairwise, repeat

from trotline.agents.web.urls import readable, split
from trotline.schemas.pages import Fingerprint
from trotline.schemas.wire import digest

NEAR = 0.8
_BINS, _BANDS, _BINS_PER_BAND, _DIGITS = 64, 4, 3, 3
_EMPTY = "-" * _DIGITS
_FEWEST_RUNS = 30  # a shorter text is a duplicate only if it is the same
_END_LENGTH, _HALF_MIDDLE_LENGTH = 1000, 3000  # the parts of a long text that are sketched
_BIN_STARTS = [-(2**63) + number * 2**64 // _BINS for number in range(_BINS + 1)]
_CJK = re.compile("[\u3040-\u30ff\u3400-\u9fff]")
_WORD = re.compile("[\u3040-\u30ff\u3400-\u9fff]|[^\\s\u3040-\u30ff\u3400-\u9fff]+")
_DATE_WORDS = re.compile(
    r"\d+|\b(?:jan|feb|mar|apr|may|jun|jul|aug|sep|oct|nov|dec|mon|tue|wed|thu|fri|sat|sun)[a-z]{0,6}\b"
    r"|[一二三四五六七八九十]",
    re.IGNORECASE,
)


def _sketch(text: str, salt: str) -> str:
    if len(text) > 2 * (_END_LENGTH + _HALF_MIDDLE_LENGTH):  # a page's ends are the likeliest to be shared
        middle = text[len(text) // 2 - _HALF_MIDDLE_LENGTH :][: 2 * _HALF_MIDDLE_LENGTH]
        text = f"{text[:_END_LENGTH]} {middle} {text[-_END_LENGTH:]}"
    words = _WORD.findall(text) if not text.isascii() and _CJK.search(text) else text.split()
    numbers = list(map(zlib.crc32, map(str.encode, words), repeat(zlib.crc32(salt.encode()))))
    # Unlike a string's, the hash of a tuple of numbers is the same in every process.
    hashes = sorted(set(map(hash, zip(numbers, numbers[1:], numbers[2:], strict=False))))
    if len(hashes) < _FEWEST_RUNS:
        return ""
    firsts = [bisect_left(hashes, start) for start in _BIN_STARTS]
    return "".join(f"{hashes[at] & 0xFFF:03x}" if at < end else _EMPTY for at, end in pairwise(firsts))


def without_address(text: str, url: str) -> str:
    """A short notice may name the address that was asked for, and is the same notice for all that."""
    parts = split(url)
    if len(text) < _END_LENGTH and len(parts.path) > 1:
        for address in (parts.path + parts.query, parts.path):
            text = text.replace(address, "").replace(readable(address), "")
    return text


def fingerprint(title: str, text: str, *, dated: bool, needs_same_title: bool) -> Fingerprint | None:
    if not (text := " ".join(text.split())):
        return None
    undated = digest(*sorted(set(_DATE_WORDS.sub(" ", text).split())), size=8) if dated else ""
    salt = title if needs_same_title else ""
    return Fingerprint(digest(salt, text, size=10), digest(title, size=4), _sketch(text, salt), undated)


def _bins(sketch: str) -> list[str]:
    return [sketch[at : at + _DIGITS] for at in range(0, len(sketch), _DIGITS)]


def bands(sketch: str) -> list[str]:
    """Texts that are near almost surely share one of these, and others hardly ever."""
    bins = _bins(sketch)
    quarters = (bins[start : start + _BINS // _BANDS] for start in range(0, len(bins), _BINS // _BANDS))
    filled = ([each for each in quarter if each != _EMPTY][:_BINS_PER_BAND] for quarter in quarters)
    return ["".join(band) for band in filled if len(band) == _BINS_PER_BAND]


def nearness(one: str, other: str) -> float:
    pairs = [pair for pair in zip(_bins(one), _bins(other), strict=False) if pair != (_EMPTY, _EMPTY)]
    return sum(first == second for first, second in pairs) / max(len(pairs), 1)
