"""Progress and notices, on standard error. A terminal gets a live footer; a log gets a line now and then."""

import asyncio
import contextlib
import os
import re
import sys
import threading
import time
from collections.abc import Callable
from concurrent.futures import Future, InvalidStateError

from rich.console import Console, Group, RenderableType
from rich.live import Live
from rich.spinner import Spinner
from rich.text import Text

from trotline.wording import safe

_LOG_SECONDS = 5.0


class Screen:
    def __init__(self) -> None:
        self._console = Console(stderr=True, highlight=False)
        self.is_terminal = sys.stderr.isatty() and not self._console.is_dumb_terminal
        self._footer: Callable[[], list[str]] = list
        self._spinner = Spinner("dots")
        self._live: Live | None = None
        self._logged_at, self._logged_topic = 0.0, ""

    def __enter__(self) -> "Screen":
        return self

    def __exit__(self, *error: object) -> None:
        self.clear()

    def say(self, text: str, style: str = "") -> None:
        self._console.print(Text(safe(text), style), soft_wrap=True)

    def warn(self, text: str | None) -> None:
        if text:
            self.say(text, "yellow")

    async def ask(self, prompt: str) -> str | None:
        """A line from standard input, or None at its end. Waiting for it does not hold up Ctrl-C."""
        self.clear()
        print(safe(prompt), end="", file=sys.stderr, flush=True)
        answer: Future[bytes] = Future()

        def read() -> None:
            line = b""
            with contextlib.suppress(OSError):  # unbuffered, so that no lock is held at the exit
                while not line.endswith(b"\n") and (byte := os.read(0, 1)):
                    line += byte
            with contextlib.suppress(InvalidStateError):
                answer.set_result(line)

        threading.Thread(target=read, daemon=True).start()
        line = await asyncio.wrap_future(answer)
        if not (line and os.isatty(0)):
            print(file=sys.stderr)
        return line.decode(errors="replace").strip() if line else None

    def row(self, text: Text) -> None:
        """One line that belongs on standard output, which is a terminal."""
        console = self._console if self._live else Console(highlight=False)
        console.print(text, no_wrap=True, overflow="ellipsis")

    def show(self, text: str) -> None:
        """Says what is being waited for."""
        self.track(lambda: [text], topic=re.sub(r"\d+ of .*", "", text))

    def track(self, lines: Callable[[], list[str]], topic: str) -> None:
        """Shows lines that change by themselves. A log gets them when `topic` changes, or after a while."""
        self._footer = lines
        if not self.is_terminal:
            if topic != self._logged_topic or time.monotonic() - self._logged_at > _LOG_SECONDS:
                self._logged_at, self._logged_topic = time.monotonic(), topic
                self.say(" | ".join(lines()[:3]))
        elif self._live is None:
            self._live = Live(
                console=self._console,
                get_renderable=self._render,
                transient=True,
                redirect_stdout=False,
                refresh_per_second=8,
            )
            self._live.start()

    def clear(self) -> None:
        if self._live:
            self._live.stop()
        self._live = None

    def _render(self) -> RenderableType:
        first, *rest = [safe(line) for line in self._footer()] or [""]
        self._spinner.update(text=Text(first, "bold"))
        return Group(
            self._spinner, *(Text(f"  {line}", "dim", no_wrap=True, overflow="ellipsis") for line in rest)
        )
