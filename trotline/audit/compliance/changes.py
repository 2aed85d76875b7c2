"""Lists who approved or changed what, from the control topic."""

from typing import NamedTuple

from trotline.agents.control.view import ControlView
from trotline.approval.evidence import proposal_title
from trotline.audit.compliance.request_log import AuditScope
from trotline.audit.journal_reader import JournalReader
from trotline.schemas.control import ControlEntry, CrawlCommand, CrawlDefinition, SiteCommand, Worker
from trotline.schemas.options import CrawlOptions, OperatorOptions
from trotline.schemas.proposals import ApprovalDecision, Label
from trotline.schemas.settings import flag
from trotline.schemas.wire import dump

_PACING_OPTIONS = ("delay", "floor", "ceiling", "site_concurrency")


class ControlChange(NamedTuple):
    """The field names are keys of `trotline audit --json`."""

    at: float
    by: str  # This is empty if the entry names no person.
    what: str


def _describe_worker(worker: Worker, site: str | None) -> str:
    options = worker.operator_options.at(site) if site else worker.operator_options
    settings = [f"{flag(name)} {getattr(options, name):g}" for name in _PACING_OPTIONS]
    if options.contact:
        settings.append(f"--contact {options.contact}")
    if options.allow_post:
        settings.append("--allow-post")

    # A report on one site may be sent to that site's owner, so it leaves the other settings out.
    if not site:
        if options.allow_private:
            settings.append("--allow-private")
        if options.sites != OperatorOptions().sites:
            settings.append(f"other bounds for {len(options.sites):,} of the sites")
    return f"a worker of Trotline {worker.version} started, with {', '.join(settings)}"


def _changed_flags(old: CrawlOptions, new: CrawlOptions) -> str:
    flags = []
    for name in old.differences(new):
        value = dump(getattr(new, name)).decode()
        flags.append(f"{flag(name)} {value}")
    return ", ".join(flags)


class _ChangeDescriber:
    """Takes control entries in order. It describes each, or returns None for one that is not reported."""

    def __init__(self, control_view: ControlView, scope: AuditScope, worker_ids: set[str]) -> None:
        self._control_view = control_view
        self._scope = scope
        self._worker_ids = worker_ids
        self._options_by_crawl: dict[str, CrawlOptions] = {}

    def describe(self, entry: ControlEntry) -> str | None:
        if isinstance(entry, Worker) and entry.id in self._worker_ids:
            return _describe_worker(entry, self._scope.site)
        if isinstance(entry, SiteCommand) and self._scope.includes_site(entry.site):
            return f"{entry.action} the site {entry.site}"
        if self._scope.site:
            return None  # A report on one site tells only what bears on that site's pace.

        match entry:
            case CrawlDefinition():
                return self._describe_definition(entry)
            case CrawlCommand():
                return self._describe_crawl_command(entry)
            case ApprovalDecision():
                return self._describe_decision(entry)
            case Label():
                return f"label {entry.url} as {entry.page_class}"
        return None

    def _describe_definition(self, definition: CrawlDefinition) -> str | None:
        previous_options = self._options_by_crawl.get(definition.crawl_id)
        self._options_by_crawl[definition.crawl_id] = definition.options

        if previous_options is None:
            description = f"defined the crawl {definition.name!r}"
            flags = _changed_flags(CrawlOptions(), definition.options)
            return f"{description} with {flags}" if flags else description

        flags = _changed_flags(previous_options, definition.options)
        return f"changed the crawl {definition.name!r}: {flags}" if flags else None

    def _describe_crawl_command(self, command: CrawlCommand) -> str | None:
        crawl = self._control_view.crawls.get(command.crawl_id)
        if not crawl:
            return None
        return f"{command.action} the crawl {crawl.definition.name!r}"

    def _describe_decision(self, decision: ApprovalDecision) -> str | None:
        proposed = self._control_view.approvals.proposals.get(decision.proposal)
        if not proposed or decision not in proposed.history:
            return None  # The decision had no effect.
        description = f"{decision.action} {decision.proposal} ({proposal_title(proposed)})"
        if decision.why:
            description += f": {decision.why}"
        return description


def control_changes(journal: JournalReader, scope: AuditScope, worker_ids: set[str]) -> list[ControlChange]:
    """Lists the changes up to the scope's end. `worker_ids` are the workers that made its requests."""
    describer = _ChangeDescriber(journal.control_view, scope, worker_ids)
    changes = []
    for offset, entry in enumerate(journal.control):
        at = journal.published_at.get(offset, 0.0)
        crawl_id = getattr(entry, "crawl_id", None)
        is_for_another_crawl = scope.crawl_id and crawl_id not in (None, scope.crawl_id)
        if at > scope.until or is_for_another_crawl:
            continue
        description = describer.describe(entry)
        if description:
            changes.append(ControlChange(at, getattr(entry, "by", ""), description))
    return changes
