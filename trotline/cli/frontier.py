"""`trotline frontier`: the best queued URLs, and why they are."""

import msgspec

from trotline.cli.connection import Connection, connected
from trotline.cli.screen import Screen
from trotline.cli.settings import Settings
from trotline.outputs import print_json
from trotline.schemas.progress import MAX_PROSPECTS, Prospect
from trotline.wording import counted, in_parts, safe


def _lines(prospect: Prospect) -> str:
    first = f"{prospect.score.total:>6.2f}  {prospect.url}  {prospect.anchor}".rstrip()
    return f"{first}\n{'':8}{in_parts(prospect.score)}"


def run(settings: Settings) -> int:
    async def report(connection: Connection) -> int:
        installation = connection.installation
        crawl = await installation.crawl(settings.name)
        status = (await installation.statuses()).get(crawl.crawl_id)
        outlooks, queued = await installation.outlooks(crawl.crawl_id), status.tally.queued if status else 0
        prospects = [each for outlook in outlooks for each in outlook.prospects]
        best = sorted(prospects, key=lambda each: -each.score.total)[:MAX_PROSPECTS]
        liked = (await installation.book()).crawls[crawl.crawl_id].liked
        learned = {site: terms for outlook in outlooks for site, terms in outlook.learned_terms.items()}
        if settings.get("json"):
            urls = [
                {
                    "url": each.url,
                    "anchor": each.anchor,
                    "score": each.score.total,
                    "parts": msgspec.to_builtins(each.score),
                }
                for each in best
            ]
            print_json({"queued": queued, "urls": urls, "liked_terms": liked, "learned_terms": learned})
            return 0
        lines = [
            f"{counted(queued, 'URL')} queued" + f"; the best {len(best)}:" * (len(best) > 1),
            *map(_lines, best),
        ]
        lines += [f"Terms from --like: {', '.join(liked)}"] * bool(liked)
        lines += [
            f"Words that mark relevant pages on {site}: {', '.join(terms)}" for site, terms in learned.items()
        ]
        print(safe("\n".join(lines)))
        return 0

    return connected(settings, Screen(), report, only_reports=True)
