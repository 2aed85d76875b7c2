"""Copies a running crawl's records to the output, and shows the new ones on the terminal."""

import asyncio
import contextlib
import sys
from dataclasses import dataclass

from trotline.cli.terminal.progress import Progress
from trotline.files.outputs import RecordOutput
from trotline.schemas.status import CrawlStatus
from trotline.service.pipeline import Pipeline
from trotline.streams.kafka.cluster import Offsets
from trotline.streams.topics import Incoming


@dataclass
class RecordCopier:
    pipeline: Pipeline
    crawl_id: str
    progress: Progress
    output: RecordOutput
    # Where the records topic ended before this command. The records after that are new.
    first_new_offsets: Offsets
    has_earlier_records: bool
    shows_relevance: bool

    async def copy_until(self, crawling: asyncio.Task[CrawlStatus] | None) -> None:
        """Without a task, it copies the records that exist now."""
        is_to_stdout = self.output.destination.path is None
        # A terminal gets a short line for each page in place of its record, unless columns were chosen.
        has_chosen_columns = self.output.selection.items or bool(self.output.selection.fields)
        shows_pages = sys.stdout.isatty() and not (is_to_stdout and has_chosen_columns)
        writes_records = not (is_to_stdout and shows_pages)

        starts = None if self.has_earlier_records and writes_records else self.first_new_offsets
        if starts is None and self.output.destination.is_folder:
            await self._mirror_earlier_records()
            starts = self.first_new_offsets
        async with contextlib.aclosing(self.pipeline.records(self.crawl_id, crawling, starts)) as batches:
            async for batch in batches:
                values = [message.value for message in batch]
                if values and writes_records and is_to_stdout:
                    # A slow reader must not hold up the event loop, which also supervises the workers.
                    await asyncio.to_thread(self.output.write, values)
                elif writes_records:
                    self.output.write(values)
                if shows_pages:
                    new_records = [message for message in batch if self._is_new(message)]
                    self.progress.show_pages(new_records, with_relevance=self.shows_relevance)

    async def _mirror_earlier_records(self) -> None:
        self.output.hold()
        async with contextlib.aclosing(self.pipeline.records(self.crawl_id)) as batches:
            async for batch in batches:
                self.output.write(message.value for message in batch)
        self.output.release()

    def _is_new(self, message: Incoming) -> bool:
        return message.offset >= self.first_new_offsets[message.partition]
