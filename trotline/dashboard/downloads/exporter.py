"""The child process that writes a download, with the same code as `trotline records` and `failures`.

Its job is on standard input, the file goes to standard output, and its report is the last line of standard
error.
"""

import asyncio
import contextlib
import sys

from aiokafka.errors import KafkaError

from trotline.dashboard.downloads.job import ExportJob, ExportReport
from trotline.files.output_paths import Destination
from trotline.files.outputs import open_records, write_rows
from trotline.files.rows import FAILURE_COLUMNS, Selection
from trotline.schemas.errors import TrotlineError
from trotline.schemas.wire import dump, load
from trotline.service.failures import read_failures
from trotline.service.pipeline import Pipeline
from trotline.streams.kafka.cluster import Cluster


async def _write_records(
    pipeline: Pipeline, job: ExportJob, destination: Destination, report: ExportReport
) -> int:
    control_view = await pipeline.control_view()
    selection = Selection(
        only=job.only,
        words=job.words,
        items=job.contents == "items",
        latest=job.latest,
        approvals=control_view.approvals,
    )
    with open_records(destination, selection, report) as output:
        async with contextlib.aclosing(pipeline.records(job.crawl_id)) as batches:
            async for batch in batches:
                output.write(message.value for message in batch)

    status = await pipeline.status_of(job.crawl_id)
    if status and status.state != "finished":
        report.warn("The crawl has not finished, so the file has only what it has found so far.")
    elif status and output.record_count < status.counts.records:
        report.warn(
            f"Kafka has only {output.record_count:,} of the crawl's {status.counts.records:,} records, "
            "since the others have expired."
        )
    return output.row_count


async def _write_failures(
    pipeline: Pipeline, job: ExportJob, destination: Destination, report: ExportReport
) -> int:
    status = await pipeline.status_of(job.crawl_id)
    async with read_failures(pipeline.cluster, job.crawl_id) as failures:
        report.warn(failures.warning(status))
        return write_rows(destination, FAILURE_COLUMNS, failures.matching(job.only, job.words), report)


async def _export(job: ExportJob) -> ExportReport:
    report = ExportReport()
    destination = Destination(None, stream_ending=f".{job.format}")
    write = _write_failures if job.contents == "failures" else _write_records
    try:
        async with Cluster(job.address, None) as cluster:
            report.rows = await write(Pipeline(cluster), job, destination, report)
    except (TrotlineError, KafkaError, OSError) as error:
        report.error = str(error) or repr(error)
    return report


def main() -> None:
    job = load(sys.stdin.buffer.read(), ExportJob)
    report = asyncio.run(_export(job))
    sys.stderr.buffer.write(b"\n" + dump(report))


if __name__ == "__main__":
    main()
