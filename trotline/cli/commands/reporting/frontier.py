"""`trotline frontier`: the best queued URLs, and what their scores are made of."""

from functools import partial
from typing import Any

import msgspec

from trotline.cli.commands.reporting.declarations import FrontierArguments
from trotline.cli.runtime.connection import Connection, run_connected
from trotline.cli.terminal.json_output import print_json
from trotline.formatting import counted, safe, score_formula, term_lines


def frontier(arguments: FrontierArguments) -> int:
    return run_connected(arguments, partial(_report, arguments), creates_nothing=True)


async def _report(arguments: FrontierArguments, connection: Connection) -> int:
    crawl = await connection.pipeline.crawl(arguments.name)
    facts = await connection.pipeline.frontier(crawl.crawl_id)
    if arguments.json:
        print_json(msgspec.to_builtins(facts))
    else:
        print(safe("\n".join(frontier_lines(facts))))
    return 0


def frontier_lines(facts: dict[str, Any]) -> list[str]:
    best = facts["urls"]
    headline = f"{counted(facts['queued'], 'URL')} queued"
    if len(best) > 1:
        headline += f"; the best {len(best)}:"
    lines = [headline]
    for queued in best:
        lines.append(f"{queued['score']:>6.2f}  {queued['url']}  {queued['anchor']}".rstrip())
        lines.append(f"        {score_formula(queued['parts'])}")
    lines += term_lines(facts["liked_terms"], facts["learned_terms"])
    return lines
