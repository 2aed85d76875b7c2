"""The data that a verdict's handler is given. Only handlers see it."""

from dataclasses import dataclass

from trotline.agents.control.view import Crawl
from trotline.agents.scheduler.quality.age import old_date_of
from trotline.agents.scheduler.state.crawl_partition import CrawlPartition
from trotline.agents.scheduler.state.site import Site
from trotline.agents.scheduler.state.site_queue import SiteQueue
from trotline.agents.transaction import Transaction
from trotline.agents.web.harmful_links import sign_of_harm
from trotline.agents.web.scope import Scope, root_of
from trotline.agents.web.urls import split
from trotline.schemas.links import Link
from trotline.schemas.verdicts import Verdict


@dataclass(frozen=True)
class VerdictContext:
    tx: Transaction
    verdict: Verdict
    crawl: Crawl
    crawl_partition: CrawlPartition
    site: Site
    queue: SiteQueue

    @property
    def scope(self) -> Scope:
        """The control topic tells the crawl of a moved seed's root only some commits later."""
        return self.crawl.scope.with_roots(self.queue.stored.new_roots)

    @property
    def linked_from(self) -> str:
        """What the response's links have as their `found_on`. The first release stored none."""
        return "" if self.verdict.is_from_first_release else self.verdict.request.url

    def scope_reason(self, link: Link) -> str | None:
        """Returns why the scope keeps the crawl from following the link, or None if it does not."""
        if link.role != "document":
            return self.scope.filter_reason(link.url)
        if not self.crawl.definition.options.documents:
            return self.scope.filter_reason(link.url) or "not-a-page"
        # Sites keep their files in another folder or on another host than the pages that they belong to.
        is_on_this_site = root_of(link.url, "site") == root_of(self.verdict.request.url, "site")
        is_attached = is_on_this_site and not (self.verdict.page and self.verdict.page.file)
        return self.scope.filtered(link.url) if is_attached else self.scope.filter_reason(link.url)

    def has_login(self, url: str) -> bool:
        logins = self.site.options.signed_in
        if not logins:
            return False
        parts = split(url)
        return any(login.covers(parts.scheme, parts.host, parts.port) for login in logins)

    def is_known_too_old(self, link: Link) -> bool:
        """Whether the link's URL or its sitemap shows that --published-since would give it no record."""
        since = self.crawl.definition.since
        return bool(since and old_date_of(link, since))

    def reason_to_avoid(self, link: Link) -> str | None:
        """Returns why a link that is in scope is not followed, as far as the link itself shows."""
        if link.role == "dropped":
            return "plug-in"
        if self.is_harmful(link):
            return "harmful"
        return "dated-earlier" if self.is_known_too_old(link) else None

    def is_harmful(self, link: Link) -> bool:
        """Whether following the link would change something, and no --include asks for that."""
        if self.verdict.is_from_first_release:
            return False
        sign = sign_of_harm(link, is_logged_in=self.has_login(link.url))
        return sign is not None and not self.crawl.scope.includes_by_name(link.url, sign)
