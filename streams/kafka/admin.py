"""Creates a pipeline's topics, checks those that exist, and reads and changes their settings."""

import asyncio
from collections import Counter, defaultdict
from collections.abc import Iterable, Mapping
from dataclasses import dataclass

from aiokafka import errors as kafka_errors
from aiokafka.admin import AIOKafkaAdminClient
from aiokafka.admin.config_resource import ConfigResource, ConfigResourceType

from trotline.schemas.errors import TrotlineError, UsageError
from trotline.streams.kafka import admin_requests
from trotline.streams.kafka.address import Address
from trotline.streams.kafka.creation import Refusal, TopicCreator
from trotline.streams.topics import DEFAULT_PARTITIONS, SMALLEST_MESSAGE_LIMIT, Topic

# How long new topics may take to appear in the brokers' metadata.
_CREATION_TIMEOUT_SECONDS = 30
_METADATA_POLL_SECONDS = 0.05
_DEFAULT_REPLICATION_FACTOR = 3
_KAFKA_DEFAULT_TOMBSTONE_MS = 86_400_000
_MESSAGE_LIMIT_SETTING = "max.message.bytes"
_RETENTION_LIMITS = ("retention.ms", "retention.bytes")
# Kafka's code for a setting that was made on the topic, and is not a default of the cluster.
_SET_ON_TOPIC = 1


@dataclass(frozen=True)
class TopicLayout:
    """What the operator asks of topics that do not exist yet."""

    partitions: int | None = None
    replication_factor: int | None = None
    change_nothing: bool = False  # If it is set, topics may stay missing or keep wrong settings.


class Admin:
    """Administers the topics of one pipeline. `prepare` fills in its attributes."""

    def __init__(self, address: Address, client: AIOKafkaAdminClient) -> None:
        self._address = address
        self._client = client
        self._topics_by_name = {address.name(topic): topic for topic in Topic}
        self.partitions = DEFAULT_PARTITIONS
        # The replication factor of each topic that exists.
        self.replication_factors: dict[Topic, int] = {}
        # The settings of each topic that we have permission to describe.
        self.settings: dict[Topic, dict[str, str]] = {}
        # Of those, the names of the settings that a topic takes from the cluster's defaults.
        self._defaulted: dict[Topic, set[str]] = {}
        # The settings that the broker refused when `prepare` created topics.
        self._refusals: list[Refusal] = []
        # What `prepare` has to tell the operator.
        self.notices: list[str] = []
        self.has_new_seeds_topic = False  # Whether `prepare` has just created it.

    def _int_setting(self, topic: Topic, setting: str, default: int) -> int:
        settings = self.settings.get(topic, {})
        return int(settings.get(setting, default))

    def number(self, topic: Topic, setting: str) -> int | None:
        """Returns the value that the broker applies, or None if it does not say."""
        value = self.settings.get(topic, {}).get(setting)
        return None if value is None else int(value)

    def has_default_limit(self, topic: Topic) -> bool:
        """Returns whether the topic's messages expire by a default of the cluster, which nobody chose."""
        defaulted = self._defaulted.get(topic, set())
        return any(
            self._int_setting(topic, limit, -1) >= 0 for limit in _RETENTION_LIMITS if limit in defaulted
        )

    def message_limit(self, topic: Topic) -> int:
        """Returns the size in bytes of the largest message that the topic accepts."""
        return self._int_setting(topic, _MESSAGE_LIMIT_SETTING, SMALLEST_MESSAGE_LIMIT)

    @property
    def tombstone_seconds(self) -> float:
        """For how long the changelog remembers that a key was deleted."""
        return self._int_setting(Topic.STATE, "delete.retention.ms", _KAFKA_DEFAULT_TOMBSTONE_MS) / 1000

    async def prepare(self, layout: TopicLayout | None) -> None:
        """Creates the missing topics, checks all partition counts, and fixes settings that would lose data.

        Without a layout, a pipeline that does not exist at all is an error.
        """
        partition_counts = await self._describe_topics()
        if layout is None:
            if Topic.CONTROL not in partition_counts:
                raise UsageError(
                    f"{self._address.broker} has no topics with the prefix {self._address.prefix!r}; "
                    "check --prefix, or start with `trotline up` or `trotline seed`"
                )
            layout = TopicLayout()

        # The seeds topic counts least: a broker may have created it by itself, for a producer that came
        # before Trotline did.
        self.partitions = (
            partition_counts.get(Topic.URLS)
            or layout.partitions
            or partition_counts.get(Topic.SEEDS)
            or DEFAULT_PARTITIONS
        )
        if layout.partitions not in (None, self.partitions):
            raise UsageError(
                f"--partitions {layout.partitions} cannot apply: the topics exist with "
                f"{self.partitions}, which is fixed for good; leave it out, or choose another --prefix"
            )
        self._check_partition_counts(partition_counts)
        if layout.change_nothing:
            return

        missing = [topic for topic in Topic if topic not in partition_counts]
        if missing:
            await self._create_missing(missing, layout.replication_factor)
            self.has_new_seeds_topic = Topic.SEEDS in missing

        replication_factor = self.replication_factors[Topic.STATE]
        if layout.replication_factor not in (None, replication_factor):
            self.notices.append(
                f"--replication-factor has no effect: the topics exist, with {replication_factor}."
            )
        await self.read_settings()
        await self._fix_settings()
        self._report_refusals()

    def has(self, topic: Topic) -> bool:
        """After `prepare` has created the topics, only an optional one can be missing."""
        return topic in self.replication_factors

    async def _create_missing(self, missing: list[Topic], replication_factor: int | None) -> None:
        needed = [topic for topic in missing if not topic.spec.is_optional]
        try:
            await self._create(missing, replication_factor or self.replication_factors.get(Topic.STATE))
        except TrotlineError as error:
            if needed:
                raise
            self.notices.append(f"Going on without the topic {topic_names(missing)}: {error}.")
            return
        self._check_partition_counts(await self._wait_for_all_topics())

    async def _describe_topics(self) -> dict[Topic, int]:
        """Returns the partition count of each of our existing topics, and updates `replication_factors`."""
        # Ask for all topics. If we named ours, a broker might create the missing ones with its own defaults.
        descriptions = await self._client.describe_topics(None)
        partition_counts = {}
        replication_factors = {}
        for description in descriptions:
            topic = self._topics_by_name.get(description["topic"])
            partitions = description["partitions"]
            if topic is not None and partitions:
                partition_counts[topic] = len(partitions)
                replication_factors[topic] = len(partitions[0]["replicas"])
        self.replication_factors = replication_factors
        return partition_counts

    async def _wait_for_all_topics(self) -> dict[Topic, int]:
        """Returns each topic's partition count, as soon as the brokers list all the topics."""
        async with asyncio.timeout(_CREATION_TIMEOUT_SECONDS):
            while True:
                partition_counts = await self._describe_topics()
                if len(partition_counts) == len(Topic):
                    return partition_counts
                await asyncio.sleep(_METADATA_POLL_SECONDS)

    def _check_partition_counts(self, partition_counts: Mapping[Topic, int]) -> None:
        for topic, count in partition_counts.items():
            needed = topic.partitions(self.partitions)
            if count != needed:
                raise TrotlineError(
                    f"the topic {self._address.name(topic)} has {count} partitions but needs {needed}; "
                    "create it again with that many, or choose another --prefix"
                )

    async def _create(self, topics: Iterable[Topic], replication_factor: int | None) -> None:
        description = await self._client.describe_cluster()
        broker_count = len(description["brokers"])
        if not replication_factor:
            replication_factor = min(_DEFAULT_REPLICATION_FACTOR, broker_count)
        if replication_factor > broker_count:
            raise UsageError(
                f"--replication-factor {replication_factor} needs that many brokers; there are {broker_count}"
            )

        # With three replicas or more, a write can wait for two of them and still survive a broker's loss.
        in_sync = {"min.insync.replicas": "2"} if replication_factor >= 3 else {}
        creator = TopicCreator(self._address, self._client, self.partitions, replication_factor)
        self._refusals += await creator.create({topic: topic.settings | in_sync for topic in topics})

    def _report_refusals(self) -> None:
        """Adds a notice for each refused setting, which says what the topics have in its place."""
        groups: defaultdict[tuple[str, str], list[Refusal]] = defaultdict(list)
        for refusal in self._refusals:
            if refusal.setting in _RETENTION_LIMITS and not refusal.topic.may_expire:
                continue  # Retention does not apply to a compacted topic.
            actual = self.settings.get(refusal.topic, {}).get(refusal.setting)
            outcome = f"They have {refusal.setting}={actual}" if actual else "They have the cluster's default"
            if refusal.setting in _RETENTION_LIMITS and actual != "-1":
                outcome += ", so their messages expire" if actual else ", so their messages may expire"
            groups[refusal.setting, outcome].append(refusal)
        for (setting, outcome), refusals in groups.items():
            names = topic_names(refusal.topic for refusal in refusals)
            reason = refusals[0].reason.rstrip(".")
            self.notices.append(f"The broker refused our {setting} for {names} ({reason}). {outcome}.")

    async def read_settings(self) -> None:
        """Updates `settings` from the broker."""
        names = [self._address.name(topic) for topic in Topic if self.has(topic)]
        resources = [ConfigResource(ConfigResourceType.TOPIC, name) for name in names]
        (response,) = await self._client.describe_configs(resources)
        for code, _message, _resource_type, name, entries in response.resources:
            if code == kafka_errors.UnknownTopicOrPartitionError.errno:
                # This broker has not heard of the new topic yet. The error is retriable.
                raise kafka_errors.UnknownTopicOrPartitionError(name)
            if code == kafka_errors.NoError.errno:
                topic = self._topics_by_name[name]
                self.settings[topic] = {key: value for key, value, *_ in entries}
                self._defaulted[topic] = {key for key, _, _, source, *_ in entries if source != _SET_ON_TOPIC}

    def wrong_settings(self, topic: Topic) -> dict[str, str]:
        """Returns the changes that a topic needs in order to lose no data, if someone else created it."""
        settings = self.settings.get(topic, {})
        changes = {}
        for key, needed in topic.required_settings.items():
            if key in settings and settings[key] != needed:
                changes[key] = needed
        if self.message_limit(topic) < SMALLEST_MESSAGE_LIMIT:
            changes[_MESSAGE_LIMIT_SETTING] = str(SMALLEST_MESSAGE_LIMIT)
        return changes

    async def _fix_settings(self) -> None:
        for topic in self.settings:
            changes = self.wrong_settings(topic)
            if changes:
                await self.alter(topic, changes)
                name = self._address.name(topic)
                self.notices.append(f"Set {listed(changes)} on {name}, so that it loses nothing.")

    async def alter(self, topic: Topic, settings: Mapping[str, str]) -> None:
        """Changes these settings of a topic, and leaves its others as they are."""
        name = self._address.name(topic)
        result = await admin_requests.alter_topic(self._client, name, settings)
        if result.error_code:
            reason = admin_requests.error_text(result.error_code, result.error_message)
            raise TrotlineError(
                f"the topic {name} needs {listed(settings)}, and the broker refused to set that "
                f"({reason}); ask its administrator to"
            )
        if topic in self.settings:
            self.settings[topic].update(settings)

    async def sizes(self) -> Counter[Topic] | None:
        """Returns each topic's bytes on disk, over all its replicas, or None if a broker will not say."""
        sizes: Counter[Topic] = Counter()
        description = await self._client.describe_cluster()
        for broker in description["brokers"]:
            sizes_on_broker = await admin_requests.topic_sizes(
                self._client, broker["node_id"], self._topics_by_name, self.partitions
            )
            if sizes_on_broker is None:
                return None
            for name, size in sizes_on_broker.items():
                sizes[self._topics_by_name[name]] += size
        return sizes


def topic_names(topics: Iterable[Topic]) -> str:
    """Formats topics for a sentence, without their prefix."""
    chosen = set(topics)
    if len(chosen) == len(Topic):
        return "all topics"
    return ", ".join(topic for topic in Topic if topic in chosen)


def listed(settings: Mapping[str, str]) -> str:
    """Formats settings for a sentence, as in "a=1 and b=2"."""
    return " and ".join(f"{key}={value}" for key, value in settings.items())
