"""Compares a page as the browser has built it with the page as it was fetched."""

from collections.abc import Callable
from typing import NamedTuple

from trotline.agents.web.readings import has_other_text
from trotline.agents.web.urls import split
from trotline.schemas.links import Link
from trotline.schemas.rendering import MissingResource, ScriptSigns
from trotline.schemas.verdicts import Page

_MIN_GAIN_LENGTH = 60
_MAX_ERROR_LENGTH = 300
# These say only that a site lacks something, as a person's browser would find too.
_ABSENT = ("http-404", "http-410")


class Gain(NamedTuple):
    """What the browser has added to a page."""

    is_in_record: bool = False  # It has changed the main text or the items, or added links.
    side_growth: int = 0  # If not, how many characters it has added beside the main text.

    def __bool__(self) -> bool:
        return self.is_in_record or self.side_growth > 0


def _signs_of(page: Page) -> ScriptSigns:
    assert page.script_signs
    return page.script_signs


def gain_of(fetched: Page, rendered: Page, is_new_and_wanted: Callable[[Link], bool]) -> Gain:
    """A menu that a script adds to every page is a gain only while its links are new."""
    before = _signs_of(fetched)
    after = _signs_of(rendered)
    # On a page with no sign of needing a browser, a small change is a button or a label.
    may_count = before.need != "possible" or after.subject_length - before.subject_length >= _MIN_GAIN_LENGTH
    if may_count and has_other_text(fetched, rendered):
        return Gain(is_in_record=True)
    if rendered.extracted and fetched.extracted and rendered.extracted.items != fetched.extracted.items:
        return Gain(is_in_record=True)
    fetched_urls = {link.url for link in fetched.links}
    added = [link for link in rendered.links if link.url not in fetched_urls and not link.guess]
    if any(map(is_new_and_wanted, added)):
        return Gain(is_in_record=True)
    growth = after.shown_length - before.shown_length
    return Gain(side_growth=growth if growth >= _MIN_GAIN_LENGTH else 0)


def is_empty(page: Page) -> bool:
    """Whether it shows nothing, or only an app's error."""
    signs = _signs_of(page)
    is_error = page.junk_kind == "error" and signs.subject_length < _MAX_ERROR_LENGTH
    return is_error or page.junk_kind == "empty-shell" or signs.need == "shell"


def lacks_text(page: Page) -> bool:
    return is_empty(page) or page.seems_to_need_browser


def is_spoilt(fetched: Page, rendered: Page) -> bool:
    """An app that fails may wipe out the text that its server had sent."""
    has_shrunk = _signs_of(rendered).shown_length < _signs_of(fetched).shown_length / 2
    return has_shrunk and is_empty(rendered)


def likely_cause_of_gap(
    missing: list[MissingResource], rendered: Page, site: str, *, has_gained: bool
) -> MissingResource | None:
    """Most pages ask for something that is refused, such as a tracker, and are whole without it."""
    suspects = [each for each in missing if each.kind != "style" and each.reason not in _ABSENT]
    seems_whole = rendered.junk_kind == "not-found" or (has_gained and not lacks_text(rendered))
    if seems_whole:
        suspects = [each for each in suspects if _is_sites_own_data(each, site)]
    elif not lacks_text(rendered):
        suspects = [each for each in suspects if each.kind == "data"]
    return max(suspects, key=lambda each: (each.may_pass, each.reason == "post"), default=None)


def _is_sites_own_data(missing: MissingResource, site: str) -> bool:
    """Whether the site would have given it, but for a limit of ours or a fault."""
    if missing.reason in ("post", "page-limit"):
        return True
    return missing.may_pass and split(missing.url).site == site
