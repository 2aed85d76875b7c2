"""`trotline review`: a person labels the pages that the classifier is least sure of."""

from typing import Any

from trotline.agents.web.urls import readable
from trotline.approval.service import author_name, now
from trotline.approval.uncertain import least_certain
from trotline.cli.commands.approval.declarations import ReviewArguments
from trotline.cli.runtime.connection import Connection, run_connected
from trotline.cli.terminal.json_output import print_json
from trotline.cli.terminal.output import Terminal
from trotline.formatting import counted, one_line
from trotline.llm.labelling import CLASSES
from trotline.schemas.proposals import Label
from trotline.schemas.public import PageClass
from trotline.schemas.verdicts import Page, Verdict

_EXCERPT_CHARACTERS = 500
_CLASS_BY_KEY: dict[str, PageClass] = {name[0]: name for name in CLASSES}
_SKIP_KEYS = ("s", "")
_QUIT_KEY = "q"


def review(arguments: ReviewArguments) -> int:
    person = author_name(arguments.by)

    async def review_pages(connection: Connection) -> int:
        pages = await read_least_certain(connection, arguments.name, arguments.limit)
        if arguments.json:
            print_json([_page_facts(verdict.request.url, page) for verdict, page in pages])
        elif pages:
            await _ask_for_labels(connection, pages, person)
        else:
            connection.terminal.say("No page is left to review.", "bold")
        return 0

    return run_connected(arguments, review_pages, creates_nothing=True)


async def read_least_certain(
    connection: Connection, crawl_name: str, limit: int
) -> list[tuple[Verdict, Page]]:
    crawl = await connection.pipeline.crawl(crawl_name)
    connection.terminal.show("Reading the crawl's verdicts")
    pages = await least_certain(connection.pipeline, crawl.crawl_id, limit)
    connection.terminal.clear()
    return pages


def _page_facts(url: str, page: Page) -> dict[str, Any]:
    return {
        "url": url,
        "page_class": page.page_class,
        "confidence": page.confidence,
        "probabilities": page.probabilities,
        "title": page.title,
    }


async def _ask_for_labels(connection: Connection, pages: list[tuple[Verdict, Page]], person: str) -> None:
    terminal = connection.terminal
    labelled = 0
    for number, (verdict, page) in enumerate(pages, 1):
        url = verdict.request.url
        description = "\n".join(map(one_line, _page_lines(url, page)))
        terminal.say(f"\n{number} of {len(pages)}: {description}")
        key = await _ask_for_key(terminal)
        if key == _QUIT_KEY:
            break
        if key in _SKIP_KEYS:
            continue
        junk_chance = page.probabilities["junk"]
        label = Label(url=url, page_class=_CLASS_BY_KEY[key], by=person, at=now(), junk_chance=junk_chance)
        await connection.pipeline.send_control(label)
        labelled += 1

    message = f"Labelled {counted(labelled, 'page')}."
    if labelled:
        message += " `trotline tune` proposes thresholds from the labels."
    terminal.say(message, "bold")


async def _ask_for_key(terminal: Terminal) -> str:
    """Asks until the answer starts with a known key. The end of the input means quit."""
    while True:
        answer = await terminal.ask("[c]ontent, [n]av-shell, [j]unk, [s]kip or [q]uit? ")
        if answer is None:
            return _QUIT_KEY
        key = answer[:1].lower()
        if key in (*_CLASS_BY_KEY, *_SKIP_KEYS, _QUIT_KEY):
            return key


def _page_lines(url: str, page: Page) -> list[str]:
    probabilities = ", ".join(f"{name} {probability:.2f}" for name, probability in page.probabilities.items())
    excerpt = _excerpt(page.text or "")
    return [
        readable(url),
        f"  title    {page.title or '(none)'}",
        f"  read as  {page.page_class} ({probabilities}), with {counted(len(page.links), 'link')}",
        f"  text     {excerpt}" if excerpt else "  (no text)",
    ]


def _excerpt(text: str) -> str:
    # More than is needed is taken, because collapsing the white space shortens it.
    start = " ".join(text[: 2 * _EXCERPT_CHARACTERS].split())
    if len(start) > _EXCERPT_CHARACTERS:
        return start[:_EXCERPT_CHARACTERS] + "…"
    return start
