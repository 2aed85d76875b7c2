"""Takes each partition's state back to its last commit whose outputs all survived.

A crash never loses what the broker has acknowledged, and the commit relies on that. After a power cut, a
state can say that a page is done though its record or its links are gone. Going back to before that commit
turns the loss into an ordinary crash: the page is requested again, and what did survive is not doubled.
"""

from collections.abc import Iterator, Mapping
from dataclasses import dataclass, field

from trotline.agents.coordinator.crawl_state import CRAWLS
from trotline.agents.partition.task import CHECKPOINT, INPUT_TOPICS, Checkpoint
from trotline.agents.scheduler.state.crawl_partition import PARTITION_BUDGETS
from trotline.agents.transaction import SentOffsets
from trotline.schemas.errors import BadMessage
from trotline.schemas.journal import decode_commit
from trotline.streams.commit import EXACTLY_ONCE_TOPICS
from trotline.streams.stored_log import StoredLog
from trotline.streams.topics import Topic

Logs = Mapping[tuple[Topic, int], StoredLog]  # By topic and partition.


@dataclass
class _Commit:
    end: int = 0  # The offset that follows it in the changelog.
    checkpoint: Checkpoint = field(default_factory=Checkpoint)
    # How far this commit and those before it have written to each partition of the urls topic.
    sent: SentOffsets = field(default_factory=dict)

    def applied(self, topic: Topic) -> int:
        return self.checkpoint.inputs.get(topic, 0)

    def known_ends(self, partition: int) -> Iterator[tuple[Topic, int, int]]:
        """Yields topics and partitions, each with an offset that it had reached by this commit."""
        yield Topic.CONTROL, 0, self.checkpoint.control
        for topic in INPUT_TOPICS:
            yield topic, partition, self.applied(topic)
        for topic in EXACTLY_ONCE_TOPICS:
            yield topic, partition, self.checkpoint.ends[topic]
        for receiver, offset in self.sent.items():
            yield Topic.URLS, receiver, offset


def is_budget_key(key: bytes) -> bool:
    parts = key.split(b"/")
    return len(parts) > 1 and key == PARTITION_BUDGETS.key(parts[1].decode(errors="replace"))


def _commits_in(changelog: StoredLog) -> Iterator[_Commit]:
    """Yields the commits that the state can go back to, beginning with the empty state.

    Where compaction has been, it has left only the last checkpoint. So none is yielded that it has spoilt.
    """
    yield _Commit()
    sent: SentOffsets = {}
    for batch in changelog.batches():
        checkpoint = None
        for key, value, _ in batch.messages:
            if not key or not value:
                continue
            newly_sent = {}
            if key == CHECKPOINT.key():
                checkpoint = CHECKPOINT.decode(value)
            elif key.startswith(CRAWLS.prefix()):
                newly_sent = CRAWLS.decode(value).sent_offsets
            elif is_budget_key(key):
                newly_sent = PARTITION_BUDGETS.decode(value).sent_offsets
            for partition, offset in newly_sent.items():
                sent[partition] = max(sent.get(partition, 0), offset)
        if checkpoint:
            yield _Commit(batch.end, checkpoint, dict(sent))


class Rollback:
    """Making one works out where to go back to. Nothing changes until `apply`."""

    def __init__(self, logs: Logs, partitions: int) -> None:
        self._logs = logs
        self._partitions = range(partitions)
        # A home that only an earlier release has run lacks the newer topics.
        self._outputs = [topic for topic in EXACTLY_ONCE_TOPICS if (topic, 0) in logs]
        self._control_end = logs[Topic.CONTROL, 0].end
        self._commits = [list(_commits_in(logs[Topic.STATE, partition])) for partition in self._partitions]
        self._newest = [commits[-1] for commits in self._commits]
        # A partition that goes back needs its links again. If those are gone, their senders go back too.
        while self._drop_broken_commits():
            pass

    def _kept(self, partition: int) -> _Commit:
        return self._commits[partition][-1]

    def _drop_broken_commits(self) -> bool:
        link_ends = [self._link_end(partition) for partition in self._partitions]
        has_dropped = False
        for partition in self._partitions:
            while not self._has_survived(partition, link_ends):
                self._commits[partition].pop()
                has_dropped = True
        return has_dropped

    def _link_end(self, partition: int) -> int:
        """Returns the first offset in the urls topic that the partition has not applied, and never can."""
        end = self._kept(partition).applied(Topic.URLS)
        for batch in self._logs[Topic.URLS, partition].batches(end):
            needs_lost_control = any(message.control > self._control_end for message in batch.messages)
            # Padding stands for messages that an earlier power cut took.
            if needs_lost_control or not batch.messages:
                break
            end = batch.end
        return end

    def _has_survived(self, partition: int, link_ends: list[int]) -> bool:
        commit = self._kept(partition)
        if commit.checkpoint.control > self._control_end:
            return False
        for topic in self._outputs:
            if commit.checkpoint.ends[topic] > self._logs[topic, partition].end:
                return False
        return all(offset <= link_ends[receiver] for receiver, offset in commit.sent.items())

    # What was lost

    def shortened_topics(self) -> set[Topic]:
        """Returns the topics that end before an offset which another topic knows of."""
        topics = set()
        for partition, newest in enumerate(self._newest):
            for topic, number, known_end in newest.known_ends(partition):
                if known_end and known_end > self._logs[topic, number].end:
                    topics.add(topic)
            if self._journalled_commits(partition) > newest.checkpoint.commits:
                topics.add(Topic.STATE)
        return topics

    def _journalled_commits(self, partition: int) -> int:
        """The journal's last entry may not have been committed, but all before it were."""
        journal = self._logs[Topic.DECISIONS, partition]
        for batch in journal.batches(journal.end - 1):
            for message in batch.messages[-1:]:
                try:
                    return decode_commit(message.value or b"").number
                except BadMessage:
                    break  # It is a stranger's message.
        return 0

    def lost_records(self) -> int:
        """Returns how many records are known to be gone. Those whose commits are gone too are not known."""
        count = 0
        for partition, newest in enumerate(self._newest):
            count += max(newest.checkpoint.ends[Topic.RECORDS] - self._logs[Topic.RECORDS, partition].end, 0)
        return count

    # Going back

    def apply(self) -> dict[tuple[Topic, int], int]:
        """Changes the logs, and returns the offsets from which the workers must read on."""
        # The states go first, so that none is left to rely on what follows if this is interrupted.
        for partition in self._partitions:
            self._logs[Topic.STATE, partition].truncate(self._kept(partition).end)

        offsets = {}
        for partition in self._partitions:
            kept = self._kept(partition)
            self._logs[Topic.URLS, partition].truncate(self._link_end(partition))
            # The unread reports may be from commits that were undone. The seeds among them are read again.
            self._logs[Topic.PROGRESS, partition].truncate(kept.applied(Topic.PROGRESS))
            offsets[Topic.SEEDS, partition] = self._logs[Topic.SEEDS, partition].beginning

            # A reader would skip a new message that had the offset of one which it has seen.
            for topic in INPUT_TOPICS:
                self._logs[topic, partition].pad(kept.applied(topic))
                offsets[topic, partition] = kept.applied(topic)
            for topic in self._outputs:
                self._logs[topic, partition].pad(self._newest[partition].checkpoint.ends[topic])

            # Unread responses are skipped, since most answer undone commits. The rest are requested again.
            for topic in (Topic.FETCHES, Topic.VERDICTS):
                offsets[topic, partition] = self._logs[topic, partition].end
        return offsets
