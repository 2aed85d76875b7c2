"""File locks. The system frees them when their holder dies, so none is ever stale."""

import fcntl
from pathlib import Path
from typing import IO


def lock(path: Path, *, shared: bool = False) -> IO[bytes]:
    """Waits for the lock. Closing the returned file frees it."""
    mode = fcntl.LOCK_SH if shared else fcntl.LOCK_EX
    file = path.open("ab")
    try:
        fcntl.flock(file, mode)
    except BaseException:
        file.close()
        raise
    return file


def try_lock(path: Path, *, shared: bool = False) -> IO[bytes] | None:
    """Takes the lock if it is free, and otherwise returns None at once."""
    file = path.open("ab")
    if try_lock_file(file, shared=shared):
        return file
    file.close()
    return None


def try_lock_file(file: IO[bytes], *, shared: bool = False) -> bool:
    """Like `try_lock`, for a file that is open already."""
    mode = fcntl.LOCK_SH if shared else fcntl.LOCK_EX
    try:
        fcntl.flock(file, mode | fcntl.LOCK_NB)
    except BlockingIOError:
        return False
    return True


def is_locked(path: Path, *, exclusively: bool = False) -> bool:
    """Tells whether anyone holds the lock, or with `exclusively`, whether anyone holds it exclusively.

    The second question takes only a shared lock, so those who ask it at once do not disturb one another.
    """
    file = try_lock(path, shared=exclusively)
    if file is None:
        return True
    file.close()
    return False
