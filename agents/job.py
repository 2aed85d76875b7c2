"""What a supervisor and its worker process tell each other."""

import msgspec

from trotline.schemas.control import Worker
from trotline.streams.address import Address

BEAT_SECONDS = 0.5
READY, WAITING = b"ready\n", b"waiting\n"


class Job(msgspec.Struct, kw_only=True):
    worker: Worker
    address: Address  # with the password, which is why a job goes through a pipe
    folder: str
    member: str  # its lasting name in the consumer group
