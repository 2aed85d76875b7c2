"""Reads the elements that the walk does not enter, such as pictures, formulas and scripts.

Each function takes the lists to add to, the node, its tag, the style that it inherits, and its depth.
"""

import re
from collections.abc import Callable, Mapping

from selectolax.lexbor import LexborNode

from trotline.agents.reader.html.dom import styles
from trotline.agents.reader.html.dom.code import language_of_code, read_code
from trotline.agents.reader.html.dom.document import DropDown
from trotline.agents.reader.html.dom.flat_tree import CodeBlock, FlatTree
from trotline.agents.reader.html.dom.line_numbers import is_gutter
from trotline.agents.reader.html.dom.maths import tex_of, tex_of_picture, tidy_tex
from trotline.agents.reader.html.dom.styles import BOX, HIDDEN, link_style_of, style_of_attributes

LeafReader = Callable[[FlatTree, LexborNode, str, int, int], None]

_EMOJI = re.compile("[\u200d\u2600-\u27bf\u2b50\ufe0f\U0001f000-\U0001faff]{1,10}")
_INVISIBLE_WIDTHS = ("0", "1")
_OPTIONS_LIKE_URLS = 'option:is([value*="/"], [value*="."], [value*="?"])'
_TICK = re.compile(r"(?<![a-z])(?:check|checkmark|tick|yes|done)(?![a-z])")
_CROSS = re.compile(r"(?<![a-z])(?:cross|times|xmark|close)(?![a-z])")


def add_code_block(
    flat: FlatTree, node: LexborNode, style: int, depth: int, marks: Mapping[int, int]
) -> None:
    pieces = read_code(node, marks)
    code = "".join([piece.text for piece in pieces])
    if not code.strip() or is_gutter(node, code):
        for piece in pieces:
            if piece.link is not None:
                flat.add_element("a", piece.link, link_style_of(piece.link["href"]), depth)
        return

    attributes = node.attributes
    style |= styles.CODE | style_of_attributes(attributes, is_box=True) & HIDDEN
    element = flat.add_element("pre", attributes, BOX, depth)
    for piece in pieces:
        if piece.link is None:
            flat.add_run(piece.text, style | piece.style)
        else:
            link_style = link_style_of(piece.link["href"])
            anchor = flat.add_element("a", piece.link, link_style, depth + 1)
            flat.add_run(piece.text, style | piece.style | link_style)
            flat.end_element(anchor)
    flat.end_element(element)
    flat.code_blocks.append(CodeBlock(element, language_of_code(node)))


def meaning_of_icon(cell: LexborNode) -> str:
    """Returns what the icon in a table's cell stands for, such as "Yes" or a tick, if it has one."""
    icon = cell.css_first("svg, i, span") if cell.first_child is not None else None
    if icon is None:
        return ""
    for node in (icon, cell):
        label = node.attributes.get("aria-label") or node.attributes.get("title")
        if label:
            return label
    name = icon.text().strip() or icon.attributes.get("class") or ""
    if icon.tag == "svg" and icon.css_first("title") is not None:
        return name
    if _TICK.search(name):
        return "✓"
    if _CROSS.search(name):
        return "✗"
    return ""


# Elements that are shown


def _line_break(flat: FlatTree, node: LexborNode, tag: str, style: int, depth: int) -> None:
    flat.line_breaks.append(len(flat.run_texts))


def _picture(flat: FlatTree, node: LexborNode, tag: str, style: int, depth: int) -> None:
    attributes = node.attributes
    element = flat.add_element(tag, attributes, 0, depth)
    if attributes.get("width") in _INVISIBLE_WIDTHS:
        return
    if style_of_attributes(attributes, is_box=False) & HIDDEN:
        return
    tex = tex_of_picture(attributes)
    alt = attributes.get("alt") or ""
    if tex:
        flat.add_tex(tex, style, is_display=False)
    elif not alt.isascii() and _EMOJI.fullmatch(alt):
        flat.add_run(alt, style)
    else:
        flat.add_run("", style | styles.PICTURE)
        flat.end_element(element)


def _input(flat: FlatTree, node: LexborNode, tag: str, style: int, depth: int) -> None:
    attributes = node.attributes
    element = flat.add_element(tag, attributes, 0, depth)
    if attributes.get("type") != "checkbox":
        return
    # One that can be changed and is in no list or table belongs to a form, or opens a menu.
    holder = node.parent
    if holder is not None and holder.tag in ("label", "p"):
        holder = holder.parent
    is_listed = holder is not None and holder.tag in ("li", "td")
    if is_listed or "disabled" in attributes:
        flat.add_run("", style | styles.CHECKBOX)
        flat.end_element(element)


def _math(flat: FlatTree, node: LexborNode, tag: str, style: int, depth: int) -> None:
    flat.add_tex(tex_of(node), style, is_display=node.attributes.get("display") == "block")


# Elements that are mostly not shown


def _script(flat: FlatTree, node: LexborNode, tag: str, style: int, depth: int) -> None:
    flat.unshown.script_count += 1
    script_type = (node.attrs.get("type") or "").lower()
    if "ld+json" in script_type:
        flat.unshown.json_ld.append(node.text())
    elif script_type.startswith("math/tex"):
        flat.add_tex(tidy_tex(node.text()), style, is_display="display" in script_type)
    elif node.id == "__NEXT_DATA__":
        flat.unshown.next_data = node.text()
    elif "json" not in script_type:
        code = node.text()
        if code:
            flat.unshown.scripts.append(code)
        if script_type in ("", "module") or "script" in script_type or "babel" in script_type:
            flat.unshown.script_urls.append("" if code else node.attrs.get("src") or "")


def _text_area(flat: FlatTree, node: LexborNode, tag: str, style: int, depth: int) -> None:
    """Some sites keep markup in one until it is needed. One with a name is a form's, unless it is hidden."""
    attributes = node.attributes
    flat.add_element(tag, attributes, 0, depth)
    is_hidden = (style | style_of_attributes(attributes, is_box=True)) & HIDDEN
    if is_hidden or not ("name" in attributes or "readonly" in attributes):
        markup = node.text()
        if "href" in markup:
            flat.unshown.scripts.append(markup)


def _drop_down(flat: FlatTree, node: LexborNode, tag: str, style: int, depth: int) -> None:
    attributes = node.attributes
    flat.add_element(tag, attributes, 0, depth)
    on_change = attributes.get("onchange") or ""
    # A list of countries or sizes is long, and its values are no URLs.
    nodes = node.css("option[value]" if "value" in on_change else _OPTIONS_LIKE_URLS)
    if nodes:
        options = [(option.attrs.get("value") or "", option.text()) for option in nodes]
        flat.unshown.drop_downs.append(DropDown(on_change, options))


def _comment(flat: FlatTree, node: LexborNode, tag: str, style: int, depth: int) -> None:
    """In HTML, CDATA is a comment that ends with its first tag, so an anchor there would be lost."""
    content = node.comment_content
    if content and content.startswith("[CDATA["):
        flat.unshown.scripts.append(f"{content}>")


def _without_frames(flat: FlatTree, node: LexborNode, tag: str, style: int, depth: int) -> None:
    flat.unshown.fallbacks.append(node.text())


def _title(flat: FlatTree, node: LexborNode, tag: str, style: int, depth: int) -> None:
    flat.unshown.title = flat.unshown.title or node.text()


def _link(flat: FlatTree, node: LexborNode, tag: str, style: int, depth: int) -> None:
    """Most of a page's <link> elements only load a style sheet or a script."""
    if node.attrs.get("rel") not in ("stylesheet", "preload", "modulepreload", "prefetch", "preconnect"):
        flat.add_element(tag, node.attributes, 0, depth)


def _area(flat: FlatTree, node: LexborNode, tag: str, style: int, depth: int) -> None:
    attributes = node.attributes
    flat.add_element(tag, attributes, styles.LINK if attributes.get("href") else 0, depth)


def _drawing(flat: FlatTree, node: LexborNode, tag: str, style: int, depth: int) -> None:
    for part in node.traverse():
        if part.tag == "a" and ("href" in part.attributes or "xlink:href" in part.attributes):
            flat.links_in_drawings.append(part.attributes)


def _without_content(flat: FlatTree, node: LexborNode, tag: str, style: int, depth: int) -> None:
    flat.add_element(tag, node.attributes, 0, depth)


def _ignored(flat: FlatTree, node: LexborNode, tag: str, style: int, depth: int) -> None:
    return


LEAF_READERS: dict[str, LeafReader] = {
    **dict.fromkeys(("base", "frame", "iframe", "meta"), _without_content),
    **dict.fromkeys(("datalist", "noembed"), _ignored),
    **dict.fromkeys(("rp", "rt", "source", "style", "wbr"), _ignored),
    **dict.fromkeys(("math", "m:math", "mml:math"), _math),
    "-comment": _comment,
    "area": _area,
    "br": _line_break,
    "img": _picture,
    "input": _input,
    "link": _link,
    "noframes": _without_frames,
    "script": _script,
    "select": _drop_down,
    "svg": _drawing,
    "textarea": _text_area,
    "title": _title,
}
