"""Pages and answers for the sites that tests crawl."""

import random
from dataclasses import dataclass, field

PROSE = (
    "The harbour office opens at nine and closes when the last boat is in. Visitors are welcome, "
    "provided that they keep to the marked path and leave the ropes alone."
)
CHINESE = (
    "固态电池用固体电解质取代液体，因此不易起火。研究人员仍在寻找能够大规模生产的材料，并且设法降低成本。"
)


@dataclass
class Answer:
    body: str | bytes = ""
    status: int = 200
    headers: dict = field(default_factory=dict)
    seconds: float = 0.0
    failure: str | None = None  # a FailureKind, for the driver
    raw: object = None  # for a real server: a function that is given the socket and answers as it likes

    def content(self):
        return self.body.encode() if isinstance(self.body, str) else self.body

    def all_headers(self):
        return {"content-type": "text/html; charset=utf-8"} | self.headers


def prose(seed, words=40):
    """A text that no other seed gives, nor nearly."""
    return " ".join(random.Random(seed).choices(PROSE.split(), k=words))


def _links(links):
    pairs = [(link, "more") if isinstance(link, str) else link for link in links]
    return "".join(f'<li><a href="{href}">{anchor}</a></li>' for href, anchor in pairs)


def article(*links, title="A page", text=PROSE, head=""):
    """A link is an href, or an href and its anchor."""
    return f"<html><head><title>{title}</title>{head}</head><body><p>{text}</p><ul>{_links(links)}</ul>"


def listing(*links, title="Index"):
    return f"<title>{title}</title><ul>{_links(links)}</ul>"


def not_found(*links):
    return f"<title>Page not found</title><p>Sorry.</p><ul>{_links(links)}</ul>"


def redirect(target, status=302):
    return Answer(status=status, headers={"location": target})


def robots(text):
    return Answer(text, headers={"content-type": "text/plain"})


def star(base, count):
    """A front page that links to `count` pages."""
    leaves = {f"{base}/p{n}": article("/", title=f"Page {n}", text=prose(n)) for n in range(count)}
    return {f"{base}/": listing(*(f"/p{n}" for n in range(count)))} | leaves


def in_turn(*answers):
    """Gives each answer once, and the last for ever."""
    left = list(answers)
    return lambda: left.pop(0) if len(left) > 1 else left[0]


def answer_for(pages, key):
    """`pages` is a function or a dict. Its values are HTML, answers, or functions that give either."""
    found = pages(key) if callable(pages) else pages.get(key)
    found = found() if callable(found) else found
    if found is None:
        return Answer("Not found", 404)
    return found if isinstance(found, Answer) else Answer(found)
