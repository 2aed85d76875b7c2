"""Builds the operator's options and secrets from a command's settings."""

import base64
import contextlib
import os
import re
import sys
from collections.abc import Callable
from functools import cached_property
from pathlib import Path
from typing import Any
from urllib.parse import unquote, urlsplit

import msgspec

from trotline.agents.reader.plugin import Plugin
from trotline.agents.renderer.browser.executable import find_browser
from trotline.agents.web.urls import resolve, split
from trotline.cli.config.arguments import Arguments
from trotline.cli.config.proxy import check_proxy
from trotline.cli.config.site_tables import SiteTables, read_site_tables
from trotline.schemas.access import DEFAULT_PORTS, Access, HostPattern, Login, redacted
from trotline.schemas.errors import UsageError
from trotline.schemas.options import OperatorOptions, with_options

_PROXY_VARIABLES = ("HTTPS_PROXY", "HTTP_PROXY", "ALL_PROXY")
_URL_WITH_LOGIN = re.compile(r"https?://(?P<login>[^/?#\s]+)@", re.IGNORECASE)


class Operator:
    """What the operator asks of every request.

    Nothing is checked until it is used, so a command that fetches nothing needs no valid [sites] tables.
    """

    def __init__(self, arguments: Arguments) -> None:
        self._arguments = arguments
        # Those of --header and --cookies, which the command adds once it knows its seeds.
        self.seed_logins: list[Login] = []

    @cached_property
    def _site_tables(self) -> SiteTables:
        config_file = self._arguments.config_file
        try:
            return read_site_tables(config_file.site_tables)
        except UsageError as error:
            raise UsageError(f"{config_file.name}: {error}") from None

    @property
    def access(self) -> Access:
        proxy = check_proxy(self._arguments.proxy) if self._arguments.proxy else None
        return Access(proxy, (*self._site_tables.logins, *self.seed_logins))

    @property
    def given(self) -> dict[str, Any]:
        """The options that the operator has set, by name. They hold no secret."""
        given = _with_absolute_paths(self._arguments.operator_options)
        access = self.access
        derived = {
            "sites": list(self._site_tables.options.values()),
            "old_tls": self._site_tables.old_tls,
            "logins": [login.place for login in access.logins],
            "signed_in": [login.reach for login in access.logins if login.may_sign_in],
            "proxy": redacted(access.proxy or ""),
        }
        for name, value in derived.items():
            if value:
                given[name] = msgspec.to_builtins(value)
        return given

    @property
    def options(self) -> OperatorOptions:
        defaults = OperatorOptions()
        given = self.given
        # Raising only the floor is no mistake, so the delay rises with it.
        if given.get("floor", 0) > defaults.delay:
            given.setdefault("delay", given["floor"])
        return with_options(defaults, given)

    @property
    def proxy_warning(self) -> str | None:
        """A warning, if the environment names a proxy that will not be used."""
        names = [name for name, value in os.environ.items() if name.upper() in _PROXY_VARIABLES and value]
        if not names or self._arguments.proxy is not None:
            return None
        name = min(names)
        return f'{name} is set, but Trotline connects directly. To use it, add --proxy "${name}".'

    def check(self, warn: Callable[[str], None]) -> None:
        """Refuses bad options, and a browser or a plug-in that is not there, before anything starts."""
        if self.options.browser:
            find_browser(self.options.browser)
        name = self.options.plugin
        if not name:
            return
        with contextlib.redirect_stdout(sys.stderr):
            plugin = Plugin.load(name)
        for warning in plugin.warnings:
            warn(warning)

    def take_login(self, text: str) -> str:
        """Returns a URL without its user and password, and keeps those to send to its origin alone."""
        url, login = split_login(text)
        if login is not None and login not in self._site_tables.logins:
            self._site_tables.logins.append(login)
        return url


def _with_absolute_paths(options: dict[str, Any]) -> dict[str, Any]:
    """Workers may run in another folder, and their options are compared with those of other commands."""
    options = dict(options)
    if options.get("embedding_model"):
        folder = Path(options["embedding_model"]).expanduser()
        if folder.is_dir():
            options["embedding_model"] = str(folder.resolve())
    if options.get("plugin", "").endswith(".py"):
        options["plugin"] = str(Path(options["plugin"]).expanduser().resolve())
    if "/" in options.get("browser", ""):
        options["browser"] = str(Path(options["browser"]).expanduser().absolute())
    return options


def split_login(text: str) -> tuple[str, Login | None]:
    """Returns a URL without its user and password, and a login that sends them by Basic authentication."""
    match = _URL_WITH_LOGIN.match(text)
    url = resolve(redacted(text), "") if match else None
    if not match or not url:
        return text, None

    user, _, password = match["login"].partition(":")
    credentials = base64.b64encode(f"{unquote(user)}:{unquote(password)}".encode()).decode()
    parts = split(url)
    port = urlsplit(url).port or DEFAULT_PORTS[parts.scheme]
    origin = HostPattern(parts.host, port, parts.scheme)
    return url, Login(origin, parts.site, {"Authorization": f"Basic {credentials}"})
