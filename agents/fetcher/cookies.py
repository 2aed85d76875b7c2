"""The cookies that sites have set, and the operator's logins. Both are kept only in this process's memory."""

from collections.abc import Iterable

import aiohttp
from yarl import URL

from trotline.agents.web.urls import split
from trotline.schemas.access import Cookie, Login

MAX_SITES = 2000
MAX_COOKIES_PER_SITE = 50
_MAX_COOKIE_LENGTH = 4096


def _is_usable(set_cookie: str) -> bool:
    return len(set_cookie) <= _MAX_COOKIE_LENGTH and set_cookie.isprintable()


def _headers_of(logins: list[Login]) -> dict[str, str]:
    """A later login's header replaces an earlier one's, in whatever case their names are written."""
    by_lower_name = {}
    for login in logins:
        for name, value in login.headers.items():
            by_lower_name[name.lower()] = (name, value)
    return dict(by_lower_name.values())


def _saved_cookies(logins: list[Login], path: str) -> list[Cookie]:
    """Those with longer paths come first, as they do from a browser. Two may have the same name."""
    cookies = [cookie for login in logins for cookie in login.saved_cookies if cookie.is_for_path(path)]
    return sorted(cookies, key=lambda cookie: len(cookie.path), reverse=True)


class Credentials:
    """Each site has a jar of its own, so no cookie reaches another site, whatever domain it names."""

    def __init__(self, logins: Iterable[Login]) -> None:
        self._logins: dict[str, list[Login]] = {}
        # The login with the narrowest pattern comes last, so that it overrides the others.
        for login in sorted(logins, key=lambda login: (not login.includes_subdomains, len(str(login.place)))):
            self._logins.setdefault(login.site, []).append(login)
        self._jars: dict[str, aiohttp.CookieJar] = {}  # The least recently used comes first.

    def headers(self, site: str, url: str) -> dict[str, str]:
        """Returns the headers to add to a request."""
        if site not in self._logins and site not in self._jars:
            return {}
        target = URL(url, encoded=True)
        host = split(url).host
        logins = [
            login for login in self._logins.get(site, ()) if login.covers(target.scheme, host, target.port)
        ]
        headers = _headers_of(logins)
        saved = _saved_cookies(logins, target.raw_path)
        cookies: dict[str, str] = {}
        for login in logins:
            # A saved cookie replaces one of the same name from a wider login.
            for cookie in login.saved_cookies:
                cookies.pop(cookie.name, None)
            cookies |= login.cookies

        if site in self._jars:
            jar = self._jars.pop(site)
            self._jars[site] = jar  # It is now the most recently used.
            for name, morsel in jar.filter_cookies(target).items():
                cookies[name] = morsel.coded_value

        # A site may renew a session's cookie, and the saved value is then out of date.
        pairs = [f"{cookie.name}={cookie.value}" for cookie in saved if cookie.name not in cookies]
        pairs += [f"{name}={value}" for name, value in cookies.items()]
        sendable = [pair for pair in pairs if pair.isascii()]
        if sendable:
            headers["Cookie"] = "; ".join(sendable)
        return headers

    def may_send_for(self, page_url: str, site: str) -> bool:
        """A page must not act in our name on another site, unless the operator trusts it with a login."""
        page_site = split(page_url).site
        return page_site == site or any(login.may_sign_in for login in self._logins.get(page_site, ()))

    def cookies_for_scripts(self, url: str) -> dict[str, str]:
        """Returns what a page's scripts may read. They could send it anywhere, so no login is among it."""
        site = split(url).site
        if site not in self._jars:
            return {}
        hidden = self._hidden_from_scripts(site)
        cookies = self._jars[site].filter_cookies(URL(url, encoded=True))
        return {name: morsel.coded_value for name, morsel in cookies.items() if name not in hidden}

    def store_script_cookies(self, url: str, cookies: dict[str, str]) -> None:
        site = split(url).site
        hidden = self._hidden_from_scripts(site)
        set_cookies = [f"{name}={value}; Path=/" for name, value in cookies.items() if name not in hidden]
        self.store_cookies(site, url, set_cookies)

    def _hidden_from_scripts(self, site: str) -> set[str]:
        names = {morsel.key for morsel in self._jars.get(site, ()) if morsel["httponly"]}
        for login in self._logins.get(site, ()):
            names.update(login.cookies, (cookie.name for cookie in login.saved_cookies))
        return names

    def store_cookies(self, site: str, url: str, set_cookies: list[str]) -> None:
        """Takes the values of a response's Set-Cookie headers. A jar that is too full starts again empty."""
        usable = [value for value in set_cookies[:MAX_COOKIES_PER_SITE] if _is_usable(value)]
        if not usable:
            return
        if site not in self._jars or len(self._jars[site]) > MAX_COOKIES_PER_SITE:
            # `unsafe` lets a host that is an IP address set cookies too.
            self._jars[site] = aiohttp.CookieJar(unsafe=True, quote_cookie=False)
        self._jars[site].update_cookies_from_headers(usable, URL(url, encoded=True))
        if len(self._jars) > MAX_SITES:
            least_recently_used = next(iter(self._jars))
            del self._jars[least_recently_used]
