"""Runs compiled selectors on one page."""

from collections import defaultdict
from typing import Self

from selectolax.lexbor import LexborHTMLParser, LexborNode

from trotline.agents.extraction.selectors import SCOPE_MARKER, Selector, TextCondition

# After this many misses, one search of the whole page tells whether a selector is worth running again.
_MISSES_BEFORE_PAGE_SEARCH = 20


class Finder:
    """Finds elements in one page.

    It sets marker attributes in the tree for `:contains()`. Use it as a context manager, which removes them.
    """

    def __init__(self, tree: LexborHTMLParser) -> None:
        assert tree.root
        self.root = tree.root
        self._marked: dict[str, list[LexborNode]] = {}  # By marker.
        self._misses: defaultdict[str, int] = defaultdict(int)  # By selector.
        self._absent: set[str] = set()  # The selectors that match nowhere on the page.

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *error: object) -> None:
        for marker, elements in self._marked.items():
            for element in elements:
                del element.attrs[marker]

    def all(self, selector: Selector, within: LexborNode | None = None) -> list[LexborNode]:
        """Returns the matches in document order. With `within`, only its descendants count."""
        if selector.css in self._absent:
            return []
        for condition in selector.text_conditions:
            if condition.marker not in self._marked:
                self._mark(condition)

        scope = within or self.root
        if selector.uses_scope:
            scope.attrs[SCOPE_MARKER] = ""
        matches = scope.css(selector.css)
        if selector.uses_scope:
            del scope.attrs[SCOPE_MARKER]

        # Lexbor returns an element once for each alternative that it matches.
        if "," in selector.css:
            unique = {element.mem_id: element for element in matches}
            matches = list(unique.values())
        # It also matches the element that the search starts from.
        if within and matches and matches[0].mem_id == within.mem_id:
            return matches[1:]
        return matches

    def first(self, selector: Selector, within: LexborNode) -> LexborNode | None:
        """Returns the first match among the descendants of `within`."""
        if selector.css in self._absent or within.first_child is None:
            return None
        # Without markers to set, lexbor can stop at the first match.
        if not selector.text_conditions and not selector.uses_scope:
            match = within.css_first(selector.css)
            if match is None:
                self._count_miss(selector.css)
                return None
            if match.mem_id != within.mem_id:
                return match
        matches = self.all(selector, within)
        return matches[0] if matches else None

    def _count_miss(self, css: str) -> None:
        self._misses[css] += 1
        if self._misses[css] == _MISSES_BEFORE_PAGE_SEARCH and self.root.css_first(css) is None:
            self._absent.add(css)

    def _mark(self, condition: TextCondition) -> None:
        elements = self._elements_containing(condition.text)
        if condition.own_text_only:
            elements = [element for element in elements if condition.text in element.text(deep=False)]
        self._marked[condition.marker] = elements
        for element in elements:
            element.attrs[condition.marker] = ""

    def _elements_containing(self, text: str) -> list[LexborNode]:
        elements = []
        stack = [self.root]
        while stack:
            node = stack.pop()
            if node.is_element_node and text in node.text():
                elements.append(node)
                stack.extend(node.iter())
        return elements
