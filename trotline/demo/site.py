"""The demo site's pages: a magazine on energy and other things, with a section of junk."""

import re
import tomllib
from html import escape
from importlib.resources import files

_JUNK_PAGES = 60
_BAIT = ("battery deal", "cheap batteries", "固态电池 特价", "best battery prices")

Links = list[tuple[str, str]]


def _page(title: str, paragraph: str, links: Links) -> str:
    language = "zh" if re.search("[\u4e00-\u9fff]", title) else "en"
    items = "".join(f'<li><a href="{path}">{escape(anchor)}</a></li>' for path, anchor in links)
    return (
        f'<!doctype html><html lang="{language}"><meta charset="utf-8"><title>{escape(title)}</title>'
        f"<main><h1>{escape(title)}</h1><p>{escape(paragraph)}</p></main><nav><ul>{items}</ul></nav></html>"
    )


def _junk() -> dict[str, str]:
    def bait(first: int) -> Links:
        numbers = [(first + step) % _JUNK_PAGES for step in range(10)]
        return [(f"/deals/battery-{number}", _BAIT[number % len(_BAIT)]) for number in numbers]

    farm = {
        f"/deals/battery-{number}": _page(
            "Battery deals", "buy battery cheap battery best battery " * 40, bait(number + 7)
        )
        for number in range(_JUNK_PAGES)
    }
    return farm | {"/deals/": _page("Battery deals", "Today's offers.", bait(0))}


def pages() -> dict[str, str]:
    """By path."""
    sections = tomllib.loads(files("trotline.demo").joinpath("articles.toml").read_text(encoding="utf-8"))
    site, front = _junk(), [("/deals/", "Battery deals"), ("/drafts/battery-test", "Battery test (draft)")]
    for folder, section in sections.items():
        listed = [(f"/{folder}/{slug}", article[0]) for slug, article in section["articles"].items()]
        for (path, _), (title, text, *cited) in zip(listed, section["articles"].values(), strict=True):
            site[path] = _page(title, text, [("/", "Home"), *((link, "more") for link in cited)])
        if "title" in section:
            site[f"/{folder}/"] = _page(section["title"], "", [("/", "Home"), *listed])
            front.append((f"/{folder}/", section["title"]))
        else:  # the front page links to these with anchors that say nothing
            front += [(path, f"No. {path.rpartition('/')[2]}") for path, _ in listed]
    return site | {"/": _page("Harbour Review · 港湾评论", "", front)}
