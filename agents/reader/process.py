"""The parser and the embedding model run in child processes, so a page that breaks one costs only itself.

It also keeps their work off the event loop that paces the requests. Messages cross the pipes as frames: a
flag that says whether all went well, a length, and the bytes.
"""

import asyncio
import contextlib
import os
import resource
import signal
import struct
import sys
from collections.abc import Callable

MAX_CPU_SECONDS = 10  # for one page
MAX_SECONDS = 60  # for a parser that hangs without using the CPU
MAX_MEMORY_BYTES = 2 << 30
_FRAME = struct.Struct(">?I")


class Unreadable(Exception):
    pass


class ReaderProcess:
    def __init__(self, module: str = __name__, *arguments: str, seconds: float | None = None) -> None:
        """Runs the parser, unless another module is named. `seconds` is the limit for one message."""
        self._command, self._seconds = (sys.executable, "-P", "-m", module, *arguments), seconds
        self._child: asyncio.subprocess.Process | None = None

    async def start(self) -> asyncio.subprocess.Process:
        if self._child is None or self._child.returncode is not None:
            pipe = asyncio.subprocess.PIPE
            self._child = await asyncio.create_subprocess_exec(
                *self._command, stdin=pipe, stdout=pipe, limit=1 << 20
            )
        return self._child

    async def stop(self) -> None:
        if self._child:
            with contextlib.suppress(ProcessLookupError):
                self._child.kill()
            await self._child.wait()

    async def judge(self, value: bytes) -> bytes:
        status = 0
        # A second try tells a page that kills the parser from a parser that something else has killed.
        for _ in range(2):
            child = await self.start()
            assert child.stdin and child.stdout
            try:
                child.stdin.write(_FRAME.pack(True, len(value)) + value)
                async with asyncio.timeout(self._seconds or MAX_SECONDS):
                    well, size = _FRAME.unpack(await child.stdout.readexactly(_FRAME.size))
                    answer = await child.stdout.readexactly(size)
            except TimeoutError:
                await self.stop()
                status = -signal.SIGKILL
            except (asyncio.IncompleteReadError, ConnectionError):
                if (status := await child.wait()) == -signal.SIGPROF:
                    limit = "its limit" if self._seconds else f"{MAX_CPU_SECONDS} s"
                    raise Unreadable(f"the parser did not finish in {limit} of CPU time") from None
            else:
                if well:
                    return answer
                raise Unreadable(answer.decode())
        if status > 0:
            raise RuntimeError(f"the reader cannot start (exit status {status})")
        raise Unreadable(f"the parser crashed or hung (signal {-status})")


def serve(answer_to: Callable[[bytes], bytes], cpu_seconds: float = 0) -> None:
    signal.signal(signal.SIGPIPE, signal.SIG_DFL)  # the worker has gone: leave quietly
    resource.setrlimit(resource.RLIMIT_CORE, (0, 0))
    answers = os.fdopen(os.dup(1), "wb")
    os.dup2(2, 1)  # what a library prints must not get among the frames
    while header := sys.stdin.buffer.read(_FRAME.size):
        value = sys.stdin.buffer.read(_FRAME.unpack(header)[1])
        signal.setitimer(signal.ITIMER_PROF, cpu_seconds)  # its default action stops even C code
        try:
            well, answer = True, answer_to(value)
        except Exception as error:
            well, answer = False, f"{type(error).__name__}: {error}".encode(errors="replace")[:1000]
        signal.setitimer(signal.ITIMER_PROF, 0)
        answers.write(_FRAME.pack(well, len(answer)) + answer)
        answers.flush()


if __name__ == "__main__":
    with contextlib.suppress(ValueError, OSError):  # macOS has no such limit, or a lower one is in force
        resource.setrlimit(resource.RLIMIT_DATA, (MAX_MEMORY_BYTES, MAX_MEMORY_BYTES))
    os.environ["OPENBLAS_NUM_THREADS"] = "1"  # a buffer for each core would count against that limit
    from trotline.agents.reader.verdict import judge_message  # only the child needs the parser

    serve(judge_message, MAX_CPU_SECONDS)
