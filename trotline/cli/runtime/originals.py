"""`--files`: saves a crawl's documents from the fetches topic, as they were downloaded."""

import asyncio
import hashlib
from collections.abc import Set
from pathlib import Path

from trotline.agents.archive import body_in
from trotline.agents.reader.files.containers import name_for
from trotline.agents.reader.readers import document_in
from trotline.agents.web.http.bodies import inflate
from trotline.agents.web.http.file_names import file_name
from trotline.cli.runtime.connection import Connection
from trotline.files.writers.originals import save_original
from trotline.formatting import counted
from trotline.schemas.errors import TrotlineError, UsageError
from trotline.schemas.fetches import Fetch
from trotline.schemas.options import MAX_DOCUMENT_BYTES
from trotline.streams.kafka.cluster import Offsets
from trotline.streams.kafka.history import forwards
from trotline.streams.topics import Topic

_PASS_SECONDS = 10


def check_folder(name: str | None) -> Path | None:
    if name is None:
        return None
    folder = Path(name).expanduser()
    try:
        folder.mkdir(parents=True, exist_ok=True)
    except OSError as error:
        raise UsageError(f"--files takes a folder, and cannot make {name}: {error.strerror}") from None
    return folder


class Originals:
    """Without a folder, it does nothing."""

    def __init__(self, folder: Path | None, crawl_id: str, connection: Connection) -> None:
        self._folder = folder
        self._crawl_id = crawl_id
        self._connection = connection
        self._saved: set[tuple[str, str]] = set()  # The name and the SHA-256 of each.

    async def keep_saving(self) -> None:
        """Saves documents as they come, since a standing crawl has no end at which to do that."""
        if self._folder is None:
            return
        cluster = self._connection.cluster
        starts = await cluster.beginnings(Topic.FETCHES)
        last_ends = starts
        while True:
            await asyncio.sleep(_PASS_SECONDS)
            ends = await cluster.ends(Topic.FETCHES)
            await self._save_from(starts)
            # The passes overlap, since a large file comes in parts, and one pass may end among them.
            starts = last_ends
            last_ends = ends

    async def finish(self, recorded: Set[str], *, only_recorded: bool) -> None:
        """`recorded` has the SHA-256 of each document whose record was written. A scan has no record."""
        if self._folder is None:
            return
        starts = await self._connection.cluster.beginnings(Topic.FETCHES)
        await self._save_from(starts, recorded if only_recorded else None)
        self._connection.terminal.say(f"Saved {counted(len(self._saved), 'document')} in {self._folder}.")
        missing = recorded - {sha256 for _, sha256 in self._saved}
        if missing:
            raise TrotlineError(
                f"{counted(len(missing), 'document')} could not be saved, since Kafka no longer has them. "
                "Crawl again with --fresh; `trotline topics --retention` sets how long they are kept"
            )

    async def _save_from(self, starts: Offsets, wanted: Set[str] | None = None) -> None:
        async for message in forwards(self._connection.cluster, Topic.FETCHES, starts):
            fetch = document_in(message.value)
            if fetch and fetch.request.crawl_id == self._crawl_id:
                await asyncio.to_thread(self._save, fetch, body_in(fetch, message), wanted)

    def _save(self, fetch: Fetch, raw_body: bytes, wanted: Set[str] | None) -> None:
        assert self._folder
        body, failure = inflate(fetch.headers, raw_body, MAX_DOCUMENT_BYTES)
        sha256 = hashlib.sha256(body).hexdigest()
        if failure or not body or (wanted is not None and sha256 not in wanted):
            return
        name = name_for(file_name(fetch.headers, fetch.request.url), fetch.request.link_text, body)
        if (name, sha256) not in self._saved:
            save_original(self._folder, name, body, sha256)
            self._saved.add((name, sha256))
