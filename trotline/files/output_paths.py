"""Refuses an output that cannot be written, or that would destroy an input, before any work is done."""

import os
import sys
from collections.abc import Mapping, Sequence
from pathlib import Path
from typing import NamedTuple

from trotline.schemas.errors import UsageError

TABLE_ENDINGS = (".jsonl", ".csv", ".xlsx", ".parquet", ".ndjson")
# These are accepted, but an error message does not suggest them.
_RARE_ENDINGS = (".ndjson", ".htm")
_STANDARD_STREAM = "-"


class Destination(NamedTuple):
    path: Path | None  # None is standard output.
    is_folder: bool = False
    stream_ending: str = ".jsonl"  # Standard output has no name to tell its format by.

    def __str__(self) -> str:
        if self.path is None:
            return "standard output"
        return f"{self.path}/" if self.is_folder else str(self.path)


def check_output(name: str | None, endings: Sequence[str] = TABLE_ENDINGS, option: str = "-o") -> Path | None:
    """Returns the path of a file to write, or None for standard output."""
    if name is None or name == _STANDARD_STREAM:
        return None
    path = Path(name).expanduser()
    if path.is_dir() or name.endswith("/"):
        raise UsageError(f"{option} {name} is a folder; name a file, such as out{endings[0]}")

    # A device or a named pipe, such as /dev/null, may have any name.
    is_special_file = path.exists() and not path.is_file()
    has_known_ending = path.name.lower().endswith(tuple(endings))
    if not has_known_ending and not is_special_file:
        usual = " or ".join(ending for ending in endings if ending not in _RARE_ENDINGS)
        raise UsageError(f"{option} {name}: the file's name must end in {usual}")

    if not path.parent.is_dir():
        raise UsageError(f"{option} {name}: the folder {path.parent} does not exist; create it first")
    _check_permission(path if path.exists() else path.parent, f"{option} {name}")
    return path


def check_destination(name: str | None) -> Destination:
    """Like `check_output`, for records, which may also go to a folder."""
    if name is None or name == _STANDARD_STREAM:
        return Destination(None)
    path = Path(name).expanduser()
    if name.endswith("/") or path.is_dir():
        nearest = next(folder for folder in (path, *path.parents) if folder.exists())
        if not nearest.is_dir():
            raise UsageError(f"-o {name}: {nearest} is a file; name another folder")
        _check_permission(nearest, f"-o {name}")
        return Destination(path, is_folder=True)

    if not path.suffix and not path.exists():
        raise UsageError(
            f"-o {name}: end it in .jsonl, .csv, .xlsx or .parquet, or in / for a folder of Markdown files"
        )
    return Destination(check_output(name))


def _check_permission(path: Path, given: str) -> None:
    if not os.access(path, os.W_OK):
        raise UsageError(f"{given}: no permission to write there; choose another place")


def _identity(name: str | Path) -> object:
    """It is the same for every way of naming one file, such as a link to it."""
    if name == _STANDARD_STREAM:
        status = os.fstat(sys.stdin.fileno())
    elif Path(name).expanduser().exists():
        status = Path(name).expanduser().stat()
    else:
        return Path(name).expanduser().resolve()
    return (status.st_dev, status.st_ino)


def check_distinct(outputs: Mapping[str, Path | None], inputs: Mapping[str, str | None]) -> None:
    """Refuses an output that is an input too, or another output. Both are by their option."""
    options_by_file = {_identity(name): option for option, name in inputs.items() if name}
    for option, path in outputs.items():
        if path is None or (path.exists() and not path.is_file()):
            continue
        other_option = options_by_file.setdefault(_identity(path), option)
        if other_option != option:
            raise UsageError(
                f"{option} {path} is the same file as that of {other_option}, and would destroy it; "
                f"give {option} another name"
            )
