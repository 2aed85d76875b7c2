"""Presents an audit as one HTML file, which loads nothing and runs no script.

Any text from a site or a person must pass through `_text`. Table cells do that by themselves.
"""

from collections import Counter
from collections.abc import Iterable, Sequence
from html import escape
from importlib.resources import files

from trotline.agents.web.urls import readable
from trotline.audit.compliance.formatting import caveats, refusal_words, seconds, verdict_line
from trotline.audit.compliance.report import AuditReport, RobotsVersion, SiteReport, is_refused
from trotline.formatting import counted, duration, format_time, safe, size

_CONTENT_SECURITY_POLICY = "default-src 'none'; style-src 'unsafe-inline'"

_MAX_SITE_SECTIONS = 50
_MAX_ROWS = 200
_MAX_SITE_ROWS = 2000
_MAX_REQUEST_ROWS = 5000
_MAX_ROBOTS_CHARACTERS = 20_000
_MAX_UNWRAPPED_CHARACTERS = 30  # A longer cell may wrap.

# A site's timeline is a histogram of its requests. Its sizes are in the units of the SVG's viewBox.
_MAX_BARS = 120
_ROUND_BIN_SECONDS = (1, 2, 5, 10, 30, 60, 120, 300, 600, 1800, 3600, 7200, 21600, 86400)
_PLOT_LEFT = 40
_PLOT_RIGHT = 880
_PLOT_TOP = 10
_PLOT_BOTTOM = 100
_TIME_LABEL_Y = 118
_CHART_HEIGHT = 122
_MAX_BAR_WIDTH = 40
_BAR_SHARE_OF_BIN = 0.8


def _text(value: object) -> str:
    return escape(safe(str(value)))


def _cell(value: object) -> str:
    if len(str(value)) > _MAX_UNWRAPPED_CHARACTERS:
        return f'<td class="text">{_text(value)}'
    return f"<td>{_text(value)}"


def _table(headings: Iterable[str], rows: Sequence[Iterable[object]], max_rows: int = _MAX_ROWS) -> str:
    parts = ['<div class="scroll"><table><tr>']
    parts += [f"<th>{heading}" for heading in headings]
    for row in rows[:max_rows]:
        parts.append("<tr>")
        parts += [_cell(value) for value in row]
    parts.append("</table></div>")
    if len(rows) > max_rows:
        parts.append(f'<p class="dim">And {len(rows) - max_rows:,} more.</p>')
    return "".join(parts)


def _bin_seconds(span: float) -> int:
    """Returns the shortest round duration that covers a span of time in few enough bars."""
    for bin_seconds in _ROUND_BIN_SECONDS:
        if span / bin_seconds < _MAX_BARS:
            return bin_seconds
    return int(span / _MAX_BARS) + 1


def _grid_line(y: int, value: int) -> str:
    line = f'<line x1="{_PLOT_LEFT}" x2="{_PLOT_RIGHT}" y1="{y}" y2="{y}"/>'
    label = f'<text x="{_PLOT_LEFT - 8}" y="{y + 4}" text-anchor="end">{value:,}</text>'
    return line + label


def _timeline(site: SiteReport) -> str:
    """Draws a site's requests over time, with the refused ones in red in front."""
    start = int(site.asked[0].at)
    bin_seconds = _bin_seconds(site.asked[-1].at - start)
    requests_by_bin: Counter[int] = Counter()
    refusals_by_bin: Counter[int] = Counter()
    for request in site.asked:
        index = int((request.at - start) / bin_seconds)
        requests_by_bin[index] += 1
        if is_refused(request):
            refusals_by_bin[index] += 1

    max_count = max(requests_by_bin.values())
    bin_count = max(requests_by_bin) + 1
    bin_width = (_PLOT_RIGHT - _PLOT_LEFT) / bin_count
    bar_width = min(bin_width * _BAR_SHARE_OF_BIN, _MAX_BAR_WIDTH)

    def bar(index: int, count: int, css_class: str) -> str:
        height = (_PLOT_BOTTOM - _PLOT_TOP) * count / max_count
        x = _PLOT_LEFT + index * bin_width
        y = _PLOT_BOTTOM - height
        time = format_time(start + index * bin_seconds)
        tooltip = f"{time}: {requests_by_bin[index]} asked, {refusals_by_bin[index]} refused"
        return (
            f'<rect class="{css_class}" x="{x:.1f}" y="{y:.1f}" '
            f'width="{bar_width:.1f}" height="{height:.1f}"><title>{tooltip}</title></rect>'
        )

    end = start + bin_count * bin_seconds
    parts = [
        f'<p class="dim">Requests in each {duration(bin_seconds)}; refused ones in red.</p>',
        '<div class="scroll">',
        f'<svg viewBox="0 0 {_PLOT_RIGHT} {_CHART_HEIGHT}" role="img" aria-label="Requests over time">',
        _grid_line(_PLOT_TOP, max_count),
        _grid_line(_PLOT_BOTTOM, 0),
        *(bar(index, count, "") for index, count in sorted(requests_by_bin.items())),
        *(bar(index, count, "bad") for index, count in sorted(refusals_by_bin.items())),
        f'<text x="{_PLOT_LEFT}" y="{_TIME_LABEL_Y}">{format_time(start)}</text>',
        f'<text x="{_PLOT_RIGHT}" y="{_TIME_LABEL_Y}" text-anchor="end">{format_time(end)}</text>',
        "</svg></div>",
    ]
    return "".join(parts)


def _refusals_table(site: SiteReport) -> str:
    rows = []
    for refusal in site.refusals:
        response, reaction = refusal_words(refusal)
        rows.append([format_time(refusal.at), readable(refusal.url), response, reaction])
    return _table(["time", "address", "the site answered", "what we did next"], rows)


def _robots_block(robots: RobotsVersion, *, is_open: bool) -> str:
    heading = f"{_text(robots.origin)}/robots.txt, read at {format_time(robots.at)}"
    if not robots.text.strip():
        return f"<p>{heading}: HTTP {robots.status}, with no rules.</p>"
    start_tag = "<details open>" if is_open else "<details>"
    rules = _text(robots.text[:_MAX_ROBOTS_CHARACTERS])
    return f"{start_tag}<summary>{heading}</summary><pre>{rules}</pre></details>"


def _requests_table(site: SiteReport) -> str:
    rows = []
    for request in site.asked:
        response = request.trouble or request.status
        method = "" if request.method == "GET" else f"{request.method} "
        address = method + readable(request.url)
        rows.append([format_time(request.at, exact=True), address, response, size(request.size)])
    return _table(["time", "address", "answer", "size"], rows, _MAX_REQUEST_ROWS)


def _site_section(site: SiteReport, *, in_full: bool) -> str:
    parts = [f"<h2>{_text(site.site)}</h2>", _timeline(site)]
    if site.refusals:
        parts.append(f"<h3>Refusals</h3>{_refusals_table(site)}")
    parts += [_robots_block(robots, is_open=in_full) for robots in site.robots]
    if in_full:
        parts.append(f"<details><summary>Every request</summary>{_requests_table(site)}</details>")
    return "".join(parts)


def _site_sections(report: AuditReport) -> list[str]:
    """Returns a section for each site with requests. If there is only one, it lists them all."""
    sites = [site for site in report.sites if site.asked]
    sections = [_site_section(site, in_full=len(sites) == 1) for site in sites[:_MAX_SITE_SECTIONS]]
    if len(sites) > _MAX_SITE_SECTIONS:
        sections.append(f'<p class="dim">Only the first {_MAX_SITE_SECTIONS} sites are drawn.</p>')
    return sections


def _sites_table(report: AuditReport) -> str:
    headings = [
        "site",
        "requests",
        "downloaded",
        "smallest gap",
        "median gap",
        "floor",
        "refusals",
        "violations",
    ]
    rows = [
        [
            site.site,
            f"{len(site.asked):,}",
            size(site.size),
            seconds(site.smallest_gap),
            seconds(site.median_gap),
            seconds(site.floor),
            len(site.refusals),
            len(site.violations),
        ]
        for site in report.sites
    ]
    return _table(headings, rows, _MAX_SITE_ROWS)


def _violations_table(report: AuditReport) -> str:
    rows = [
        [format_time(violation.at, exact=True), violation.rule, readable(violation.url), violation.detail]
        for violation in report.violations
    ]
    return _table(["time", "rule", "address", "what happened"], rows)


def _changes_table(report: AuditReport) -> str:
    rows = [[format_time(change.at), change.by, change.what] for change in report.changes]
    return _table(["time", "by", "what"], rows)


def _subtitle(report: AuditReport) -> str:
    subtitle = f"{counted(report.requests, 'request')} by the crawler Trotline"
    sites = [site for site in report.sites if site.asked]
    if sites:
        first = min(site.asked[0].at for site in sites)
        last = max(site.asked[-1].at for site in sites)
        subtitle += f", from {format_time(first)} to {format_time(last)}. Times are in UTC"
    return f"{subtitle}."


def as_html(report: AuditReport, title: str) -> str:
    stylesheet = files(__package__).joinpath("page.css").read_text()
    verdict_class = "bad" if report.violations else "good"
    lines = [
        '<!doctype html><html lang="en"><meta charset="utf-8">',
        f'<meta http-equiv="Content-Security-Policy" content="{_CONTENT_SECURITY_POLICY}">',
        f'<meta name="viewport" content="width=device-width"><title>{_text(title)}</title>',
        f"<style>{stylesheet}</style><h1>{_text(title)}</h1>",
        f'<p class="dim">{_subtitle(report)}</p>',
        f'<p class="verdict {verdict_class}">{_text(verdict_line(report))}</p>',
    ]
    lines += [f"<p>{_text(caveat)}</p>" for caveat in caveats(report)]
    lines.append(_sites_table(report))
    if report.violations:
        lines.append(f"<h2>Violations</h2>{_violations_table(report)}")
    lines += _site_sections(report)
    lines.append(f"<h2>Settings and changes</h2>{_changes_table(report)}</html>\n")
    return "\n".join(lines)
