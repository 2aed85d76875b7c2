"""Declares the commands that read a crawl's history."""

from typing import Annotated, Any, Literal

from trotline.cli.config.arguments import CRAWL, OPERATOR, Arguments, Command, OptionsOf
from trotline.cli.config.shared import (
    PAGE_URL,
    CrawlName,
    FilesFolder,
    Json,
    OnlyClass,
    RecordsOutput,
    Since,
    SiteFilter,
    Table,
    output_option,
)
from trotline.schemas.options import OperatorOptions, TextMode
from trotline.schemas.public import DEFAULT_CRAWL
from trotline.schemas.settings import Option


class WhyArguments(Arguments, kw_only=True):
    page_url: Annotated[str, PAGE_URL]
    name: CrawlName = DEFAULT_CRAWL
    timeout: Annotated[
        float | None,
        Option(
            "how long to search for a link to a URL that was never queued",
            "SECONDS",
            default_text="3",
            in_config=False,
        ),
    ] = None
    json: Json = False


class AuditArguments(Arguments, kw_only=True):
    name: CrawlName = DEFAULT_CRAWL
    site: SiteFilter = None
    since: Since = None
    until: Annotated[str | None, Option("the same, for the end", "TIME", in_config=False)] = None
    output: Annotated[str | None, output_option("write a report to this .html file")] = None
    json: Json = False


class ReplayArguments(Arguments, kw_only=True):
    name: CrawlName = DEFAULT_CRAWL
    proposal: Annotated[
        str | None,
        Option("report what this proposal would have changed", "ID", flags=("--with",), in_config=False),
    ] = None
    json: Json = False


class ReprocessArguments(Arguments, kw_only=True):
    name: CrawlName = DEFAULT_CRAWL
    output: RecordsOutput = None
    files: FilesFolder = None
    only: OnlyClass = None
    table: Table
    text: Annotated[
        TextMode | None,
        Option("what a record's text holds", default_text="as in the crawl", in_config=False),
        CRAWL,
    ] = None
    select: Annotated[
        tuple[str, ...],
        Option("the main text is these elements", "CSS", default_text="as in the crawl", in_config=False),
        CRAWL,
    ] = ()
    strip: Annotated[
        tuple[str, ...],
        Option("the text never holds these elements", "CSS", default_text="as in the crawl", in_config=False),
        CRAWL,
    ] = ()
    operator_options: Annotated[
        dict[str, Any], OptionsOf(OperatorOptions, only=("embedding_model", "plugin")), OPERATOR
    ]


class ExportArguments(Arguments, kw_only=True):
    name: CrawlName = DEFAULT_CRAWL
    output: Annotated[str | None, output_option("a .warc.gz, .warc or .jsonl file (standard output)")] = None
    format: Annotated[
        Literal["warc", "decisions"] | None,
        Option("what to write", default_text="by the file's name, or else warc", in_config=False),
    ] = None


COMMANDS = [
    Command(
        name="why",
        summary="tell what became of a URL, and why",
        arguments=WhyArguments,
        function="auditing.why:why",
        example="https://example.org/a",
    ),
    Command(
        name="audit",
        summary="check the recorded requests against the bounds, Retry-After and robots.txt",
        arguments=AuditArguments,
        function="auditing.audit:audit",
        example="--site example.org --since 7d -o report.html",
    ),
    Command(
        name="replay",
        summary="check that a crawl's decisions come out the same again",
        arguments=ReplayArguments,
        function="auditing.replay:replay",
        example="--with defaults",
    ),
    Command(
        name="reprocess",
        summary="read a crawl's stored pages again, under today's schemas and model",
        arguments=ReprocessArguments,
        function="auditing.reprocess:reprocess",
        example="-o again.jsonl",
    ),
    Command(
        name="export",
        summary="write a crawl's pages as WARC, or its decisions as JSON Lines",
        arguments=ExportArguments,
        function="auditing.export:export",
        example="-o pages.warc.gz",
    ),
]
