"""Reads text files as people save them."""

import codecs
import re
import sys
from pathlib import Path

from trotline.schemas.errors import UsageError

_MARKS = (
    (codecs.BOM_UTF8, "utf-8-sig"),
    (codecs.BOM_UTF32_LE, "utf-32"),
    (codecs.BOM_UTF16_LE, "utf-16"),
    (codecs.BOM_UTF16_BE, "utf-16"),
)
_PASTED = str.maketrans("\u00a0\u3000“”", '  ""')


def read_bytes(name: str, limit: int) -> bytes:
    """`-` is standard input."""
    try:
        if name == "-":
            data = sys.stdin.buffer.read(limit + 1)
        else:
            with Path(name).expanduser().open("rb") as file:
                data = file.read(limit + 1)
    except OSError as error:
        raise UsageError(f"cannot read {name}: {error.strerror}; check the path") from None
    if len(data) > limit:
        raise UsageError(f"{name} is larger than the limit of {limit >> 20} MiB")
    return data


def decode(data: bytes) -> str:
    """By its byte-order mark, or else as UTF-8, GB18030 or Windows-1252. Every line ends in a newline."""
    marked = [name for mark, name in _MARKS if data.startswith(mark)]
    if not marked and data[:200].count(0) > len(data[:200]) / 4:
        marked = ["utf-16-le" if data[1:200:2].count(0) > data[:200:2].count(0) else "utf-16-be"]
    for name in marked[:1] or ("utf-8", "gb18030"):
        try:
            text = data.decode(name)
            break
        except UnicodeDecodeError:
            continue
    else:
        text = data.decode(marked[0] if marked else "cp1252", errors="replace")
    return text.replace("\r\n", "\n").replace("\r", "\n").replace("\ufeff", "").rstrip("\x1a")


def unpasted(text: str) -> str:
    """Without what pasting from a page or a chat adds."""
    return re.sub(r"(?m)^```.*", "", text).translate(_PASTED)


def unquoted(value: object) -> object:
    """A number that was written in quotes, as that number."""
    if isinstance(value, str) and re.fullmatch(r"[0-9]{1,15}(\.[0-9]+)?", value := value.strip()):
        return float(value) if "." in value else int(value)
    return value


def read_secret(name: str) -> str:
    return decode(read_bytes(name, 1 << 20)).rstrip("\n")
