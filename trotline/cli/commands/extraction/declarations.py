"""Declares the commands that read single pages."""

from typing import Annotated, Any

from trotline.cli.config.arguments import CRAWL, OPERATOR, Arguments, Command, OptionsOf, Proxy
from trotline.cli.config.shared import Json, Llm, SeedLogin, output_option
from trotline.schemas.options import CrawlOptions, OperatorOptions
from trotline.schemas.settings import Option, between, operand

Pages = Annotated[tuple[str, ...], operand("sample pages: files, folders or URLs", "PAGE")]
SchemaFile = Annotated[str, operand("a schema's JSON file, or - for standard input", "FILE")]
# In the config file, `name` is a crawl's.
SchemaName = Annotated[
    str | None, Option("the schema's name, which its records carry", "NAME", in_config=False)
]
Match = Annotated[
    str | None,
    Option("the pages that a schema is for; matched against the whole URL", "GLOB", in_config=False),
]
_OPERATOR_OPTIONS = ("allow_private", "timeout", "contact", "floor", "browser", "allow_post")


class PageArguments(Arguments, kw_only=True):
    """For a command that reads pages from files, or fetches them itself."""

    json: Json = False
    url: Annotated[
        str | None, Option("the address that a file's relative links are resolved against", "URL")
    ] = None
    operator_options: Annotated[dict[str, Any], OptionsOf(OperatorOptions, only=_OPERATOR_OPTIONS), OPERATOR]
    render_options: Annotated[
        dict[str, Any], OptionsOf(CrawlOptions, only=("render", "wait_for", "scroll")), CRAWL
    ]
    proxy: Proxy = None
    login: SeedLogin


class InspectArguments(PageArguments, kw_only=True):
    page: Annotated[str, operand("a saved page, - for standard input, or a URL", "FILE|URL")]
    crawl_options: Annotated[
        dict[str, Any], OptionsOf(CrawlOptions, only=("about", "avoid", "text", "select", "strip")), CRAWL
    ]


class SchemaDraftArguments(PageArguments, kw_only=True):
    pages: Pages = ()
    example: Annotated[
        tuple[str, ...],
        Option(
            "a value on one of the pages; NAME:number, :date or :url converts it",
            "NAME=VALUE",
            in_config=False,
        ),
    ] = ()
    field: Annotated[
        tuple[str, ...], Option("a field for the LLM to find", '"NAME[: WHAT]"', in_config=False)
    ] = ()
    match: Match = None
    name: SchemaName = None
    output: Annotated[str | None, output_option("also write the draft to this JSON file")] = None
    dry_run: Annotated[bool, Option("propose nothing", in_config=False)] = False
    rounds: Annotated[
        int, Option("answers to ask for, each with the faults of the last", "N"), between(1, 10)
    ] = 3
    llm: Llm


class SchemaTestArguments(PageArguments, kw_only=True):
    schema: SchemaFile
    pages: Pages = ()
    match: Annotated[
        str | None, Option("use the stored pages whose whole URL matches", "GLOB", in_config=False)
    ] = None


class SchemaAddArguments(PageArguments, kw_only=True):
    schema: SchemaFile
    pages: Pages = ()
    match: Match = None
    name: SchemaName = None


COMMANDS = [
    Command(
        name="inspect",
        summary="show the class, text and links of one page, with no broker",
        arguments=InspectArguments,
        function="extraction.inspect:inspect",
        example="page.html --about battery",
    ),
    Command(
        name="schema draft",
        summary="draft a schema from examples or with an LLM, and propose it",
        arguments=SchemaDraftArguments,
        function="extraction.schema:draft",
        example='a.html b.html c.html --example "price=¥199" --match "https://shop.example/item/*"',
    ),
    Command(
        name="schema test",
        summary="show what a schema's file or proposal gives on sample pages",
        arguments=SchemaTestArguments,
        function="extraction.schema:test",
        example="shop.json a.html b.html",
    ),
    Command(
        name="schema add",
        summary="propose a schema from a file",
        arguments=SchemaAddArguments,
        function="extraction.schema:add",
        example='shop.json --match "https://shop.example/item/*"',
    ),
]
