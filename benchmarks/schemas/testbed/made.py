"""Makes up sites. Each has a template of its own, and pages that vary as those of a real site do."""

from html import escape
from random import Random
from typing import Any

from benchmarks.schemas.swde import Pages
from benchmarks.schemas.testbed import markup
from benchmarks.schemas.testbed.facts import VERTICALS, Fact, Vertical, han, word, words

_SITES_PER_VERTICAL = 12
_PAGES = 23
_SCORED_FACTS = 4
_EXAMPLE_PAGES = 3

_Record = dict[str, list[str]]


def made_templates(*, held_out: bool) -> dict[str, Pages]:
    first_number = _SITES_PER_VERTICAL if held_out else 0
    templates = {}
    for vertical_name, vertical in VERTICALS.items():
        for number in range(_SITES_PER_VERTICAL):
            name = f"{vertical_name}-{first_number + number}"
            site = _Site(Random(name), vertical, held_out=held_out)
            templates[name] = _with_shown_fields([site.page() for _ in range(_PAGES)])
    return templates


def _with_shown_fields(pages: Pages) -> Pages:
    """Nobody would ask for a field without giving an example of it."""
    shown = {name for page in pages[:_EXAMPLE_PAGES] for name, values in page["fields"].items() if values}
    for page in pages:
        page["fields"] = {name: values for name, values in page["fields"].items() if name in shown}
    return pages


class _Site:
    def __init__(self, random: Random, vertical: Vertical, *, held_out: bool) -> None:
        self._random = random
        self._vertical = vertical
        self._name = word(random)
        self._style = random.randrange(1000)
        layouts = list(markup.LAYOUTS)
        lists = list(markup.LISTS)
        titles = list(markup.TITLES)
        if held_out:
            layouts += markup.HELD_OUT_LAYOUTS * 2
            lists += markup.HELD_OUT_LISTS
            titles += markup.HELD_OUT_TITLES
        self._layout = random.choice(layouts)
        self._list = random.choice(lists)
        self._title = random.choice(titles)
        self._facts = list(vertical.facts)
        if random.random() < 0.5:
            random.shuffle(self._facts)
        self._scored = random.sample(self._facts, _SCORED_FACTS)
        self._labels = {fact.name: random.choice(fact.labels.split("|")) for fact in self._facts}
        # The share of each fact's values that are links.
        self._link_shares = {fact.name: random.choice((0, 0, 0, 0.7, 1)) for fact in self._facts}
        self._naming = random.choice(("", "", "", ' class="v"', ' class="{name}"', ' id="ctl00_lbl{index}"'))
        self._colon = "：" if vertical.is_chinese else ":"
        self._has = {
            trait: random.random() < share
            for trait, share in {
                "colons": 0.7,
                "plurals": 0.4,
                "empty rows": 0.25,
                "whole nodes": 0.5,
                "table frame": 0.3,
                "named frame": 0.6,
                "related items": 0.5,
                "facets": 0.4,
                "breadcrumb": 0.6,
            }.items()
        }

    def page(self) -> dict[str, Any]:
        title = self._vertical.title(self._random, self._style)
        record = self._record()
        rows = [self._row(fact, record[fact.name]) for fact in self._facts]
        block = self._layout.block.format(self._layout.between.join(html for html, _ in rows if html))
        truth = {fact.name: values for fact, (_, values) in zip(self._facts, rows, strict=True)}
        fields = {"title": [title]} | {fact.name: truth[fact.name] for fact in self._scored}
        return {"html": self._frame(title, record, block), "fields": fields}

    def _record(self) -> _Record:
        record = {}
        for fact in self._facts:
            count = self._random.choice((1, self._random.randint(1, fact.most)))
            if self._random.random() > fact.share:
                count = 0
            values = [fact.make(self._random, self._style) for _ in range(count)]
            record[fact.name] = list(dict.fromkeys(values))
        return record

    def _row(self, fact: Fact, values: list[str]) -> tuple[str, list[str]]:
        """Returns the row's markup, and its true values."""
        if not values and not self._has["empty rows"]:
            return "", []
        label = self._labels[fact.name]
        if len(values) > 1 and self._has["plurals"] and label in ("Author", "Director", "Genre", "Cuisine"):
            label += "s"
        value = self._value_markup(fact, values)
        html = self._layout.row.format(
            label=label + self._colon if self._has["colons"] else label,
            bare=label,
            colon=self._colon,
            name=fact.name,
            named=self._naming.format(name=fact.name, index=self._facts.index(fact)),
            value=value,
        )
        is_plain = fact.most == 1 and self._link_shares[fact.name] == 0
        if values and is_plain and self._layout.shares_node and self._has["whole nodes"]:
            return html, [f"{label}{self._colon} {values[0]}"]
        return html, values

    def _value_markup(self, fact: Fact, values: list[str]) -> str:
        if fact.most > 1:
            item, between = self._list
            if self._vertical.is_chinese and between == ", ":
                between = "、"
            return between.join(item.format(escape(value)) for value in values)
        text = escape("".join(values))
        if text and self._random.random() < self._link_shares[fact.name]:
            return f'<a href="/{fact.name}/{self._random.randrange(999)}">{text}</a>'
        return text

    def _frame(self, title: str, record: _Record, block: str) -> str:
        """Surrounds the facts with what may be mistaken for them, and with parts that come and go."""
        random = self._random
        heading = self._title.format(title=escape(title), extra=self._sometimes(0.3, f"({self._prose(1)})"))
        banner = self._sometimes(0.25, f"<div><p><b>{self._prose(2)}</b></p></div>")
        paragraphs = "".join(f"<p>{self._prose(12)}</p>" for _ in range(random.randint(0, 3)))
        mention = self._sometimes(0.5, f"<p>{self._prose(3)} {escape(self._any_value(record))}.</p>")
        facts_name = ' class="info"' if self._has["named frame"] else ""
        main_name = ' id="main"' if self._has["named frame"] else ""
        main = f"{banner}{heading}<div{facts_name}>{block}</div><div>{paragraphs}{mention}</div>"
        side = self._facets() + self._related_items()
        if self._has["table frame"]:
            body = f"<table><tr><td{main_name}>{main}</td><td>{side}</td></tr></table>"
        else:
            body = f"<div{main_name}>{main}</div><div>{side}</div>"

        short_title = title if len(title) <= 24 else f"{title[:21]}..."
        crumbs = [self._name, self._any_value(record), short_title] if self._has["breadcrumb"] else []
        breadcrumb = " &gt; ".join(f'<a href="/">{escape(crumb)}</a>' for crumb in crumbs)
        return (
            f"<html><head><title>{escape(title)} - {self._name}</title></head><body>"
            f'<div class="top">{breadcrumb}</div>{body}'
            f"<div>© 2024 {self._name}. Phone: 800-555-0100</div></body></html>"
        )

    def _facets(self) -> str:
        """Links that every page has, and whose texts are values of the facts."""
        if not self._has["facets"]:
            return ""
        random = Random(self._name)
        texts = [fact.make(random, self._style) for fact in self._facts for _ in range(3)]
        return "<ul>" + "".join(f'<li><a href="/browse">{escape(text)}</a></li>' for text in texts) + "</ul>"

    def _related_items(self) -> str:
        if not self._has["related items"]:
            return ""
        items = []
        for _ in range(self._random.randint(0, 3)):
            title = self._vertical.title(self._random, self._style)
            fact = self._scored[0]
            row, _ = self._row(fact, [fact.make(self._random, self._style)])
            items.append(f'<div class="also"><h3>{escape(title)}</h3>{self._layout.block.format(row)}</div>')
        return "".join(items)

    def _any_value(self, record: _Record) -> str:
        return self._random.choice([value for values in record.values() for value in values])

    def _prose(self, length: int) -> str:
        make = han if self._vertical.is_chinese else words
        return " ".join(make(self._random) for _ in range(length))

    def _sometimes(self, share: float, html: str) -> str:
        return html if self._random.random() < share else ""
