"""The downloads that the page has asked for, and how one is sent."""

import asyncio
import contextlib
import os
import secrets
import sys
import tempfile
import time
from collections.abc import Awaitable, Callable
from pathlib import Path
from typing import Literal

import msgspec

from trotline.dashboard.downloads.job import ExportJob, ExportReport
from trotline.schemas.errors import TrotlineError
from trotline.schemas.wire import dump

_COMMAND = (sys.executable, "-P", "-m", "trotline.dashboard.downloads.exporter")
_CHUNK_BYTES = 1 << 18
_START_WITHIN_SECONDS = 60
_MAX_SENDING = 4
_MAX_REMEMBERED = 100

SendChunk = Callable[[bytes], Awaitable[None]]


class Download:
    def __init__(self, job: ExportJob, file_name: str, scratch_folder: Path) -> None:
        self.job = job
        self.file_name = file_name
        self.sent_bytes = 0
        self.report = ExportReport()
        self._scratch_folder = scratch_folder
        self._state: Literal["waiting", "sending", "done", "failed"] = "waiting"
        self._expires_at = time.monotonic() + _START_WITHIN_SECONDS

    @property
    def state(self) -> str:
        if self._state == "waiting" and time.monotonic() > self._expires_at:
            self._fail("the browser did not start it")
        return self._state

    def claim(self) -> bool:
        """Returns true only once. A link cannot carry the token, so its id must not be of use for long."""
        if self.state != "waiting":
            return False
        self._state = "sending"
        return True

    def _fail(self, cause: str) -> None:
        self._state = "failed"
        self.report.error = cause

    async def send(self, send_chunk: SendChunk) -> bool:
        """Returns whether the file was sent whole."""
        try:
            with tempfile.TemporaryDirectory(prefix=".download-", dir=self._scratch_folder) as folder:
                self.report = await self._run_exporter(folder, send_chunk)
        except (asyncio.CancelledError, ConnectionError):
            self._fail("it was cancelled, or its connection broke")
            raise
        except OSError as error:
            self.report.error = str(error)
        self._state = "failed" if self.report.error else "done"
        return self._state == "done"

    async def _run_exporter(self, folder: str, send_chunk: SendChunk) -> ExportReport:
        pipe = asyncio.subprocess.PIPE
        environment = os.environ | {"TMPDIR": folder}
        with tempfile.TemporaryFile(dir=folder) as log:
            child = await asyncio.create_subprocess_exec(
                *_COMMAND, stdin=pipe, stdout=pipe, stderr=log, env=environment
            )
            assert child.stdin and child.stdout
            try:
                child.stdin.write(dump(self.job))
                child.stdin.close()
                await self._pass_on(child.stdout, send_chunk)
                status = await child.wait()
            finally:
                with contextlib.suppress(ProcessLookupError):
                    child.kill()
                await child.communicate()
            log.seek(0)
            _, _, last_line = log.read().strip().rpartition(b"\n")

        if status != 0:
            cause = last_line.decode(errors="replace")
            return ExportReport(error=f"its process ended with status {status} {cause}".strip())
        return msgspec.json.decode(last_line, type=ExportReport)

    async def _pass_on(self, output: asyncio.StreamReader, send_chunk: SendChunk) -> None:
        while not output.at_eof():
            chunk = await output.read(_CHUNK_BYTES)
            await send_chunk(chunk)
            self.sent_bytes += len(chunk)


class Downloads:
    def __init__(self, scratch_folder: Path) -> None:
        self._scratch_folder = scratch_folder
        self._by_id: dict[str, Download] = {}

    def add(self, job: ExportJob, file_name: str) -> str:
        """Returns the new download's id, which cannot be guessed."""
        if sum(download.state == "sending" for download in self._by_id.values()) >= _MAX_SENDING:
            raise TrotlineError(f"{_MAX_SENDING} downloads are under way; try again when one has ended")
        if len(self._by_id) >= _MAX_REMEMBERED:
            oldest = next(key for key, download in self._by_id.items() if download.state != "sending")
            del self._by_id[oldest]
        download_id = secrets.token_hex(16)
        self._by_id[download_id] = Download(job, file_name, self._scratch_folder)
        return download_id

    def get(self, download_id: str) -> Download | None:
        return self._by_id.get(download_id)
