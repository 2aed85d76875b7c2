"""Runs work in a child process, so that an input which crashes or hangs it costs only that input.

The parent uses `ChildProcess`, and the child's module calls `serve` or `serve_batches`. They exchange frames
over the child's standard input and output, one response for each request. A frame is a flag, a length and
that many bytes. The flag of a request says that it is the last of its batch. That of a response says that the
work succeeded; if it did not, the bytes are an error message.
"""

import asyncio
import contextlib
import os
import resource
import signal
import struct
import sys
from collections.abc import Callable, Iterator, Sequence
from functools import cache
from typing import IO, NamedTuple

MAX_CPU_SECONDS = 10  # The parser's limit for one page.
_DEFAULT_TIMEOUT_SECONDS = 60  # This catches a child that hangs without using the CPU.
# The second attempt tells an input that kills the child from a child that something else has killed.
_ATTEMPTS = 2
_FRAME_HEADER = struct.Struct(">?I")
_BUFFER_BYTES = 1 << 20
_MAX_ERROR_BYTES = 1000
_STDOUT_FD = 1
_STDERR_FD = 2


class Unreadable(Exception):
    """The child raised, crashed or ran out of time on this input."""


class ChildProcess:
    """Starts the child when it is first needed, and again after it has died."""

    def __init__(self, module: str, *arguments: str, seconds: float | None = None) -> None:
        """The child runs `python -m module`. `seconds` is the timeout for one exchange with it."""
        self._command = (sys.executable, "-P", "-m", module, *arguments)
        self._timeout = seconds
        self._child: asyncio.subprocess.Process | None = None
        self._lock = asyncio.Lock()

    @property
    def is_busy(self) -> bool:
        return self._lock.locked()

    async def start(self) -> asyncio.subprocess.Process:
        """Starts the child unless it is running, and returns it."""
        if self._child is None or self._child.returncode is not None:
            self._child = await asyncio.create_subprocess_exec(
                *self._command,
                stdin=asyncio.subprocess.PIPE,
                stdout=asyncio.subprocess.PIPE,
                limit=_BUFFER_BYTES,
            )
        return self._child

    async def stop(self) -> None:
        if self._child:
            with contextlib.suppress(ProcessLookupError):
                self._child.kill()
            await self._child.wait()

    async def call_all(self, values: Sequence[bytes], *, then_stop: bool = False) -> list[bytes | Unreadable]:
        """Returns the response or the error for each input. With `then_stop`, the child ends afterwards.

        Callers take turns, since the child has only one pipe.
        """
        async with self._lock:
            responses = await self._call_all(values)
            if then_stop:
                await self.stop()
            return responses

    async def _call_all(self, values: Sequence[bytes]) -> list[bytes | Unreadable]:
        """Sends the inputs as one batch, which spares both processes a wake-up for each input.

        If the child dies or hangs, it sends them again one at a time, to find the input that is at fault.
        """
        if len(values) > 1:
            try:
                child = await self.start()
                return await self._exchange(child, values)
            except (TimeoutError, asyncio.IncompleteReadError, ConnectionError):
                await self.stop()

        responses: list[bytes | Unreadable] = []
        for value in values:
            try:
                responses.append(await self.call(value))
            except Unreadable as error:
                responses.append(error)
        return responses

    async def call(self, value: bytes) -> bytes:
        """Returns the response to one input, or raises Unreadable."""
        exit_status = 0  # A negative status is the number of the signal that killed the child.
        for _ in range(_ATTEMPTS):
            child = await self.start()
            try:
                (response,) = await self._exchange(child, [value])
            except TimeoutError:
                await self.stop()
                exit_status = -signal.SIGKILL
            except (asyncio.IncompleteReadError, ConnectionError):
                exit_status = await child.wait()
                if exit_status == -signal.SIGPROF:  # The CPU timer in `serve` ran out.
                    limit = "its limit" if self._timeout else f"{MAX_CPU_SECONDS} s"
                    raise Unreadable(f"the parser did not finish in {limit} of CPU time") from None
            else:
                if isinstance(response, Unreadable):
                    raise response
                return response

        # `serve` catches the errors that an input causes, so a child that exits by itself never got there.
        if exit_status > 0:
            raise RuntimeError(f"the reader cannot start (exit status {exit_status})")
        raise Unreadable(f"the parser crashed or hung (signal {-exit_status})")

    async def _exchange(
        self, child: asyncio.subprocess.Process, values: Sequence[bytes]
    ) -> list[bytes | Unreadable]:
        """Sends one batch of requests, and reads their responses."""
        assert child.stdin and child.stdout
        frames = []
        for number, value in enumerate(values, 1):
            is_last = number == len(values)
            frames.append(_FRAME_HEADER.pack(is_last, len(value)))
            frames.append(value)
        child.stdin.write(b"".join(frames))

        responses: list[bytes | Unreadable] = []
        async with asyncio.timeout(self._timeout or _DEFAULT_TIMEOUT_SECONDS):
            for _ in values:
                header = await child.stdout.readexactly(_FRAME_HEADER.size)
                succeeded, size = _FRAME_HEADER.unpack(header)
                body = await child.stdout.readexactly(size)
                responses.append(body if succeeded else Unreadable(body.decode()))
        return responses


@cache
def take_over_stdout() -> IO[bytes]:
    """Returns the pipe to the parent, and points standard output at standard error instead.

    Otherwise, whatever a library prints would end up among the frames.
    """
    pipe = os.fdopen(os.dup(_STDOUT_FD), "wb", buffering=_BUFFER_BYTES)
    os.dup2(_STDERR_FD, _STDOUT_FD)
    return pipe


def serve(respond: Callable[[bytes], bytes], cpu_seconds: float = 0) -> None:
    """The child's main loop. It answers requests until the parent closes its standard input.

    A request that takes more than `cpu_seconds` of CPU time kills the child. With 0, there is no limit.
    """
    _serve(lambda requests: [_answer(respond, request, cpu_seconds) for request in requests])


def serve_batches(respond_to_all: Callable[[list[bytes]], list[bytes]], cpu_seconds: float = 0) -> None:
    """Like `serve`, for work that is quicker when it is done for a whole batch at once.

    A batch has no more time than one request. If it raises, each of its requests is tried alone here. If it
    kills the child, the parent sends each alone. So a request fails only if it would have failed alone.
    """

    def respond(request: bytes) -> bytes:
        (response,) = respond_to_all([request])
        return response

    def answer_all(requests: list[bytes]) -> list[_Answer]:
        if len(requests) > 1:
            with contextlib.suppress(Exception), _cpu_limit(cpu_seconds):
                return [_Answer(True, body) for body in respond_to_all(requests)]
        return [_answer(respond, request, cpu_seconds) for request in requests]

    _serve(answer_all)


class _Answer(NamedTuple):
    succeeded: bool
    body: bytes


def _serve(answer_all: Callable[[list[bytes]], list[_Answer]]) -> None:
    signal.signal(signal.SIGPIPE, signal.SIG_DFL)  # If the parent has gone, exit without a traceback.
    resource.setrlimit(resource.RLIMIT_CORE, (0, 0))  # A crash leaves no core dump.
    responses = take_over_stdout()
    for requests in _batches_from(sys.stdin.buffer):
        for succeeded, body in answer_all(requests):
            responses.write(_FRAME_HEADER.pack(succeeded, len(body)) + body)
        responses.flush()


def _batches_from(pipe: IO[bytes]) -> Iterator[list[bytes]]:
    batch = []
    while True:
        header = pipe.read(_FRAME_HEADER.size)
        if not header:
            return
        is_last, size = _FRAME_HEADER.unpack(header)
        batch.append(pipe.read(size))
        if is_last:
            yield batch
            batch = []


def _answer(respond: Callable[[bytes], bytes], request: bytes, cpu_seconds: float) -> _Answer:
    try:
        with _cpu_limit(cpu_seconds):
            return _Answer(True, respond(request))
    except KeyboardInterrupt:
        raise
    except BaseException as error:  # A panic in a library that is written in Rust is no Exception.
        message = f"{type(error).__name__}: {error}"
        return _Answer(False, message.encode(errors="replace")[:_MAX_ERROR_BYTES])


@contextlib.contextmanager
def _cpu_limit(seconds: float) -> Iterator[None]:
    """The timer sends SIGPROF, whose default action kills the process even in the middle of C code."""
    signal.setitimer(signal.ITIMER_PROF, seconds)
    try:
        yield
    finally:
        signal.setitimer(signal.ITIMER_PROF, 0)
