"""`trotline export`: writes a crawl's stored pages as WARC, or its decisions as JSON Lines."""

import contextlib
import gzip
import sys
from collections import Counter
from collections.abc import AsyncIterator
from dataclasses import dataclass, field
from pathlib import Path

import msgspec

from trotline.agents.archive import body_in, try_decode_fetch
from trotline.agents.fetcher.http import user_agent
from trotline.audit import warc
from trotline.audit.journal_reader import JournalReader, commits
from trotline.cli.commands.auditing.declarations import ExportArguments
from trotline.cli.commands.auditing.writing import say_written, warn_if_expired
from trotline.cli.runtime.connection import Connection, run_connected
from trotline.files.output_paths import check_output
from trotline.formatting import counted
from trotline.schemas.control import CrawlDefinition
from trotline.schemas.errors import UsageError
from trotline.schemas.journal import GearChanged, SiteFirstSeen, UrlsDiscovered, unpack_score
from trotline.schemas.migrations import MESSAGE_FORMAT
from trotline.schemas.wire import dump, timestamp
from trotline.streams.kafka.history import forwards
from trotline.streams.topics import Topic

_GZIP_LEVEL = 6
# A commit that has a gear change contains its tag. It need not contain the crawl's id.
_GEAR_CHANGED_TAG = dump(GearChanged.__struct_config__.tag)


@dataclass
class _Counts:
    written: int = 0
    # By reason.
    left_out: Counter[str] = field(default_factory=Counter)


def export(arguments: ExportArguments) -> int:
    output = check_output(arguments.output, (".warc.gz", ".warc", ".jsonl", ".ndjson"))
    is_warc = (arguments.format or _format_of(output)) == "warc"
    if is_warc and not output and sys.stdout.isatty():
        raise UsageError(
            "name a file: -o pages.warc.gz for the pages, or -o decisions.jsonl for the decisions"
        )

    async def write(connection: Connection) -> int:
        crawl = await connection.pipeline.crawl(arguments.name)
        journal = await JournalReader.of(connection.cluster)
        topic = Topic.FETCHES if is_warc else Topic.DECISIONS
        await warn_if_expired(connection.terminal, journal, topic, crawl.crawl_id)

        counts = _Counts()
        chunks = _warc_records(journal, crawl, counts) if is_warc else _decision_lines(journal, crawl, counts)
        await _write_chunks(chunks, output)
        written = counted(counts.written, "response" if is_warc else "decision")
        say_written(connection.terminal, written, arguments.output, counts.left_out)
        return 0

    return run_connected(arguments, write, creates_nothing=True)


def _format_of(output: Path | None) -> str:
    if output and output.name.lower().endswith(("jsonl", "ndjson")):
        return "decisions"
    return "warc"


async def _write_chunks(chunks: AsyncIterator[bytes], output: Path | None) -> None:
    """Each chunk is compressed by itself, so that a WARC reader can seek to any record."""
    is_compressed = output is not None and output.name.lower().endswith(".gz")
    with output.open("wb") if output else contextlib.nullcontext(sys.stdout.buffer) as file:
        async for chunk in chunks:
            file.write(gzip.compress(chunk, _GZIP_LEVEL, mtime=0) if is_compressed else chunk)


async def _warc_records(
    journal: JournalReader, crawl: CrawlDefinition, counts: _Counts
) -> AsyncIterator[bytes]:
    yield warc.warcinfo(crawl.name, crawl.crawl_id, journal.began(crawl.crawl_id))
    starts = await journal.starts(Topic.FETCHES, crawl.crawl_id)
    async for message in forwards(journal.cluster, Topic.FETCHES, starts):
        fetch = try_decode_fetch(message)
        if not fetch or fetch.request.crawl_id != crawl.crawl_id:
            continue
        # A request that failed has no response to write.
        if not fetch.exchange.status:
            continue
        body = body_in(fetch, message)
        if warc.says_noarchive(fetch, body):
            counts.left_out["that said noarchive"] += 1
            continue

        if fetch.rendering:
            yield warc.conversion_record(fetch, body)
            continue
        counts.written += 1
        worker = journal.control_view.workers.get(fetch.worker)
        agent = user_agent(worker.operator_options.contact, worker.version) if worker else "trotline"
        for record in warc.exchange_records(fetch, body, agent):
            yield record


async def _decision_lines(
    journal: JournalReader, crawl: CrawlDefinition, counts: _Counts
) -> AsyncIterator[bytes]:
    """A gear change belongs to a site and not to a crawl. It is written once the crawl has seen the site."""
    seen_sites: set[str] = set()
    starts = await journal.starts(Topic.DECISIONS, crawl.crawl_id)
    async for commit in commits(journal.cluster, starts, dump(crawl.crawl_id), _GEAR_CHANGED_TAG):
        commit_fields = {
            "v": MESSAGE_FORMAT.version,
            "at": timestamp(commit.now),
            "partition": commit.partition,
            "commit": commit.number,
        }
        for decision in commit.decisions:
            if isinstance(decision, GearChanged):
                is_ours = decision.site in seen_sites
            else:
                is_ours = decision.crawl_id == crawl.crawl_id
            if not is_ours:
                continue
            if isinstance(decision, SiteFirstSeen):
                seen_sites.add(decision.site)

            fields = commit_fields | msgspec.to_builtins(decision)
            if isinstance(decision, UrlsDiscovered):
                # The journal stores these as arrays, with packed scores.
                fields["urls"] = [
                    {"url": found.url, "anchor": found.anchor, "score": unpack_score(found.score)}
                    for found in decision.urls
                ]
            counts.written += 1
            yield dump(fields) + b"\n"
