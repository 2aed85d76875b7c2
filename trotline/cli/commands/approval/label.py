"""`trotline label`: a person corrects one page's class, or an LLM proposes classes for many."""

from dataclasses import dataclass, field
from functools import partial

from trotline.agents.archive import page_at, stored_reading
from trotline.agents.web.urls import check_routed_url, split
from trotline.approval.service import ApprovalService, author_name, now
from trotline.cli.commands.approval.declarations import LabelArguments
from trotline.cli.commands.approval.proposals import report_proposed
from trotline.cli.commands.approval.review import read_least_certain
from trotline.cli.runtime.connection import Connection, run_connected
from trotline.cli.runtime.llm import open_endpoint
from trotline.cli.terminal.json_output import print_json
from trotline.cli.terminal.output import Terminal
from trotline.formatting import counted
from trotline.llm.endpoint import Endpoint
from trotline.llm.errors import BadAnswer, EndpointError, Filtered, Rejected
from trotline.llm.labelling import CLASSES, classify_page
from trotline.schemas.errors import TrotlineError, UsageError, did_you_mean
from trotline.schemas.proposals import Label, ModelLabels, PageRef, ProposalEvidence
from trotline.schemas.public import PageClass
from trotline.schemas.verdicts import Page, Verdict

# When this many pages in a row are rejected, the fault is not in the pages.
_MAX_REJECTED_IN_A_ROW = 3


def label(arguments: LabelArguments) -> int:
    terminal = Terminal()
    if arguments.page_url and not arguments.use_llm:
        url = check_routed_url(arguments.page_url)
        person = author_name(arguments.by)
        page_class = _check_class(arguments.page_class)
        work = partial(_label_one, url, page_class, person, as_json=arguments.json)
    elif arguments.use_llm and not arguments.page_url:
        endpoint = open_endpoint(arguments.llm, terminal, max_calls=arguments.calls)
        work = partial(_propose_labels, arguments, endpoint)
    else:
        raise UsageError("give a URL and its class, or else --llm")
    return run_connected(arguments, work, terminal, creates_nothing=True)


def _check_class(text: str) -> PageClass:
    name = text.lower()
    for page_class in CLASSES:
        if page_class == name:
            return page_class
    raise UsageError(f"after the URL, give its class: {', '.join(CLASSES)}{did_you_mean(name, CLASSES)}")


async def _label_one(
    url: str, page_class: PageClass, person: str, connection: Connection, *, as_json: bool
) -> int:
    crawls = (await connection.pipeline.control_view()).crawls.values()
    if not any(crawl.definition.options.renders for crawl in crawls):
        url = split(url).without_route
    page = await stored_reading(connection.cluster, url)
    junk_chance = page.probabilities["junk"] if page else None
    await connection.pipeline.send_control(
        Label(url=url, page_class=page_class, by=person, at=now(), junk_chance=junk_chance)
    )

    read_as = page.page_class if page else None
    if as_json:
        print_json({"url": url, "page_class": page_class, "by": person, "read_as": read_as})
    before = f"The reader had {read_as}" if page else "Kafka has no such page; it counts once one is read"
    connection.terminal.say(f"Labelled {url} as {page_class}. {before}.")
    if not await connection.workers():
        connection.terminal.say("No worker is running; the queue will follow when one is.")
    return 0


@dataclass
class _LlmAnswers:
    # By URL.
    labels: dict[str, PageClass] = field(default_factory=dict)
    evidence: ProposalEvidence = field(default_factory=ProposalEvidence)
    # How many of the labels differ from the reader's class.
    disagreements: int = 0
    # How many pages a content filter has refused.
    filtered: int = 0


async def _propose_labels(arguments: LabelArguments, endpoint: Endpoint, connection: Connection) -> int:
    terminal = connection.terminal
    pages = await read_least_certain(connection, arguments.name, arguments.calls)
    if not pages:
        raise UsageError("the crawl has no page without a label")
    answers = await _ask_llm(connection, endpoint, pages, arguments.llm.llm_tokens)
    terminal.clear()
    if answers.filtered == len(pages):
        raise TrotlineError("the server's content filter refused every page, so nothing is proposed")
    if not answers.labels:
        raise TrotlineError(
            f"{endpoint.model} named no class for any page, so nothing is proposed; try another model"
        )

    summary = (
        f"In {counted(endpoint.calls, 'call')}, it classed {len(answers.labels):,} of the {len(pages):,} "
        f"least certain pages, and differs from the reader on {answers.disagreements:,}."
    )
    if answers.filtered:
        summary += f" The server's content filter refused {answers.filtered:,}."
    answers.evidence.notes.append(summary)
    terminal.say(summary)
    approval_service = ApprovalService(connection.pipeline)
    content = ModelLabels(model=endpoint.model, labels=answers.labels)
    proposal_state = await approval_service.propose(content, "an LLM", answers.evidence)
    report_proposed(terminal, await approval_service.approvals(), proposal_state, as_json=arguments.json)
    return 0


async def _ask_llm(
    connection: Connection, endpoint: Endpoint, pages: list[tuple[Verdict, Page]], max_tokens: int
) -> _LlmAnswers:
    """If the endpoint fails half way, the labels that it has given are kept."""
    terminal = connection.terminal
    answers = _LlmAnswers()
    rejected_in_a_row = 0
    for number, (verdict, page) in enumerate(pages, 1):
        terminal.show(f"Asking {endpoint.model} about page {number} of {len(pages)}")
        url = verdict.request.url
        stored = await page_at(connection.cluster, PageRef(url, verdict.exchange.answered_at))
        try:
            page_class = await classify_page(endpoint, url, page, stored.html if stored else None, max_tokens)
        except BadAnswer as error:
            terminal.warn(f"No label for {url}: {error}")
            continue
        except Filtered as error:
            answers.filtered += 1
            terminal.warn(f"No label for {url}: {error}")
            continue
        except EndpointError as error:
            rejected_in_a_row += 1
            may_be_the_page = isinstance(error, Rejected) and rejected_in_a_row < _MAX_REJECTED_IN_A_ROW
            if may_be_the_page and number < len(pages):
                terminal.warn(f"No label for {url}: {error}")
                continue
            if not answers.labels:
                raise
            terminal.warn(f"Stopped: {error}")
            answers.evidence.notes.append(f"It stopped early: {error}.")
            break
        rejected_in_a_row = 0
        answers.labels[url] = page_class
        answers.evidence.junk_chances[url] = page.probabilities["junk"]
        if page_class != page.page_class:
            answers.disagreements += 1
    return answers
