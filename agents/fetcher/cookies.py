"""The cookies that sites have set, and the operator's logins. They live in this process's memory alone."""

from collections.abc import Iterable

import aiohttp
from yarl import URL

from trotline.agents.web.urls import split
from trotline.schemas.access import Login

MAX_SITES = 2000
MAX_COOKIES = 50  # for a site
_MAX_COOKIE_LENGTH = 4096


class Credentials:
    """Each site has a jar of its own, so no cookie reaches another site whatever domain it names."""

    def __init__(self, logins: Iterable[Login]) -> None:
        self._logins: dict[str, list[Login]] = {}
        for login in sorted(
            logins, key=lambda login: len(str(login.place))
        ):  # the narrowest has the last word
            self._logins.setdefault(login.site, []).append(login)
        self._jars: dict[str, aiohttp.CookieJar] = {}  # the least recently used first

    def headers(self, site: str, address: str) -> dict[str, str]:
        if site not in self._logins and site not in self._jars:
            return {}
        url = URL(address, encoded=True)
        headers: dict[str, str] = {}
        cookies: dict[str, str] = {}
        for login in self._logins.get(site, ()):
            if login.place.covers(url.scheme, split(address).host, url.port):
                headers |= login.headers
                cookies |= login.cookies
        if (jar := self._jars.pop(site, None)) is not None:
            self._jars[site] = jar
            cookies |= {name: morsel.coded_value for name, morsel in jar.filter_cookies(url).items()}
        sendable = [f"{name}={value}" for name, value in cookies.items() if f"{name}{value}".isascii()]
        return headers | ({"Cookie": "; ".join(sendable)} if sendable else {})

    def take(self, site: str, address: str, set_cookies: list[str]) -> None:
        if not (
            usable := [
                each
                for each in set_cookies[:MAX_COOKIES]
                if len(each) <= _MAX_COOKIE_LENGTH and each.isprintable()
            ]
        ):
            return
        if site not in self._jars or len(self._jars[site]) > MAX_COOKIES:
            self._jars[site] = aiohttp.CookieJar(unsafe=True, quote_cookie=False)  # unsafe: IP addresses too
        self._jars[site].update_cookies_from_headers(usable, URL(address, encoded=True))
        if len(self._jars) > MAX_SITES:
            del self._jars[next(iter(self._jars))]
