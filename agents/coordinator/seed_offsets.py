"""Remembers how far the seeds topic has been applied, so that a seed which comes again is ignored."""

from trotline.agents.transaction import Transaction
from trotline.schemas.progress import ValidatedSeed
from trotline.streams.state.tables import Table, as_json

# For each partition of the seeds topic, the offset that follows the last seed that was applied.
SEED_OFFSETS = Table("seed offsets", "coordinator/seeds/{partition}", as_json(int))
# For each partition of the seeds topic, the latest time at which a seed that was applied had been published.
SEED_TIMES = Table("seed times", "coordinator/seed-times/{partition}", as_json(float))


def is_repeat(tx: Transaction, seed: ValidatedSeed) -> bool:
    next_offset = tx[SEED_OFFSETS].get(seed.origin.partition) or 0
    if seed.origin.offset >= next_offset:
        return False
    # A topic that was created again gives old offsets to new seeds, which their times tell apart.
    latest_time = tx[SEED_TIMES].get(seed.origin.partition)
    return latest_time is None or seed.published_at <= latest_time


def mark_applied(tx: Transaction, seed: ValidatedSeed) -> None:
    partition = seed.origin.partition
    latest_time = tx[SEED_TIMES].get(partition) or 0.0
    tx[SEED_TIMES].put(partition, value=max(latest_time, seed.published_at))
    tx[SEED_OFFSETS].put(partition, value=seed.origin.offset + 1)
