"""Finds an installed Chromium, Chrome or Edge, or one that Playwright has downloaded."""

import os
import shutil
from collections.abc import Iterator
from pathlib import Path

from trotline.schemas.errors import UsageError

# The headless shell comes first, since it takes far less CPU and memory for a page.
_SHELL_NAMES = ("chromium-headless-shell", "chrome-headless-shell", "headless_shell")
_FULL_NAMES = (
    "chromium",
    "google-chrome",
    "google-chrome-stable",
    "chrome",
    "microsoft-edge",
    "microsoft-edge-stable",
    "chromium-browser",  # On Ubuntu this may be only a script that says to install a snap.
)
_MAC_NAMES = ("Google Chrome", "Chromium", "Microsoft Edge", "Google Chrome for Testing")
HOW_TO_GET_ONE = (
    "install Chrome, Chromium or Edge (on Debian, `apt install chromium-headless-shell`), or run "
    "`pip install playwright && playwright install --only-shell chromium`, or name one with --browser PATH"
)


class NoBrowser(UsageError):
    """None is installed, or it does not start."""


def find_browser(given: str = "") -> str:
    """Returns the path of the program. `given` is the operator's --browser."""
    if given:
        found = shutil.which(_program_in(Path(given).expanduser()))
        if not found:
            raise NoBrowser(f"--browser {given} is not a program that can be run; {HOW_TO_GET_ONE}")
        return found
    for candidate in _candidates():
        found = shutil.which(candidate)
        if found:
            return found
    raise NoBrowser(f"rendering needs a browser, and none was found; {HOW_TO_GET_ONE}")


def has_browser(given: str) -> bool:
    try:
        find_browser(given)
    except NoBrowser:
        return False
    return True


def _program_in(path: Path) -> str:
    """On macOS, what people know as the program is a folder."""
    return str(path / "Contents" / "MacOS" / path.stem if path.suffix == ".app" else path)


def _candidates() -> Iterator[str]:
    yield from _SHELL_NAMES
    yield from _from_playwright("chromium_headless_shell-*/*/*headless[-_]shell")
    yield from _FULL_NAMES
    for folder in (Path("/Applications"), Path.home() / "Applications"):
        for name in _MAC_NAMES:
            yield _program_in(folder / f"{name}.app")
    yield from _from_playwright("chromium-*/*/chrome")
    yield from _from_playwright("chromium-*/*/*.app")


def _from_playwright(pattern: str) -> Iterator[str]:
    """Yields the newest first."""
    cache = Path(os.environ.get("XDG_CACHE_HOME") or Path.home() / ".cache")
    folders = [cache / "ms-playwright", Path.home() / "Library" / "Caches" / "ms-playwright"]
    if os.environ.get("PLAYWRIGHT_BROWSERS_PATH"):
        folders.insert(0, Path(os.environ["PLAYWRIGHT_BROWSERS_PATH"]))
    for folder in folders:
        yield from map(_program_in, sorted(folder.glob(pattern), reverse=True))
