"""`trotline inspect`: what the reader makes of one page."""

import re
from typing import Any

import msgspec

from trotline.agents.intake.seeds import check_options
from trotline.agents.reader.charsets import decode
from trotline.agents.reader.markup.parsing import MAX_TAGS
from trotline.agents.reader.metadata.statements import things_in, types_of
from trotline.agents.reader.page import read_html
from trotline.agents.reader.verdict import judge_fetch
from trotline.agents.scheduler.answers import describe
from trotline.agents.scheduler.verdicts import MAX_REDIRECTS
from trotline.agents.web.urls import check_seed_url, split
from trotline.cli import interrupts
from trotline.cli.screen import Screen
from trotline.cli.settings import Settings
from trotline.cli.sites import lift_login
from trotline.outputs import print_json
from trotline.reading import PLACEHOLDER_URL
from trotline.schemas.access import Access
from trotline.schemas.errors import TrotlineError
from trotline.schemas.options import MAX_PAGE_BYTES, Bounds, CrawlOptions
from trotline.schemas.pages import Brief, Page, Request
from trotline.user_files import read_bytes
from trotline.wording import safe

_SHOWN_LINKS = 50


async def _fetch(url: str, brief: Brief, bounds: Bounds, access: Access) -> tuple[str, Page]:
    """One page that a person asked for, as a browser would get it: robots.txt is not consulted."""
    from trotline.agents.fetcher.http import Http

    http = Http(bounds, access)
    try:
        for _ in range(MAX_REDIRECTS + 1):
            request = Request(id="", crawl_id="", site=split(url).site, url=url, brief=brief)
            verdict = judge_fetch(*await http.get(request))
            if verdict.page:
                return url, verdict.page
            if verdict.sitemap:
                count = len(verdict.sitemap.pages) + len(verdict.sitemap.sitemaps)
                raise TrotlineError(
                    f"{url} is no page but a sitemap or feed of {count:,} URLs; use it as a seed"
                )
            if not verdict.location:
                is_file = verdict.exchange.status == 200 and not (
                    verdict.exchange.failure or verdict.challenge
                )
                why = (
                    f"it is {verdict.media_type}, not HTML or plain text" if is_file else describe(verdict)[1]
                )
                raise TrotlineError(f"cannot read {url}: {why}")
            url = verdict.location
        raise TrotlineError(f"cannot read {url}: more than {MAX_REDIRECTS} redirects")
    finally:
        await http.close()


def _class_lines(page: Page) -> list[str]:
    kind = f", {page.junk_kind}" if page.junk_kind else ""
    chances = ", ".join(f"{name} {chance:.2f}" for name, chance in page.probabilities.items())
    return [f"{'class':<11}{page.page_class}{kind}  ({chances})", f"{'because':<11}{'; '.join(page.reasons)}"]


def _field_lines(page: Page) -> list[str]:
    lines = [
        f"{name:<11}{value}" + (f"  (from {page.sources[name]})" if name in page.sources else "")
        for name in ("title", "author", "published", "language", "canonical")
        if (value := getattr(page, name))
    ]
    types = ", ".join(dict.fromkeys(filter(None, map(types_of, things_in(page.json_ld)))))
    return lines + [f"{'JSON-LD':<11}{types[:200] or 'of no stated type'}; --json shows it"] * bool(
        page.json_ld
    )


def run(settings: Settings) -> int:
    options, target = check_options(settings.given(CrawlOptions)), settings.get("page")
    brief = Brief(about=options.about, avoid=options.avoid, text=options.text)
    if re.match(r"\w+://", target):
        target, login = lift_login(target)
        if login:
            settings.add_login(login)
        Screen().warn(settings.proxy_warning)
        url, page = interrupts.run(_fetch(check_seed_url(target), brief, settings.bounds, settings.access))
    else:
        url = check_seed_url(settings.get("url", PLACEHOLDER_URL))
        text, codec, _ = decode(read_bytes(target, MAX_PAGE_BYTES))
        page = read_html(text, url, brief, codec=codec)
    links = [{"url": link.url, "anchor": link.anchor} for link in page.links]
    facts: dict[str, Any] = {"url": url, **msgspec.structs.asdict(page), "links": links}
    del facts["fingerprint"], facts["words"], facts["gist"], facts["similarity"]
    if settings.get("json"):
        print_json(facts)
        return 0
    lines = [*_class_lines(page), *_field_lines(page)]
    lines += [f"{'relevance':<11}{page.relevance}"] * bool(options.about)
    lines += [f"{'truncated':<11}only its first {MAX_TAGS:,} tags were read"] * page.truncated
    lines += [f"{'noindex':<11}a crawl would give no record for it"] * page.noindex
    lines += ["", page.text or "(no text)", "", f"Links ({len(links):,}):"]
    lines += [f"  {link.url}  {link.anchor}".rstrip() for link in page.links[:_SHOWN_LINKS]]
    lines += [f"  and {len(links) - _SHOWN_LINKS:,} more; --json lists all"] * (len(links) > _SHOWN_LINKS)
    print(safe("\n".join(lines)))
    return 0
