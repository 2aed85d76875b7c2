"""Joins the validated seeds of a long list into a few messages."""

from collections.abc import Iterable, Iterator
from dataclasses import replace
from itertools import groupby

from trotline.schemas.progress import SeedBatch, decode_validated_seed
from trotline.schemas.wire import encode
from trotline.streams.topics import Outgoing, Topic

_MIN_SEEDS = 20
_MAX_BYTES = 256 << 10


def in_batches(messages: Iterable[Outgoing]) -> Iterator[Outgoing]:
    """Takes validated seeds and dead letters. Their order is kept."""
    for (topic, _), group in groupby(messages, key=lambda message: (message.topic, message.key)):
        for some in _cut_by_size(group):
            if topic == Topic.PROGRESS and len(some) >= _MIN_SEEDS:
                batch = SeedBatch(seeds=[decode_validated_seed(message.value) for message in some])
                yield replace(some[0], value=encode(batch))
            else:
                yield from some


def _cut_by_size(messages: Iterable[Outgoing]) -> Iterator[list[Outgoing]]:
    some: list[Outgoing] = []
    total_bytes = 0
    for message in messages:
        if some and total_bytes + len(message.value) > _MAX_BYTES:
            yield some
            some = []
            total_bytes = 0
        some.append(message)
        total_bytes += len(message.value)
    yield some
