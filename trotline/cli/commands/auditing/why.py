"""`trotline why`: what became of a URL."""

from trotline.agents.web.urls import check_routed_url
from trotline.audit.formatting import trace_lines
from trotline.audit.journal_reader import JournalReader
from trotline.audit.why import SEARCH_SECONDS, UrlTracer
from trotline.cli.commands.auditing.declarations import WhyArguments
from trotline.cli.commands.auditing.facts import trace_facts
from trotline.cli.runtime.connection import Connection, run_connected
from trotline.cli.terminal.json_output import print_json
from trotline.files.typed_urls import repair
from trotline.formatting import one_line


def why(arguments: WhyArguments) -> int:
    url = check_routed_url(repair(arguments.page_url))
    search_seconds = SEARCH_SECONDS if arguments.timeout is None else arguments.timeout

    async def explain(connection: Connection) -> int:
        crawl = await connection.pipeline.crawl(arguments.name)
        status = await connection.pipeline.status_of(crawl.crawl_id)
        journal = await JournalReader.of(connection.cluster)
        trace = await UrlTracer(journal, crawl.crawl_id, url, status).trace(search_seconds)
        if arguments.json:
            print_json(trace_facts(trace))
        else:
            print("\n".join(map(one_line, trace_lines(trace))))
        return 0

    return run_connected(arguments, explain, creates_nothing=True)
