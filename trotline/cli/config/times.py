"""Reads the times that options such as --since take."""

import re
import time
from datetime import UTC, datetime

from trotline.schemas.errors import UsageError
from trotline.schemas.options import parse_duration

_AGE = re.compile(r"[\d.]+\s*[smhd]")


def parse_time(flag: str, text: str) -> float:
    """Reads an ISO time, which is in UTC unless it has an offset, or an age such as "2h"."""
    text = text.strip()
    try:
        if _AGE.fullmatch(text):
            return time.time() - parse_duration(text)
        given = datetime.fromisoformat(text)
        return given.replace(tzinfo=given.tzinfo or UTC).timestamp()
    except (ValueError, OverflowError):
        raise UsageError(
            f"{flag} takes a time such as 2026-12-25T08:00, in UTC unless it says, or an age such as 2h"
        ) from None
