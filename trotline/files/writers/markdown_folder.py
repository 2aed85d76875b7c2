"""Writes a Markdown file for each page, and touches no file that it did not write.

Each file ends its front matter with a checksum of its URL and the rest of its contents. So a file shows by
itself whether it is ours and unedited, and no list of files can go out of date.
"""

import re
from pathlib import Path, PurePosixPath
from typing import Any

import orjson

from trotline.agents.reader.html.writing.escaping import as_paragraph, escaped
from trotline.agents.web.urls import split
from trotline.files.writers.markdown_names import names_for
from trotline.files.writers.table import Row, replacing
from trotline.formatting import counted
from trotline.schemas.errors import TrotlineError
from trotline.schemas.wire import MAX_MESSAGE_BYTES, digest

_CHECKSUM_LINE = re.compile(r'^checksum: "([0-9a-f]{16})"\n(?=---\n)', re.MULTILINE)
_PLAIN_KEY = re.compile(r"[a-z_][\w.]*")
# JSON is YAML, but for these characters, which YAML forbids or takes for line breaks.
_NOT_YAML = re.compile("[\x7f-\x9f\u2028\u2029\ufeff\ufffe\uffff]")


def _as_yaml(value: Any) -> str:
    return _NOT_YAML.sub(lambda match: f"\\u{ord(match[0]):04x}", orjson.dumps(value).decode())


def as_markdown(plain_text: str) -> str:
    """Keeps text that was not read as Markdown from acting as Markdown or HTML."""
    lines = [line.strip() for line in plain_text.splitlines()]
    return "\n\n".join(as_paragraph(escaped(line)) for line in lines if line)


def _checksum(url: str, contents: str) -> str:
    return digest(split(url).key, contents, size=8)


def _file_contents(url: str, front_matter: Row, text: str) -> str:
    head = "---\n"
    for name, value in front_matter.items():
        key = name if _PLAIN_KEY.fullmatch(name) else _as_yaml(name)
        head += f"{key}: {_as_yaml(value)}\n"
    # Git may change the line endings, so the checksum must not depend on them.
    body = text.replace("\r\n", "\n").replace("\r", "\n").rstrip()
    tail = f"---\n\n{body}\n"
    return f'{head}checksum: "{_checksum(url, head + tail)}"\n{tail}'


def _is_ours(path: Path, url: str) -> bool:
    if not path.is_file() or path.stat().st_size > 2 * MAX_MESSAGE_BYTES:
        return False
    contents = path.read_text(encoding="utf-8", errors="replace")
    line = _CHECKSUM_LINE.search(contents)
    return line is not None and line[1] == _checksum(url, contents[: line.start()] + contents[line.end() :])


class MarkdownFolder:
    def __init__(self, root: Path) -> None:
        self._root = root
        self.replaced_files = 0
        self.removed_files = 0
        self._diverted_files = 0
        self._first_diversion = ""

    def write(self, url: str, front_matter: Row, text: str) -> None:
        contents = _file_contents(url, front_matter, text).encode()
        path = self._path_for(url)
        if path.exists():
            if path.read_bytes() == contents:
                return
            self.replaced_files += 1
        path.parent.mkdir(parents=True, exist_ok=True)
        with replacing(path) as file:
            file.write(contents)

    def remove(self, url: str) -> None:
        for name in names_for(url):
            path = self._root / name
            if self._is_usable(name, url) and path.exists():
                path.unlink()
                self.removed_files += 1

    def _path_for(self, url: str) -> Path:
        names = names_for(url)
        usable = [name for name in names if self._is_usable(name, url)]
        if not usable:
            raise TrotlineError(
                f"cannot write {url}: {self._root / names[0]} and its other names are taken by files that "
                "Trotline did not write, or that were edited; move them, and run the command again"
            )
        # A page stays where an earlier run has put it.
        name = next((name for name in usable if (self._root / name).exists()), usable[0])
        if name != names[0] and names[0] not in usable:
            self._diverted_files += 1
            self._first_diversion = self._first_diversion or f"{name}, in place of {names[0]}"
        return self._root / name

    def _is_usable(self, name: PurePosixPath, url: str) -> bool:
        # A symbolic link could lead out of the folder.
        for folder in name.parents[:-1]:
            path = self._root / folder
            if path.is_symlink() or (path.exists() and not path.is_dir()):
                return False
        path = self._root / name
        return not path.is_symlink() and (not path.exists() or _is_ours(path, url))

    @property
    def warning(self) -> str | None:
        if not self._diverted_files:
            return None
        return (
            f"Wrote {counted(self._diverted_files, 'page')} under another name, such as "
            f"{self._first_diversion}. That is edited or is something else, and was not touched."
        )
