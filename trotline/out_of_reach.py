"""Tells from a crawl's counts what it has probably missed, and what would reach it."""

from trotline.formatting import counted, resource_reason_words
from trotline.schemas.stats import ReasonCount
from trotline.schemas.status import CrawlStatus

_GIVE_A_RANGE = "If its pages have numbered URLs, seed a range, such as 'list_[1-40].html'."
_PRESS_IT = "--render auto --scroll 10 presses it. Or seed the URLs that it loads, which may be a range."
_SEE_WHY = "`trotline why URL` lists what such a page asked for in vain."

# By sign: what is counted, what is said of it, and the advice.
_SIGNS = {
    "login": ("page", "wanted a login", "Give one with --cookies FILE or --header."),
    "script-paging": ("page", "had paging that only a script can follow", _GIVE_A_RANGE),
    "nofollow-paging": ("page", "marked the link to the next page as nofollow", _GIVE_A_RANGE),
    "load-more": ("page", "had a button that loads more", _PRESS_IT),
    "scroll-limit": ("page", "still had more after the last --scroll", "A higher --scroll gets more of it."),
    "wait-for": ("page", "never showed what --wait-for names", "Each was taken as it was after --timeout."),
    "never-quiet": ("page", "kept growing in the browser", "Each was taken as it was after --timeout."),
    "hung": ("page", "had a script that did not end", "Each was taken as far as it had been built."),
    "not-rendered": (
        "page",
        "could not be rendered",
        "Each was taken as it was fetched; `trotline why URL` has the cause.",
    ),
    "script-links": (
        "page",
        "had entries that only a script can open",
        "Seed their URLs, or a range of them.",
    ),
    "moved-to-junk": ("seed", "led to a junk page on another host", "Seed that page to crawl there anyway."),
    "attachments": ("link", "led to documents", "The records list them, and --documents reads them."),
    "documents-elsewhere": ("link", "led to documents on other sites", "Seed those that you need."),
    "rest-of-site": ("link", "led to other hosts of the same site", "--scope site follows those."),
    "rest-of-host": ("link", "led outside the seeds' folders", "--scope host follows those."),
}
# The same, by the reason for which URLs were skipped or links were dropped.
_REASONS = {
    "max-depth": ("URL", "lay deeper than --max-depth", "Run it again with a higher one; 0 lifts it."),
    "redirect-to-sign-in": ("seed", "led to a sign-in page", "Give a login with --cookies FILE or --header."),
    "stopped-guessing": ("guessed link", "went untried", "Seed any that is real."),
    "sitemap-limit": ("sitemap", "went unread", "A higher --max-pages reads more."),
    "trap-calendar": ("link", "seemed to lead into an endless calendar", "Seed those that you need."),
    "trap-look-alikes": ("link", "seemed to lead on without end", "Seed those that you need."),
    "trap-copies": ("link", "came from pages that repeat another", "Seed those that you need."),
    "trap-near-copies": ("link", "seemed to lead to more of the same", "Seed those that you need."),
}

# By the reason for which a rendered page did not get a resource, what would change that.
_ADVICE_ON_RESOURCES = {
    "post": "If it only queries, --allow-post lets it through.",
    "excluded": "Narrow the --exclude that matches it.",
    "private-address": "--allow-private lets it through.",
    "harmful": "An --include that spells out its name lets it through.",
}


def out_of_reach_lines(status: CrawlStatus) -> list[str]:
    counts = status.counts
    lines = []
    for wait in status.waits:
        if wait.why == "login":
            lines += _signed_out_lines(wait.site)
    needs_login = counts.failed.get("needs-login")
    if needs_login:
        advice = "Check in a browser whether that login may see it."
        lines += _lines(needs_login, "page", "asked to sign in despite the login", advice)

    lines += _browser_lines(status)
    for sign, wording in _SIGNS.items():
        # With --scroll the button has been pressed, and "scroll-limit" tells of any that is left.
        if sign in counts.out_of_reach and not (sign == "load-more" and status.options.scroll):
            lines += _lines(counts.out_of_reach[sign], *wording)
    by_reason = counts.links_dropped | counts.skipped
    for reason, wording in _REASONS.items():
        if reason in by_reason:
            lines += _lines(by_reason[reason], *wording)
    return ["Probably out of reach:", *lines] if lines else []


def _browser_lines(status: CrawlStatus) -> list[str]:
    lines = []
    unrendered = status.counts.out_of_reach.get("needs-browser")
    if unrendered and not status.options.renders:
        advice = "--render auto runs the scripts of such pages."
        lines += _lines(unrendered, "page", "seemed to need a browser", advice)
    elif unrendered:
        advice = "Others like them gained nothing from it. --render always renders every page."
        lines += _lines(unrendered, "page", "seemed to need a browser, but got none", advice)

    for reason, found in status.counts.missing_resources.items():
        predicate = f"may lack text, since a request {resource_reason_words(reason)}"
        advice = f"It was for {found.detail}. {_ADVICE_ON_RESOURCES.get(reason, _SEE_WHY)}"
        lines += _lines(found, "rendered page", predicate, advice)
    return lines


def _lines(found: ReasonCount, noun: str, predicate: str, advice: str) -> list[str]:
    lead_in = ", such as" if found.count > 1 else ":"
    return [f"  {counted(found.count, noun)} {predicate}{lead_in} {found.url}", f"    {advice}"]


def _signed_out_lines(site: str) -> list[str]:
    return [
        f"  {site} answers with sign-in pages, so its login has expired or is wrong. Its URLs are kept.",
        "    Run the same command with new --cookies or --header to go on.",
    ]
