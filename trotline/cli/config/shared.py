"""The settings that several families of commands take, or that `runtime/` reads."""

from typing import Annotated, Literal

import msgspec

from trotline.cli.config.arguments import LLM, MONITORING, OPERATOR, RESULTS
from trotline.schemas.public import DEFAULT_CRAWL, Grade, PageClass
from trotline.schemas.settings import Option, between, operand

_CRAWL_NAME_HELP = "the crawl's name or id"

CrawlName = Annotated[str, Option(_CRAWL_NAME_HELP, "NAME")]
# For a command that covers every crawl unless one is named. The config file's crawl must not narrow it.
CrawlFilter = Annotated[
    str | None, Option(_CRAWL_NAME_HELP, "NAME", default_text=DEFAULT_CRAWL, in_config=False)
]
SiteFilter = Annotated[
    str | None,
    Option("a host or URL: only its site, in every crawl unless --name is given", "SITE", in_config=False),
]
Since = Annotated[
    str | None, Option("a time such as 2026-12-25T08:00 (UTC), or an age such as 2h", "TIME", in_config=False)
]
Json = Annotated[bool, Option("print JSON")]
PAGE_URL = operand("the page", "URL")


def output_option(help: str, *, in_config: bool = False) -> Option:
    """Returns an `-o` option. In the config file, `output` is where a crawl writes its records."""
    return Option(help, "FILE", flags=("-o", "--output"), is_path=True, in_config=in_config)


_RECORDS_HELP = "a .jsonl, .csv, .xlsx or .parquet file, or DIR/ for Markdown files (standard output)"
RecordsOutput = Annotated[str | None, output_option(_RECORDS_HELP), RESULTS]
CrawlOutput = Annotated[str | None, output_option(_RECORDS_HELP, in_config=True), RESULTS]
# In the config file, `only` is for `records`.
OnlyClass = Annotated[PageClass | None, Option("write only pages of this class", in_config=False), RESULTS]
FilesFolder = Annotated[
    str | None,
    Option("save each document in this folder, as it was downloaded", "DIR", is_path=True),
    RESULTS,
]
Refresh = Annotated[bool, Option("ask for every known page again, and record what is new, changed or gone")]
RetryFailed = Annotated[bool, Option("queue the crawl's failed URLs again; it needs no URL")]


class TableSettings(msgspec.Struct, kw_only=True):
    items: Annotated[bool, Option("write a row for each item that a schema has extracted")] = False
    fields: Annotated[
        tuple[str, ...], Option("write these columns, such as url,title,meta.sku", "NAME,...")
    ] = ()


Table = Annotated[TableSettings, RESULTS]


class LlmSettings(msgspec.Struct, kw_only=True):
    """There is no default endpoint, and no config file can name one."""

    llm_tokens: Annotated[int, Option("the most that one prompt may have", "N"), between(500, 1_000_000)] = (
        8000
    )
    llm_timeout: Annotated[float, Option("limit for one answer", "SECONDS"), between(0.1, 3600)] = 120
    llm_base_url: Annotated[
        str | None, Option("an OpenAI-compatible server", "URL", in_environment=True, in_config=False)
    ] = None
    llm_model: Annotated[
        str | None,
        Option(
            "its model (TROTLINE_LLM_MODEL); a key goes in TROTLINE_LLM_API_KEY",
            "NAME",
            in_environment=True,
            in_config=False,
        ),
    ] = None
    llm_extra: Annotated[
        str | None,
        Option(
            """more fields for each request, like '{"enable_thinking": false}'""",
            "JSON",
            in_environment=True,
            in_config=False,
        ),
    ] = None


Llm = Annotated[LlmSettings, LLM]


class LoginSettings(msgspec.Struct, kw_only=True):
    """What to send to the hosts of the URLs that the command is given."""

    header: Annotated[
        tuple[str, ...], Option("a header for the seeds' hosts alone", "'NAME: VALUE'", is_secret=True)
    ] = ()
    cookies: Annotated[
        str | None,
        Option("a browser's cookies.txt, for the seeds' hosts alone", "FILE", is_path=True, is_secret=True),
    ] = None


SeedLogin = Annotated[LoginSettings, OPERATOR]


class TopicSettings(msgspec.Struct, kw_only=True):
    """How to make topics that do not exist yet. None accepts whatever existing topics have."""

    partitions: Annotated[
        int | None,
        Option("partitions of the topics, when they are first made", "N", default_text="8"),
        between(1, 1024),
    ] = None
    replication_factor: Annotated[
        int | None,
        Option("copies of each, then", "N", default_text="3, or as many as there are brokers"),
        between(1, 99),
    ] = None


class WebhookSettings(msgspec.Struct, kw_only=True):
    webhook: Annotated[
        str | None, Option("post each alert to this URL", "URL", in_environment=True, is_secret=True)
    ] = None
    webhook_grade: Annotated[Grade, Option("the lowest grade to post")] = "warning"
    webhook_format: Annotated[
        Literal["auto", "json", "dingtalk", "feishu", "wecom"],
        Option("the shape of each post; auto goes by the URL", in_environment=True),
    ] = "auto"
    webhook_secret_file: Annotated[
        str | None,
        Option(
            "holds the bot's signing secret (or set TROTLINE_WEBHOOK_SECRET)",
            "FILE",
            in_environment=True,
            is_path=True,
        ),
    ] = None
    webhook_proxy: Annotated[
        str | None,
        Option("a proxy for the webhook alone, or none", "URL", in_environment=True, is_secret=True),
    ] = None


class MonitoringSettings(msgspec.Struct, kw_only=True):
    port: Annotated[int, Option("the dashboard's port; 0 picks a free one", "PORT"), between(0, 65535)] = 8642
    host: Annotated[str, Option("the address to listen on; any but loopback needs a token", "ADDRESS")] = (
        "127.0.0.1"
    )
    token_file: Annotated[
        str | None,
        Option(
            "holds the dashboard's token (or set TROTLINE_TOKEN)", "FILE", in_environment=True, is_path=True
        ),
    ] = None
    alerts: Annotated[WebhookSettings, MONITORING]
