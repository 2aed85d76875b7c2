"""The commands and their options. One that is not given stays absent, so that a config file can fill it."""

import argparse
from typing import Any, NamedTuple

from trotline import __version__


def _option(help: str, metavar: str | None = None, **more: Any) -> dict[str, Any]:
    return {"help": help, **({"metavar": metavar} if metavar else {}), **more}


OPTIONS = {
    "home": _option(
        "folder for the broker's data and the workers' state (TROTLINE_HOME; ./.trotline)", "DIR"
    ),
    "broker": _option("use this Kafka cluster, not the home's own (TROTLINE_BROKER)", "HOST:PORT"),
    "prefix": _option("prefix of the topics' names (TROTLINE_PREFIX; trotline)", "NAME"),
    "config": _option("file of options (./trotline.toml, if there is one)", "FILE"),
    "broker_tls": _option("connect to the broker with TLS", action="store_true"),
    "broker_ca": _option("trust these certificates, not the system's", "FILE"),
    "broker_cert": _option("a client certificate", "FILE"),
    "broker_key": _option("its key, if that is in a file of its own", "FILE"),
    "broker_sasl": _option("PLAIN, SCRAM-SHA-256 or SCRAM-SHA-512", "MECHANISM"),
    "broker_user": _option("the SASL user", "NAME"),
    "broker_password_file": _option("holds the user's password (or set TROTLINE_BROKER_PASSWORD)", "FILE"),
    "name": _option("the crawl's name or id (default)", "NAME"),
    "site": _option("a host or URL: only its site, in every crawl unless --name is given", "SITE"),
    "json": _option("print JSON", action="store_true"),
    "output": _option("write records to a .jsonl or .csv file (standard output)", "FILE"),
    "fresh": _option("start a new crawl even if this one could be resumed", action="store_true"),
    "seeds": _option("read URLs from a list or a spreadsheet; - is standard input", "FILE"),
    "about": _option("a word or phrase to look for, in any language; repeatable", "TERM", action="append"),
    "avoid": _option("a word or phrase that puts a link or page last; repeatable", "TERM", action="append"),
    "like": _option("look for more pages like this one; repeatable", "URL", action="append"),
    "describe": _option("a sentence that says what to look for; needs the embeddings extra", "TEXT"),
    "scorer": _option(
        "how to order the queue; the others are baselines (learning)",
        choices=["learning", "classless", "formula", "bfs"],
    ),
    "scope": _option("which links to follow (host)", choices=["seeds", "prefix", "host", "site", "any"]),
    "include": _option("follow only links whose whole URL matches; repeatable", "GLOB", action="append"),
    "exclude": _option("follow no link whose whole URL matches; repeatable", "GLOB", action="append"),
    "max_pages": _option("URLs to ask for; 0 is no limit (10000)", "N", type=int),
    "max_depth": _option("links from a seed; 0 is no limit (20)", "N", type=int),
    "max_time": _option("such as 90s, 15m, 2h or 7d (no limit)", "DURATION"),
    "text": _option("what a record's text holds (main)", choices=["main", "markdown", "body", "none"]),
    "sitemaps": _option(
        "read the sitemaps that robots.txt names (yes)", action=argparse.BooleanOptionalAction
    ),
    "delay": _option("the normal gear's interval (2)", "SECONDS", type=float),
    "floor": _option("the shortest interval between a site's requests (1)", "SECONDS", type=float),
    "ceiling": _option("the longest interval (900)", "SECONDS", type=float),
    "allow_private": _option("connect to loopback and private addresses too", action="store_true"),
    "concurrency": _option("requests in flight for a worker (200)", "N", type=int),
    "site_concurrency": _option("requests in flight for a site (1)", "N", type=int),
    "timeout": _option("limit for one whole request (30)", "SECONDS", type=float),
    "give_up": _option("fail a site's URLs once its refusals have cost this long (30m)", "DURATION"),
    "site_megabytes": _option(
        "the most that a crawl downloads from one site; 0 is no limit (10000)", "N", type=float
    ),
    "proxy": _option("an HTTP proxy for every request (TROTLINE_PROXY)", "URL"),
    "contact": _option("how a site's owner can reach you; goes into the User-Agent", "URL|EMAIL"),
    "embedding_model": _option(
        "the model for --describe: a name on the Hugging Face hub, or a folder", "NAME|DIR"
    ),
    "workers": _option("worker processes to run (1)", "N", type=int),
    "partitions": _option("partitions of the topics, when they are first made (8)", "N", type=int),
    "replication_factor": _option("copies of each, then (3, or as many as there are brokers)", "N", type=int),
    "retention": _option("such as fetches=7d or all=forever; repeatable", "TOPIC=DURATION", action="append"),
    "force": _option("delete it even if it has not finished", action="store_true"),
    "port": _option("port of the status page, on loopback; 0 picks a free one (8642)", "PORT", type=int),
    "follow": _option("go on until the crawl has finished", action="store_true"),
    "only": _option("only pages of this class", choices=["content", "nav-shell", "junk"]),
    "patience": _option("give up after this long, with exit status 1", "SECONDS", type=float),
    "url": _option("the address that a file's relative links are resolved against", "URL"),
}
_FLAGS = {"output": ["-o", "--output"], "patience": ["--timeout"]}
_PLACES = ("home", "broker", "prefix", "config")
SECURITY = tuple(name for name in OPTIONS if name.startswith("broker_"))
_LAYOUT = ("partitions", "replication_factor")
_CRAWL = (
    "seeds",
    "about",
    "avoid",
    "like",
    "describe",
    "scorer",
    "scope",
    "include",
    "exclude",
    "max_pages",
    "max_depth",
    "max_time",
    "text",
    "sitemaps",
)
_BOUNDS = (
    "delay",
    "floor",
    "ceiling",
    "allow_private",
    "concurrency",
    "site_concurrency",
    "timeout",
    "give_up",
    "site_megabytes",
    "proxy",
    "contact",
    "embedding_model",
)
_OPERATOR = (*_BOUNDS, "workers", *_LAYOUT)
_GROUPS = {
    "crawl options": _CRAWL,
    "operator options": _OPERATOR,
    "where things are": _PLACES,
    "a secured cluster (each also as TROTLINE_BROKER_...)": SECURITY,
}


class Command(NamedTuple):
    runs: str
    help: str
    options: tuple[str, ...]
    example: str


COMMANDS = {
    "demo": Command("demo.run", "crawl a small built-in site, to see it work", ("output",), "-o demo.jsonl"),
    "crawl": Command(
        "crawl.run",
        "crawl from seeds to records; run it again to resume",
        ("name", "output", "fresh", *_CRAWL, *_OPERATOR),
        "https://docs.python.org/3/ --scope prefix --about asyncio --max-pages 200 -o pages.jsonl",
    ),
    "up": Command(
        "serve.up",
        "run a broker, workers and a status page until stopped",
        ("port", *_OPERATOR),
        "--workers 2",
    ),
    "worker": Command(
        "serve.worker",
        "run one more worker for a running broker",
        _OPERATOR,
        "--home .trotline-2 --broker localhost:9092",
    ),
    "seed": Command(
        "steer.seed",
        "define a crawl and publish its seeds",
        ("name", *_LAYOUT, *_CRAWL),
        "https://example.org/ --name batteries --about 固态电池",
    ),
    "wait": Command(
        "report.wait", "return when a crawl has finished", ("name", "patience", "json"), "--timeout 600"
    ),
    "records": Command(
        "report.records",
        "print a crawl's records as JSON Lines",
        ("name", "output", "follow", "only", "json"),
        "--name batteries --only content",
    ),
    "status": Command("report.status", "list the crawls and the workers", ("name", "json"), "--json"),
    "frontier": Command(
        "frontier.run",
        "list the best queued URLs, with the parts of their scores",
        ("name", "json"),
        "--name batteries",
    ),
    "pause": Command("steer.order", "pause a crawl or a site", ("name", "site"), "--site example.org"),
    "resume": Command(
        "steer.order", "let a paused crawl or site go on", ("name", "site"), "--name batteries"
    ),
    "stop": Command("steer.order", "end a crawl, or skip a site", ("name", "site"), "--name batteries"),
    "delete": Command(
        "storage.delete", "delete a finished crawl's state", ("name", "force"), "--name batteries"
    ),
    "topics": Command(
        "storage.topics",
        "list the topics with their sizes, or change their retention",
        ("retention", "json"),
        "--retention fetches=7d",
    ),
    "inspect": Command(
        "inspect.run",
        "show the class, text and links of one page, with no broker",
        ("json", "url", "about", "avoid", "text", "allow_private", "timeout", "proxy", "contact"),
        "page.html --about battery",
    ),
}


def parse(argv: list[str] | None) -> argparse.Namespace:
    parser = argparse.ArgumentParser(
        prog="trotline", description="A focused, polite web crawler on Kafka. Try `trotline demo`."
    )
    parser.add_argument("--version", action="version", version=f"trotline {__version__}")
    subparsers = parser.add_subparsers(dest="command", metavar="COMMAND", required=True)
    for name, command in COMMANDS.items():
        operands = " [URL ...]" if "seeds" in command.options else " FILE|URL" if name == "inspect" else ""
        sub = subparsers.add_parser(
            name,
            help=command.help,
            description=f"{command.help[0].upper()}{command.help[1:]}. Defaults are in parentheses.",
            usage=f"%(prog)s [options]{operands}",
            epilog=f"example:\n  trotline {name} {command.example}",
            formatter_class=argparse.RawDescriptionHelpFormatter,
            argument_default=argparse.SUPPRESS,
            allow_abbrev=False,  # an abbreviation would break when a later release adds an option
        )
        sub.prog = f"trotline {name}"
        if "seeds" in command.options:
            sub.add_argument("urls", nargs="*", metavar="URL", default=[], help="where to start")
        elif name == "inspect":
            sub.add_argument("page", metavar="FILE|URL", help="a saved page, - for standard input, or a URL")
        groups = {title: sub.add_argument_group(title) for title in _GROUPS}
        for option in (*command.options, *_PLACES, *SECURITY):
            place = next((groups[title] for title, members in _GROUPS.items() if option in members), sub)
            flags = _FLAGS.get(option, ["--" + option.replace("_", "-")])
            place.add_argument(*flags, dest=option, **OPTIONS[option])
    arguments, rest = parser.parse_known_args(argv)
    # argparse takes only the first run of URLs, but they may stand between options.
    if rest and (not hasattr(arguments, "urls") or any(word.startswith("-") for word in rest)):
        subparsers.choices[arguments.command].error(f"unrecognized arguments: {' '.join(rest)}")
    if rest:
        arguments.urls = [*arguments.urls, *rest]
    return arguments
