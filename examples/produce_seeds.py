"""Publishes seeds with a plain Kafka client: python produce_seeds.py BROKER CRAWL URL..."""

import asyncio
import json
import os
import sys

from aiokafka import AIOKafkaProducer

TOPIC = os.environ.get("TROTLINE_PREFIX", "trotline") + ".seeds"


async def produce(broker: str, crawl: str, urls: list[str]) -> None:
    async with AIOKafkaProducer(bootstrap_servers=broker, enable_idempotence=True) as producer:
        for number, url in enumerate(urls, 1):
            # `more` keeps the crawl open for the seeds that follow, and one key keeps them in order.
            seed = {"url": url, "crawl": crawl, "meta": {"seed": number}, "more": number < len(urls)}
            await producer.send_and_wait(TOPIC, json.dumps(seed).encode(), key=crawl.encode())


if __name__ == "__main__":
    if len(sys.argv) < 4:
        sys.exit(__doc__)
    asyncio.run(produce(sys.argv[1], sys.argv[2], sys.argv[3:]))
