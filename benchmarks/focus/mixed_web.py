"""Twenty sites behind one hub: four with the relevant pages, eight others, and eight of endless bait.

The twelve honest sites share out an encyclopedia's articles, whose links now cross between them.
The bait puts the crawl's terms in every URL and anchor, and serves link farms, listings or tag pages.
"""

import re
from collections.abc import Callable
from functools import partial
from html import escape
from random import Random
from urllib.parse import unquote

from benchmarks.focus.tasks import Challenge, Pages

HOLDERS, HONEST, SITES = 4, 12, 20  # site 0 is the hub, and these count from 1
_HUB_LINKS = 3  # to each site
_BAIT_LINKS = 20
_SPAMMED_SHARE = 0.1  # of the honest pages, which have a link to bait
_HREF = re.compile(r'href="(/[^"]*)"')
_FILLER = "best cheap top free buy guide facts online new review".split()


def _link(url: str, words: str) -> str:
    return f'<a href="{url}">{escape(words)}</a>'


def _bait_link(random: Random, keywords: list[str], origin: str = "") -> str:
    words = [*random.sample(keywords, min(3, len(keywords))), random.choice(_FILLER)]
    random.shuffle(words)
    # Every URL is in a directory of its own.
    return _link(f"{origin}/{words[0]}-{random.randrange(10**6)}/{'-'.join(words[1:])}", " ".join(words))


def _bait(site: int, keywords: list[str], path: str) -> str:
    random = Random(f"{site}{path}")
    title = " ".join(random.choices(keywords + _FILLER[:2], k=4))
    links = [_bait_link(random, keywords) for _ in range(_BAIT_LINKS)]
    if site % 3 == 0:
        stuffing = " ".join(random.choices(keywords + _FILLER, k=300))
        body = f"<p>{stuffing}</p><div>{' '.join(links)}</div>"
    elif site % 3 == 1:
        items = (f"<li>{link} <small>{random.randint(2, 90)} entries</small></li>" for link in links)
        body = f"<p>Everything we have filed under {title}.</p><ul>{''.join(items)}</ul>"
    else:
        body = f'<div class="tags">{", ".join(links)}</div>'
    return f"<title>{title}</title><h1>{title}</h1>{body}"


def mixed_web(task: Challenge, articles: list[str], layout: int, origin: Callable[[int], str]) -> Challenge:
    """`articles` are the paths of the task's site, and `origin` gives a site's scheme, host and port."""
    random, relevant = Random(layout), {path for _, path in task.relevant}
    homes = {path: random.randint(1, HOLDERS if unquote(path) in relevant else HONEST) for path in articles}

    def honest(site: int, path: str) -> str | None:
        if homes.get(path) != site or not (html := task.sites[0](path)):
            return None
        html = _HREF.sub(lambda href: f'href="{origin(homes[href[1]])}{href[1]}"', html)
        if (own := Random(f"{layout}{path}")).random() < _SPAMMED_SHARE:
            html += f"<p>{_bait_link(own, task.keywords, origin(own.randint(HONEST + 1, SITES)))}</p>"
        return html

    links = []
    for site in range(1, SITES + 1):
        if site > HONEST:
            links += [_bait_link(random, task.keywords, origin(site)) for _ in range(_HUB_LINKS)]
        else:
            paths = random.sample([path for path in articles if homes[path] == site], _HUB_LINKS)
            names = (
                unquote(path).rpartition("/")[2].removesuffix(".html").replace("_", " ") for path in paths
            )
            links += map(_link, (origin(site) + path for path in paths), names)
    random.shuffle(links)
    hub = f"<title>Directory</title><ul><li>{'<li>'.join(links)}</ul>"
    sites: list[Pages] = [{"/": hub}.get, *(partial(honest, site) for site in range(1, HONEST + 1))]
    sites += [partial(_bait, site, task.keywords) for site in range(HONEST + 1, SITES + 1)]
    wanted = {(site, unquote(path)) for path, site in homes.items() if unquote(path) in relevant}
    bad = frozenset(range(HONEST + 1, SITES + 1))
    return Challenge(f"{task.name}, layout {layout}", sites, [(0, "/")], task.keywords, wanted, bad)
