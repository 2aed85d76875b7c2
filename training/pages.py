"""Labelled pages, and their split into folds."""

import lzma
import zlib
from pathlib import Path
from typing import Any

import msgspec

from trotline.schemas.errors import UsageError
from trotline.schemas.public import PageClass

FOLDS = 5
MADE = "made"  # the set of pages that training makes for itself


class Labelled(msgspec.Struct, kw_only=True):
    html: str
    eval_url: str
    site: str | None
    label: PageClass
    id: str = ""
    lang: str | None = None
    junk_kind: str | None = None
    source_label: str | None = None
    main_text: str | None = None
    fields: dict[str, Any] | None = None
    set: str = ""  # the name of its folder

    @property
    def fold(self) -> int:
        """A site's pages share one."""
        return zlib.crc32((self.site or self.id).encode()) % FOLDS


def load(folder: Path) -> list[Labelled]:
    pages, decoder = [], msgspec.json.Decoder(Labelled)
    for path in sorted(folder.glob("*/pages.jsonl.xz")):
        try:
            with lzma.open(path) as lines:
                pages += [
                    msgspec.structs.replace(decoder.decode(line), set=path.parent.name)
                    for line in lines
                    if line.strip()
                ]
        except (OSError, EOFError, lzma.LZMAError, ValueError) as error:
            raise UsageError(f"cannot read {path}: {error}; docs/model.md gives the format") from None
    if not pages:
        raise UsageError(f"{folder} has no */pages.jsonl.xz; docs/model.md gives the format")
    return pages
