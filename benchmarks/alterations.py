"""Alters real pages for `changes.py`, in ways that are no change and in ways that are one.

Each function gives two versions of a page, or None if the page has nothing of the kind. None of them uses
the rules of the hash.
"""

import random
import re
from collections.abc import Callable
from html import escape
from typing import Any, NamedTuple

from selectolax.lexbor import LexborHTMLParser, LexborNode

from trotline.schemas.verdicts import Page

Versions = tuple[str, str] | None

# In each list, the wordings at odd positions are held out.
_COUNTERS = (
    "{n} views; Viewed {n} times; Views: {n}; {n} Likes · {m} Shares; {n} comments; Comments ({n}); "
    "浏览次数：{n}; 阅读 {n} 点赞 {m}; {n} people like this; {m} people are looking at this right now; "
    "Hits: {n}; 已有{n}人阅读; This page has been read {n} times.; You are visitor number {n}; "
    "点击量：{n}次; {n} Aufrufe; {m} replies | {n} followers; 👁 {n}; 评论({n}); Seen by {n}"
).split("; ")
_CLOCKS = (
    "{m} hours ago; Updated {m} minutes ago; {m}天前; {m}小时前更新; Last updated: {date} {time}; "
    "Page generated in 0.{n} seconds; {date} {time}; It is now {time}; Posted {m} days ago by admin; "
    "vor {m} Stunden; 当前时间：{date} {time}; Server time: {time} UTC; {m}h ago; il y a {m} minutes; "
    "Today is {day}; Last checked {day} at {time}"
).split("; ")
_TOKENS = (
    "Request ID: {token}; Session {token}; <a href='/print?id=7&amp;token={token}'>Print this article</a>; "
    "<a href='/a.pdf?Expires=17{n}1&amp;Signature={token}'>The report (PDF)</a>; csrf_token={token}; "
    "Ref: {token}; <a href='/more;jsessionid={token}'>The full table</a>; "
    "See <a href='/terms?k={token}'>the terms</a> for details."
).split("; ")
_TEASERS = (
    "<div class='related-posts'><h3>Related</h3><ul>{items}</ul></div>",
    "<section><h2>You may also like</h2>{cards}</section>",
    "<aside><h3>Most read</h3><ol>{items}</ol></aside>",
    "<div class='trendingNow'>{cards}</div>",
    "<div class='ad-slot'>{sentence} {link}</div>",
    "<div><span>Sponsored</span><p>{link}</p></div>",
    "<p><b>Read more:</b> {link}</p>",
    "<p>SEE ALSO: {link}</p>",
    "<div><h4>相关阅读</h4><ul>{items}</ul></div>",
    "<div class='x7f'><h4>猜你喜欢</h4><ul>{items}</ul></div>",
)
_LINES = ("<p>{}</p>", "<div>{}</div>", "<div class='info'><span>{}</span></div>", "<span> {} </span>")

_OWN_COUNTER = re.compile(
    r"(?i)\d+(?= ?(?:views?|comments?|likes?|replies|shares|(?:minute|hour|day|week|month|year)s? ago)\b)"
    r"|\d+(?=(?:分钟|小时|天)前)|(?:(?<=浏览次数：)|(?<=点击：)|(?<=阅读：)|(?<=Views: ))\d+"
)
_OWN_DATE = re.compile(r"\d\d?(?=:\d\d)|(?<=20\d\d[-/年]\d\d[-/月])\d\d?|\b\d\d?(?=,? (?:\w+ )?20\d\d)")
_OWN_TOKEN = re.compile(r"(?i)((?:token|nonce|sid|sessid|signature)=|email-protection#)\w{8,}")
_OWN_TEASERS = "[class*=related], [class*=recommend], [class*=popular], [class*=trending], aside, #sidebar"
_PRICE = re.compile(r"\d[\d,. ]*\d")
_NUMBER = re.compile(r"\d+")
_SENTENCE = re.compile(r"[^.!?。！？]{25,}+[.!?。！？]")
_WORD = re.compile(r"[^\W\d_]{4}")
_MAX_LINE_LENGTH = 60


class Sample(NamedTuple):
    source: dict[str, Any]  # The line of the data set.
    page: Page  # What the reader makes of it.
    headlines: list[str]  # Those of other pages, from which teasers are made.
    is_held_out: bool
    dice: random.Random

    def tree(self) -> LexborHTMLParser:
        return LexborHTMLParser(self.source["html"])

    def wording(self, wordings: list[str] | tuple[str, ...]) -> str:
        first = 1 if self.is_held_out else 0
        return self.dice.choice(wordings[first::2])

    def main_text(self) -> str:
        return _squeezed(self.page.text or "")


def _squeezed(text: str) -> str:
    return "".join(text.split())


def _texts_in(root: LexborNode | None) -> list[LexborNode]:
    nodes = [node for node in root.traverse(include_text=True) if node.tag == "-text"] if root else []
    unshown = ("script", "style", "noscript", "option", "textarea", "title")
    return [node for node in nodes if node.parent and node.parent.tag not in unshown and _text(node).strip()]


def _text(node: LexborNode) -> str:
    return node.text_content or ""


def _main_nodes(sample: Sample, tree: LexborHTMLParser, min_length: int) -> list[LexborNode]:
    """Returns the texts that are in the main text, and that the page has only once."""
    main_text = sample.main_text()
    nodes = _texts_in(tree.body)
    texts = [_squeezed(_text(node)) for node in nodes]
    whole = "".join(texts)
    pairs = [(node, text) for node, text in zip(nodes, texts, strict=True) if len(text) >= min_length]
    sample.dice.shuffle(pairs)
    return [node for node, text in pairs[:300] if text in main_text and whole.count(text) == 1]


def _with_other_digit(number: str) -> str:
    return number[:-1] + str((int(number[-1]) + 1) % 10)


def _if_different(before: str | None, after: str | None) -> Versions:
    return (before, after) if before and after and before != after else None


# What is no change


def _filled(sample: Sample, wording: str) -> str:
    dice = sample.dice
    titles = [escape(title) for title in dice.sample(sample.headlines, 8)]
    links = [f"<a href='/story/{dice.randrange(10**6)}'>{title}</a>" for title in titles[:4]]
    cards = [
        f"<div><h4>{link}</h4><p>{title}.</p></div>" for link, title in zip(links, titles[4:], strict=True)
    ]
    weekday = dice.choice(["Monday", "Friday"])
    return wording.format(
        n=dice.randrange(2, 10 ** dice.randint(2, 5)),
        m=dice.randint(2, 23),
        date=f"2026-{dice.randint(1, 12):02}-{dice.randint(1, 28):02}",
        day=f"{weekday}, {dice.choice(['May', 'August'])} {dice.randint(1, 28)}, 2026",
        time=f"{dice.randrange(24):02}:{dice.randrange(60):02}:{dice.randrange(60):02}",
        token=dice.randbytes(16).hex(),
        link=links[0],
        items="".join(f"<li>{link}</li>" for link in links),
        cards="".join(cards),
        sentence=f"{titles[5]}.",
    )


def _injected(sample: Sample, wording: str) -> Versions:
    """Puts it below the headline, after a paragraph of the main text, or at an end of the page."""
    tree = sample.tree()
    if tree.body is None or tree.body.last_child is None or tree.body.first_child is None:
        return None
    parents = [node.parent for node in _main_nodes(sample, tree, 40)]
    paragraphs = [parent for parent in parents if parent and parent.tag in ("p", "div")]
    end = sample.dice.choice([tree.body.first_child, tree.body.last_child])
    place = sample.dice.choice([end, *tree.css("body h1")[:1], *paragraphs[:2]])
    place.insert_after("@@here@@")
    html = tree.html or ""
    first = html.replace("@@here@@", _filled(sample, wording))
    second = html.replace("@@here@@", _filled(sample, wording))
    return _if_different(first, second)


def _injected_line(wordings: list[str]) -> Callable[[Sample], Versions]:
    return lambda sample: _injected(sample, sample.dice.choice(_LINES).format(sample.wording(wordings)))


def _own_lines(sample: Sample, pattern: re.Pattern[str], kept_text: str) -> Versions:
    tree = sample.tree()
    before = tree.html
    for node in _texts_in(tree.body):
        text = _text(node)
        if not pattern.search(text) or not node.parent or len(node.parent.text().strip()) > _MAX_LINE_LENGTH:
            continue
        if _squeezed(text) not in kept_text:
            node.replace_with(pattern.sub(lambda _: str(sample.dice.randint(2, 12)), text))
    return _if_different(before, tree.html)


def _own_counters(sample: Sample) -> Versions:
    return _own_lines(sample, _OWN_COUNTER, kept_text="")


def _own_dates(sample: Sample) -> Versions:
    """A date in the main text, the title or a list's entry is a fact, so it stays."""
    if sample.page.page_class != "content":
        return None
    return _own_lines(sample, _OWN_DATE, sample.main_text() + _squeezed(sample.page.title or ""))


def _own_tokens(sample: Sample) -> Versions:
    html = sample.source["html"]
    return _if_different(html, _OWN_TOKEN.sub(rf"\g<1>{sample.dice.randbytes(16).hex()}", html))


def _own_teasers(sample: Sample) -> Versions:
    """Gives other headlines and targets to the links of the boxes that hold none of the labelled text."""
    tree = sample.tree()
    before = tree.html
    labelled = _squeezed(sample.source["main_text"] or sample.page.text or "")
    anchors: dict[int, LexborNode] = {}
    for box in tree.css(_OWN_TEASERS):
        texts = [_squeezed(_text(node)) for node in _texts_in(box)]
        if not box.css_first("h1") and not any(len(text) > 20 and text in labelled for text in texts):
            anchors |= {anchor.mem_id: anchor for anchor in box.css("a[href]")}
    for anchor in anchors.values():
        for node in [node for node in _texts_in(anchor) if len(_text(node).strip().encode()) > 25][:1]:
            node.replace_with(sample.dice.choice(sample.headlines))
            anchor.attrs["href"] = f"/story/{sample.dice.randrange(10**6)}"
    return _if_different(before, tree.html)


# What is a change


def _other_sentence(sample: Sample) -> Versions:
    tree = sample.tree()
    before = tree.html
    for node in _main_nodes(sample, tree, 25):
        text = _text(node)
        sentence = _SENTENCE.search(text[:2000])
        words = list(_WORD.finditer(text, *sentence.span())) if sentence else []
        if words:
            word = sample.dice.choice(words)
            node.replace_with(f"{text[: word.start()]}never{text[word.end() :]}")
            break
    return _if_different(before, tree.html)


def _other_number(sample: Sample) -> Versions:
    tree = sample.tree()
    before = tree.html
    for node in _main_nodes(sample, tree, 4):
        text = _text(node)
        numbers = list(_NUMBER.finditer(text))
        is_counter = len(text.strip()) <= _MAX_LINE_LENGTH and _OWN_COUNTER.search(text)
        if numbers and not is_counter:
            number = sample.dice.choice(numbers)
            node.replace_with(text[: number.start()] + _with_other_digit(number[0]) + text[number.end() :])
            break
    return _if_different(before, tree.html)


def _other_target(sample: Sample) -> Versions:
    tree = sample.tree()
    before = tree.html
    for node in _main_nodes(sample, tree, 8):
        anchor = node.parent
        if anchor and anchor.tag == "a" and (anchor.attrs.get("href") or "").startswith(("/", "http")):
            anchor.attrs["href"] = "/another/page"
            break
    return _if_different(before, tree.html)


def _other_price(sample: Sample) -> Versions:
    """Alters the labelled price wherever the page shows it, but not in its JSON-LD or its attributes."""
    prices = (sample.source["fields"] or {}).get("price") or []
    digits = {re.sub(r"\D", "", str(price)).rstrip("0") for price in prices}

    def altered(number: re.Match[str]) -> str:
        is_price = re.sub(r"\D", "", number[0]).rstrip("0") in digits
        return _with_other_digit(number[0]) if is_price else number[0]

    tree = sample.tree()
    before = tree.html
    for node in _texts_in(tree.body) if digits else ():
        node.replace_with(_PRICE.sub(altered, _text(node)))
    return _if_different(before, tree.html)


def _new_entry(sample: Sample) -> Versions:
    """Takes one entry out of a list page's labelled text, or else out of its main text."""
    if sample.source["label"] != "nav-shell":
        return None
    tree = sample.tree()
    after = tree.html
    listed = _squeezed(sample.source["main_text"] or sample.page.text or "")
    anchors = [(anchor, _squeezed(anchor.text())) for anchor in tree.css("a[href]")]
    entries = [anchor for anchor, text in anchors if len(text.encode()) > 25 and text in listed]
    if len(entries) < 3:
        return None
    sample.dice.choice(entries).decompose()
    return _if_different(tree.html, after)


NO_CHANGES: dict[str, Callable[[Sample], Versions]] = {
    "own counters": _own_counters,
    "own dates": _own_dates,
    "own tokens": _own_tokens,
    "own teasers": _own_teasers,
    "injected counter": _injected_line(_COUNTERS),
    "injected clock": _injected_line(_CLOCKS),
    "injected token": _injected_line(_TOKENS),
    "injected teasers": lambda sample: _injected(sample, sample.wording(_TEASERS)),
}
CHANGES: dict[str, Callable[[Sample], Versions]] = {"sentence": _other_sentence, "number": _other_number}
OTHER_CHANGES: dict[str, Callable[[Sample], Versions]] = {
    "link target": _other_target,
    "shown price": _other_price,
    "new entry": _new_entry,
}
