"""What the dashboard and the exporter tell each other."""

from typing import Literal

from msgspec import Struct, field

from trotline.streams.kafka.address import Address

Contents = Literal["records", "items", "failures"]
FileFormat = Literal["jsonl", "csv", "xlsx"]


class ExportJob(Struct, kw_only=True):
    """It holds the broker's password, so it goes through a pipe and not in arguments."""

    address: Address
    crawl_id: str
    contents: Contents
    format: FileFormat
    only: str  # A page class, or the state of a failure. If it is empty, all are written.
    words: str
    latest: bool


class ExportReport(Struct, kw_only=True):
    rows: int = 0
    warnings: list[str] = field(default_factory=list)
    error: str | None = None

    def say(self, text: str) -> None:
        """The writers call this only when they replace or remove a file, which a download never does."""

    def warn(self, text: str | None) -> None:
        if text:
            self.warnings.append(text)
