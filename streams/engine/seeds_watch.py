"""Ends a worker whose seeds topic has been deleted, so that its successor reads the new one whole."""

import asyncio
import logging
from typing import TYPE_CHECKING

from trotline.streams.process.tasks import die
from trotline.streams.topics import Topic

if TYPE_CHECKING:
    from trotline.streams.engine.app import App

log = logging.getLogger(__name__)

_CHECK_SECONDS = 3
_RECHECK_SECONDS = 1


class SeedsWatch:
    def __init__(self, app: "App") -> None:
        self._app = app
        self.topic_name = app.cluster.address.name(Topic.SEEDS)

    async def run(self, stop: asyncio.Event) -> None:
        while True:
            await asyncio.sleep(_CHECK_SECONDS)
            if not self._app.healthy:
                continue
            # A rebalance leaves out a topic that is missing, and none follows when the topic is back.
            assigned_topics = {tp.topic for tp in self._app.assignor.assigned_actives()}
            if assigned_topics and self.topic_name not in assigned_topics:
                log.warning("stopping, since %s has been deleted", self.topic_name)
                # After a crash our successor would inherit this assignment. A clean stop brings a rebalance.
                stop.set()
                return
            await self.exit_if_recreated()

    async def exit_if_recreated(self) -> None:
        """Faust would drop the new topic's first seeds, whose offsets it has seen. A restart reads them."""
        if await self._has_broker_forgotten_offsets():
            # A broker that has just taken over the group knows no offsets until it has loaded them.
            await asyncio.sleep(_RECHECK_SECONDS)
            if await self._has_broker_forgotten_offsets():
                die(f"{self.topic_name} has been deleted")

    async def _has_broker_forgotten_offsets(self) -> bool:
        """The broker deletes a group's offsets with their topic."""
        committed = self._app.consumer._committed_offset  # type: ignore[attr-defined]
        ours = {tp: offset for tp, offset in committed.items() if offset and tp.topic == self.topic_name}
        if not ours:
            return False
        on_broker = await self._app.cluster.group.consumed(Topic.SEEDS)
        return any(on_broker[tp.partition] < offset for tp, offset in ours.items())
