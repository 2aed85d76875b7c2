"""What the dashboard's server keeps from one request to the next."""

from pathlib import Path

from trotline.dashboard.change_index import ChangeIndexes
from trotline.dashboard.downloads.download import Downloads
from trotline.monitor.monitor import Monitor


class Dashboard:
    def __init__(self, monitor: Monitor, scratch_folder: Path) -> None:
        """A download that is not written row by row waits in `scratch_folder`."""
        self.monitor = monitor
        self.pipeline = monitor.pipeline
        self.change_indexes = ChangeIndexes()
        self.downloads = Downloads(scratch_folder)
        # The control topic has a crawl's name only once a worker has read its first seed.
        self.seeded_names: set[str] = set()
