"""Declares the commands that start crawls and control them."""

from typing import Annotated, Any, Literal

import msgspec

from trotline.cli.config.arguments import (
    CRAWL,
    MONITORING,
    OPERATOR,
    RESULTS,
    Arguments,
    Command,
    OptionsOf,
    Proxy,
)
from trotline.cli.config.shared import (
    CrawlName,
    CrawlOutput,
    FilesFolder,
    MonitoringSettings,
    OnlyClass,
    Refresh,
    RetryFailed,
    SeedLogin,
    SiteFilter,
    Table,
    TopicSettings,
)
from trotline.schemas.options import CrawlOptions, OperatorOptions
from trotline.schemas.public import DEFAULT_CRAWL
from trotline.schemas.settings import Option, between, operand


class SeedSettings(msgspec.Struct, kw_only=True):
    """Where a crawl starts, and its options."""

    urls: Annotated[
        tuple[str, ...], operand("where to start; it may hold a range, as in page[1-40].html", "URL")
    ] = ()
    seeds: Annotated[
        str | None,
        Option("read URLs from a list or a spreadsheet; - is standard input", "FILE", is_path=True),
    ] = None
    options: Annotated[dict[str, Any], OptionsOf(CrawlOptions)]


class WorkerArguments(Arguments, kw_only=True):
    operator_options: Annotated[dict[str, Any], OptionsOf(OperatorOptions), OPERATOR]
    proxy: Proxy = None
    workers: Annotated[int, Option("worker processes to run", "N"), between(1, 256), OPERATOR] = 1
    topics: Annotated[TopicSettings, OPERATOR]
    log_format: Annotated[
        Literal["text", "json"], Option("how to write the log", in_environment=True), MONITORING
    ] = "text"


class UpArguments(WorkerArguments, kw_only=True):
    monitoring: Annotated[MonitoringSettings, MONITORING]


class CrawlArguments(WorkerArguments, kw_only=True):
    name: CrawlName = DEFAULT_CRAWL
    output: CrawlOutput = None
    files: FilesFolder = None
    only: OnlyClass = None
    table: Table
    failures: Annotated[
        str | None, Option("list the failed and skipped URLs in this file", "FILE", is_path=True), RESULTS
    ] = None
    fresh: Annotated[bool, Option("start a new crawl even if this one could be resumed")] = False
    refresh: Refresh = False
    retry_failed: RetryFailed = False
    crawl: Annotated[SeedSettings, CRAWL]
    login: SeedLogin
    dashboard: Annotated[bool, Option("serve the dashboard and /metrics while it runs"), MONITORING] = False
    monitoring: Annotated[MonitoringSettings, MONITORING]


class DemoArguments(Arguments, kw_only=True):
    output: CrawlOutput = None
    serve: Annotated[
        int | None,
        Option("only serve the site on this port, to practise on; 0 picks one", "PORT", in_config=False),
        between(0, 65535),
    ] = None


class SeedArguments(Arguments, kw_only=True):
    name: CrawlName = DEFAULT_CRAWL
    fresh: Annotated[bool, Option("start a new crawl of this name, which fetches every page again")] = False
    refresh: Refresh = False
    retry_failed: RetryFailed = False
    crawl: Annotated[SeedSettings, CRAWL]
    topics: Annotated[TopicSettings, OPERATOR]


class ControlArguments(Arguments, kw_only=True):
    name: CrawlName = DEFAULT_CRAWL
    site: SiteFilter = None


COMMANDS = [
    Command(
        name="demo",
        summary="crawl a small built-in site, to see it work",
        arguments=DemoArguments,
        function="crawling.demo:demo",
        example="-o demo.jsonl",
        reads_default_config=False,
    ),
    Command(
        name="crawl",
        summary="crawl from seeds to records; run it again to resume",
        arguments=CrawlArguments,
        function="crawling.crawl:crawl",
        example="https://docs.python.org/3/ --scope prefix --about asyncio --max-pages 200 -o pages.jsonl",
    ),
    Command(
        name="up",
        summary="run a broker, workers and the dashboard until stopped",
        arguments=UpArguments,
        function="crawling.serve:up",
        example="--workers 2",
    ),
    Command(
        name="worker",
        summary="run one more worker for a running broker",
        arguments=WorkerArguments,
        function="crawling.serve:worker",
        example="--home .trotline-2 --broker localhost:9092",
    ),
    Command(
        name="seed",
        summary="define a crawl and publish its seeds",
        arguments=SeedArguments,
        function="crawling.control:seed",
        example="https://example.org/ --name batteries --about 固态电池",
    ),
    Command(
        name="pause",
        summary="pause a crawl or a site",
        arguments=ControlArguments,
        function="crawling.control:control",
        example="--site example.org",
    ),
    Command(
        name="resume",
        summary="let a paused crawl or site go on",
        arguments=ControlArguments,
        function="crawling.control:control",
        example="--name batteries",
    ),
    Command(
        name="stop",
        summary="end a crawl, or skip a site",
        arguments=ControlArguments,
        function="crawling.control:control",
        example="--name batteries",
    ),
]
