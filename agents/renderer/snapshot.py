"""Turns the browser's snapshot of a page into HTML.

Unlike `outerHTML`, a snapshot has what is in shadow roots, open or closed, and in frames. Both become
ordinary elements, so that the reader and a schema's selectors reach them.
"""

import html
import re
from collections.abc import Iterator
from dataclasses import dataclass, field
from urllib.parse import parse_qsl, urljoin

from trotline.agents.renderer.browser.devtools import Json

_ELEMENT = 1
_TEXT_TYPES = (3, 4)
_VOID_TAGS = frozenset("area base br col embed frame hr img input link meta param source track wbr".split())
_RAW_TEXT_TAGS = ("script", "style")
# Their content is for a browser that has no scripts or no frames.
_FALLBACK_TAGS = ("noscript", "noframes", "noembed")
_URL_ATTRIBUTES = ("href", "src")
_NAME = re.compile(r"""[^\s"'<>/=]+""")
_MAX_FRAME_DEPTH = 5
FRAME_ATTRIBUTE = "data-trotline-frame"


@dataclass(slots=True, eq=False)
class Node:
    id: int  # It stays the same from one snapshot to the next.
    tag: str  # It is empty for a text.
    text: str = ""
    attributes: dict[str, str] = field(default_factory=dict)
    children: list["Node"] = field(default_factory=list)

    def walk(self) -> Iterator["Node"]:
        """Yields the node and all that it holds, in the page's order."""
        waiting = [self]
        while waiting:
            node = waiting.pop()
            yield node
            waiting += reversed(node.children)

    def child(self, tag: str) -> "Node | None":
        return next((child for child in self.children if child.tag == tag), None)


@dataclass
class Snapshot:
    root: Node
    url: str  # The page's scripts may have changed it.
    base_url: str
    charset: str


def read_snapshot(captured: Json) -> Snapshot:
    """Takes the result of DOMSnapshot.captureSnapshot."""
    strings = captured["strings"]
    main = captured["documents"][0]
    root = _tree_of(captured, 0, depth=0)
    return Snapshot(
        root, strings[main["documentURL"]], strings[main["baseURL"]], strings[main["encodingName"]]
    )


def _tree_of(captured: Json, document_index: int, depth: int) -> Node:
    # An index of -1 stands for the empty string.
    strings = [*captured["strings"], ""]
    document = captured["documents"][document_index]
    columns = document["nodes"]
    pseudo_elements = set(columns.get("pseudoType", {}).get("index", ()))

    root = Node(0, "html")
    nodes: dict[int, Node] = {}  # By index. A node whose parent is not here is left out.
    for index, node_type in enumerate(columns["nodeType"]):
        parent_index = columns["parentIndex"][index]
        node_id = columns["backendNodeId"][index]
        if node_type in _TEXT_TYPES and parent_index in nodes:
            nodes[parent_index].children.append(Node(node_id, "", strings[columns["nodeValue"][index]]))
        tag = strings[columns["nodeName"][index]].lower()
        if node_type != _ELEMENT or index in pseudo_elements or tag in _FALLBACK_TAGS:
            continue
        pairs = [strings[each] for each in columns["attributes"][index]]
        node = Node(node_id, tag, attributes=dict(zip(pairs[::2], pairs[1::2], strict=True)))
        if parent_index == 0:
            root = node
            nodes[index] = node
        elif parent_index in nodes:
            nodes[parent_index].children.append(node)
            nodes[index] = node

    _make_urls_absolute(root, strings[document["baseURL"]], only_routes=depth == 0)
    frames = columns.get("contentDocumentIndex", {"index": [], "value": []})
    laid_out = set(document["layout"]["nodeIndex"]) if frames["index"] else set()
    for index, inner_index in zip(frames["index"], frames["value"], strict=True):
        parent = nodes.get(columns["parentIndex"][index])
        if parent and index in nodes and index in laid_out and depth < _MAX_FRAME_DEPTH:
            _add_frame(parent, nodes[index], _tree_of(captured, inner_index, depth + 1))
    return root


def _add_frame(parent: Node, frame: Node, inner: Node) -> None:
    """The frame itself stays too, since a crawl follows it as a link."""
    frame.children = []
    body = inner.child("body") or inner.child("frameset")
    if body:
        attributes = {FRAME_ATTRIBUTE: frame.attributes.get("src", "")}
        parent.children.insert(
            parent.children.index(frame) + 1, Node(body.id, "div", "", attributes, body.children)
        )


def _make_urls_absolute(root: Node, base_url: str, *, only_routes: bool) -> None:
    """A frame's URLs are relative to its own address, and a route must not pass for a place in the page."""
    for node in root.walk():
        for name in _URL_ATTRIBUTES:
            value = node.attributes.get(name)
            if not value or (only_routes and not value.startswith(("#/", "#!/"))):
                continue
            try:
                node.attributes[name] = urljoin(base_url, value)
            except ValueError:
                continue  # The reader counts it as a bad link.


def _drop_places_from_routes(snapshot: Snapshot) -> None:
    """With the fragment taken by the route, an app names a heading by a parameter, as in #/guide?id=usage."""
    headings = {
        node.attributes.get("id") for node in snapshot.root.walk() if re.fullmatch("h[1-6]", node.tag)
    }
    this_page = snapshot.url.partition("#")[2].partition("?")[0] or "/"
    for node in snapshot.root.walk():
        address, _, route = node.attributes.get("href", "").partition("#")
        path, _, query = route.partition("?")
        values = [value for _, value in parse_qsl(query)]
        if path == this_page and len(values) == 1 and values[0] in headings:
            node.attributes["href"] = (
                f"#{values[0]}" if snapshot.url.startswith(address) else f"{address}#{path}"
            )


def html_of(snapshot: Snapshot, requested_url: str, refused_move: str = "") -> str:
    """`refused_move` is a URL that the page wanted to go to. The reader will take it as a redirect."""
    _drop_places_from_routes(snapshot)
    added = []
    if snapshot.url.partition("#")[0] != requested_url.partition("#")[0]:
        added.append(Node(0, "base", attributes={"href": snapshot.base_url.partition("#")[0]}))
    if refused_move:
        added.append(
            Node(0, "meta", attributes={"http-equiv": "refresh", "content": f"0;url={refused_move}"})
        )
    head = snapshot.root.child("head") or snapshot.root
    head.children[:0] = added
    return "<!doctype html>" + "".join(_markup_of(snapshot.root))


def _markup_of(root: Node) -> Iterator[str]:
    """A script can nest elements far deeper than Python can recurse."""
    waiting: list[Node | str] = [root]
    while waiting:
        node = waiting.pop()
        if isinstance(node, str):
            yield node
        elif not node.tag:
            yield html.escape(node.text, quote=False)
        elif node.tag in ("slot", "frameset"):
            # A slot only passes its content on, and a parser would drop all but the frames of a frameset.
            waiting += reversed(node.children)
        else:
            yield from _start_of(node, waiting)


def _start_of(element: Node, waiting: list[Node | str]) -> Iterator[str]:
    """Yields the start tag, and adds what follows it to `waiting`."""
    tag = "iframe" if element.tag == "frame" else element.tag
    attributes = [
        f' {name}="{html.escape(value)}"'
        for name, value in element.attributes.items()
        if _NAME.fullmatch(name)
    ]
    yield f"<{tag}{''.join(attributes)}>"
    if tag in _VOID_TAGS:
        return
    waiting.append(f"</{tag}>")
    if tag in _RAW_TEXT_TAGS:
        code = "".join(child.text for child in element.children)
        # Neither may end the element early, or keep its end tag from ending it.
        yield re.sub(rf"<(?=/{tag}|!--)", r"\\u003c", code, flags=re.IGNORECASE)
    else:
        waiting += reversed(element.children)
