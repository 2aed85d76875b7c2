"""The Faust agent of the seeds topic."""

from trotline.agents.intake.seeds import take_in
from trotline.streams.engine.app import App
from trotline.streams.topics import Incoming, Topic


def attach(app: App) -> None:
    async def intake(batch: list[Incoming]) -> None:
        await app.cluster.send([take_in(message, app.cluster.partitions) for message in batch])

    app.add_agent("intake", [Topic.SEEDS], intake)
