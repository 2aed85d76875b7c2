"""Handles a response that asks to sign in. On a site that was given a login, its URL is kept for later."""

from urllib.parse import unquote

from trotline.agents.scheduler.frontier.crawl_url import CrawlUrl, url_id_of
from trotline.agents.scheduler.handlers.context import VerdictContext
from trotline.agents.scheduler.redirect_hops import redirect_hop
from trotline.agents.scheduler.state.login import Redirect
from trotline.agents.scheduler.state.site_queue import SiteQueue
from trotline.agents.web.sign_in import is_sign_in_url
from trotline.agents.web.urls import split
from trotline.schemas.stats import count_reason

NEEDS_LOGIN = "needs-login"
# A URL that is put back waits behind this many requests, which is to say behind all others.
_BEHIND_ALL = 10**9


def handle_sign_in(context: VerdictContext, crawl_url: CrawlUrl) -> bool:
    """Looks at every response. Returns True if it has dealt with the URL."""
    if crawl_url.is_sitemap or context.verdict.is_from_first_release:
        return False
    asks_to_sign_in = _asks_to_sign_in(context, crawl_url)
    if not context.has_login(crawl_url.url):
        # The page that a redirect leads to would count a second time.
        is_counted = crawl_url.discovery_path.hops and is_sign_in_url(crawl_url.url)
        if asks_to_sign_in and not is_counted:
            count_reason(context.crawl_partition.stats.out_of_reach, "login", crawl_url.url)
        return False

    login = context.queue.stored.login
    if asks_to_sign_in and _is_target_of(login.last_redirect, crawl_url):
        # This is the sign-in page itself. What must be kept is the URL that led here.
        _take_back_redirect(context.queue)
        context.queue.finish_without_page(context.tx, crawl_url, "skipped", "sign-in-page", "")
        return True
    if asks_to_sign_in or _is_repeated_redirect(context, crawl_url):
        _keep_or_fail(context, crawl_url)
        return True

    if crawl_url.met_sign_in:
        login.put_back -= 1
    page = context.verdict.page
    if context.verdict.is_not_modified or (page and page.junk_kind != "login"):
        login.count_page()
    return False


def _asks_to_sign_in(context: VerdictContext, crawl_url: CrawlUrl) -> bool:
    verdict = context.verdict
    if verdict.exchange.status == 401:
        return True
    # Nearly every site links to its sign-in page, which says nothing about its other pages.
    if is_sign_in_url(crawl_url.url) and not crawl_url.is_seed:
        return False
    if verdict.location:
        return is_sign_in_url(verdict.location)
    if verdict.page is None:
        return False
    redirects = [link.url for link in verdict.page.links if link.role == "redirect"]
    return verdict.page.junk_kind == "login" or any(map(is_sign_in_url, redirects))


def _is_target_of(redirect: Redirect | None, crawl_url: CrawlUrl) -> bool:
    return redirect is not None and redirect_hop(redirect.source.url) in crawl_url.discovery_path.hops


def _is_repeated_redirect(context: VerdictContext, crawl_url: CrawlUrl) -> bool:
    """A sign-in page may have any name. It then shows as the one place that all URLs now redirect to."""
    login = context.queue.stored.login
    location = context.verdict.location
    if not location or _has_given_good_page(context, location):
        return False

    target = _without_way_back(location, crawl_url.url)
    if login.last_redirect and login.last_redirect.target == target:
        _take_back_redirect(context.queue)
    if target == login.sign_in_url:
        return True
    if not _is_target_of(login.last_redirect, crawl_url):
        login.last_redirect = Redirect(crawl_url, target)
    return False


def _take_back_redirect(queue: SiteQueue) -> None:
    """The last redirect was finished as an ordinary one, but has turned out to lead to a sign-in page."""
    login = queue.stored.login
    assert login.last_redirect
    source = login.last_redirect.source
    login.sign_in_url = login.last_redirect.target
    login.last_redirect = None
    finished = queue.frontier.require(source.id)
    if finished.reason == "redirect":
        queue.frontier.unfinish(finished)
        source.met_sign_in = True
        login.count_first_sign_in()
        queue.frontier.reopen(source, behind=_BEHIND_ALL)


def _without_way_back(location: str, source: str) -> str:
    """A sign-in page's query often names the page to return to."""
    address, _, query = location.partition("?")
    return address if unquote(split(source).path) in unquote(query) else location


def _has_given_good_page(context: VerdictContext, url: str) -> bool:
    known = context.queue.frontier.get(url_id_of(context.queue.crawl_id, url))
    return known is not None and known.state == "fetched"


def _keep_or_fail(context: VerdictContext, crawl_url: CrawlUrl) -> None:
    queue = context.queue
    login = queue.stored.login
    is_second_turn = crawl_url.met_sign_in
    if not is_second_turn:
        login.count_first_sign_in()
    seems_lost = login.seems_lost(queue.stored.frontier.requests, is_second_turn=is_second_turn)
    if is_second_turn and not seems_lost:
        queue.finish_without_page(context.tx, crawl_url, "failed", NEEDS_LOGIN, "")
        return

    crawl_url.met_sign_in = True
    queue.frontier.retry(crawl_url, behind=_BEHIND_ALL)
    if seems_lost and not login.is_lost:
        queue.set_login_lost(is_lost=True)
        text = f"paused, with its URLs kept: {crawl_url.url} asks to sign in, so its login does not work"
        queue.notify(text, alert="login-lost")
