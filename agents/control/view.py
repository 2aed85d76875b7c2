"""What the control topic says so far, folded into the answers that the stages need."""

from collections.abc import Iterable
from dataclasses import dataclass

from trotline.agents.control.approvals import Approvals
from trotline.agents.web.scope import Scope
from trotline.schemas.control import (
    ApprovalMessage,
    CrawlAttached,
    CrawlCommand,
    CrawlDefinition,
    CrawlDeleted,
    ExampleTerms,
    ScopeExtended,
    SiteCommand,
    Worker,
)

RootsByCrawl = dict[str, set[str]]


@dataclass
class Crawl:
    definition: CrawlDefinition
    scope: Scope
    # Every crawl shares the same approvals.
    approvals: Approvals
    # The terms that were taken from its example pages.
    example_terms: tuple[str, ...] = ()


class ControlView:
    def __init__(self, entries: Iterable[object] = (), shared_roots: RootsByCrawl | None = None) -> None:
        """A crawl can have a root for each of its seeds, so views of one topic may share them.

        Such a view must read to the topic's end before it is used, as a task does in each transaction.
        """
        self._roots = {} if shared_roots is None else shared_roots
        self.crawls: dict[str, Crawl] = {}  # By id, oldest first.
        self.workers: dict[str, Worker] = {}  # By id.
        self.approvals = Approvals()
        # The ids of the crawls that are paused, and of those that are deleted.
        self.paused: set[str] = set()
        self.deleted: set[str] = set()
        # The last command for each site, by crawl id. The id None stands for every crawl.
        self._site_commands: dict[str, dict[str | None, str]] = {}
        # An ordered set of the sites that have ever been stopped.
        self._stopped_sites: dict[str, None] = {}
        # Pairs of a worker group and the id of a crawl that it runs.
        self._attached: set[tuple[str, str]] = set()
        for entry in entries:
            self.apply(entry)

    def apply(self, entry: object) -> None:
        match entry:
            case CrawlDefinition() if entry.crawl_id in self.crawls:
                self.crawls[entry.crawl_id].definition = entry
            case CrawlDefinition():
                scope = Scope(entry.options)
                scope.roots = self._roots.setdefault(entry.crawl_id, set())
                self.crawls[entry.crawl_id] = Crawl(entry, scope, self.approvals)
            case ScopeExtended() if entry.crawl_id in self.crawls:
                self.crawls[entry.crawl_id].scope.roots.update(entry.roots)
            case ExampleTerms() if entry.crawl_id in self.crawls:
                crawl = self.crawls[entry.crawl_id]
                without_repeats = dict.fromkeys(crawl.example_terms + entry.terms)
                crawl.example_terms = tuple(without_repeats)
            case CrawlCommand(action="pause" | "delete"):
                self.paused.add(entry.crawl_id)
            case CrawlCommand():
                self.paused.discard(entry.crawl_id)
            case SiteCommand(action="resume", crawl_id=None):
                self._site_commands.pop(entry.site, None)
            case SiteCommand():
                commands = self._site_commands.setdefault(entry.site, {})
                commands[entry.crawl_id] = entry.action
                if entry.action == "stop":
                    self._stopped_sites[entry.site] = None
            case CrawlDeleted() if entry.crawl_id in self.crawls:
                self.deleted.add(entry.crawl_id)
                self.crawls[entry.crawl_id].scope.roots.clear()
            case CrawlAttached():
                self._attached.add((entry.worker_group, entry.crawl_id))
            case Worker():
                self.workers[entry.id] = entry
            case _ if isinstance(entry, ApprovalMessage):
                self.approvals.apply(entry)

    def is_run_by(self, crawl_id: str, worker: Worker) -> bool:
        """Returns whether this worker is to make requests for the crawl."""
        if crawl_id in self.paused:
            return False
        # The workers that a `trotline crawl` command started must not run what earlier commands left.
        return worker.runs_any_crawl or (worker.worker_group, crawl_id) in self._attached

    def site_command(self, site: str, crawl_id: str) -> str | None:
        """Returns "stop" or "pause" if a person has given that command, for this crawl or for all."""
        commands = self._site_commands.get(site)
        if not commands:
            return None
        actions = (commands.get(None), commands.get(crawl_id))
        if "stop" in actions:
            return "stop"
        if "pause" in actions:
            return "pause"
        return None

    def resumed_sites(self, crawl_id: str) -> list[str]:
        """Returns the sites that were once stopped, and that this crawl may now fetch from."""
        return [site for site in self._stopped_sites if not self.site_command(site, crawl_id)]

    def find(self, name: str) -> CrawlDefinition | None:
        """Returns the newest crawl of this name, or else the crawl that has it as its id."""
        for crawl in reversed(self.crawls.values()):
            if crawl.definition.name == name:
                return crawl.definition
        if name in self.crawls:
            return self.crawls[name].definition
        return None
