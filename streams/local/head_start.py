"""What one start of Kafka leaves in the cache to speed up the next: an empty data folder, and its classes."""

import base64
import contextlib
import re
import shutil
import uuid
from pathlib import Path

from trotline.schemas.wire import digest
from trotline.streams.local.jars import Kafka, cache_folder

_IDS = re.compile(r"^(cluster|directory)\.id=.*", re.MULTILINE)


def new_id() -> str:
    """Kafka takes one that starts with a dash for an option."""
    return "A" + base64.urlsafe_b64encode(uuid.uuid4().bytes).decode().rstrip("=")[1:]


class HeadStart:
    def __init__(self, kafka: Kafka) -> None:
        self._java = kafka.java
        name = digest(kafka.java, kafka.java.stat().st_mtime, *sorted(kafka.jars.iterdir()), size=6)
        self._folder = cache_folder() / f"start-{name}"
        self._classes = self._folder / "classes.jsa"
        self._draft = self._folder / f"draft-{uuid.uuid4().hex}"

    def fill(self, data: Path) -> bool:
        """Gives the folder what formatting would, with ids of its own. Returns False if it cannot."""
        try:
            meta = (self._folder / "data/meta.properties").read_text()
            shutil.copytree(
                self._folder / "data", data, dirs_exist_ok=True, ignore=lambda *_: ["meta.properties"]
            )
        except (OSError, ValueError):
            return False
        (draft := data / "meta.new").write_text(_IDS.sub(lambda key: f"{key[1]}.id={new_id()}", meta))
        draft.replace(data / "meta.properties")
        return True

    def keep(self, data: Path) -> None:
        """`data` has just been formatted."""
        with contextlib.suppress(OSError):
            shutil.copytree(data, self._draft).rename(self._folder / "data")
        shutil.rmtree(self._draft, ignore_errors=True)

    def java_options(self) -> list[str]:
        if self._classes.exists():  # Java passes over one that does not fit
            return [f"-XX:SharedArchiveFile={self._classes}", "-XX:+VerifySharedSpaces"]
        can_archive = self._folder.is_dir() and (self._java.parents[1] / "lib/server/classes.jsa").exists()
        return [f"-XX:ArchiveClassesAtExit={self._draft}"] * can_archive

    def after_exit(self, *, was_clean: bool) -> None:
        with contextlib.suppress(OSError):
            if was_clean:
                self._draft.replace(self._classes)
            self._draft.unlink()
