"""The home folder, which holds the local broker's data, the workers' local stores, and their log."""

import secrets
import socket
from pathlib import Path

from trotline.schemas.errors import BadMessage, UsageError
from trotline.schemas.migrations import HOME_FORMAT
from trotline.schemas.wire import Decoder, Versioned, digest, dump
from trotline.streams.local.locks import lock


class _Identity(Versioned, kw_only=True):
    """The contents of home.json. Its version is that of the whole folder's layout."""

    v: int = HOME_FORMAT.version
    id: str


class Home:
    def __init__(self, path: Path) -> None:
        self.path = path.expanduser().absolute()
        self.kafka = self.path / "kafka"
        self.log = self.path / "workers.log"
        self._identity_file = self.path / "home.json"

    @property
    def exists(self) -> bool:
        return self._identity_file.exists()

    @property
    def id(self) -> str:
        """A random id, which is chosen when the home is created."""
        decode = Decoder[_Identity]([_Identity], HOME_FORMAT)
        try:
            identity = decode(self._identity_file.read_bytes())
        except BadMessage as error:
            raise UsageError(
                f"cannot open the home {self.path}: {self._identity_file.name}: {error}"
            ) from None
        return identity.id

    @property
    def member(self) -> str:
        """What its workers' names in the consumer group begin with. A copy of the folder gets another."""
        return digest(self.id, socket.gethostname(), self.path.resolve(), size=6)

    def workers(self, prefix: str) -> Path:
        """Returns the folder for the locks and local stores of the workers of this topic prefix."""
        return self.path / "workers" / prefix

    def charts(self, prefix: str) -> Path:
        """Returns the file that keeps the history of the dashboard's charts for this topic prefix."""
        return self.path / "charts" / f"{prefix}.sqlite"

    def create(self) -> None:
        """Creates the home unless it exists, and replaces a damaged home.json."""
        try:
            if not self.path.exists():
                self.path.mkdir(mode=0o700, parents=True, exist_ok=True)
                (self.path / ".gitignore").write_text("*\n")
            with lock(self.path / "home.lock"):
                if not self._has_identity():
                    self._write_new_identity()
            _ = self.id  # Reading it refuses a home whose layout is from a later release.
        except OSError as error:
            raise UsageError(
                f"cannot use {self.path} as the home: {error.strerror}; choose another --home"
            ) from None

    def _has_identity(self) -> bool:
        """Every release begins the file with its version, so a file that does not is damaged."""
        return self.exists and self._identity_file.read_bytes().startswith(b'{"v":')

    def _write_new_identity(self) -> None:
        """It is written under another name and then renamed, so that nobody reads half of it."""
        identity = _Identity(id=secrets.token_hex(6))
        temporary = self.path / "home.json.new"
        temporary.write_bytes(dump(identity))
        temporary.replace(self._identity_file)
