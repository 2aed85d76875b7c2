"""The process behind `trotline.crawl`, which starts it with `python -m`.

It takes the keywords as one line of JSON, and stops when its standard input is closed. Records go to standard
output, and a JSON log to standard error. There, the level "critical" marks the error to raise.
"""

import contextlib
import os
import signal
import sys
import tempfile
import threading
from typing import Any

import orjson
from msgspec.structs import replace

from trotline.cli import FAILED, INTERRUPTED, WRONG_USE
from trotline.cli.commands.crawling.crawl import CrawlJob, run_job
from trotline.cli.commands.crawling.declarations import CrawlArguments
from trotline.cli.commands.crawling.inputs import CrawlInputs
from trotline.cli.commands.table import COMMANDS
from trotline.cli.config.arguments import CommandLine
from trotline.cli.config.file import checked_value
from trotline.cli.config.loading import load_arguments
from trotline.cli.runtime import interrupts
from trotline.cli.terminal.output import Terminal
from trotline.formatting import counted, safe
from trotline.schemas.errors import TrotlineError, UsageError, did_you_mean
from trotline.schemas.stats import total
from trotline.schemas.status import CrawlStatus
from trotline.streams.process.logs import json_line, start_logging
from trotline.summary import summary

# A program's keywords are all that counts, so ./trotline.toml is read only if `config` names it.
_COMMAND = replace(COMMANDS["crawl"], reads_default_config=False)


class _Log(Terminal):
    def say(self, text: str, style: str = "", **fields: object) -> None:
        """A site's ordinary notices are yellow on a terminal, but are no warnings for a program."""
        _log("warning" if style == "red" else "info", text)

    def warn(self, text: str | None) -> None:
        if text:
            _log("warning", text)


def _log(level: str, text: str) -> None:
    # The clean-up must go on after the caller has died.
    with contextlib.suppress(BrokenPipeError):
        os.write(sys.stderr.fileno(), f"{json_line(level, 'trotline', safe(text))}\n".encode())


def _checked(keywords: dict[str, Any]) -> dict[str, Any]:
    settings = {listed.setting.name: listed.setting for listed in _COMMAND.settings()}
    values = {}
    for name, value in keywords.items():
        name = "name" if name == "crawl" else name  # `Client.seed` calls it that.
        if name == "output" or (name, value) == ("seeds", "-"):
            raise UsageError(f"{name}={value!r} is only for the command; the function yields the records")
        if name not in settings:
            raise UsageError(f"unknown option {name!r}{did_you_mean(name, settings)}")
        values[name] = checked_value(settings[name], value)
    return values


def _stop_when_input_ends() -> None:
    while os.read(sys.stdin.fileno(), 1):
        pass
    os.kill(os.getpid(), signal.SIGTERM)


def _warn_of_losses(status: CrawlStatus, terminal: Terminal, arguments: CrawlArguments) -> None:
    """A program shows no summary, so it must hear of what it may have missed."""
    counts = status.counts
    failed = total(counts.failed)
    if failed and not arguments.failures:
        example = next(iter(counts.failed.values()))
        terminal.warn(
            f"{counted(failed, 'URL')} failed, such as {example.url} ({example.detail}). "
            'failures="failures.csv" lists them.'
        )
    if status.reason == "max-pages" and "max_pages" not in arguments.crawl.options:
        terminal.warn(
            f"The crawl stopped at {status.options.max_pages:,} pages; max_pages=0 lifts that limit."
        )
    if not counts.records or counts.out_of_reach.keys() - {"rest-of-host", "rest-of-site"}:
        terminal.warn("\n".join(summary(status)))


def _crawl(keywords: dict[str, Any]) -> int:
    meta = keywords.pop("meta", {})
    if not isinstance(meta, dict):
        raise UsageError("meta must be a dict")
    values = _checked(keywords)
    terminal = _Log()
    with contextlib.ExitStack() as stack:
        if "home" not in values:
            values["home"] = stack.enter_context(tempfile.TemporaryDirectory(prefix="trotline-"))
        arguments = load_arguments(CommandLine(_COMMAND, values, environment={}), COMMANDS.values())
        assert isinstance(arguments, CrawlArguments)
        job = CrawlJob(CrawlInputs(arguments, terminal, meta), terminal)
        exit_status = run_job(job, arguments, terminal)

    assert job.status
    if exit_status:
        raise TrotlineError("\n".join(summary(job.status)))
    _warn_of_losses(job.status, terminal, arguments)
    return 0


def main() -> int:
    keywords = orjson.loads(sys.stdin.buffer.readline())
    Terminal.as_json = True
    start_logging(as_json=True)
    try:
        interrupts.install()
        threading.Thread(target=_stop_when_input_ends, daemon=True).start()
        return _crawl(keywords)
    except (KeyboardInterrupt, BrokenPipeError):
        return INTERRUPTED
    except (TrotlineError, OSError) as error:
        _log("critical", str(error))
        return WRONG_USE if isinstance(error, UsageError) else FAILED


if __name__ == "__main__":
    sys.exit(main())
