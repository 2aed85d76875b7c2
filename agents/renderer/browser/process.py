"""Starts a browser that can reach no network, and makes sure that nothing of it is left behind.

Every request is intercepted (see tab.py), but a few kinds never show up there, such as WebSockets and WebRTC.
So no host name or address resolves, and on Linux the browser has an empty network namespace as well.
"""

import asyncio
import contextlib
import os
import shutil
import signal
import sys
import tempfile
from pathlib import Path
from typing import IO, NamedTuple

from trotline.agents.renderer.browser.devtools import MAX_MESSAGE_BYTES, BrowserError, CallFailed, DevTools
from trotline.agents.renderer.browser.executable import NoBrowser

MAX_HEAP_MEGABYTES = 512
MAX_PROCESS_MEGABYTES = 2048
WINDOW_SIZE = (1280, 1024)
_START_SECONDS = 60
_PROFILE_PREFIX = "trotline-browser-"
_SHOWN_ERROR_LENGTH = 300

# The browser exits when its pipe closes, even if that is because we were killed. This shell then cleans up.
_LAUNCHER = f"""
profile=$1; shift
ulimit -d {MAX_PROCESS_MEGABYTES * 1024} 2>/dev/null
"$@" 3<&0 4>&1 </dev/null >/dev/null
trap '' TERM; kill -TERM 0
rm -rf "$profile" || {{ sleep 1; rm -rf "$profile"; }}
kill -KILL 0
"""
# In its own user namespace it is not root, so its sandbox can run even if we are.
_IN_EMPTY_NAMESPACE = ("unshare", "--net", "--map-user=65534", "--map-group=65534")
_NO_NETWORK_FLAGS = (
    "--host-resolver-rules=MAP * ~NOTFOUND",
    "--no-proxy-server",
    "--webrtc-ip-handling-policy=disable_non_proxied_udp",
    "--force-webrtc-ip-handling-policy=disable_non_proxied_udp",
    "--disable-quic",
    "--disable-background-networking",
    "--disable-component-update",
    "--disable-sync",
    "--no-pings",
)
_DISABLED_FEATURES = (
    # With these off, a page's frames share its process, and so are in its snapshot.
    "IsolateOrigins",
    "IsolateSandboxedIframes",
    "site-per-process",
    # These would give each page a new process or new frames, which doubles its cost.
    "BackForwardCache",
    "ProactivelySwapBrowsingInstance",
    "RenderDocument",
    # These would change a page's URLs, or refuse them by an address that the browser cannot know.
    "HttpsUpgrades",
    "LocalNetworkAccessChecks",
    # These would use the network by themselves.
    "MediaRouter",
    "WebRtcHideLocalIpsWithMdns",
    "OptimizationHints",
    "Prerender2",
    "Translate",
)
_OTHER_FLAGS = (
    "--headless",
    "--remote-debugging-pipe",
    "--block-new-web-contents",
    "--disable-background-timer-throttling",
    "--disable-backgrounding-occluded-windows",
    "--disable-breakpad",
    "--disable-dev-shm-usage",
    "--disable-extensions",
    "--disable-gpu",
    "--disable-renderer-backgrounding",
    "--disable-site-isolation-trials",
    "--log-level=3",
    "--mute-audio",
    "--no-first-run",
    "--no-startup-window",
    "--password-store=basic",
    "--use-mock-keychain",
    f"--disable-features={','.join(_DISABLED_FEATURES)}",
    f"--js-flags=--max-old-space-size={MAX_HEAP_MEGABYTES}",
    f"--window-size={WINDOW_SIZE[0]},{WINDOW_SIZE[1]}",
)
# The rest of our environment may hold secrets.
_INHERITED_VARIABLES = ("PATH", "HOME", "LANG", "TZ", "LD_LIBRARY_PATH", "FONTCONFIG_PATH", "XDG_RUNTIME_DIR")


class Confinement(NamedTuple):
    has_sandbox: bool
    has_namespace: bool

    @property
    def warning(self) -> str:
        if self.has_sandbox:
            return ""
        return (
            "the browser runs without its sandbox, which cannot start here (as root, or where user "
            "namespaces are not allowed); render only sites that you trust, or run it in a container"
        )


def confinements() -> list[Confinement]:
    """Returns those that this system may allow, with the strictest first."""
    may_have_namespace = sys.platform == "linux" and shutil.which("unshare") is not None
    namespaces = (True, False) if may_have_namespace else (False,)
    return [Confinement(sandbox, namespace) for sandbox in (True, False) for namespace in namespaces]


class BrowserProcess:
    def __init__(self, process: asyncio.subprocess.Process, profile: Path) -> None:
        assert process.stdin and process.stdout
        self._process = process
        self._profile = profile
        self.devtools = DevTools(process.stdout, process.stdin)
        self.version = ""
        self.user_agent = ""

    @classmethod
    async def start(cls, executable: str, confinement: Confinement) -> "BrowserProcess":
        """Raises NoBrowser if it does not answer."""
        profile = Path(tempfile.mkdtemp(prefix=f"{_PROFILE_PREFIX}{os.getpid()}-"))
        with tempfile.TemporaryFile() as errors:
            browser = cls(await _launch(executable, confinement, profile, errors), profile)
            try:
                await browser._ask_version()
            except (BrowserError, CallFailed, TimeoutError):
                await browser.kill()
                raise NoBrowser(f"{executable} does not start as a Chromium: {_last_words(errors)}") from None
            except BaseException:
                await browser.kill()
                raise
        return browser

    async def _ask_version(self) -> None:
        async with asyncio.timeout(_START_SECONDS):
            answer = await self.devtools.call("Browser.getVersion")
        self.version = answer["product"]
        self.user_agent = answer["userAgent"]

    async def kill(self) -> None:
        """Nothing in its profile is worth an orderly stop."""
        if self._process.returncode is None:
            with contextlib.suppress(ProcessLookupError, PermissionError):
                os.killpg(self._process.pid, signal.SIGKILL)
        self.devtools.close()
        try:
            await self._process.wait()
        finally:
            shutil.rmtree(self._profile, ignore_errors=True)


async def _launch(
    executable: str, confinement: Confinement, profile: Path, errors: IO[bytes]
) -> asyncio.subprocess.Process:
    command = [
        str(Path(executable).absolute()),
        *_NO_NETWORK_FLAGS,
        *_OTHER_FLAGS,
        f"--user-data-dir={profile}",
    ]
    if not confinement.has_sandbox:
        command.append("--no-sandbox")
    if confinement.has_namespace:
        command = [*_IN_EMPTY_NAMESPACE, *command]
    environment = {name: os.environ[name] for name in _INHERITED_VARIABLES if name in os.environ}
    environment |= {"XDG_CONFIG_HOME": str(profile), "XDG_CACHE_HOME": str(profile)}
    # It makes a socket there, whose whole path could be too long for one.
    environment["TMPDIR"] = "."
    return await asyncio.create_subprocess_exec(
        *("/bin/sh", "-c", _LAUNCHER, "sh", str(profile), *command),
        stdin=asyncio.subprocess.PIPE,
        stdout=asyncio.subprocess.PIPE,
        stderr=errors,
        cwd=profile,
        env=environment,
        start_new_session=True,
        limit=MAX_MESSAGE_BYTES,
    )


def _last_words(errors: IO[bytes]) -> str:
    errors.seek(0)
    lines = errors.read().decode(errors="replace").strip().splitlines() or ["it gave no answer"]
    fatal = [line for line in lines if "FATAL" in line]
    return (fatal or lines)[-1][-_SHOWN_ERROR_LENGTH:]


def remove_orphaned_profiles() -> None:
    """A profile stays behind only if the launcher was killed together with its worker."""
    for profile in Path(tempfile.gettempdir()).glob(f"{_PROFILE_PREFIX}*"):
        owner = profile.name.removeprefix(_PROFILE_PREFIX).partition("-")[0]
        if owner.isdigit() and not _is_running(int(owner)):
            shutil.rmtree(profile, ignore_errors=True)


def _is_running(pid: int) -> bool:
    try:
        os.kill(pid, 0)
    except ProcessLookupError:
        return False
    except PermissionError:
        pass  # It is another user's.
    return True
