"""Tells one state of the deciding code from another, even within a release."""

from functools import cache
from pathlib import Path

from trotline.schemas.wire import digest

_LOGIC = (
    "scheduler/*.py",
    "coordinator/*.py",
    "web/*.py",
    "book.py",
    "gate.py",
    "step.py",
    "worker/purge.py",
    "worker/shard.py",
)


@cache
def logic_digest() -> str:
    files = sorted(path for pattern in _LOGIC for path in Path(__file__).parents[1].glob(pattern))
    return digest(*(path.read_text(encoding="utf-8") for path in files), size=4)
