"""Opens the dashboard's port, and decides which requests are let in."""

import ipaddress
import secrets
import socket
from dataclasses import dataclass, field
from http import HTTPStatus
from typing import NamedTuple

from aiohttp import web

from trotline.schemas.errors import UsageError

_MIN_TOKEN_LENGTH = 16
_TOKEN_HINT = "`openssl rand -hex 16` makes one"


class AccessDenied(NamedTuple):
    status: HTTPStatus
    message: str


def _is_loopback(host: str) -> bool:
    try:
        return ipaddress.ip_address(host).is_loopback
    except ValueError:
        return host == "localhost"


def _requested_host(request: web.Request) -> str:
    """Returns the Host header without its port, and without the brackets of an IPv6 address."""
    host = request.headers.get("host", "").lower()
    if host.startswith("["):
        return host[1:].partition("]")[0]
    return host.partition(":")[0]


def _is_cross_origin(request: web.Request) -> bool:
    """A browser sends Sec-Fetch-Site or Origin, and no page can forge them. Other programs send neither."""
    fetch_site = request.headers.get("sec-fetch-site")
    if fetch_site:
        return fetch_site not in ("same-origin", "none")

    origin = request.headers.get("origin")
    if origin is None:
        return False
    origin_host = origin.partition("://")[2]
    return origin_host != request.headers.get("host")


def _has_token(request: web.Request, token: str) -> bool:
    authorization = request.headers.get("authorization", "").encode(errors="replace")
    return secrets.compare_digest(authorization, f"Bearer {token}".encode())


def _check_token(token: str) -> None:
    is_visible_ascii = all("!" <= character <= "~" for character in token)
    if len(token) < _MIN_TOKEN_LENGTH or not is_visible_ascii:
        raise UsageError(
            f"the token needs {_MIN_TOKEN_LENGTH} or more ASCII characters and no spaces; {_TOKEN_HINT}"
        )


def _bind(host: str, port: int) -> socket.socket:
    family = socket.AF_INET6 if ":" in host else socket.AF_INET
    listener = socket.socket(family)
    listener.setsockopt(socket.SOL_SOCKET, socket.SO_REUSEADDR, 1)
    try:
        listener.bind((host, port))
    except (OSError, TypeError) as error:
        listener.close()
        raise UsageError(
            f"cannot listen on {host}, port {port}: {error}; choose another --port or --host"
        ) from None
    return listener


@dataclass
class AccessControl:
    """The dashboard's socket and its token. Without a token, it serves only the loopback interface."""

    socket: socket.socket
    token: str | None = field(repr=False)

    @classmethod
    def open(cls, host: str, port: int, token: str | None) -> "AccessControl":
        """Binds the port at once, so that a port in use is reported early. Nothing answers on it yet."""
        host = host.strip("[]")
        if token is not None:
            _check_token(token)
        elif not _is_loopback(host):
            raise UsageError(
                f"--host {host} lets other machines control the crawler, so it needs a token in "
                f"TROTLINE_TOKEN or --token-file; {_TOKEN_HINT}"
            )
        return cls(_bind(host, port), token)

    @property
    def url(self) -> str:
        host, port, *_ = self.socket.getsockname()
        if ipaddress.ip_address(host).is_unspecified:
            host = socket.gethostname()
        if ":" in host:
            host = f"[{host}]"
        return f"http://{host}:{port}/"

    def check(self, request: web.Request, *, is_open: bool) -> AccessDenied | None:
        """Returns why a request is denied, or None if it is let in. A route that `is_open` needs no token."""
        # This stops DNS rebinding, in which a web page points its own name at this address. If there is a
        # token, the check is not needed, since such a page does not have the token.
        if self.token is None and not _is_loopback(_requested_host(request)):
            message = "open this page as 127.0.0.1 or localhost, or give Trotline a token"
            return AccessDenied(HTTPStatus.FORBIDDEN, message)

        if is_open:
            return None

        if _is_cross_origin(request):
            return AccessDenied(HTTPStatus.FORBIDDEN, "requests from other sites are refused")
        if self.token and not _has_token(request, self.token):
            message = "this needs the token, as `Authorization: Bearer TOKEN`"
            return AccessDenied(HTTPStatus.UNAUTHORIZED, message)
        # No HTML form can send this content type, so no other site's form can make a change.
        if request.method == "POST" and request.content_type != "application/json":
            return AccessDenied(HTTPStatus.UNSUPPORTED_MEDIA_TYPE, "send application/json")
        return None
