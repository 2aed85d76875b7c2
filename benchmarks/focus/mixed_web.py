"""Twenty sites behind one hub: four with the relevant pages, eight others, and eight of endless spam.

The twelve honest sites share out an encyclopedia's articles, whose links now cross between them.
The spam sites put the crawl's terms in every URL and anchor, and serve link farms, listings or tag pages.
"""

import re
from collections.abc import Callable, Iterator
from functools import partial
from html import escape
from random import Random
from typing import cast
from urllib.parse import unquote

from benchmarks.focus.tasks import PageAddress, Pages, Site, Task

# Site 0 is the hub. The sites with relevant pages come next, then the other honest ones, and then the spam.
_LAST_RELEVANT_SITE = 4
_LAST_HONEST_SITE = 12
LAST_SITE = 20
_HONEST_SITES = range(1, _LAST_HONEST_SITE + 1)
_SPAM_SITES = range(_LAST_HONEST_SITE + 1, LAST_SITE + 1)

_LAYOUTS = 5
_HUB_LINKS_PER_SITE = 3
_LINKS_PER_SPAM_PAGE = 20
# This share of the honest pages has a link to a spam site.
_SPAMMED_SHARE = 0.1
_HREF = re.compile(r'href="(/[^"]*)"')
_FILLER = "best cheap top free buy guide facts online new review".split()


def _link(url: str, anchor: str) -> str:
    return f'<a href="{url}">{escape(anchor)}</a>'


def _spam_link(random: Random, keywords: list[str], origin: str = "") -> str:
    words = random.sample(keywords, min(3, len(keywords)))
    words.append(random.choice(_FILLER))
    random.shuffle(words)
    # Every URL is in a directory of its own.
    directory = f"{words[0]}-{random.randrange(10**6)}"
    return _link(f"{origin}/{directory}/{'-'.join(words[1:])}", " ".join(words))


def _spam_page(site: int, keywords: list[str], path: str) -> str:
    random = Random(f"{site}{path}")
    title = " ".join(random.choices(keywords + _FILLER[:2], k=4))
    links = [_spam_link(random, keywords) for _ in range(_LINKS_PER_SPAM_PAGE)]
    kind = ("link farm", "listing", "tags")[site % 3]
    if kind == "link farm":
        stuffing = " ".join(random.choices(keywords + _FILLER, k=300))
        body = f"<p>{stuffing}</p><div>{' '.join(links)}</div>"
    elif kind == "listing":
        items = [f"<li>{link} <small>{random.randint(2, 90)} entries</small></li>" for link in links]
        body = f"<p>Everything we have filed under {title}.</p><ul>{''.join(items)}</ul>"
    else:
        body = f'<div class="tags">{", ".join(links)}</div>'
    return f"<title>{title}</title><h1>{title}</h1>{body}"


def _title_of(path: str) -> str:
    name = unquote(path).rpartition("/")[2]
    return name.removesuffix(".html").replace("_", " ")


def _hub_page(
    random: Random, site_of: dict[str, int], keywords: list[str], origin: Callable[[int], str]
) -> str:
    links = []
    for site in _HONEST_SITES:
        articles = [path for path in site_of if site_of[path] == site]
        for path in random.sample(articles, _HUB_LINKS_PER_SITE):
            links.append(_link(origin(site) + path, _title_of(path)))
    for site in _SPAM_SITES:
        links += [_spam_link(random, keywords, origin(site)) for _ in range(_HUB_LINKS_PER_SITE)]
    random.shuffle(links)
    return f"<title>Directory</title><ul><li>{'<li>'.join(links)}</ul>"


def mixed_web(task: Task, articles: list[str], layout: int, origin: Callable[[int], str]) -> Task:
    """Sets the task on a mixed web, which `layout` seeds.

    `articles` are the paths of the task's site, and `origin` gives a site's scheme, host and port.
    """
    random = Random(layout)
    encyclopedia = task.sites[0]
    relevant_paths = {page.path for page in task.relevant}
    site_of = {}
    relevant = set()
    for path in articles:
        if unquote(path) in relevant_paths:
            site_of[path] = random.randint(1, _LAST_RELEVANT_SITE)
            relevant.add(PageAddress(site_of[path], unquote(path)))
        else:
            site_of[path] = random.randint(1, _LAST_HONEST_SITE)

    def absolute_href(href: re.Match[str]) -> str:
        path = href[1]
        return f'href="{origin(site_of[path])}{path}"'

    def honest_page(site: int, path: str) -> str | None:
        if site_of.get(path) != site:
            return None
        html = encyclopedia(path)
        if not html:
            return None
        html = _HREF.sub(absolute_href, html)
        page_random = Random(f"{layout}{path}")
        if page_random.random() < _SPAMMED_SHARE:
            spam_site = page_random.choice(_SPAM_SITES)
            html += f"<p>{_spam_link(page_random, task.keywords, origin(spam_site))}</p>"
        return html

    hub = {"/": _hub_page(random, site_of, task.keywords, origin)}
    sites: list[Pages] = [hub.get]
    sites += [partial(honest_page, site) for site in _HONEST_SITES]
    sites += [partial(_spam_page, site, task.keywords) for site in _SPAM_SITES]
    return Task(
        name=f"{task.name}, layout {layout}",
        sites=sites,
        seeds=[PageAddress(0, "/")],
        keywords=task.keywords,
        relevant=relevant,
        spam_sites=frozenset(_SPAM_SITES),
    )


def mixed_webs(encyclopedia_tasks: list[Task], origin: Callable[[int], str]) -> Iterator[Task]:
    for layout in range(_LAYOUTS):
        task = encyclopedia_tasks[layout % len(encyclopedia_tasks)]
        encyclopedia = cast(Site, task.sites[0])
        yield mixed_web(task, list(encyclopedia.url_paths.values()), layout, origin)
