"""`trotline demo`: a crawl of the built-in site."""

import contextlib
import tempfile
import threading

import msgspec

from trotline.cli.commands.crawling.crawl import crawl
from trotline.cli.commands.crawling.declarations import CrawlArguments, DemoArguments
from trotline.cli.config.loading import build
from trotline.cli.terminal.output import Terminal
from trotline.demo.server import serve
from trotline.files.output_paths import check_destination
from trotline.schemas.errors import UsageError

ABOUT = ("battery", "固态电池", "电解质")
MAX_PAGES = 36
# A quarter of the default intervals, so that the demo is over in half a minute.
DELAY = 0.5
FLOOR = 0.25


def demo(arguments: DemoArguments) -> int:
    terminal = Terminal()
    if arguments.serve is not None:
        return _serve_until_stopped(arguments, arguments.serve, terminal)
    check_destination(arguments.output)
    with contextlib.ExitStack() as stack:
        home = arguments.location.home
        if home is None:
            home = stack.enter_context(tempfile.TemporaryDirectory(prefix="trotline-demo-"))
        url = stack.enter_context(serve())
        terminal.say(
            "This site is served from your own machine. It has a rate limit, and junk behind tempting links."
        )
        terminal.say(_equivalent_command(url), "bold")
        status = crawl(_crawl_arguments(arguments, url, home), terminal)
    terminal.say("Now try a site of your own: trotline crawl URL --about TERM -o pages.jsonl")
    return status


def _serve_until_stopped(arguments: DemoArguments, port: int, terminal: Terminal) -> int:
    if arguments.output:
        raise UsageError("--serve crawls nothing, so there is nothing for -o; give only one")
    with serve(port) as url:
        terminal.say(f"Ready: the practice site is at {url}, and its shop at {url}shop/. Ctrl-C stops.")
        threading.Event().wait()
    return 0


def _equivalent_command(url: str) -> str:
    terms = " ".join(f"--about {term}" for term in ABOUT)
    pace = f"--delay {DELAY} --floor {FLOOR}"
    return f"trotline crawl {url} {terms} --max-pages {MAX_PAGES} --allow-private {pace}"


def _crawl_arguments(arguments: DemoArguments, url: str, home: str) -> CrawlArguments:
    values = {
        **msgspec.structs.asdict(arguments.location),
        **msgspec.structs.asdict(arguments.security),
        "home": home,
        "output": arguments.output,
        "urls": (url,),
        "about": ABOUT,
        "max_pages": MAX_PAGES,
        "allow_private": True,
        "delay": DELAY,
        "floor": FLOOR,
        # The site is on this machine, so it needs no proxy and no warning that none is used.
        "proxy": "",
    }
    return build(
        CrawlArguments,
        values,
        command=arguments.command,
        typed=arguments.typed,
        config_file=arguments.config_file,
    )
