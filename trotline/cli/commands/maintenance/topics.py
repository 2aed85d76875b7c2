"""`trotline topics`: lists the topics, and changes how long they keep their messages."""

import asyncio
import math
from collections.abc import Iterable
from typing import NamedTuple

from rich.console import Console
from rich.table import Table

from trotline.cli.commands.maintenance.declarations import TopicsArguments
from trotline.cli.commands.maintenance.topic_checks import retention_text
from trotline.cli.runtime.connection import Connection, run_connected
from trotline.cli.terminal.json_output import print_json
from trotline.formatting import size
from trotline.schemas.errors import UsageError, did_you_mean
from trotline.schemas.options import MAX_NUMBER, parse_duration
from trotline.streams.kafka.cluster import Cluster
from trotline.streams.kafka.retries import with_retries
from trotline.streams.local.broker import EXPIRY_SECONDS
from trotline.streams.topics import Topic

# Kafka's value of retention.ms for no limit.
_FOREVER = -1
_EXPIRING = {topic.value: topic for topic in Topic if topic.may_expire}


class TopicFacts(NamedTuple):
    """The fields are JSON keys. None means unknown."""

    name: str
    partitions: int
    replication_factor: int
    retention_ms: int | None
    bytes: int | None
    retention_bytes: int | None
    min_insync_replicas: int | None
    max_message_bytes: int | None


def topics(arguments: TopicsArguments) -> int:
    changes = parse_retentions(arguments.retention)

    async def change_and_list(connection: Connection) -> int:
        admin = connection.cluster.admin
        for topic in filter(admin.has, changes):
            milliseconds = changes[topic]
            settings = {"retention.ms": str(milliseconds)}
            has_size_limit = admin.number(topic, "retention.bytes") not in (None, _FOREVER)
            if milliseconds == _FOREVER and has_size_limit:
                settings["retention.bytes"] = str(_FOREVER)
            await admin.alter(topic, settings)
        # The home's broker may stop when this command ends, so it gets time to delete what has expired.
        if changes and arguments.location.broker is None:
            await asyncio.sleep(EXPIRY_SECONDS)

        facts_by_topic = await _describe_topics(connection.cluster)
        if arguments.json:
            print_json([facts._asdict() for facts in facts_by_topic.values()])
        else:
            _print_topics(facts_by_topic)
        return 0

    return run_connected(arguments, change_and_list, creates_nothing=True)


def parse_retentions(given: Iterable[str]) -> dict[Topic, int]:
    """Reads values such as "fetches=7d". Returns each topic's retention.ms."""
    retentions = {}
    for text in given:
        name, equals, duration = text.partition("=")
        if not equals:
            raise UsageError(
                f"--retention takes TOPIC=DURATION, like fetches=7d or all=forever, not {text!r}"
            )
        for topic in _topics_named(name):
            retentions[topic] = _milliseconds(duration)
    return retentions


def _topics_named(name: str) -> list[Topic]:
    if name == "all":
        return list(_EXPIRING.values())
    if name not in _EXPIRING:
        raise UsageError(
            f"--retention applies to all, {', '.join(_EXPIRING)}; "
            f"not to {name!r}{did_you_mean(name, _EXPIRING)}"
        )
    return [_EXPIRING[name]]


def _milliseconds(duration: str) -> int:
    """As with other limits, 0 means no limit."""
    if duration == "forever":
        return _FOREVER
    seconds = min(parse_duration(duration), MAX_NUMBER)
    return math.ceil(seconds * 1000) if seconds else _FOREVER


async def _describe_topics(cluster: Cluster) -> dict[Topic, TopicFacts]:
    admin = cluster.admin
    sizes = await with_retries(admin.sizes)
    facts = {}
    for topic in filter(admin.has, Topic):
        facts[topic] = TopicFacts(
            name=cluster.address.name(topic),
            partitions=topic.partitions(admin.partitions),
            replication_factor=admin.replication_factors[topic],
            retention_ms=admin.number(topic, "retention.ms"),
            bytes=None if sizes is None else sizes[topic],
            retention_bytes=admin.number(topic, "retention.bytes"),
            min_insync_replicas=admin.number(topic, "min.insync.replicas"),
            max_message_bytes=admin.number(topic, "max.message.bytes"),
        )
    return facts


def _print_topics(facts_by_topic: dict[Topic, TopicFacts]) -> None:
    table = Table("topic", "retention", box=None, pad_edge=False)
    for heading in ("partitions", "copies", "size"):
        table.add_column(heading, justify="right")
    for topic, facts in facts_by_topic.items():
        table.add_row(
            facts.name,
            _retention_text(topic, facts),
            str(facts.partitions),
            str(facts.replication_factor),
            "unknown" if facts.bytes is None else size(facts.bytes),
        )
    Console(highlight=False, width=200).print(table)


def _retention_text(topic: Topic, facts: TopicFacts) -> str:
    if topic.required_settings["cleanup.policy"] == "compact":
        return "latest of each key"
    return retention_text(facts.retention_ms, facts.retention_bytes)
