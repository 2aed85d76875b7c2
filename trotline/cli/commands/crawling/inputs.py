"""Reads and checks all that `trotline crawl` is given, to refuse wrong use before anything starts."""

from typing import Any

from msgspec.structs import replace

from trotline.agents.intake.options import check_options
from trotline.agents.web.urls import check_routed_url
from trotline.cli.commands.crawling.declarations import CrawlArguments
from trotline.cli.commands.crawling.includes import include_warnings
from trotline.cli.commands.crawling.plan import check_rerun
from trotline.cli.commands.crawling.seeds import gather_seeds, names_no_seed
from trotline.cli.config.operator import Operator
from trotline.cli.config.seed_login import GivenLogin
from trotline.cli.runtime.originals import check_folder
from trotline.cli.runtime.results import refuse_to_destroy, selection_of
from trotline.cli.terminal.output import Terminal
from trotline.files.output_paths import check_destination, check_output
from trotline.files.seeds import SeedList
from trotline.schemas.control import CrawlDefinition
from trotline.schemas.errors import UsageError
from trotline.schemas.public import check_crawl_name
from trotline.schemas.wire import digest
from trotline.service.pipeline import seeds_digest


class CrawlInputs:
    def __init__(
        self, arguments: CrawlArguments, terminal: Terminal, meta: dict[str, Any] | None = None
    ) -> None:
        """`meta` is for every seed."""
        self.arguments = arguments
        self.meta = meta or {}
        check_crawl_name(arguments.name)
        check_rerun(fresh=arguments.fresh, refresh=arguments.refresh, retry_failed=arguments.retry_failed)
        self.options = check_options(arguments.crawl.options)

        self.destination = check_destination(arguments.output)
        self.failures_file = check_output(arguments.failures, option="--failures")
        if arguments.failures and not self.failures_file:
            raise UsageError("--failures takes a file; `trotline failures` prints them")
        outputs = {"-o": self.destination.path, "--failures": self.failures_file}
        refuse_to_destroy(outputs, arguments, seeds=arguments.crawl.seeds, cookies=arguments.login.cookies)
        self.selection = selection_of(arguments.table, arguments.only, self.destination)
        if self.destination.is_folder and "text" not in arguments.crawl.options:
            self.options = replace(self.options, text="markdown")
        self.files_folder = check_folder(arguments.files)
        if self.files_folder and "documents" not in arguments.crawl.options:
            self.options = replace(self.options, documents=True)

        self.operator = Operator(arguments)
        self.operator.check(terminal.warn)
        # It stays empty for a retry or a refresh that takes the last crawl as it is.
        self.seeds = SeedList()
        if not (arguments.retry_failed or arguments.refresh) or not names_no_seed(arguments.crawl):
            self._read_seeds(terminal)
        elif arguments.login.header or arguments.login.cookies:
            raise UsageError("--header and --cookies are for the seeds' hosts; give the crawl's seeds again")
        terminal.warn(self.operator.proxy_warning)

    def seeds_digest(self, last: CrawlDefinition | None) -> str:
        """Returns what tells these seeds from others. A table whose other columns were edited is another."""
        of_urls = seeds_digest(self.seeds.urls)
        # The first release, and `trotline seed`, go by the URLs alone.
        if not any(self.seeds.metas) or (last and last.seeds_digest == of_urls):
            return of_urls
        rows = zip(self.seeds.urls, self.seeds.metas, strict=True)
        return digest(*sorted(digest(url, sorted(meta.items())) for url, meta in rows), size=8)

    def _read_seeds(self, terminal: Terminal) -> None:
        settings = self.arguments.crawl
        login = GivenLogin(self.arguments.login)
        self.seeds = gather_seeds(settings, terminal, self._check_seed)
        self._check_meta_fields()
        urls = self.seeds.urls
        self.operator.seed_logins = login.for_seeds(urls, terminal.say, terminal.warn)

        for warning in include_warnings(self.options, urls):
            terminal.warn(warning)
        max_pages = self.options.max_pages
        if len(urls) > max_pages and "max_pages" not in settings.options:
            terminal.warn(f"There are {len(urls):,} seeds, but --max-pages is {max_pages:,}; 0 lifts that.")

    def _check_seed(self, text: str) -> str:
        url = check_routed_url(self.operator.take_login(text))
        return url if self.options.renders else url.partition("#")[0]

    def _check_meta_fields(self) -> None:
        keys = {key for meta in (self.meta, *self.seeds.metas) for key in meta}
        for name in self.selection.fields:
            if name.startswith("meta.") and name.removeprefix("meta.") not in keys:
                columns = ", ".join(f"meta.{key}" for key in sorted(keys)) or "no other columns"
                raise UsageError(f"--fields: there is no field {name!r}; the seeds have {columns}")
