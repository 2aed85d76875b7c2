"""`trotline audit`: whether the recorded requests kept the rules."""

import math

from trotline.agents.web.urls import site_named
from trotline.audit.compliance import report as compliance
from trotline.audit.compliance.formatting import caveats, refusal_words, seconds, verdict_line
from trotline.audit.compliance.html_report import as_html
from trotline.audit.compliance.report import AuditReport, SiteReport
from trotline.audit.compliance.request_log import AuditScope
from trotline.audit.journal_reader import JournalReader
from trotline.cli.commands.auditing.declarations import AuditArguments
from trotline.cli.commands.auditing.facts import audit_facts
from trotline.cli.config.times import parse_time
from trotline.cli.runtime.connection import Connection, run_connected
from trotline.cli.terminal.json_output import print_json
from trotline.cli.terminal.tables import print_table
from trotline.files.output_paths import check_output
from trotline.formatting import format_time, one_line, size
from trotline.schemas.control import CrawlDefinition
from trotline.schemas.errors import UsageError

_SHOWN_SITES = 30
_SHOWN_LINES = 20
_FIGURES = ("requests", "bytes", "smallest gap", "median gap", "floor", "refusals", "violations")


def audit(arguments: AuditArguments) -> int:
    output = check_output(arguments.output, (".html", ".htm"))
    site = None if arguments.site is None else site_named(arguments.site)
    since = 0.0 if arguments.since is None else parse_time("--since", arguments.since)
    until = math.inf if arguments.until is None else parse_time("--until", arguments.until)
    if since > until:
        raise UsageError("--since is later than --until; swap them")
    # A site is audited in every crawl, unless one is named on the command line.
    covers_all_crawls = site is not None and "name" not in arguments.typed

    async def check(connection: Connection) -> int:
        terminal = connection.terminal
        crawl = None if covers_all_crawls else await connection.pipeline.crawl(arguments.name)
        terminal.show("Reading the recorded requests")
        journal = await JournalReader.of(connection.cluster)
        scope = AuditScope(crawl.crawl_id if crawl else None, site, since, until)
        report = await compliance.audit(journal, scope)
        terminal.clear()

        title = _title(site, crawl)
        if output:
            output.write_text(as_html(report, title), encoding="utf-8")
            terminal.say(f"{verdict_line(report)} The report is in {output}.")
        if arguments.json:
            print_json(audit_facts(report))
        elif not output:
            _print_report(report, title)
        return 1 if report.violations else 0

    return run_connected(arguments, check, creates_nothing=True)


def _title(site: str | None, crawl: CrawlDefinition | None) -> str:
    subjects = []
    if site:
        subjects.append(f"the requests to {site}")
    if crawl:
        subjects.append(f"the crawl {crawl.name!r}")
    return f"Audit of {' in '.join(subjects)}"


def _print_report(report: AuditReport, title: str) -> None:
    print(one_line(f"{title}, with times in UTC"))
    if report.sites:
        headings = ["site", *(f">{figure}" for figure in _FIGURES)]
        print_table(headings, map(_site_row, report.sites[:_SHOWN_SITES]))

    lines = []
    if len(report.sites) > _SHOWN_SITES:
        lines.append(f"and {len(report.sites) - _SHOWN_SITES:,} more sites; --json lists all")
    lines += _section("Refusals, and what came next:", _refusal_lines(report))
    lines += _section("robots.txt files that applied:", _robots_lines(report))
    lines += _section("Settings and changes:", _change_lines(report))
    lines += _section("Violations:", _violation_lines(report))
    lines += ["", verdict_line(report), *caveats(report)]
    print("\n".join(map(one_line, lines)))


def _site_row(site: SiteReport) -> list[str]:
    return [
        site.site,
        f"{len(site.asked):,}",
        size(site.size),
        seconds(site.smallest_gap),
        seconds(site.median_gap),
        seconds(site.floor),
        f"{len(site.refusals):,}",
        f"{len(site.violations):,}",
    ]


def _section(heading: str, lines: list[str]) -> list[str]:
    if not lines:
        return []
    shown = lines[:_SHOWN_LINES]
    if len(lines) > _SHOWN_LINES:
        shown.append(f"and {len(lines) - _SHOWN_LINES:,} more; --json lists all")
    return ["", heading, *(f"  {line}" for line in shown)]


def _refusal_lines(report: AuditReport) -> list[str]:
    refusals = sorted(refusal for site in report.sites for refusal in site.refusals)
    return [
        f"{format_time(refusal.at)}  {refusal.url}: {'; '.join(refusal_words(refusal))}"
        for refusal in refusals
    ]


def _robots_lines(report: AuditReport) -> list[str]:
    lines = []
    for site in report.sites:
        for robots in site.robots:
            if robots.text.strip():
                content = f"{len(robots.text.splitlines()):,} lines"
            else:
                content = f"no rules (HTTP {robots.status})"
            if robots.crawl_delay:
                content += f", Crawl-delay {robots.crawl_delay:g} s"
            lines.append(f"{format_time(robots.at)}  {robots.origin}: {content}")
    return lines


def _change_lines(report: AuditReport) -> list[str]:
    lines = []
    for change in report.changes:
        author = f"{change.by}: " if change.by else ""
        lines.append(f"{format_time(change.at)}  {author}{change.what}")
    return lines


def _violation_lines(report: AuditReport) -> list[str]:
    return [
        f"{format_time(violation.at, exact=True)}  {violation.rule}: {violation.url}, {violation.detail}"
        for violation in report.violations
    ]
