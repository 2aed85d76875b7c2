"""Draws recall against fetches as SVG."""

from html import escape

_COLOURS = ("#0b6e99", "#c2571a", "#5a8f29", "#8b4fa8", "#777777")
_WIDTH, _HEIGHT, _MARGIN = 300, 200, 45
Curves = dict[str, list[float]]  # by name: the recall at even steps from no fetches to the budget


def _panel(title: str, curves: Curves, colours: dict[str, str]) -> str:
    parts = [f'<text y="-12" font-weight="bold">{escape(title)}</text>']
    for share in (0, 0.5, 1):
        y = _HEIGHT * (1 - share)
        parts.append(f'<path d="M0 {y}H{_WIDTH}" stroke="#ddd"/>')
        parts.append(f'<text x="-6" y="{y + 4}" text-anchor="end">{share:g}</text>')
        parts.append(
            f'<text x="{_WIDTH * share}" y="{_HEIGHT + 16}" text-anchor="middle">{2 * share:g}R</text>'
        )
    for place, (name, recalls) in enumerate(curves.items()):
        steps = (
            f"{_WIDTH * at / (len(recalls) - 1):.0f},{_HEIGHT * (1 - recall):.1f}"
            for at, recall in enumerate(recalls)
        )
        parts.append(
            f'<polyline points="{" ".join(steps)}" fill="none" stroke="{colours[name]}" stroke-width="2"/>'
        )
        parts.append(f'<text x="6" y="{16 + 15 * place}" fill="{colours[name]}">{escape(name)}</text>')
    return "".join(parts)


def chart(panels: dict[str, Curves]) -> str:
    names = dict.fromkeys(name for curves in panels.values() for name in curves)
    colours = {name: _COLOURS[at % len(_COLOURS)] for at, name in enumerate(names)}
    across, down = _WIDTH + _MARGIN + 15, _HEIGHT + _MARGIN + 25
    groups = (
        f'<g transform="translate({_MARGIN + at % 2 * across} {_MARGIN + at // 2 * down})">'
        f"{_panel(title, curves, colours)}</g>"
        for at, (title, curves) in enumerate(panels.items())
    )
    return (
        f'<svg xmlns="http://www.w3.org/2000/svg" width="{2 * across}" '
        f'height="{(len(panels) + 1) // 2 * down}" '
        f'font-family="sans-serif" font-size="12"><title>Recall against fetches</title>'
        f'<rect width="100%" height="100%" fill="white"/>{"".join(groups)}</svg>\n'
    )
