"""Says which of a page's requests are refused before they reach a site's owner, and which headers pass."""

import base64
import re
from dataclasses import dataclass

from trotline.agents.renderer.browser.devtools import Json
from trotline.agents.web.http.headers import Headers
from trotline.agents.web.urls import resolve, split
from trotline.schemas.rendering import MissingResource, ResourceKind

MAX_REQUEST_BYTES = 32 << 10  # For a request's URL, headers and body together.
_SHOWN_URL_LENGTH = 200

# The browser has other types, such as Font, Media, Ping and Prefetch. No page's text needs those.
_KINDS: dict[str, ResourceKind] = {
    "Document": "frame",
    "Script": "script",
    "Stylesheet": "style",
    "XHR": "data",
    "Fetch": "data",
    "EventSource": "data",
    "Other": "script",  # A worker's script has this type.
}
_PICTURE_FONT_OR_MEDIA = re.compile(
    r"\.(?:png|jpe?g|gif|webp|avif|svg|ico|bmp|woff2?|ttf|otf|eot|mp[34]|m4[as]|m3u8|mpd|flv|webm|ogg|wav)$",
    re.IGNORECASE,
)
_HEADERS_OF_PREFETCH = ("purpose", "sec-purpose", "next-router-prefetch", "x-middleware-prefetch")
# The fetcher sets some of these itself. The others would tell of the browser, or change the method.
_UNSENT_HEADER = re.compile(
    r"accept-encoding|connection|content-length|cookie|host|if-.*|keep-alive|proxy-.*|sec-.*|te|"
    r"transfer-encoding|upgrade.*|user-agent|x-(?:http-)?method(?:-override)?"
)
# The body has been decompressed and the cookies redacted. The others would make the browser ask for more.
_UNSHOWN_HEADER = re.compile(
    r"age|alt-svc|cache-control|clear-site-data|content-encoding|content-length|date|etag|expires|"
    r"last-modified|link|nel|pragma|report-to|reporting-endpoints|set-cookie2?|speculation-rules|"
    r"content-disposition|transfer-encoding|cross-origin-opener-policy|content-security-policy-report-only"
)
_TOKEN = re.compile(r"[\w!#$%&'*+.^`|~-]+", re.ASCII)
_NO_FORMS = ("content-security-policy", "form-action 'none'")


@dataclass(frozen=True, kw_only=True)
class PageRequest:
    """A request that the browser has paused."""

    id: str
    url: str  # It is empty if it is not an http(s) URL, or is too long.
    raw_url: str
    resource_type: str
    kind: ResourceKind | None
    method: str
    headers: dict[str, str]
    body: bytes

    @classmethod
    def of(cls, paused: Json, main_frame_id: str) -> "PageRequest":
        request = paused["request"]
        kind = _KINDS.get(paused["resourceType"])
        if kind == "frame" and paused["frameId"] == main_frame_id:
            kind = "page"
        parts = [base64.b64decode(entry.get("bytes", "")) for entry in request.get("postDataEntries", ())]
        return cls(
            id=paused["requestId"],
            url=resolve(request["url"], "") or "",
            raw_url=request["url"] + request.get("urlFragment", ""),
            resource_type=paused["resourceType"],
            kind=kind,
            method=request["method"],
            headers=request["headers"],
            body=b"".join(parts),
        )

    def header(self, name: str) -> str:
        return next((value for each, value in self.headers.items() if each.lower() == name), "")

    def refused(self, reason: str, detail: str = "") -> MissingResource:
        return MissingResource(
            self.url or self.raw_url[:_SHOWN_URL_LENGTH], self.kind or "data", reason, detail
        )


def is_needless(request: PageRequest) -> bool:
    """Whether it can be refused without telling the user, since the page's text cannot depend on it."""
    if request.kind is None or any(map(request.header, _HEADERS_OF_PREFETCH)):
        return True
    # A service worker would download the whole site for use offline, and then answer in its place.
    if request.header("service-worker"):
        return True
    if request.resource_type == "Other" and request.method != "GET":
        return True
    return bool(request.url and _PICTURE_FONT_OR_MEDIA.search(split(request.url).path))


def refusal_of(request: PageRequest, page_site: str, *, allows_post: bool) -> MissingResource | None:
    size = len(request.body) + sum(len(name) + len(value) for name, value in request.headers.items())
    if not request.url or size > MAX_REQUEST_BYTES:
        return request.refused("request-too-large")
    if request.resource_type == "EventSource" or "text/event-stream" in request.header("accept"):
        return request.refused("stream")
    if request.method == "GET":
        return None
    if request.method != "POST" or request.kind != "data":
        return request.refused("method", request.method)

    # A frame from another site, such as an advertisement, must not post in the page's name.
    origin = resolve(request.header("origin"), "")
    if split(request.url).site != page_site or not origin or split(origin).site != page_site:
        return request.refused("post-elsewhere")
    return None if allows_post else request.refused("post")


def headers_to_send(request: PageRequest) -> dict[str, str]:
    return {
        name: value
        for name, value in request.headers.items()
        if not _UNSENT_HEADER.fullmatch(name.lower()) and value.isascii() and value.isprintable()
    }


def headers_to_show(headers: Headers, kind: ResourceKind | None, cache_seconds: int) -> Headers:
    """The browser may keep a response for as long as we do, which saves handing it over for every page."""
    shown = [
        (name, value)
        for name, value in headers
        if _TOKEN.fullmatch(name) and not _UNSHOWN_HEADER.fullmatch(name) and "\0" not in value
    ]
    shown.append(("cache-control", f"max-age={cache_seconds}" if cache_seconds else "no-store"))
    if kind in ("page", "frame"):
        shown.append(_NO_FORMS)
    return shown


def preflight_headers(request: PageRequest) -> Headers:
    """The request that follows is checked by our own rules, so the site need not be asked for its consent."""
    return [
        ("access-control-allow-origin", request.header("origin")),
        ("access-control-allow-credentials", "true"),
        ("access-control-allow-methods", request.header("access-control-request-method")),
        ("access-control-allow-headers", request.header("access-control-request-headers")),
    ]
