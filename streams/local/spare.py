"""A second, synced copy of the small logs that no crawl can make again.

Those are Kafka's own metadata, and the topics that hold what people have asked for and been told. Only the
last segment of each is copied, since only its end can be lost.
"""

import contextlib
import os
import shutil
from collections import deque
from pathlib import Path

from trotline.schemas.wire import digest
from trotline.streams.local.segments import remove_indexes, segments_in, whole_bytes
from trotline.streams.topics import Topic

_COPIED_TOPICS = (Topic.CONTROL, Topic.SEEDS, Topic.EVENTS)
_METADATA = "__cluster_metadata"
# A file's time is coarse, so a change just after one look can go unseen. One more update covers that.
_EQUAL_STAMPS = 2


def _size(path: Path) -> int:
    return path.stat().st_size if path.exists() else 0


def _is_copied(folder: Path) -> bool:
    topic, _, partition = folder.name.rpartition("-")
    return partition.isdigit() and (topic == _METADATA or topic.rpartition(".")[2] in _COPIED_TOPICS)


class SpareCopy:
    def __init__(self, data: Path, folder: Path) -> None:
        self._data = data
        self._folder = folder
        # The segments that the last update copied, and the folders in which newer ones would appear.
        self._watched: list[Path] = []
        # When each of those had last changed, as the latest updates began.
        self._stamps: deque[list[int]] = deque(maxlen=_EQUAL_STAMPS)

    def _copies(self) -> dict[Path, Path]:
        """Returns the path of each segment's copy.

        Its name depends on the ids of the cluster and the topic, so it is never used for their successors.
        """
        cluster_id = (self._data / "meta.properties").read_bytes()
        copies = {}
        for log_folder in filter(_is_copied, self._data.iterdir()):
            topic_id = log_folder / "partition.metadata"
            segments = segments_in(log_folder)
            if segments and topic_id.exists():
                identity = digest(cluster_id, topic_id.read_bytes(), segments[-1].name, size=8)
                copies[segments[-1]] = self._folder / f"{log_folder.name}.{identity}"
        return copies

    def may_be_outdated(self) -> bool:
        """This takes a small part of the time of an update that finds nothing to copy."""
        return self._stamps.count(self._stamp()) < _EQUAL_STAMPS

    def _stamp(self) -> list[int]:
        stamp = []
        for path in self._watched:
            with contextlib.suppress(OSError):
                stamp.append(path.stat().st_mtime_ns)
        return stamp

    def update(self) -> None:
        """Copies what the broker has appended since the last call."""
        stamp = self._stamp()
        self._folder.mkdir(exist_ok=True)
        copies = self._copies()
        for segment, copy in copies.items():
            copied_bytes = _size(copy)
            if _size(segment) > copied_bytes:
                with segment.open("rb") as source, copy.open("ab") as target:
                    source.seek(copied_bytes)
                    shutil.copyfileobj(source, target)
                    target.flush()
                    os.fsync(target.fileno())
        for outdated in set(self._folder.iterdir()) - set(copies.values()):
            outdated.unlink()
        self._watched = [self._data, *filter(_is_copied, self._data.iterdir()), *copies]
        self._stamps.append(stamp)

    def start_anew(self) -> None:
        """The copies may end in half a batch that the segments no longer have."""
        shutil.rmtree(self._folder, ignore_errors=True)
        self.update()

    def shortened_segments(self) -> list[Path]:
        return [segment for segment, copy in self._copies().items() if _size(copy) > _size(segment)]

    def restore(self) -> None:
        """Puts back each copy that has more whole batches than its segment."""
        for segment, copy in self._copies().items():
            if copy.exists() and whole_bytes(copy) > whole_bytes(segment):
                remove_indexes(segment)
                with copy.open("rb") as source, segment.open("r+b") as target:
                    shutil.copyfileobj(source, target)
                    target.truncate()
                    target.flush()
                    os.fsync(target.fileno())
