"""Declares the commands that report on crawls."""

from typing import Annotated

from trotline.cli.config.arguments import RESULTS, Arguments, Command
from trotline.cli.config.shared import (
    CrawlFilter,
    CrawlName,
    FilesFolder,
    Json,
    RecordsOutput,
    Since,
    Table,
    output_option,
)
from trotline.schemas.public import DEFAULT_CRAWL, PageClass
from trotline.schemas.settings import Option, between

RunNumber = Annotated[
    int | None, Option("only this run of the crawl", "N", in_config=False), between(1, 10**9)
]


class WaitArguments(Arguments, kw_only=True):
    name: CrawlName = DEFAULT_CRAWL
    # In the config file, `timeout` is the limit for a request.
    timeout: Annotated[
        float | None, Option("give up after this long, with exit status 1", "SECONDS", in_config=False)
    ] = None
    json: Json = False


class RecordsArguments(Arguments, kw_only=True):
    name: CrawlName = DEFAULT_CRAWL
    output: RecordsOutput = None
    files: FilesFolder = None
    follow: Annotated[bool, Option("go on until the crawl has finished")] = False
    only: Annotated[PageClass | None, Option("write only pages of this class"), RESULTS] = None
    table: Table
    latest: Annotated[bool, Option("only the newest record of each page that is not gone"), RESULTS] = False
    run: Annotated[RunNumber, RESULTS] = None
    # Records are always JSON. The flag is here because every command that reports takes it.
    json: Json = False


class ChangesArguments(Arguments, kw_only=True):
    name: CrawlName = DEFAULT_CRAWL
    run: RunNumber = None
    since: Since = None
    json: Annotated[bool, Option("print JSON Lines")] = False


class FailuresArguments(Arguments, kw_only=True):
    name: CrawlName = DEFAULT_CRAWL
    output: Annotated[
        str | None, output_option("a .jsonl, .csv, .xlsx or .parquet file (standard output)")
    ] = None
    json: Annotated[bool, Option("print JSON Lines, as a pipe gets")] = False


class StatusArguments(Arguments, kw_only=True):
    name: CrawlFilter = None
    json: Json = False


class SitesArguments(Arguments, kw_only=True):
    name: Annotated[
        str | None, Option("only the sites of this crawl", "NAME", default_text="all", in_config=False)
    ] = None
    site: Annotated[str | None, Option("a host or URL: only its site", "SITE", in_config=False)] = None
    json: Json = False


class FrontierArguments(Arguments, kw_only=True):
    name: CrawlName = DEFAULT_CRAWL
    json: Json = False


COMMANDS = [
    Command(
        name="wait",
        summary="return when a crawl has finished",
        arguments=WaitArguments,
        function="reporting.wait:wait",
        example="--timeout 600",
    ),
    Command(
        name="records",
        summary="print a crawl's records, or write them to a file or a folder",
        arguments=RecordsArguments,
        function="reporting.records:records",
        example="--name batteries --only content",
    ),
    Command(
        name="changes",
        summary="show what the last run found to be new, changed or gone",
        arguments=ChangesArguments,
        function="reporting.changes:changes",
        example="--name prices --since 7d",
    ),
    Command(
        name="failures",
        summary="list the URLs that a crawl failed on or skipped",
        arguments=FailuresArguments,
        function="reporting.failures:failures",
        example="--name batteries -o failures.csv",
    ),
    Command(
        name="status",
        summary="list the crawls and the workers",
        arguments=StatusArguments,
        function="reporting.status:status",
        example="--json",
    ),
    Command(
        name="sites",
        summary="list each site's gear, interval and refusals",
        arguments=SitesArguments,
        function="reporting.sites:sites",
        example="--name batteries",
    ),
    Command(
        name="frontier",
        summary="list the best queued URLs, with the parts of their scores",
        arguments=FrontierArguments,
        function="reporting.frontier:frontier",
        example="--name batteries",
    ),
]
