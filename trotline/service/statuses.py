"""Each crawl's latest status and frontier previews, built up from the messages of the status topic."""

import msgspec

from trotline.agents.control.view import ControlView
from trotline.schemas.errors import BadMessage
from trotline.schemas.status import CrawlStatus, FrontierPreview, decode_status
from trotline.streams.kafka.cluster import Offsets
from trotline.streams.topics import Incoming


class CrawlStatusView:
    """Several readers of the topic may share one view, since it applies each message only once."""

    def __init__(self, partitions: int) -> None:
        # The view has the messages before these offsets.
        self.offsets: Offsets = dict.fromkeys(range(partitions), 0)
        self._statuses: dict[str, CrawlStatus] = {}  # By crawl id.
        self._previews: dict[tuple[str, int], FrontierPreview] = {}  # By crawl id and partition.

    def apply(self, message: Incoming) -> CrawlStatus | None:
        """Keeps what the message holds. Returns it if it is a crawl's status that the view did not have."""
        if message.offset < self.offsets[message.partition]:  # Another reader has applied it.
            return None
        self.offsets[message.partition] = message.offset + 1
        try:
            decoded = decode_status(message.value)
        except BadMessage:
            return None
        if isinstance(decoded, FrontierPreview):
            self._previews[decoded.crawl_id, decoded.partition] = decoded
            return None
        self._statuses[decoded.id] = decoded
        return decoded

    def status_of(self, crawl_id: str) -> CrawlStatus | None:
        return self._statuses.get(crawl_id)

    def statuses(self) -> dict[str, CrawlStatus]:
        """Returns each crawl's status by its id, oldest crawl first."""
        oldest_first = sorted(self._statuses.values(), key=lambda status: status.created_at)
        return {status.id: status for status in oldest_first}

    def previews_of(self, crawl_id: str) -> list[FrontierPreview]:
        """Returns the crawl's previews in the order of their partitions."""
        previews = [preview for preview in self._previews.values() if preview.crawl_id == crawl_id]
        return sorted(previews, key=lambda preview: preview.partition)


def current_crawls(statuses: dict[str, CrawlStatus], control_view: ControlView) -> list[CrawlStatus]:
    """Brings the statuses up to date with the control topic, and leaves out the deleted crawls.

    Workers publish the statuses, so those miss any command that came after the last worker stopped.
    """
    crawls = []
    for status in statuses.values():
        if status.id in control_view.deleted:
            continue
        if status.state == "finished":
            crawls.append(status)
        else:
            state = "paused" if status.id in control_view.paused else "running"
            crawls.append(msgspec.structs.replace(status, state=state))
    return crawls
