"""What `doctor` says of the topics' settings: the values that the broker applies, and what they can cost."""

from collections import defaultdict
from collections.abc import Callable, Iterable, Iterator

from trotline.cli.commands.maintenance.check_result import CheckResult
from trotline.formatting import exact_duration, size
from trotline.streams.kafka.admin import Admin, topic_names
from trotline.streams.topics import Topic

_EXPIRING = [topic for topic in Topic if topic.may_expire]


def check_settings(admin: Admin) -> Iterator[CheckResult]:
    unknown = [topic for topic in Topic if admin.has(topic) and topic not in admin.settings]
    if unknown:
        detail = (
            f"unknown for {topic_names(unknown)}, which may expire; ask for the permission DescribeConfigs"
        )
        yield CheckResult("topic settings", "warning", detail)
    if admin.settings:
        yield _check_retention(admin)
        yield _check_in_sync_replicas(admin)
        limits = _by_value(admin.settings, lambda topic: size(admin.message_limit(topic)))
        yield CheckResult("message size", "ok", limits)


def retention_text(milliseconds: int | None, partition_bytes: int | None) -> str:
    """Takes retention.ms and retention.bytes. A negative value is no limit."""
    if milliseconds is None:
        return "unknown"
    limits = []
    if milliseconds >= 0:
        limits.append(exact_duration(milliseconds / 1000))
    if partition_bytes is not None and partition_bytes >= 0:
        limits.append(f"{size(partition_bytes)} a partition")
    return " or ".join(limits) or "forever"


def _check_retention(admin: Admin) -> CheckResult:
    def retention(topic: Topic) -> str:
        return retention_text(admin.number(topic, "retention.ms"), admin.number(topic, "retention.bytes"))

    topics = [topic for topic in _EXPIRING if topic in admin.settings]
    detail = _by_value(topics, retention, everywhere="every topic that can expire")
    if any(admin.has_default_limit(topic) for topic in topics):
        advice = (
            "the cluster's default deletes messages; "
            "choose your own, as with `trotline topics --retention all=forever`"
        )
        return CheckResult("retention", "warning", f"{detail}; {advice}")
    return CheckResult("retention", "ok", detail)


def _check_in_sync_replicas(admin: Admin) -> CheckResult:
    def in_sync(topic: Topic) -> int:
        return admin.number(topic, "min.insync.replicas") or 1

    detail = _by_value(admin.settings, lambda topic: f"min.insync.replicas={in_sync(topic)}")
    if any(admin.replication_factors[topic] >= 3 and in_sync(topic) < 2 for topic in admin.settings):
        advice = "a write that only one broker has is lost with it; ask the administrator for 2"
        return CheckResult("durability", "warning", f"{detail}; {advice}")
    return CheckResult("durability", "ok", detail)


def _by_value(
    topics: Iterable[Topic], value_of: Callable[[Topic], str], everywhere: str = "every topic"
) -> str:
    """Returns text such as "7d for fetches, verdicts; forever for the rest"."""
    topics_by_value = defaultdict(list)
    for topic in topics:
        topics_by_value[value_of(topic)].append(topic)
    if not topics_by_value:
        return "unknown"
    *rarer, commonest = sorted(topics_by_value, key=lambda value: len(topics_by_value[value]))
    phrases = [f"{value} for {topic_names(topics_by_value[value])}" for value in rarer]
    phrases.append(f"{commonest} for {'the rest' if rarer else everywhere}")
    return "; ".join(phrases)
