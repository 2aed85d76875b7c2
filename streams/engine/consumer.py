"""Faust's consumer, made to take input only when it can be used, and to commit only what is done."""

from collections.abc import Callable
from typing import TYPE_CHECKING, Any

from aiokafka.consumer.fetcher import READ_COMMITTED
from aiokafka.protocol.group import HeartbeatRequest, SyncGroupRequest
from faust.transport.drivers import aiokafka as driver
from faust.types import TP

from trotline.streams.lease import Lease
from trotline.streams.tasks import die

if TYPE_CHECKING:
    from trotline.streams.engine.app import App

_STILL_A_MEMBER = (0, 27)  # no error; rebalance in progress


class _Thread(driver.AIOKafkaConsumerThread):
    app: "App"

    async def on_start(self) -> None:
        await super().on_start()
        consumer, app = self._ensure_consumer(), self.app
        consumer._fetcher._fetch_max_wait_ms = 100  # offset look-ups queue behind this long poll
        consumer._fetcher._isolation_level = READ_COMMITTED  # a seed that was aborted is no seed
        group = app.group = consumer._coordinator
        send, reset = group._send_req, group.reset_generation

        async def send_and_renew(request: Any) -> Any:
            asked, reply = Lease.now(), await send(request)
            if (
                isinstance(request, HeartbeatRequest | SyncGroupRequest)
                and reply.error_code in _STILL_A_MEMBER
            ):
                app.lease.renew(asked)
            return reply

        group._send_req = send_and_renew
        group.reset_generation = lambda: die("evicted from the consumer group") if app.holding else reset()


class _Partitions:
    """A live filter, never falsy: aiokafka reads an empty set as "every partition"."""

    def __init__(self, test: Callable[[TP], bool]) -> None:
        self._test = test

    def __contains__(self, tp: TP) -> bool:
        return self._test(tp)


class Consumer(driver.Consumer):
    app: "App"

    def _new_consumer_thread(self) -> _Thread:
        return _Thread(self, loop=self.loop, beacon=self.beacon)

    def _is_usable(self, tp: TP) -> bool:
        """Faust would drop the input that it fetched before the app was ready."""
        return tp in (self._active_partitions or ()) and (self.app.ready or self._is_changelog_tp(tp))

    async def _wait_next_records(self, timeout: float) -> Any:
        await self.can_resume_flow.wait()
        held_back = self.app.congested_topics()
        wanted: Any = _Partitions(lambda tp: tp.topic not in held_back and self._is_usable(tp))
        records = await self._getmany(wanted, timeout if self.app.ready and not held_back else 0.02)
        return records, _Partitions(self._is_usable)

    def _new_offset(self, tp: TP) -> int | None:
        """Faust's acknowledgements also cover what it skipped or failed on, and stall at a gap in the log."""
        self._acked[tp].clear()
        self._acked_index[tp].clear()
        return self.app.done.get(tp)

    async def _add_gap(self, tp: TP, offset_from: int, offset_to: int) -> None:
        """Only the stock `_new_offset` has a use for gaps."""
