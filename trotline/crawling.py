"""`trotline.crawl` and `trotline.acrawl`: a whole crawl from Python, with no service.

The crawl is a child process, `cli/embedded.py`. So it needs neither the caller's event loop nor its signals,
both of which a notebook has uses for, and it cleans up after itself even if the caller is killed.
"""

import asyncio
import contextlib
import datetime
import logging
import os
import subprocess
import sys
import threading
import weakref
from collections.abc import Generator, Iterable
from typing import Any

import orjson

from trotline.schemas.errors import TrotlineError, UsageError

_COMMAND = (sys.executable, "-P", "-m", "trotline.cli.embedded")
_WRONG_USE = 2
_LEVELS = {"info": logging.INFO, "warning": logging.WARNING, "error": logging.WARNING}

log = logging.getLogger("trotline")


def _as_json(value: object) -> object:
    if isinstance(value, os.PathLike):
        return os.fspath(value)
    if isinstance(value, datetime.timedelta):
        return f"{value.total_seconds():f}s"
    if isinstance(value, Iterable) and not isinstance(value, bytes):
        return list(value)
    raise TypeError


def _job_of(urls: str | Iterable[str], more: tuple[str, ...], options: dict[str, Any]) -> bytes:
    values = {name: value for name, value in options.items() if value is not None}
    values["urls"] = [urls, *more] if isinstance(urls, str) else [*urls, *more]
    try:
        return orjson.dumps(values, default=_as_json, option=orjson.OPT_SERIALIZE_NUMPY)
    except TypeError as error:
        raise UsageError(
            f"an option must be a text, a number, a path, a date or a list of texts ({error}); "
            "a plug-in is given by the name of its file or module"
        ) from None


class _ChildCrawl:
    def __init__(self, job: bytes) -> None:
        self._process = subprocess.Popen(
            _COMMAND,
            stdin=subprocess.PIPE,
            stdout=subprocess.PIPE,
            stderr=subprocess.PIPE,
            start_new_session=True,  # Ctrl-C then reaches only the caller, which may want to go on.
        )
        self._owner = os.getpid()
        self._error = ""
        self._log_reader = threading.Thread(target=self._forward_log, daemon=True)
        self._log_reader.start()
        assert self._process.stdin
        # If it has died at once, `next_record` says why.
        with contextlib.suppress(BrokenPipeError):
            self._process.stdin.write(job + b"\n")
            self._process.stdin.flush()

    def _forward_log(self) -> None:
        assert self._process.stderr
        with self._process.stderr as lines:
            for line in lines:
                try:
                    entry = orjson.loads(line)
                    level = entry["level"]
                    message = entry["message"]
                except (orjson.JSONDecodeError, KeyError, TypeError):
                    # A plug-in has printed this, or Python has, as it died.
                    self._error = line.decode(errors="replace").rstrip()
                    log.info(self._error)
                    continue
                if level == "critical":
                    self._error = message
                else:
                    log.log(_LEVELS.get(level, logging.INFO), message)

    def next_record(self) -> dict[str, Any] | None:
        """Returns None when the crawl is over, or raises if it has failed."""
        assert self._process.stdout
        line = self._process.stdout.readline()
        if line.endswith(b"\n"):
            record: dict[str, Any] = orjson.loads(line)
            return record
        status = self._process.wait()
        self._log_reader.join()
        if status == _WRONG_USE:
            raise UsageError(self._error)
        if status:
            raise TrotlineError(self._error or f"the crawl's process ended with status {status}")
        return None

    def stop(self) -> None:
        """Returns when its workers and its broker have stopped."""
        if os.getpid() != self._owner:
            return  # This is a fork of the caller, such as multiprocessing makes.
        assert self._process.stdin and self._process.stdout
        self._process.terminate()
        with contextlib.suppress(BrokenPipeError):
            self._process.stdin.close()
        self._process.stdout.close()
        self._process.wait()


def crawl(
    urls: str | Iterable[str] = (), /, *more: str, **options: Any
) -> Generator[dict[str, Any], None, None]:
    """Crawls from these seeds, and yields each record as a dict.

    `options` are those of `trotline crawl`, such as `max_pages=50`. Without `home`, nothing is kept.
    Leaving the loop stops all that the crawl has started.
    """
    child = _ChildCrawl(_job_of(urls, more, options))
    try:
        yield from iter(child.next_record, None)
    finally:
        child.stop()


class AsyncCrawl:
    """It is not an async generator, since one would go on after `break` until the event loop closed it."""

    def __init__(self, job: bytes) -> None:
        self._job = job
        self._child: _ChildCrawl | None = None
        self._is_closed = False

    def __aiter__(self) -> "AsyncCrawl":
        return self

    async def __anext__(self) -> dict[str, Any]:
        if self._is_closed:
            raise StopAsyncIteration
        if self._child is None:
            self._child = _ChildCrawl(self._job)
            weakref.finalize(self, self._child.stop)
        try:
            record = await asyncio.to_thread(self._child.next_record)
        except BaseException:
            await self.aclose()
            raise
        if record is None:
            await self.aclose()
            raise StopAsyncIteration
        return record

    async def aclose(self) -> None:
        """Stops the crawl without holding up the event loop, which a bare `break` does for some seconds."""
        self._is_closed = True
        if self._child:
            await asyncio.to_thread(self._child.stop)


def acrawl(urls: str | Iterable[str] = (), /, *more: str, **options: Any) -> AsyncCrawl:
    """Like `crawl`, for `async for`."""
    return AsyncCrawl(_job_of(urls, more, options))
