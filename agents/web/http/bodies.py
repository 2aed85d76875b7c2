"""Carries the body of a response in a message, and decompresses it within a limit."""

import base64
import contextlib
import hashlib
import struct
import zlib
from typing import NamedTuple

import brotli
import zstandard

from trotline.agents.web.formats import LARGEST_BODY_BYTES
from trotline.agents.web.http.headers import Headers, values_of
from trotline.schemas.fetches import Failure, Fetch
from trotline.schemas.wire import body_of, encode

MAX_LAYERS = 3
_MAX_GZIP_MEMBERS = 1000
_SNIFFED_BYTES = 1024

_GZIP_MAGIC = b"\x1f\x8b"
_ZSTD_MAGIC = b"\x28\xb5\x2f\xfd"

# zlib's `wbits` argument also says which header to expect.
_GZIP_HEADER = zlib.MAX_WBITS + 16
_ZLIB_HEADER = zlib.MAX_WBITS
_NO_HEADER = -zlib.MAX_WBITS

_ZSTD_DECOMPRESSOR = zstandard.ZstdDecompressor(max_window_size=8 << 20)
# zstandard takes no limit on its output, and even this little input can become 2 MiB.
_ZSTD_CHUNK_BYTES = 64

_CUT_SHORT = Failure("cut-short", "the compressed body ended early")


class Inflated(NamedTuple):
    body: bytes  # After a failure, this is as much as could be read within the limit.
    failure: Failure | None


class _Layer(NamedTuple):
    """The result of undoing one layer of compression."""

    body: bytes  # It may be a little longer than the limit, which shows that the limit was passed.
    is_complete: bool


def body_digest(body: bytes) -> str:
    """It has the form that WARC files use."""
    sha1 = hashlib.sha1(body, usedforsecurity=False).digest()
    return f"sha1:{base64.b32encode(sha1).decode()}"


def pack(fetch: Fetch, body: bytes) -> bytes:
    """Returns the message for the fetches topic. A body that the server gzipped is passed on as it is."""
    validators = fetch.request.validators
    is_whole_page = fetch.exchange.status == 200 and not fetch.exchange.failure
    if validators and is_whole_page and body_digest(body) == validators.body_digest:
        fetch.has_same_body = True
        body = b""
    fetch.packed = bool(body) and not body.startswith(_GZIP_MAGIC)
    if fetch.packed:
        body = zstandard.compress(body, level=1)
    return encode(fetch, body)


def unpack(fetch: Fetch, value: bytes) -> bytes:
    """Returns the body in a message of the fetches topic, as the server sent it."""
    body = body_of(value)
    if not fetch.packed:
        return body
    if zstandard.frame_content_size(body) > 2 * LARGEST_BODY_BYTES:
        raise ValueError("the body is larger than any that the fetcher sends")
    return _ZSTD_DECOMPRESSOR.decompress(body)


def estimated_size(fetch: Fetch, value: bytes) -> int:
    """Returns about how large the body in a message of the fetches topic is, without decompressing it."""
    body = body_of(value)
    if fetch.packed:
        return max(fetch.exchange.size, len(body))
    # A gzip file ends with the size of its content.
    return max(int.from_bytes(body[-4:], "little"), len(body))


def too_large(limit: int) -> Failure:
    return Failure("too-large", f"the body is over the limit of {limit >> 20} MiB")


def _has_all_data(decompressor: "zlib._Decompress", trailer: bytes) -> bool:
    """Some servers leave out the checksum that ends a stream, or its end. `trailer` is what it should be."""
    for start in range(len(trailer)):
        trial = decompressor.copy()
        with contextlib.suppress(zlib.error):
            if not trial.decompress(trailer[start:], 1) and trial.eof:
                return True
    return False


def _gzip_trailer(content: bytes) -> bytes:
    return struct.pack("<II", zlib.crc32(content), len(content))


def _decompress_gzip(body: bytes, limit: int) -> _Layer:
    output = bytearray()
    for _ in range(_MAX_GZIP_MEMBERS):
        decompressor = zlib.decompressobj(_GZIP_HEADER)
        output += decompressor.decompress(body, limit + 1 - len(output))
        body = decompressor.unused_data
        has_next_member = decompressor.eof and body.startswith(_GZIP_MAGIC)
        if len(output) > limit or not has_next_member:
            content = bytes(output)
            return _Layer(content, decompressor.eof or _has_all_data(decompressor, _gzip_trailer(content)))
    return _Layer(bytes(output), is_complete=False)


def _decompress_deflate(body: bytes, limit: int) -> _Layer:
    has_header = body[0] & 0x0F == zlib.DEFLATED  # Some servers leave zlib's header out.
    decompressor = zlib.decompressobj(_ZLIB_HEADER if has_header else _NO_HEADER)
    output = decompressor.decompress(body, limit + 1)
    if has_header and not decompressor.eof:
        return _Layer(output, _has_all_data(decompressor, struct.pack(">I", zlib.adler32(output))))
    return _Layer(output, decompressor.eof)


def _decompress_brotli(body: bytes, limit: int) -> _Layer:
    decompressor = brotli.Decompressor()
    output = decompressor.process(body, output_buffer_limit=limit + 1)
    return _Layer(output, decompressor.is_finished())


def _decompress_zstd(body: bytes, limit: int) -> _Layer:
    decompressor = _ZSTD_DECOMPRESSOR.decompressobj()
    output = bytearray()
    for start in range(0, len(body), _ZSTD_CHUNK_BYTES):
        if len(output) > limit or decompressor.eof:
            break
        output += decompressor.decompress(body[start : start + _ZSTD_CHUNK_BYTES])
    return _Layer(bytes(output), decompressor.eof)


def _looks_like_markup(body: bytes) -> bool:
    return b"\0" not in body[:_SNIFFED_BYTES] and body.lstrip().startswith(b"<")


def _decompress_layer(body: bytes, coding: str, limit: int) -> _Layer | None:
    """Returns None if the body is not compressed. The bytes decide, as Content-Encoding is often wrong."""
    if body.startswith(_GZIP_MAGIC):
        return _decompress_gzip(body, limit)
    if body.startswith(_ZSTD_MAGIC):
        return _decompress_zstd(body, limit)
    if not body or coding not in ("deflate", "br"):
        return None

    decompress = _decompress_deflate if coding == "deflate" else _decompress_brotli
    if not _looks_like_markup(body):
        return decompress(body, limit)
    # These two have no magic number. What looks like markup counts as compressed only if it decompresses.
    try:
        layer = decompress(body, limit)
    except (zlib.error, brotli.error):
        return None
    if layer.is_complete or len(layer.body) > limit:
        return layer
    return None


def inflate(headers: Headers, body: bytes, limit: int) -> Inflated:
    """Undoes every layer of compression, and returns at most `limit` bytes."""
    content_encoding = ",".join(values_of(headers, "content-encoding"))
    codings = content_encoding.lower().split(",")
    failure = None
    for _ in range(MAX_LAYERS + 1):
        coding = codings.pop().strip() if codings else ""
        try:
            layer = _decompress_layer(body, coding, limit)
        except (zlib.error, brotli.error, zstandard.ZstdError) as error:
            return Inflated(b"", Failure("unreadable", f"the compressed body is not valid: {error}"))
        if layer is None:
            if len(body) > limit:
                return Inflated(body[:limit], too_large(limit))
            return Inflated(body, failure)

        body = layer.body
        if failure is None and len(body) > limit:
            failure = too_large(limit)
        if failure is None and not layer.is_complete:
            failure = _CUT_SHORT
    return Inflated(b"", Failure("unreadable", f"the body is compressed more than {MAX_LAYERS} times over"))
