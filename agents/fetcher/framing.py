"""Finds where the body of a response ends, and passes the body on in a form that aiohttp's parser takes.

A body that is cut short stays so. It is the parser that notices, when the connection closes.
"""

import re

_MAX_CHUNK_LINE_BYTES = 16 << 10
_CHUNK_SIZE = re.compile(rb"(?P<size>[\da-fA-F]+)[ \t]*(?:;.*)?")
_LAST_CHUNK = b"0\r\n\r\n"


class BadResponse(Exception):
    """The message never quotes the response, which may set a cookie."""


class Body:
    """A body that only the end of the connection ends."""

    def __init__(self) -> None:
        self.is_faulty = False

    def feed(self, data: bytes) -> bytes:
        return data


class BodyOfLength(Body):
    def __init__(self, length: int) -> None:
        super().__init__()
        self._bytes_left = length

    def feed(self, data: bytes) -> bytes:
        if len(data) > self._bytes_left:
            self.is_faulty = True
            data = data[: self._bytes_left]
        self._bytes_left -= len(data)
        return data


class ChunkedBody(Body):
    """Takes bare line feeds, and drops the extensions of chunks and the trailers, which nothing reads."""

    def __init__(self) -> None:
        super().__init__()
        self._line = b""  # The start of a line whose end has not arrived.
        self._chunk_bytes_left = 0
        self._awaits_chunk_end = False
        self._is_in_trailers = False
        self._has_ended = False

    def feed(self, data: bytes) -> bytes:
        if self._has_ended:
            self.is_faulty = True
            return b""

        content = bytearray()
        position = 0
        while position < len(data) and not self._has_ended:
            if self._chunk_bytes_left:
                piece = data[position : position + self._chunk_bytes_left]
                content += piece
                self._chunk_bytes_left -= len(piece)
            else:
                newline = data.find(b"\n", position)
                line_end = len(data) if newline < 0 else newline + 1
                piece = data[position:line_end]
                self._add_to_line(piece)
            position += len(piece)
        if position < len(data):
            self.is_faulty = True

        chunk = b"%x\r\n%s\r\n" % (len(content), content) if content else b""
        if self._has_ended:
            chunk += _LAST_CHUNK
        return chunk

    def _add_to_line(self, piece: bytes) -> None:
        self._line += piece
        if len(self._line) > _MAX_CHUNK_LINE_BYTES:
            raise BadResponse("its chunks are malformed")
        if not self._line.endswith(b"\n"):
            return
        if not self._line.endswith(b"\r\n"):
            self.is_faulty = True
        self._read_line(self._line.rstrip(b"\r\n"))
        self._line = b""

    def _read_line(self, line: bytes) -> None:
        if self._is_in_trailers:
            self._has_ended = not line
            return
        if self._awaits_chunk_end:
            if line:
                raise BadResponse("its chunks are malformed")
            self._awaits_chunk_end = False
            return
        match = _CHUNK_SIZE.fullmatch(line)
        if not match:
            raise BadResponse("its chunks are malformed")
        self._chunk_bytes_left = int(match["size"], 16)
        self._awaits_chunk_end = self._chunk_bytes_left > 0
        self._is_in_trailers = self._chunk_bytes_left == 0
