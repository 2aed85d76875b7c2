"""Draws the diagrams and tables of the docs from the code. `python -m scripts.diagrams` updates them.

In a page, each one stands between the lines `<!-- generated: NAME -->` and `<!-- end -->`.
"""

import re
from collections.abc import Callable, Iterable
from pathlib import Path

from trotline.agents.scheduler.politeness.throttle import GEARS
from trotline.agents.topology import PARTITION_TABLES, SCHEDULER, STAGES, Stage
from trotline.schemas.options import OperatorOptions
from trotline.streams.topics import Topic

DOCS = Path(__file__).parents[1] / "docs"
_GENERATED_BLOCK = re.compile(r"<!-- generated: (?P<name>[\w-]+) -->\n.*?<!-- end -->", re.DOTALL)
# These carry the work, so they are drawn. The table of stages has the other topics too.
_DRAWN_TOPICS = (Topic.SEEDS, Topic.PROGRESS, Topic.URLS, Topic.FETCHES, Topic.VERDICTS)
_PUBLIC_OUTPUTS = (Topic.RECORDS, Topic.FAILURES, Topic.EVENTS)


def _flowchart(lines: list[str]) -> str:
    body = "".join(f"    {line}\n" for line in lines)
    return f"```mermaid\nflowchart LR\n{body}```"


def _table(header: list[str], rows: list[list[str]]) -> str:
    rule = ["---"] * len(header)
    return "\n".join(f"| {' | '.join(cells)} |" for cells in [header, rule, *rows])


def _as_code(names: Iterable[str]) -> str:
    return ", ".join(f"`{name}`" for name in names)


def gear_diagram() -> str:
    delay = OperatorOptions().delay
    node = {gear: gear.replace("-", "_") for gear in GEARS}
    lines = [f'{node[gear]}["{gear}: {rule.pace * delay:g} s"]' for gear, rule in GEARS.items()]
    for gear, rule in GEARS.items():
        refusal = "a refusal doubles it" if rule.down == gear else "a refusal"
        lines.append(f"{node[gear]} -- {refusal} --> {node[rule.down]}")
        if rule.successes:
            successes = "a success" if rule.successes == 1 else f"{rule.successes} successes in a row"
            lines.append(f"{node[gear]} -. {successes} .-> {node[rule.up]}")
    return _flowchart(lines)


def topology_diagram() -> str:
    """Topics are drawn as cylinders, and stages as boxes."""
    topics = _DRAWN_TOPICS + _PUBLIC_OUTPUTS
    lines = [f"{topic}[({topic})]" for topic in topics]
    for stage in STAGES:
        lines += [f"{topic} --> {stage.name}" for topic in stage.inputs]
        if isinstance(stage.driven_by, Stage):
            lines.append(f"{stage.driven_by.name} -. starts .-> {stage.name}")
        lines += [f"{stage.name} --> {topic}" for topic in stage.outputs if topic in topics]
    # The scheduler sends only barriers there. An arrow would suggest that requests pass through the topic.
    lines.remove(f"{SCHEDULER.name} --> {Topic.FETCHES}")
    return _flowchart(lines)


def stage_table() -> str:
    rows = []
    for stage in STAGES:
        if isinstance(stage.driven_by, Stage):
            reads = f"the {stage.driven_by.name}'s requests"
        elif stage.driven_by:
            reads = _as_code([stage.driven_by])
        else:
            reads = _as_code(stage.inputs)
        rows.append([stage.name, stage.job, reads, _as_code(stage.outputs)])
    return _table(["stage", "what it does", "reads", "writes"], rows)


def state_table() -> str:
    tables_by_owner = {stage.name: stage.tables for stage in STAGES} | {"partition": PARTITION_TABLES}
    rows = []
    for owner, tables in tables_by_owner.items():
        rows += [[owner, table.name, f"`{table.pattern}`"] for table in tables]
    return _table(["kept by", "table", "key"], rows)


GENERATORS: dict[str, Callable[[], str]] = {
    "gears": gear_diagram,
    "topology": topology_diagram,
    "stages": stage_table,
    "tables": state_table,
}


def regenerated(page: str) -> str:
    def replace(block: re.Match[str]) -> str:
        generate = GENERATORS[block["name"]]
        return f"<!-- generated: {block['name']} -->\n{generate()}\n<!-- end -->"

    return _GENERATED_BLOCK.sub(replace, page)


if __name__ == "__main__":
    for path in DOCS.glob("*.md"):
        path.write_text(regenerated(path.read_text(encoding="utf-8")), encoding="utf-8")
