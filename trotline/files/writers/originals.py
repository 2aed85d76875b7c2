"""Saves documents under safe names, and replaces no file."""

import hashlib
from pathlib import Path

from trotline.files.writers.markdown_names import safe_part
from trotline.files.writers.table import replacing
from trotline.schemas.errors import TrotlineError

_SHORT_HASH_LENGTH = 8


def save_original(folder: Path, name: str, body: bytes, sha256: str) -> None:
    """`name` ends in a document's extension. If other bytes have that name, it gains part of the hash."""
    stem, _, extension = name.rpartition(".")
    for mark in ("", f"~{sha256[:_SHORT_HASH_LENGTH]}", f"~{sha256}"):
        path = folder / f"{safe_part(stem)}{mark}.{extension}"
        if path.is_symlink():
            continue
        if not path.exists():
            with replacing(path) as file:
                file.write(body)
            return
        if path.is_file() and _sha256_of(path) == sha256:
            return
    raise TrotlineError(f"cannot save {name} in {folder}, since other files have all its names; move them")


def _sha256_of(path: Path) -> str:
    with path.open("rb") as file:
        return hashlib.file_digest(file, "sha256").hexdigest()
