"""What one check of `trotline doctor` has found."""

from typing import Literal, NamedTuple


class CheckResult(NamedTuple):
    """The fields are JSON keys."""

    check: str
    state: Literal["ok", "note", "warning", "failed"]
    detail: str
