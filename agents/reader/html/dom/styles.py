"""How a piece of text is shown, as far as the markup says. Style sheets are not read.

A style is a set of the bits below. They are plain integers, because the walk tests them at every node and
`enum.IntFlag` is many times slower.
"""

import re
from collections.abc import Mapping
from functools import lru_cache

from trotline.agents.web.text.html_names import BLOCK_ELEMENTS

Attributes = Mapping[str, str | None]

# These pass from an element to all that it holds.
LINK = 1 << 0  # A link to another page.
IN_PAGE_LINK = 1 << 1  # A link that only scrolls, or runs a script.
BOLD = 1 << 2
ITALIC = 1 << 3
SMALL = 1 << 4
STRIKE = 1 << 5
CODE = 1 << 6
SUPERSCRIPT = 1 << 7
SUBSCRIPT = 1 << 8
BUTTON = 1 << 9
HIDDEN = 1 << 10
SELECTED = 1 << 11  # It matches the user's --select.
STRIPPED = 1 << 12  # It matches the user's --strip.
INHERITED = (1 << 13) - 1

# These mark a run that is not ordinary text.
MATH = 1 << 13  # The run's text is TeX.
DISPLAY_MATH = 1 << 14  # The same, for a formula that stands on a line of its own. MATH is set too.
PICTURE = 1 << 15  # The run has no text.
CHECKBOX = 1 << 16  # The run has no text.

# These describe one element, and do not pass to what it holds.
BOX = 1 << 17  # It starts a new line.
HAS_CLASS = 1 << 18
IGNORE = 1 << 19
AS_INLINE = 1 << 20
AS_CODE = 1 << 21
MAY_BE_CODE = 1 << 22

ANY_LINK = LINK | IN_PAGE_LINK

BY_TAG = {
    **dict.fromkeys([*BLOCK_ELEMENTS.split(), "hr", "search"], BOX),
    "button": BOX | BUTTON,
    "b": BOLD,
    "strong": BOLD,
    "i": ITALIC,
    "em": ITALIC,
    "var": ITALIC,
    "small": SMALL,
    "s": STRIKE,
    "del": STRIKE,
    "strike": STRIKE,
    "code": CODE,
    "kbd": CODE,
    "samp": CODE,
    "tt": CODE,
    "sup": SUPERSCRIPT,
    "sub": SUBSCRIPT,
    # What these hold is a fallback, which a browser does not show.
    "audio": HIDDEN,
    "canvas": HIDDEN,
    "noscript": BOX | HIDDEN,
    "video": HIDDEN,
}

_CLASS_NAMES = {
    # An icon font draws a picture in place of its name. The others draw a formula beside its source.
    IGNORE: r"material-(?:icons|symbols)\S*|katex-html|MathJax(?:_Preview|_CHTML|_SVG|_Display|_SVG_Display)"
    r"|MJX_Assistive_MathML",
    HIDDEN: r"sr-only|visually-?hidden|screen-?reader(?:-text|-only)?",
    MAY_BE_CODE: r"\S*(?:code|highlight|syntax|gutter|line-?num|-nums)\S*|fragment|cm-content",
}
_CLASS_PATTERNS = {bit: re.compile(rf"(?<!\S)(?:{names})(?!\S)") for bit, names in _CLASS_NAMES.items()}
_ANY_CLASS_PATTERN = re.compile(
    "material-|katex|Math|sr-only|visually|screen|code|highl|syntax|fragm|cm-|gutter|num"
)

_BY_DECLARATION = {
    HIDDEN: r"display:none|visibility:hidden",
    BOX: r"display:(?:block|flex|grid|list-item|table)(?:[;!]|$)",
    AS_INLINE: r"display:inline(?:[;!]|$)",
    AS_CODE: r"white-space:pre(?:[;!]|$)|white-space:pre-wrap.*monospace|monospace.*white-space:pre-wrap",
    BOLD: r"font-weight:(?:bold|[6-9]00)",
    ITALIC: r"font-style:italic",
    STRIKE: r"line-through",
    SUPERSCRIPT: r"vertical-align:super",
    SUBSCRIPT: r"vertical-align:sub",
}
_DECLARATION_PATTERNS = {bit: re.compile(pattern) for bit, pattern in _BY_DECLARATION.items()}
_ANY_DECLARATION_PATTERN = re.compile("display|visibility|white-space|font-[ws][et]|line-through|align:su")

# Few elements have any of these, so the walk tests for them before it calls `style_of_attributes`.
STYLING_ATTRIBUTES = frozenset(("style", "hidden", "aria-hidden"))

# A script may go to the URL in one of these when the element is clicked.
URL_ATTRIBUTES = ("data-href", "data-url", "data-link", "data-next-url")
# These have a script send a link with another method than GET, or ask before it is followed.
METHOD_ATTRIBUTES = ("data-method", "data-turbo-method", "data-ajax-method")
ACTION_ATTRIBUTES = frozenset(
    "data-confirm data-turbo-confirm hx-confirm hx-delete hx-patch hx-post hx-put "
    "data-hx-delete data-hx-patch data-hx-post data-hx-put".split()
)
HANDLERS = ("onclick", "ondblclick", "onchange")
# With one of these, a click on an element does more than to follow its href.
CONTROL_ATTRIBUTES = ACTION_ATTRIBUTES.union(URL_ATTRIBUTES, METHOD_ATTRIBUTES, HANDLERS, ["data-page"])

# Only the start of a longer value is read.
_MAX_VALUE_LENGTH = 600
_MAX_CACHED_CLASSES = 10_000


class _ByClass(dict[str | None, tuple[int, str, Attributes]]):
    """Gives a class attribute's style, its text, and the attributes of an element that has no other.

    Looking those up is twice as fast as calling a function.
    """

    def __missing__(self, classes: str | None) -> tuple[int, str, Attributes]:
        if classes and len(classes) > _MAX_VALUE_LENGTH:
            return self[classes[:_MAX_VALUE_LENGTH]]
        if len(self) >= _MAX_CACHED_CLASSES:
            self.clear()
        style = HAS_CLASS | _style_of_classes(classes) if classes else 0
        known = (style, classes or "", {"class": classes})
        self[classes] = known
        return known


BY_CLASS = _ByClass()


def _style_of_classes(classes: str) -> int:
    if not _ANY_CLASS_PATTERN.search(classes):
        return 0
    return sum(bit for bit, pattern in _CLASS_PATTERNS.items() if pattern.search(classes))


def style_of_attributes(attributes: Attributes, *, is_box: bool) -> int:
    """Returns the bits that an element's STYLING_ATTRIBUTES set."""
    style = 0
    declarations = attributes.get("style")
    if declarations:
        style = _style_of_declarations(declarations[:_MAX_VALUE_LENGTH])
    if "hidden" in attributes:
        style |= HIDDEN
    # On an inline element this marks an icon, or a second copy of a text that is drawn another way.
    if not is_box and attributes.get("aria-hidden") == "true":
        style |= HIDDEN
    return style


@lru_cache(maxsize=2048)
def _style_of_declarations(declarations: str) -> int:
    compact = declarations.replace(" ", "").replace("\n", "").lower()
    if not _ANY_DECLARATION_PATTERN.search(compact):
        return 0
    return sum(bit for bit, pattern in _DECLARATION_PATTERNS.items() if pattern.search(compact))


def link_style_of(href: str | None) -> int:
    if not href:
        return 0
    return IN_PAGE_LINK if href.startswith(("#", "javascript:")) else LINK
