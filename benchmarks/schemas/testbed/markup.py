"""The ways in which sites mark up a title and a block of facts."""

from typing import NamedTuple


class Layout(NamedTuple):
    """In `row`, {label} includes any colon, {bare} does not, and {named} is an attribute or nothing."""

    block: str
    row: str
    between: str = ""
    # Whether the value shares a text node with its label. SWDE would then label the whole node.
    shares_node: bool = False


LAYOUTS = [
    Layout("<table>{}</table>", "<tr><th>{label}</th><td{named}>{value}</td></tr>"),
    Layout("<table>{}</table>", '<tr><td class="k"><b>{label}</b></td><td{named}>{value}</td></tr>'),
    Layout("<dl>{}</dl>", "<dt>{label}</dt><dd{named}>{value}</dd>"),
    Layout("<ul>{}</ul>", "<li{named}><b>{label}</b> {value}</li>"),
    Layout("<ul>{}</ul>", "<li{named}>{bare}{colon} {value}</li>", shares_node=True),
    Layout("<p>{}</p>", "<strong>{label}</strong> {value}", "<br>"),
    Layout("<div>{}</div>", "{bare}{colon} {value}", "<br>\n", shares_node=True),
    Layout("<div>{}</div>", "<b>{bare}{colon}</b> {value}", " &nbsp; "),
    Layout("<div>{}</div>", "{bare}{colon} {value}", " | "),
    Layout(
        "<div>{}</div>", '<div class="row"><span class="k">{label}</span><span{named}>{value}</span></div>'
    ),
    Layout("<div>{}</div>", "<span{named}>{bare}{colon}{value}</span>", " "),
    Layout("<div>{}</div>", "<h4>{label}</h4><p{named}>{value}</p>"),
    Layout("<div>{}</div>", "<b>{bare}</b>{colon} {value}", "<br>"),
    Layout("<div>{}</div>", '<div class="{name}">{value}</div>'),
]
# Only held-out templates have these, besides the others.
HELD_OUT_LAYOUTS = [
    Layout(
        "<table>{}</table>",
        "<tr><td><font>{label}</font></td><td>&nbsp;</td><td{named}><font>{value}</font></td></tr>",
    ),
    Layout("<table>{}</table>", "<tr><td><i>{label}</i></td></tr><tr><td{named}>{value}</td></tr>"),
    Layout("<table><tr>{}</tr></table>", "<td{named}><small>{label}</small><br>{value}</td>"),
    Layout("<p>{}</p>", "{bare}{colon} <em{named}>{value}</em>", "; "),
    Layout("<div>{}</div>", "{bare}{colon}{value}", "&nbsp;&nbsp;&nbsp;"),
    Layout("<div>{}</div>", '<label>{label}</label><div{named}>{value}</div><div class="clear"></div>'),
    Layout(
        "<section>{}</section>", "<div><div><span>{label}</span></div><div><p{named}>{value}</p></div></div>"
    ),
    Layout("<div>{}</div>", '<span class="k">{label}</span>\n{value}', "<hr>"),
]

# Each has the markup of one value among several, and what stands between two.
LISTS = [('<a href="/find?q=1">{}</a>', ", "), ("{}", ", "), ("{}", "<br>"), ("<span>{}</span>", " ")]
HELD_OUT_LISTS = [('<a href="/tag/1">{}</a>', " / "), ("{}", " · "), ('<a href="#"><u>{}</u></a>', "&nbsp;")]

# {extra} is a note that only some pages have.
TITLES = [
    "<h1>{title}</h1>",
    '<h1 class="head">{title} <span>{extra}</span></h1>',
    '<div class="hd"><h2>{title}</h2><p>{extra}</p></div>',
    '<font size="4"><b>{title}</b></font><br>{extra}',
]
HELD_OUT_TITLES = [
    '<h1><a href="#">{title}</a><small>{extra}</small></h1>',
    '<table><tr><td class="big">{title}<br><i>{extra}</i></td></tr></table>',
]
