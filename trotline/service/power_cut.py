"""Notices that a home's broker has lost its last writes, and mends its files before it starts again."""

import contextlib
import os
import sys
import threading
import time
from pathlib import Path

import msgspec

from trotline.formatting import counted
from trotline.schemas.wire import dump
from trotline.streams.local import group_offsets
from trotline.streams.local.broker import LocalBroker
from trotline.streams.local.java import Show
from trotline.streams.local.locks import try_lock
from trotline.streams.local.segments import SegmentLog, segments_in
from trotline.streams.local.spare import SpareCopy
from trotline.streams.stored_log import ROLLBACK_KEY
from trotline.streams.topics import Topic

_COPY_SECONDS = 0.25
_CLEAN_STOP_FILE = ".kafka_cleanshutdown"
# More messages than a power cut can take from one partition of the changelog.
_MAX_LOST_OFFSETS = 1_000_000
# This clock counts from the machine's start, and goes on while it sleeps.
_UPTIME_CLOCK = time.CLOCK_BOOTTIME if sys.platform == "linux" else time.CLOCK_MONOTONIC


class Recovery(msgspec.Struct, kw_only=True):
    """The contents of recovery.json, which describes the last recovery."""

    at: float = 0.0
    is_under_way: bool = False
    # The offset of its mark in the changelogs. See `ROLLBACK_KEY`.
    mark_offset: int = 0
    shortened_logs: list[str] = []
    lost_records: int = 0
    unfinished_crawls: list[str] = []

    def describe(self) -> str:
        text = describe_loss(self.shortened_logs)
        if self.lost_records:
            text += f", and with them at least {counted(self.lost_records, 'record')}"
        if not self.unfinished_crawls:
            return f"{text}. No crawl that it still knows of has work left"
        names = ", ".join(map(repr, self.unfinished_crawls))
        return f"{text}. Trotline went back to what survived, and requests the lost pages of {names} again"


def describe_loss(shortened_logs: list[str]) -> str:
    if not shortened_logs:
        return "The machine stopped while Kafka was running, so Kafka may have lost its last writes"
    return f"Kafka lost its last writes, as in a power cut ({', '.join(shortened_logs)})"


def _topic_of(log_folder: Path) -> str:
    return log_folder.name.rpartition("-")[0]


def _short_name(log_folder: Path) -> str:
    """Leaves out the topic's prefix, and the underscores that mark Kafka's own topics."""
    return _topic_of(log_folder).rpartition(".")[2].strip("_").replace("_", " ")


class BrokerFiles:
    """The folder of a local broker. All but `spare` and `last_recovery` need that broker to be stopped."""

    def __init__(self, folder: Path) -> None:
        self._folder = folder
        self._data = folder / "data"
        self._recovery_file = folder / "recovery.json"
        self.spare = SpareCopy(self._data, folder / "spare")

    def last_recovery(self) -> Recovery:
        try:
            return msgspec.json.decode(self._recovery_file.read_bytes(), type=Recovery)
        except FileNotFoundError:
            return Recovery()
        except msgspec.DecodeError:
            return Recovery(is_under_way=True)

    def _save(self, recovery: Recovery) -> None:
        draft = self._recovery_file.with_suffix(".new")
        with draft.open("wb") as file:
            file.write(dump(recovery))
            file.flush()
            os.fsync(file.fileno())
        draft.replace(self._recovery_file)

    def _open_logs(self) -> dict[Path, SegmentLog]:
        folders = [path for path in self._data.iterdir() if path.name.rpartition("-")[2].isdigit()]
        return {folder: SegmentLog(folder) for folder in folders}

    def _pipelines(self, logs: dict[Path, SegmentLog]) -> dict[str, dict[tuple[Topic, int], SegmentLog]]:
        """Returns the logs of each topic prefix. One whose topics were not all created has never run."""
        pipelines = {}
        for first_state_folder in self._data.glob(f"*.{Topic.STATE}-0"):
            state_topic = _topic_of(first_state_folder)
            prefix = state_topic.rpartition(".")[0]
            partitions = sum(_topic_of(folder) == state_topic for folder in logs)
            folders = {}
            for topic in Topic:
                for partition in range(topic.partitions(partitions)):
                    folders[topic, partition] = self._data / f"{prefix}.{topic}-{partition}"
            missing = {topic for (topic, _), folder in folders.items() if folder not in logs}
            if all(topic.spec.is_optional for topic in missing):
                pipelines[prefix] = {key: logs[folder] for key, folder in folders.items() if folder in logs}
        return pipelines

    def _has_machine_restarted(self) -> bool:
        """The broker's settings are written at each of its starts."""
        settings = self._folder / "server.properties"
        booted_at = time.time() - time.clock_gettime(_UPTIME_CLOCK)
        return settings.exists() and settings.stat().st_mtime < booted_at

    def may_be_damaged(self) -> bool:
        """A quick check, which is false for a broker that is new or was shut down."""
        if not any(segments_in(folder) for folder in self._data.glob("__cluster_metadata-0")):
            return False
        return not (self._data / _CLEAN_STOP_FILE).exists() or bool(self.spare.shortened_segments())

    def find_loss(self) -> list[str] | None:
        """Returns the logs that are known to be too short, or None if nothing can have been lost.

        A broker that was only killed loses nothing, since the system still writes out what it was given.
        """
        if not self.may_be_damaged():
            return None
        # The scheduler is slow to import, and most commands never need it.
        from trotline.agents.recovery.rollback import Rollback

        logs = self._open_logs()
        names = {_short_name(folder) for folder, log in logs.items() if log.is_torn}
        names |= {_short_name(segment.parent) for segment in self.spare.shortened_segments()}
        for pipeline in self._pipelines(logs).values():
            rollback = Rollback(pipeline, _partition_count(pipeline))
            names |= {topic.value for topic in rollback.shortened_topics()}
        if names or self._has_machine_restarted() or self.last_recovery().is_under_way:
            return sorted(names)
        return None

    def recover(self, shortened_logs: list[str]) -> Recovery:
        from trotline.agents.recovery.reconcile import reconcile
        from trotline.agents.recovery.rollback import Rollback

        now = time.time()
        mark_offset = self.last_recovery().mark_offset
        recovery = Recovery(at=now, is_under_way=True, mark_offset=mark_offset, shortened_logs=shortened_logs)
        self._save(recovery)
        # Without this file, Kafka checks its logs as it starts.
        (self._data / _CLEAN_STOP_FILE).unlink(missing_ok=True)
        self.spare.restore()
        logs = self._open_logs()
        for log in logs.values():
            log.truncate(log.end)

        pipelines = self._pipelines(logs)
        changelogs = []
        for pipeline in pipelines.values():
            changelogs += [log for (topic, _), log in pipeline.items() if topic is Topic.STATE]
        recovery.mark_offset = max([mark_offset, *(log.end for log in changelogs)]) + _MAX_LOST_OFFSETS
        self._save(recovery)

        for prefix, pipeline in pipelines.items():
            partitions = _partition_count(pipeline)
            rollback = Rollback(pipeline, partitions)
            recovery.lost_records += rollback.lost_records()
            offsets = rollback.apply()
            recovery.unfinished_crawls += reconcile(pipeline, partitions, now)
            group_log = logs.get(self._data / group_offsets.FOLDER)
            if group_log:
                named = {(f"{prefix}.{topic}", number): offset for (topic, number), offset in offsets.items()}
                group_log.append(group_offsets.reset_group(prefix, named, now))
        for changelog in changelogs:
            changelog.pad(recovery.mark_offset)
            changelog.append({ROLLBACK_KEY: b"%d" % now})

        recovery.is_under_way = False
        self._save(recovery)
        return recovery


def _partition_count(pipeline: dict[tuple[Topic, int], SegmentLog]) -> int:
    return sum(topic is Topic.STATE for topic, _ in pipeline)


class HomeBroker(LocalBroker):
    """A local broker that recovers from power cuts, and says so through `warn`."""

    def __init__(self, folder: Path, show: Show, warn: Show) -> None:
        super().__init__(folder, show)
        self._files = BrokerFiles(self._folder)
        self._warn = warn
        self._is_leaving = threading.Event()

    def __enter__(self) -> str:
        address = super().__enter__()
        threading.Thread(target=self._keep_spare_copy, daemon=True).start()
        return address

    def __exit__(self, *error: object) -> None:
        self._is_leaving.set()
        super().__exit__(*error)

    def _before_start(self) -> None:
        if not self._files.may_be_damaged():
            return
        shortened_logs = self._files.find_loss()
        if shortened_logs is not None:
            self._warn(self._files.recover(shortened_logs).describe())
        self._files.spare.start_anew()

    def _keep_spare_copy(self) -> None:
        while not self._is_leaving.wait(_COPY_SECONDS):
            if not self._files.spare.may_be_outdated():
                continue
            # The broker may delete a file as we copy it. A full disk is reported by the command itself.
            with contextlib.suppress(OSError):
                change_lock = try_lock(self._folder / "change.lock")
                if change_lock:
                    with change_lock:
                        self._files.spare.update()
