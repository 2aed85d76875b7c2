"""Prepares a download, and tells how it has gone. `server.py` sends the file itself."""

import re

import msgspec
from msgspec import Struct

from trotline.dashboard.api.endpoint import ActionBody, Endpoint
from trotline.dashboard.downloads.job import Contents, ExportJob, FileFormat
from trotline.dashboard.state import Dashboard
from trotline.schemas.errors import TrotlineError

_NOT_IN_A_FILE_NAME = re.compile(r"[^\w.-]+")


class DownloadBody(ActionBody, kw_only=True):
    crawl: str
    contents: Contents = "records"
    format: FileFormat = "jsonl"
    only: str = ""
    words: str = ""
    latest: bool = False


class DownloadQuery(Struct):
    id: str


async def prepare(dashboard: Dashboard, body: DownloadBody) -> object:
    crawl = await dashboard.pipeline.crawl(body.crawl)
    job = ExportJob(
        address=dashboard.pipeline.cluster.address,
        crawl_id=crawl.crawl_id,
        contents=body.contents,
        format=body.format,
        only=body.only,
        words=body.words,
        latest=body.latest,
    )
    # The name tells a part of a crawl from the whole.
    part = "-search" if body.only or body.words.strip() else ""
    file_name = f"{_NOT_IN_A_FILE_NAME.sub('_', crawl.name)}-{body.contents}{part}.{body.format}"
    return {"id": dashboard.downloads.add(job, file_name), "file_name": file_name}


async def progress(dashboard: Dashboard, query: DownloadQuery) -> object:
    download = dashboard.downloads.get(query.id)
    if download is None:
        raise TrotlineError("the download is unknown, so Trotline must have restarted; start it again")
    return {"state": download.state, "bytes": download.sent_bytes, **msgspec.to_builtins(download.report)}


ENDPOINTS = [
    Endpoint("POST", "/api/download", prepare, DownloadBody),
    Endpoint("GET", "/api/download", progress, DownloadQuery),
]
