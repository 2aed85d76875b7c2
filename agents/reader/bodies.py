"""A response's body: into a message and out of it, inflated within a limit, and decoded to text."""

import codecs
import contextlib
import re
import zlib

import zstandard
from resiliparse.parse.encoding import detect_encoding, map_encoding_to_html5

from trotline.agents.reader.headers import first
from trotline.schemas.options import MAX_PAGE_BYTES
from trotline.schemas.pages import Failure, Fetch
from trotline.schemas.wire import body_of, encode

_PACKER = zstandard.ZstdCompressor(level=1)
_UNPACKER = zstandard.ZstdDecompressor()
_GZIP_MAGIC = b"\x1f\x8b"
_BOMS = ((codecs.BOM_UTF8, "utf-8-sig"), (codecs.BOM_UTF16_LE, "utf-16"), (codecs.BOM_UTF16_BE, "utf-16"))
_CHARSET = re.compile(r"""charset\s*=\s*["']?\s*([\w:.-]+)""", re.IGNORECASE)
_META = re.compile(r"<meta[^>]{0,300}", re.IGNORECASE)
# Browsers read these labels as their supersets.
_SUPERSETS = {
    "gbk": "gb18030",
    "gb2312": "gb18030",
    "big5": "big5hkscs",
    "shift_jis": "cp932",
    "euc_kr": "cp949",
}


class BadBody(Exception):
    def __init__(self, failure: Failure) -> None:
        self.failure = failure


def pack(fetch: Fetch, body: bytes) -> bytes:
    """The message for the fetches topic. A body that the server compressed is passed on as it is."""
    fetch.packed = bool(body) and not body.startswith(_GZIP_MAGIC)
    return encode(fetch, _PACKER.compress(body) if fetch.packed else body)


def unpack(fetch: Fetch, value: bytes) -> bytes:
    body = body_of(value)
    return _UNPACKER.stream_reader(body).read(MAX_PAGE_BYTES + 1) if fetch.packed else body


def inflate(fetch: Fetch, body: bytes, *, keep: int | None = None) -> bytes:
    """Undoes the Content-Encoding. With `keep`, a longer body is cut there instead of refused."""
    coding, limit = first(fetch.headers, "content-encoding").lower(), keep or MAX_PAGE_BYTES
    if coding in ("br", "zstd"):
        raise BadBody(Failure("unreadable", f"the server used the encoding {coding}, which was not offered"))
    if body.startswith(_GZIP_MAGIC) and "gzip" in coding:
        bits = 31
    elif body and coding == "deflate":
        bits = 15 if body[0] & 0x0F == 8 else -15
    else:
        return body[:limit]
    inflater = zlib.decompressobj(bits)
    try:
        plain = inflater.decompress(body, limit + 1)
    except zlib.error as error:
        raise BadBody(Failure("unreadable", f"the body is not valid {coding}: {error}")) from None
    if keep and (len(plain) > keep or len(body) > keep):
        return plain[:keep]
    if len(plain) > limit:
        raise BadBody(Failure("too-large", f"the body inflates past the limit of {limit >> 20} MiB"))
    if not inflater.eof:
        raise BadBody(Failure("cut-short", "the compressed body ended early"))
    return plain


def _codec(label: str | None) -> str | None:
    with contextlib.suppress(LookupError):
        if label and (known := map_encoding_to_html5(label, fallback_utf8=False)):
            name = codecs.lookup(known).name
            return _SUPERSETS.get(name, name)
    return None


def _declared(text: str) -> str | None:
    return _codec(found[1]) if (found := _CHARSET.search(text)) else None


def to_text(body: bytes, content_type: str = "") -> str:
    """By the byte-order mark, the header, a meta tag or the bytes: the first of them that fits."""
    for mark, name in _BOMS:
        if body.startswith(mark):
            return body.decode(name, errors="replace")
    in_meta = _declared(" ".join(_META.findall(body[:4096].decode("latin-1"))))
    declared = [
        name for name in (_declared(content_type), None if "16" in (in_meta or "") else in_meta) if name
    ]
    for name in (*declared, "utf-8"):
        with contextlib.suppress(UnicodeDecodeError):
            return body.decode(name)
    for name in declared:  # a few bad bytes do not make a label wrong
        text = body.decode(name, errors="replace")
        if text.count("\ufffd") * 10 < len(text) - len(text.encode("ascii", "ignore")):
            return text
    return body.decode(_codec(detect_encoding(body)) or "cp1252", errors="replace")
