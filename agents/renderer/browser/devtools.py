"""A client of the DevTools protocol on a pipe, where each message is JSON followed by a NUL."""

import asyncio
import itertools
import json
from collections.abc import Callable
from typing import Any

import orjson

MAX_MESSAGE_BYTES = 96 << 20
Json = dict[str, Any]


class BrowserError(Exception):
    """The browser is of no further use. The text says why, for the user."""


class CallFailed(Exception):
    """The browser has answered a call with an error."""


class DevTools:
    def __init__(self, reader: asyncio.StreamReader, writer: asyncio.StreamWriter) -> None:
        self._reader = reader
        self._writer = writer
        self._ids = itertools.count(1)
        self._calls: dict[int, asyncio.Future[Json]] = {}
        # It is given each event's method and parameters.
        self.on_event: Callable[[str, Json], None] = lambda method, parameters: None
        # Its result is the reason why the browser can no longer be used.
        self.broken: asyncio.Future[str] = asyncio.get_running_loop().create_future()
        self._reading = asyncio.create_task(self._read())

    def send(self, method: str, session: str = "", /, **parameters: Any) -> int:
        """Makes a call whose answer does not matter."""
        call_id = next(self._ids)
        message: Json = {"id": call_id, "method": method, "params": parameters}
        if session:
            message["sessionId"] = session
        if not self.broken.done() and not self._writer.is_closing():
            self._writer.write(orjson.dumps(message) + b"\0")
        return call_id

    async def call(self, method: str, session: str = "", /, **parameters: Any) -> Json:
        """The caller must set a deadline, since a page that is busy gives no answer."""
        call_id = self.send(method, session, **parameters)
        answer: asyncio.Future[Json] = asyncio.get_running_loop().create_future()
        self._calls[call_id] = answer
        try:
            await self.wait_for(answer)
        finally:
            del self._calls[call_id]
        message = answer.result()
        if "error" in message:
            raise CallFailed(f"{method}: {message['error'].get('message')}")
        result: Json = message["result"]
        return result

    async def wait_for(self, future: asyncio.Future[Any]) -> None:
        """Raises if the browser breaks first."""
        await asyncio.wait([future, self.broken], return_when=asyncio.FIRST_COMPLETED)
        if not future.done():
            raise BrowserError(self.broken.result())

    def mark_broken(self, reason: str) -> None:
        if not self.broken.done():
            self.broken.set_result(reason)

    def close(self) -> None:
        self.mark_broken("the browser was stopped")
        self._reading.cancel()
        self._writer.close()

    async def _read(self) -> None:
        try:
            while True:
                line = await self._reader.readuntil(b"\0")
                # A page's text may hold half a surrogate pair, which orjson refuses.
                message = json.loads(line[:-1].decode(errors="replace"))
                if "method" in message:
                    self.on_event(message["method"], message.get("params", {}))
                elif message.get("id") in self._calls:
                    self._calls[message["id"]].set_result(message)
        except asyncio.LimitOverrunError:
            self.mark_broken("the page is too large")
        except (asyncio.IncompleteReadError, OSError):
            self.mark_broken("the browser crashed")
        except Exception as error:  # Whatever a page provokes fails that page, and not the worker.
            self.mark_broken(f"the browser sent what could not be read: {error!r}")
