"""Joins the lines that a page's width has broken a text into."""

import re
from collections.abc import Sequence

# PDFium puts this in place of a hyphen at the end of a line.
BREAKING_HYPHEN = "\ufffe"
# These scripts have no spaces between words: Thai, Chinese and Japanese.
UNSPACED = re.compile("[\u0e00-\u0e7f\u2e80-\u9fff\uf900-\ufaff\uff00-\uffef\U00020000-\U0003ffff]")
_URL_START = re.compile(r"(?:://|www\.)\S*[/_=&?-]$")


def joined(lines: Sequence[str]) -> str:
    if len(lines) == 1:
        return lines[0].replace(BREAKING_HYPHEN, "-")
    parts = list(lines[:1])
    for line in lines[1:]:
        before = parts[-1]
        last_word = before.rpartition(" ")[2]
        if before.endswith(BREAKING_HYPHEN):
            # In an address, a compound or a range, the hyphen is the writer's own.
            is_own = "/" in last_word or "-" in last_word or not line[0].islower()
            if is_own and not (last_word.isupper() and line[0].isupper()):
                parts[-1] = before[:-1] + "-"
            else:
                parts[-1] = before[:-1]
        elif not (UNSPACED.search(before[-1] + line[0]) or _URL_START.search(last_word)):
            parts.append(" ")
        parts.append(line)
    return "".join(parts).replace(BREAKING_HYPHEN, "-")
