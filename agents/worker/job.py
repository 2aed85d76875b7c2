"""What a supervisor and its worker process tell each other."""

import msgspec

from trotline.schemas.access import Access
from trotline.schemas.control import Worker
from trotline.streams.kafka.address import Address

HEARTBEAT_SECONDS = 2
# Each heartbeat is one of these lines.
READY = b"ready\n"
WAITING = b"waiting\n"


class WorkerJob(msgspec.Struct, kw_only=True):
    """All that a worker needs to start. It holds secrets, so it goes through a pipe and not in arguments."""

    worker: Worker
    address: Address
    access: Access
    # The folder of the worker's local stores.
    folder: str
    # The worker's name in the consumer group, which stays the same across restarts.
    member: str
    json_logs: bool = False
