"""Cuts a block into spans of one style, with white space collapsed as a browser shows it."""

from trotline.agents.reader.html.dom import styles
from trotline.agents.reader.html.dom.code import tidy_code
from trotline.agents.reader.html.dom.document import Block, Document, Element, Run
from trotline.agents.reader.html.dom.maths import delimited_tex
from trotline.agents.reader.html.dom.strings import INVISIBLE, tidy, without_controls
from trotline.agents.reader.html.writing.addresses import picture_url

EMPHASIS = styles.BOLD | styles.ITALIC | styles.STRIKE
RAISED_OR_LOWERED = styles.SUPERSCRIPT | styles.SUBSCRIPT
# Each such run is a span by itself.
ATOMS = styles.MATH | styles.DISPLAY_MATH | styles.PICTURE | styles.CHECKBOX
# A block that has none of these is just its text.
MARKED_UP = EMPHASIS | RAISED_OR_LOWERED | styles.ANY_LINK | ATOMS | styles.CODE | styles.STRIPPED


def spans_of(document: Document, block: Block, wanted: int = MARKED_UP) -> list[Run]:
    """Joins the runs that differ in none of the `wanted` styles, and leaves out the stripped ones."""
    groups: list[tuple[Run, list[str]]] = []
    follows_space = True
    for run in document.runs_of(block):
        if run.style & styles.STRIPPED:
            continue
        if wanted & styles.CODE and "\\" in run.text and not run.style & (styles.CODE | styles.MATH):
            _read_as_formula(run)
        text = run.text
        if not text.isprintable() or "  " in text:
            text = _collapsed(text)
        if follows_space or run.style & styles.MATH:
            text = text.lstrip(" " if groups else INVISIBLE)
        run.style &= wanted
        is_embedded = run.style & (styles.PICTURE | styles.CHECKBOX)
        if is_embedded and text:
            # The layout has put a space here, to set two links apart.
            groups.append((Run("", 0, None, None), [text]))
            text = ""
        if not text and not is_embedded:
            continue
        # Each writer puts its own space after a checkbox.
        follows_space = text.endswith(" ") or bool(run.style & styles.CHECKBOX)
        if not run.style & styles.ANY_LINK:
            run.link = None
        if groups and _continues(groups[-1][0], run):
            groups[-1][1].append(text)
        else:
            groups.append((run, [text]))

    for span, texts in groups:
        span.text = "".join(texts)
    return _without_trailing_space([span for span, _ in groups])


def _collapsed(text: str) -> str:
    """A control character must go now, since its removal from escaped text could bring markup together."""
    words = " ".join(text.split())
    if not words.isprintable():
        words = " ".join(without_controls(words).split())
    if not words:
        return " " if text.isspace() else ""
    before = " " if text[0].isspace() else ""
    after = " " if text[-1].isspace() else ""
    return before + words + after


def _read_as_formula(run: Run) -> None:
    """A generator gives each formula that a script is to draw an element, and so a run, of its own."""
    source = run.text.strip()
    tex = delimited_tex(source) if source.startswith("\\") else ""
    # Spaces around it show that it is a part of a sentence, and they would be lost.
    if tex and (source == run.text or not source.startswith("\\(")):
        run.text = tex
        run.style |= styles.MATH if source.startswith("\\(") else styles.MATH | styles.DISPLAY_MATH


def _continues(span: Run, run: Run) -> bool:
    return span.style == run.style and span.link is run.link and not run.style & ATOMS


def _without_trailing_space(spans: list[Run]) -> list[Run]:
    while spans and not spans[-1].style & ATOMS:
        spans[-1].text = spans[-1].text.rstrip(INVISIBLE)
        if spans[-1].text:
            break
        spans.pop()
    return spans


def split_spaces(text: str) -> tuple[str, str, str]:
    """Returns the space before the text, the text, and the space after it."""
    core = text.strip(" ")
    if not core:
        return text[:1], "", ""
    before = " " if text[0] == " " else ""
    after = " " if text[-1] == " " else ""
    return before, core, after


def code_of(document: Document, block: Block) -> str:
    if not block.some_styles & styles.STRIPPED:
        return without_controls(block.text)
    texts = [run.text for run in document.runs_of(block) if not run.style & styles.STRIPPED]
    return without_controls(tidy_code("".join(texts)))


def alt_of(picture: Element) -> str:
    return tidy(picture.get("alt") or picture.get("aria-label") or picture.get("title"))


def checkbox_of(span: Run) -> str:
    is_checked = span.embedded is not None and "checked" in span.embedded.attributes
    return "[x]" if is_checked else "[ ]"


class Pictures:
    """Gives the addresses of a page's pictures, in the page's order."""

    def __init__(self, document: Document, base_url: str) -> None:
        self._document = document
        self._base_url = base_url
        self._last_url: str | None = None

    def url_of(self, picture: Element) -> str | None:
        return picture_url(picture, self._base_url)

    def is_copy(self, picture: Element, url: str | None) -> bool:
        """A picture that a script loads is often followed by a hidden copy, for browsers with no scripts."""
        is_repeated = url == self._last_url
        self._last_url = url
        return is_repeated and bool(self._document.run_styles[picture.first_run] & styles.HIDDEN)
