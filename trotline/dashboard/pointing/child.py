"""The child process that parses stored pages for the dashboard. A page that hangs it costs one request."""

import msgspec

from trotline.dashboard.pointing.drafter import draft_from_picks
from trotline.dashboard.pointing.jobs import DraftJob, OutlineJob
from trotline.dashboard.pointing.outline import outline_of
from trotline.extracting import parse_tree
from trotline.schemas.wire import dump
from trotline.streams.process.child import serve

_MAX_CPU_SECONDS = 20


def _respond(request: bytes) -> bytes:
    job = msgspec.json.decode(request, type=OutlineJob | DraftJob)
    if isinstance(job, OutlineJob):
        return dump(outline_of(parse_tree(job.html)))
    return dump(draft_from_picks(job))


if __name__ == "__main__":
    serve(_respond, _MAX_CPU_SECONDS)
