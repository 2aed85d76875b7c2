"""The Faust agent of the seeds topic. It passes each valid seed to its crawl's coordinator."""

from trotline.agents.intake.batches import in_batches
from trotline.agents.intake.seeds import validate_seed
from trotline.streams.kafka.cluster import Cluster
from trotline.streams.topics import Incoming


class IntakeAgent:
    def __init__(self, cluster: Cluster) -> None:
        self._cluster = cluster

    async def handle(self, batch: list[Incoming]) -> None:
        outputs = [validate_seed(message, self._cluster.partitions) for message in batch]
        await self._cluster.send(list(in_batches(outputs)))
