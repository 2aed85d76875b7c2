"""Makes random schemas that fit a page, from all the parts of Crawl4AI's format.

A seed gives the same schemas only as long as the random numbers are drawn in the same order.
"""

import re
from random import Random

from selectolax.lexbor import LexborNode

from trotline.agents.extraction.induction.locations import visible_children
from trotline.agents.extraction.schema import Spec

_PATTERNS = (r"(\d+)", r"(\w+)", r"([A-Z][a-z]+)", r"^(.{1,8})", r"(\d+)\D+(\d+)", r"([\u4e00-\u9fff]+)")
_FILTERS = (":first-child", ":nth-of-type(2)", ":not(.active)", ":has(a)", ":last-child", '[href^="/"]')
_PLAIN_NAME = re.compile(r"[A-Za-z][\w-]*", re.ASCII)
_MAX_DEPTH = 2


def random_schema(random: Random, body: LexborNode) -> Spec:
    parents = [element for element in body.css("*") if len(visible_children(element)) > 1]
    base = random.choice(parents or [body])
    base_selector = max(_selector(random, base), _selector(random, base), key=len)
    field_count = random.randint(3, 7)
    fields = [_field(random, f"f{number}", base, depth=0) for number in range(field_count)]
    schema: Spec = {"baseSelector": base_selector, "fields": fields}
    if random.random() < 0.2:
        schema["baseFields"] = [{"name": "base", "type": "attribute", "attribute": "class"}]
    return schema


def _field(random: Random, name: str, scope: LexborNode, depth: int, *, in_list: bool = False) -> Spec:
    """Makes a field for some element in `scope`. A field in a "list" cannot nest or have a source."""
    descendants = scope.css("*")[1:]
    element = random.choice(descendants or [scope])
    roll = random.random()
    field: Spec = {"name": name, "selector": _selector(random, element), "type": "text"}

    if roll < 0.2 and depth < _MAX_DEPTH and not in_list:
        field["type"] = random.choice(("nested", "list", "nested_list"))
        is_list = field["type"] == "list"
        field["fields"] = [
            _field(random, f"{name}{number}", element, depth + 1, in_list=is_list) for number in range(2)
        ]
        if random.random() < 0.2:
            field["default"] = "none"
        return field

    if roll < 0.45:
        field["type"] = "attribute"
        field["attribute"] = random.choice([*element.attributes, "href", "class", "rel"]).lower()
    elif roll < 0.55:
        field["type"] = "html"

    # A pattern or a transform may follow any way of reading, such as an attribute with several values.
    if random.random() < 0.25:
        field["type"] = [field["type"], "regex"]
        if field["type"][0] == "text" and random.random() < 0.5:
            field["type"] = "regex"
        field["pattern"] = random.choice(_PATTERNS)
    if random.random() < 0.2:
        field["transform"] = random.choice(("lowercase", "uppercase", "strip"))

    if random.random() < 0.2:
        field["default"] = random.choice(("", "none", 0))
    if random.random() < 0.05 and not in_list:
        field["source"] = f"+ {scope.tag}"
    if random.random() < 0.08:
        del field["selector"]
    return field


def _selector(random: Random, element: LexborNode) -> str:
    own_step = _step(random, element)
    roll = random.random()
    if roll < 0.35 and element.parent and element.parent.is_element_node:
        parent_step = _step(random, element.parent)
        combinator = random.choice((" ", " > "))
        return parent_step + combinator + own_step
    if roll > 0.95:
        return f"{own_step}, h2"
    return own_step


def _step(random: Random, element: LexborNode) -> str:
    """Makes a selector without combinators. Now and then it has a filter, which the element may fail."""
    step = random.choice(_simple_selectors(element))
    if random.random() >= 0.15:
        return step
    filters = list(_FILTERS)
    word = re.search(r"\w{3,}", element.text()[:200])
    if word:
        contains = f':-soup-contains("{word[0]}")'
        filters += [contains, contains]  # This makes it twice as likely as each of the others.
    return step + random.choice(filters)


def _simple_selectors(element: LexborNode) -> list[str]:
    """Returns selectors by the element's tag, each class, its id, and its first attribute."""
    attributes = element.attributes
    tag = element.tag or ""
    if not _PLAIN_NAME.fullmatch(tag):
        tag = "*"
    selectors = [tag]
    for name in (attributes.get("class") or "").split():
        if _PLAIN_NAME.fullmatch(name):
            selectors.append(f"{tag}.{name}")
    element_id = attributes.get("id") or ""
    if _PLAIN_NAME.fullmatch(element_id):
        selectors.append(f"#{element_id}")
    for name in attributes:
        if _PLAIN_NAME.fullmatch(name) and name.islower():
            selectors.append(f"{tag}[{name}]")
            break
    return selectors
