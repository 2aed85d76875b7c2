"""Turns a text into a number, a date or an absolute URL, as it is meant on its page."""

from functools import cached_property

from selectolax.lexbor import LexborNode

from trotline.agents.extraction.numbers import number_in
from trotline.agents.web.text.dates import date_in
from trotline.agents.web.urls import resolve

_MAX_DATE_TEXT_LENGTH = 2000


class Converter:
    def __init__(self, root: LexborNode, url: str) -> None:
        """`url` may be empty, which leaves relative links as they are."""
        self._root = root
        self._url = url

    def convert(self, step: str, text: str) -> str | int | float | None:
        """`step` is one of CONVERSION_STEPS."""
        if step == "url":
            return self._absolute_url(text)
        if step == "number":
            return number_in(text)
        return date_in(text[:_MAX_DATE_TEXT_LENGTH], month_first=self._is_american_english)

    def _absolute_url(self, href: str) -> str | None:
        """Keeps the link's fragment. A link that cannot be resolved is returned as it is."""
        href = href.strip()
        if not href:
            return None
        if not self._base_url:
            return href
        address, hash_sign, fragment = href.partition("#")
        resolved = resolve(self._base_url, address)
        if not resolved:
            return href
        return resolved + hash_sign + fragment

    @cached_property
    def _base_url(self) -> str:
        base_element = self._root.css_first("base[href]")
        if base_element is None:
            return self._url
        href = base_element.attributes["href"] or ""
        return resolve(self._url or href, href) or self._url

    @cached_property
    def _is_american_english(self) -> bool:
        language = self._root.attributes.get("lang") or ""
        return language.lower() in ("en", "en-us")
