"""File locks. The system frees them when their holder dies, so none is ever stale."""

import fcntl
from pathlib import Path
from typing import IO


def lock(path: Path, *, shared: bool = False) -> IO[bytes]:
    """Waits for the lock. Closing the returned file frees it."""
    file = path.open("ab")
    try:
        fcntl.flock(file, fcntl.LOCK_SH if shared else fcntl.LOCK_EX)
    except BaseException:
        file.close()
        raise
    return file


def try_lock(path: Path, *, shared: bool = False) -> IO[bytes] | None:
    file = path.open("ab")
    try:
        fcntl.flock(file, (fcntl.LOCK_SH if shared else fcntl.LOCK_EX) | fcntl.LOCK_NB)
    except BlockingIOError:
        file.close()
        return None
    return file


def is_locked(path: Path, *, exclusively: bool = False) -> bool:
    """Asking about an exclusive lock disturbs no one else who is asking."""
    if (file := try_lock(path, shared=exclusively)) is None:
        return True
    file.close()
    return False
