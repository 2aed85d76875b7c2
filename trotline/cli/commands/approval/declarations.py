"""Declares the commands for proposals and labels."""

from typing import Annotated

from trotline.cli.config.arguments import Arguments, Command
from trotline.cli.config.shared import PAGE_URL, CrawlName, Json, Llm
from trotline.schemas.proposals import MAX_LABELS, Thresholds
from trotline.schemas.public import DEFAULT_CRAWL
from trotline.schemas.settings import Option, between, operand

_PROPOSAL_ID = operand("a proposal's id, a schema's version such as shop@2, or `defaults`", "ID")
By = Annotated[str | None, Option("who is deciding", "NAME", default_text="your login name", in_config=False)]


class ProposalsArguments(Arguments, kw_only=True):
    id: Annotated[str | None, _PROPOSAL_ID] = None
    json: Json = False


class DecisionArguments(Arguments, kw_only=True):
    id: Annotated[str, _PROPOSAL_ID]
    by: By = None
    why: Annotated[str, Option("the reason, for the record", "TEXT", in_config=False)] = ""
    yes: Annotated[bool, Option("do not ask for confirmation", in_config=False)] = False
    json: Json = False


class ReviewArguments(Arguments, kw_only=True):
    name: CrawlName = DEFAULT_CRAWL
    limit: Annotated[int, Option("how many pages to go through", "N"), between(1, MAX_LABELS)] = 20
    by: By = None
    json: Json = False


class LabelArguments(Arguments, kw_only=True):
    page_url: Annotated[str | None, PAGE_URL] = None
    page_class: Annotated[str, operand("content, nav-shell or junk", "CLASS")] = ""
    by: By = None
    use_llm: Annotated[
        bool,
        Option("have the LLM propose labels for the least certain pages", flags=("--llm",), in_config=False),
    ] = False
    calls: Annotated[int, Option("the most requests that --llm makes", "N"), between(1, MAX_LABELS)] = 50
    name: CrawlName = DEFAULT_CRAWL
    json: Json = False
    llm: Llm


def _probability(help: str) -> Option:
    return Option(f"{help}; 0 is off", "P", in_config=False)


class TuneArguments(Arguments, kw_only=True):
    """A threshold that is None stays as it is."""

    withhold: Annotated[float | None, _probability("no record from this probability of junk on")] = None
    prune: Annotated[float | None, _probability("no links followed from this one on")] = None
    abandon: Annotated[float | None, _probability("give up on a site whose pages average this")] = None
    abandon_after: Annotated[
        int | None,
        Option(
            "but only after so many pages", "N", default_text=str(Thresholds().abandon_after), in_config=False
        ),
    ] = None
    dry_after: Annotated[
        int | None,
        Option("end a crawl whose topic has been dry for so many pages; 0 is off", "N", in_config=False),
    ] = None
    name: Annotated[
        str | None,
        Option("makes no difference: labels and thresholds are for all crawls", "NAME", in_config=False),
    ] = None
    json: Json = False


COMMANDS = [
    Command(
        name="proposals",
        summary="list the proposals, or show one",
        arguments=ProposalsArguments,
        function="approval.proposals:proposals",
        example="defaults",
    ),
    Command(
        name="approve",
        summary="show a proposal, and make it active",
        arguments=DecisionArguments,
        function="approval.decisions:decide",
        example='defaults --why "less junk"',
    ),
    Command(
        name="reject",
        summary="turn a proposal down",
        arguments=DecisionArguments,
        function="approval.decisions:decide",
        example="3fa9c1d2e0",
    ),
    Command(
        name="revoke",
        summary="undo an approval",
        arguments=DecisionArguments,
        function="approval.decisions:decide",
        example="shop@2",
    ),
    Command(
        name="review",
        summary="label a crawl's least certain pages",
        arguments=ReviewArguments,
        function="approval.review:review",
        example="--limit 50",
    ),
    Command(
        name="label",
        summary="correct a page's class, or have an LLM propose labels",
        arguments=LabelArguments,
        function="approval.label:label",
        example="https://example.org/tags nav-shell",
    ),
    Command(
        name="tune",
        summary="propose thresholds: from the labels, or as given",
        arguments=TuneArguments,
        function="approval.tune:tune",
        example="--withhold 0.8",
    ),
]
