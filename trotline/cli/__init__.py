"""The `trotline` command. Nothing else in Trotline imports this package.

parser.py   reads the command line with Click
help.py     writes the text of --help
embedded.py runs `crawl` for the Python function of that name
config/     the settings: how they are declared, and how flags, environment and config file combine
commands/   the commands, by family
runtime/    what a command starts: the broker, workers, the dashboard
terminal/   tables, progress and prompts

Only the module of the chosen command is imported, and only after parsing. That keeps `--help` quick.
"""

import io
import os
import sys
from typing import TYPE_CHECKING

from trotline.schemas.errors import TrotlineError, UsageError

if TYPE_CHECKING:
    from trotline.cli.config.arguments import CommandLine

FAILED = 1
WRONG_USE = 2
INTERRUPTED = 130


def main(argv: list[str] | None = None) -> int:
    """Runs a command, and returns its exit status."""
    if sys.platform == "win32":
        print("trotline: Windows is not supported; run it under WSL (`wsl --install`)", file=sys.stderr)
        return FAILED
    from trotline.cli.parser import parse

    try:
        status = _run(parse(argv))
        sys.stdout.flush()
    except KeyboardInterrupt:
        return INTERRUPTED
    except BrokenPipeError:
        # The reader has left, as `head` does. Python would complain when it flushes the output at exit.
        os.dup2(os.open(os.devnull, os.O_WRONLY), sys.stdout.fileno())
        return 0
    except (TrotlineError, OSError) as error:
        from trotline.cli.terminal.output import Terminal

        Terminal().say(f"trotline: {error}", "red")
        return WRONG_USE if isinstance(error, UsageError) else FAILED
    return status


def _run(command_line: "CommandLine") -> int:
    from trotline.cli.commands.table import COMMANDS
    from trotline.cli.config.loading import load_arguments
    from trotline.cli.runtime import interrupts
    from trotline.cli.terminal.output import Terminal
    from trotline.streams.process.logs import start_logging

    interrupts.install()
    if isinstance(sys.stdout, io.TextIOWrapper):
        # A locale that has no Chinese must not end a report half way.
        sys.stdout.reconfigure(errors="backslashreplace")

    arguments = load_arguments(command_line, COMMANDS.values())
    # Only the commands that run workers have this setting.
    Terminal.as_json = getattr(arguments, "log_format", "text") == "json"
    if Terminal.as_json:
        start_logging(as_json=True)
    return command_line.command.import_function()(arguments)
