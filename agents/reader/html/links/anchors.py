"""Finds the links of <a> and <area>, with their text and where they stand."""

from collections.abc import Iterator

from trotline.agents.reader.html.dom import styles
from trotline.agents.reader.html.dom.document import Document, Element
from trotline.agents.reader.html.dom.strings import tidy, without_controls
from trotline.agents.reader.html.links import labels
from trotline.agents.reader.html.links.kept import MAX_ANCHOR_LENGTH
from trotline.agents.reader.html.links.layout import LinkLayout
from trotline.agents.reader.html.links.marks import is_action, is_script_url, relations_of, says_nofollow
from trotline.agents.reader.html.links.pagers import Control
from trotline.agents.reader.html.links.targets import Targets
from trotline.agents.web.http.headers import NEIGHBOUR_RELATIONS
from trotline.schemas.links import Link

# How much of an anchor is searched for its text, and for a picture.
_MAX_ANCHOR_RUNS = 200
_MAX_RAW_LENGTH = 10_000
_MAX_ELEMENTS_SEARCHED = 20
_MAX_STEP_LENGTH = 20  # A longer text is a headline.
_EMPTY_FRAGMENTS = ("#", "##", "###", "#!", "#0")


class Anchors:
    """Its links come from a generator, so that no more hrefs are resolved once a limit is reached."""

    def __init__(self, document: Document, targets: Targets) -> None:
        self._document = document
        self._targets = targets
        # Text that is there for screen readers, as in "More <span>about tides</span>", describes a link well.
        self._run_texts = document.run_texts.copy()
        for run, text in document.hidden_texts.items():
            self._run_texts[run] = f" {text} "
        # These are filled as the links are taken.
        self.pager_controls: list[Control] = []
        self.placed: list[tuple[int, Link]] = []  # With a layout, each link and the number of its element.
        self.scripted: list[int] = []  # The numbers of the anchors that only run a script.
        self.unfollowed: list[int] = []  # The numbers of those that are marked nofollow.

    def links(self, layout: LinkLayout | None) -> Iterator[Link]:
        numbers = self._anchors_with_href()
        if layout:
            blocks = self._document.columns.element_starts[numbers]
            aside_flags = layout.aside_flags(blocks)
            groups = layout.group_numbers(blocks)
        else:
            aside_flags = [False] * len(numbers)
            groups = [0] * len(numbers)

        # This loop runs for every link of a crawl, so it does the usual cases itself and saves the calls.
        elements = self._document.elements
        targets = self._targets.by_href
        url = self._targets.url
        controls = set(self._document.unshown.controls)
        # For each href that has had a link with text, whether the last such link was aside.
        was_aside: dict[str, bool] = {}
        for number, is_aside, group in zip(numbers, aside_flags, groups, strict=True):
            anchor = elements[number]
            # A link in a drawing may have the older attribute.
            whole_href = anchor.attributes.get("href") or anchor.get("xlink:href")
            href = whole_href
            if "#" in href:
                if href in _EMPTY_FRAGMENTS:
                    self.scripted.append(number)
                href = self._targets.without_place(href)
                # Manuals have many links to the parts of one page. This one is no better than the earlier.
                if href in was_aside and (is_aside or not was_aside[href]) and number not in controls:
                    continue

            if href not in targets:
                targets[href] = self._targets.resolve(href)
            target = targets[href]
            if not target or target == url:
                if not target and is_script_url(whole_href):
                    self.scripted.append(number)
                continue

            is_one_run = anchor.end_run - anchor.first_run == 1
            text = self._run_texts[anchor.first_run] if is_one_run else self._text_of(anchor)
            text = " ".join(text[:_MAX_RAW_LENGTH].split()) or self._description_of(number)
            if not text.isprintable():
                text = without_controls(text)
            if text:
                was_aside[href] = is_aside
            link = Link(target, text[:MAX_ANCHOR_LENGTH], is_aside, group)

            # This is a quick first test. A text that is too long gets "?", which is no pager's label.
            label = text.lower().strip(labels.DECORATION) if len(text) <= labels.MAX_LABEL_LENGTH else "?"
            may_be_label = label in labels.KIND_BY_LABEL or label[-1] in labels.LAST_OF_NUMBER
            if may_be_label or "rel" in anchor.attributes or "next" in anchor.names:
                kind = _kind_of(anchor, text)
                if kind:
                    self.pager_controls.append(Control(number, kind, link))
            if number in controls and is_action(anchor.attributes):
                link.role = "action"
            if layout:
                self.placed.append((number, link))
            yield link

    def label_of(self, number: int) -> str:
        """Returns the text that describes any element."""
        element = self._document.elements[number]
        return tidy(self._text_of(element)) or self._description_of(number) or tidy(element.get("value"))

    def _anchors_with_href(self) -> list[int]:
        """Returns the numbers of the <a> and <area> elements with an href, except those marked nofollow."""
        document = self._document
        elements = document.elements
        numbers: list[int] = (document.columns.element_styles & styles.ANY_LINK).nonzero()[0].tolist()
        if self._targets.base != self._targets.url:
            # An empty href names the base, which here is another page.
            with_href = [n for n in document.numbers_by_tag.get("a", ()) if "href" in elements[n].attributes]
            numbers = sorted({*numbers, *with_href})
        with_rel = [number for number in numbers if "rel" in elements[number].attributes]
        self.unfollowed = [number for number in with_rel if says_nofollow(elements[number].attributes)]
        unfollowed = set(self.unfollowed)
        return [number for number in numbers if number not in unfollowed]

    def _text_of(self, anchor: Element) -> str:
        end_run = min(anchor.end_run, anchor.first_run + _MAX_ANCHOR_RUNS)
        texts = self._run_texts[anchor.first_run : end_run]
        for number in range(anchor.start + 1, anchor.end):
            index = self._document.blocks[number].first_run - anchor.first_run
            if index >= len(texts):
                break
            texts[index] = " " + texts[index]
        return "".join(texts)

    def _description_of(self, number: int) -> str:
        """For a link that shows no text, returns its title, a picture's alt text, or its ARIA label."""
        anchor = self._document.elements[number]
        return tidy(anchor.get("title") or self._alt_text_in(number) or anchor.get("aria-label"))

    def _alt_text_in(self, number: int) -> str:
        """Any element may have one, since many sites draw pictures with elements of their own."""
        elements = self._document.elements
        anchor = elements[number]
        for element in elements[number : number + _MAX_ELEMENTS_SEARCHED]:
            if element.depth <= anchor.depth and element is not anchor:
                break
            if "alt" in element.attributes:
                return element.get("alt")
        return ""


def _kind_of(anchor: Element, text: str) -> labels.Kind | None:
    """An anchor's rel or class may say that it is a pager's, in whatever language its text is."""
    kind = labels.kind_of(text)
    if kind and kind != "sign":
        return kind
    has_relation = not NEIGHBOUR_RELATIONS.isdisjoint(relations_of(anchor.attributes))
    if not has_relation and "next" not in anchor.names:
        return kind
    if len(text) > _MAX_STEP_LENGTH or labels.names_another_article(text):
        return "headline"
    return "step" if has_relation else "sign"
