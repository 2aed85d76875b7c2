"""Makes a page's strings fit to be stored and shown."""

import re

MAX_FIELD_LENGTH = 500
# A browser shows none of these at either end of a block.
INVISIBLE = "\u200b\ufeff "
_CONTROLS = re.compile("[\x00-\x08\x0b-\x1f\x7f-\x9f]")


def without_controls(text: str) -> str:
    return _CONTROLS.sub("", text)


def tidy(text: object) -> str:
    """One line of limited length. What is not a string counts as empty."""
    if not isinstance(text, str):
        return ""
    line = " ".join(text[: 4 * MAX_FIELD_LENGTH].split())[:MAX_FIELD_LENGTH]
    return line if line.isprintable() else without_controls(line)
