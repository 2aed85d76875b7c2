"""Reads a formula from KaTeX's drawing of it, for pages that leave out the MathML and the source."""

from selectolax.lexbor import LexborNode

from trotline.agents.reader.html.dom.mathml import symbols_as_tex

_MAX_DEPTH = 60


def tex_of_drawing(node: LexborNode) -> str:
    """Returns nothing for any other element, or for a drawing that has the formula's source before it."""
    if node.attributes.get("class") != "katex-html" or node.prev is not None:
        return ""
    return " ".join(_tex(node, 0).split())


def _tex(node: LexborNode, depth: int) -> str:
    if not node.is_element_node:
        return symbols_as_tex(node.text_content or "")
    if depth >= _MAX_DEPTH:
        return symbols_as_tex(node.text(separator=" "))
    classes = (node.attributes.get("class") or "").replace("katex-", "").split()
    if "mtable" in classes:
        columns = [_layers(column, depth) for column in node.iter()]
        rows = zip(*filter(None, columns), strict=False)
        if len({len(column) for column in columns if column}) == 1:
            return r"\begin{matrix}" + r" \\ ".join(map(" & ".join, rows)) + r"\end{matrix}"
        return " ".join([" ".join(column) for column in columns])
    if "mfrac" in classes:
        layers = _layers(node, depth)
        # The middle layer is the bar, which a binomial coefficient lacks.
        if len(layers) == 3:
            return rf"\frac{{{layers[0]}}}{{{layers[2]}}}"
        return "{" + r" \atop ".join(layers) + "}"
    if "msupsub" in classes:
        layers = _layers(node, depth)
        # Only a stack that reaches below the line has a second row.
        stack = node.first_child
        has_subscript = stack is not None and "vlist-t2" in (stack.attributes.get("class") or "")
        lone_sign = "_" if has_subscript else "^"
        signs = "^_" if len(layers) > 1 else lone_sign
        return "".join([f"{sign}{{{layer}}}" for sign, layer in zip(signs, layers, strict=False)])
    if "op-limits" in classes:
        return _with_limits(_layers(node, depth))

    parts = [_tex(child, depth + 1) for child in node.iter(include_text=True)]
    if "sqrt" in classes and parts:
        degree = f"[{''.join(parts[:-1])}]" if len(parts) > 1 else ""
        return rf"\sqrt{degree}{{{parts[-1]}}}"
    return "".join(parts)


def _layers(node: LexborNode, depth: int) -> list[str]:
    """Returns what is stacked in the node, from the top. KaTeX lists all but a table's rows from below."""
    stack = node
    for _ in ("vlist-t", "vlist-r", "vlist"):
        child = next(stack.iter(), None)
        if child is None:
            text = node.text().strip()
            return [symbols_as_tex(text)] if text else []
        stack = child
    layers = [_tex(layer, depth + 4).strip() for layer in stack.iter()]
    return layers if "col-align" in (node.attributes.get("class") or "") else layers[::-1]


def _with_limits(layers: list[str]) -> str:
    if len(layers) == 3:
        upper, operator, lower = layers
        return f"{operator}_{{{lower}}}^{{{upper}}}"
    if len(layers) == 2:
        operator, lower = layers
        return f"{operator}_{{{lower}}}"
    return " ".join(layers)
