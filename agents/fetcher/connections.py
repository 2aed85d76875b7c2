"""aiohttp's connection pool, changed so that a request can be delayed just before it is written."""

import asyncio
import contextlib
import time
from collections.abc import Callable, Iterator
from contextvars import ContextVar
from dataclasses import dataclass
from functools import partial
from typing import Any

import aiohttp
from aiohttp.client_proto import ResponseHandler
from aiohttp.connector import Connection

from trotline.agents.fetcher.protocol import RepairingHandler
from trotline.schemas.fetches import Exchange

MAX_IDLE_HOSTS = 500
_STALE_SECONDS = 2  # A server may close a connection that stays unused for longer.

# Returns how many seconds to wait before calling it again. 0 lets the request be written.
SendDelay = Callable[[], float]


@dataclass
class ConnectionAttempt:
    """What the connector needs to know about the request that the current task is making."""

    exchange: Exchange
    send_delay: SendDelay
    deadline: asyncio.Timeout
    timeout: float = 0.0  # The seconds that the deadline was set to.
    written: bool = False

    def extend_deadline(self, seconds: float) -> None:
        """The deadline stays within one timeout from now, so a download that stalls still ends in time."""
        due_at = self.deadline.when()
        assert due_at is not None
        self.deadline.reschedule(min(due_at + seconds, asyncio.get_running_loop().time() + self.timeout))

    @contextlib.contextmanager
    def deadline_paused(self) -> Iterator[None]:
        """Stops the timeout during a wait that is ours, and not the server's fault."""
        loop = asyncio.get_running_loop()
        due_at = self.deadline.when()
        assert due_at is not None
        seconds_left = due_at - loop.time()
        self.deadline.reschedule(None)
        yield
        self.deadline.reschedule(loop.time() + seconds_left)


current_attempt: ContextVar[ConnectionAttempt] = ContextVar("attempt")


def _is_open(connection: Connection) -> bool:
    return connection.protocol is not None and connection.protocol.is_connected()


class Connector(aiohttp.TCPConnector):
    """Waits between the handshake, which can take long, and the writing of the request."""

    def __init__(self, *, idle_hosts: int = MAX_IDLE_HOSTS, **options: Any) -> None:
        super().__init__(**options)
        self._max_idle_hosts = idle_hosts
        # aiohttp has no public way to choose the protocol of its connections.
        handler_type: type[ResponseHandler] = RepairingHandler
        self._factory = partial(handler_type, loop=asyncio.get_running_loop())

    async def connect(self, *args: Any, **options: Any) -> Connection:
        attempt = current_attempt.get()
        if attempt.written:
            # aiohttp repeats a dropped request at once, which would bypass the throttle.
            raise ConnectionResetError("the server closed the connection")
        connection = await super().connect(*args, **options)
        idle_seconds = 0.0
        try:
            while True:
                delay = attempt.send_delay()
                if not delay:
                    break
                with attempt.deadline_paused():
                    await asyncio.sleep(delay)
                idle_seconds += delay
                if idle_seconds > _STALE_SECONDS and not _is_open(connection):
                    connection.close()
                    connection = await super().connect(*args, **options)
                    idle_seconds = 0.0
        except BaseException:
            connection.close()
            raise
        attempt.written = True
        attempt.exchange.sent_at = time.time()
        return connection

    def keep_fewer_idle(self) -> None:
        """Call it when the process is short of sockets, which the idle connections may be holding."""
        self._max_idle_hosts = min(self._max_idle_hosts, len(self._conns) // 2)

    def _release(self, *args: Any, should_close: bool = False) -> None:
        """Limits the idle connections. aiohttp keeps one for every host, each with a file descriptor.

        `_release` and `_conns` are private to aiohttp, so tests/agents/fetcher/test_connections.py checks
        that they still behave as this expects.
        """
        pool_is_full = len(self._conns) >= self._max_idle_hosts
        super()._release(*args, should_close=should_close or pool_is_full)
