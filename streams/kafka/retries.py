"""Retries the requests that fail for a passing reason."""

import asyncio
import time
from collections.abc import Awaitable, Callable
from typing import TypeVar

from aiokafka import errors as kafka_errors

_RETRY_TIMEOUT_SECONDS = 120  # For a broker that has answered before.
_RETRY_BACKOFF_SECONDS = 0.1

T = TypeVar("T")


async def with_retries(request: Callable[[], Awaitable[T]]) -> T:
    """Retries a request while a broker is down, or is still loading after a restart."""
    deadline = time.monotonic() + _RETRY_TIMEOUT_SECONDS
    while True:
        try:
            return await request()
        except (kafka_errors.KafkaError, TimeoutError) as error:
            is_retriable = isinstance(error, TimeoutError | kafka_errors.KafkaTimeoutError) or error.retriable
            if not is_retriable or time.monotonic() > deadline:
                raise
        await asyncio.sleep(_RETRY_BACKOFF_SECONDS)
