"""Turns a record into the rows that --only, --items and --fields ask for."""

import re
from collections.abc import Iterable, Iterator, Sequence
from dataclasses import dataclass, field
from typing import Any

from trotline.agents.control.approvals import Approvals, ProposalState
from trotline.files.search import record_has_words
from trotline.files.versions import run_of
from trotline.files.writers.table import Columns, ColumnType, Row
from trotline.schemas.errors import UsageError, did_you_mean
from trotline.schemas.proposals import SchemaContent
from trotline.schemas.public import File, Record

_RECORD_FIELDS = Record.__struct_fields__
_RECORD_TYPES: dict[str, ColumnType] = {
    **dict.fromkeys(_RECORD_FIELDS, "text"),
    "v": "int32",
    "depth": "int32",
    "status": "int32",
    "fetched_at": "timestamp",
    "confidence": "float",
    "relevance": "float",
    "version": "int32",
    "run": "int32",
    "truncated": "bool",
    "selected": "bool",
    "rendered": "bool",
}
# A key of one of these is named as in "meta.sku".
_OBJECT_FIELDS = ("meta", "extra")
_FILE_COLUMNS = tuple(f"file.{name}" for name in File.__struct_fields__)
# Each item's row starts with these fields of its page. An item's own field of that name is "item.url".
_PAGE_COLUMNS = ("url", "fetched_at")
_ITEM_PREFIX = "item."
_FRONT_MATTER = ("url", "title", "author", "published", "language", "page_class", "fetched_at", "page_id")
_COMMA = re.compile("[,，、]")

FAILURE_COLUMNS = Columns(
    names=(
        "url",
        "state",
        "reason",
        "detail",
        "status",
        "tries",
        "found_on",
        "final_url",
        "page_id",
        "meta",
    ),
    types={"status": "int32", "tries": "int32"},
    spread=("meta",),
)


def parse_fields(given: Iterable[str]) -> tuple[str, ...]:
    names = [name.strip() for text in given for name in _COMMA.split(text)]
    if names and not any(names):
        raise UsageError("--fields names no column; write it like url,title,text")
    return tuple(dict.fromkeys(filter(None, names)))


def _item_column(name: str) -> str:
    return _ITEM_PREFIX + name if name in _PAGE_COLUMNS else name


def _columns_of(schema: ProposalState) -> list[str]:
    content = schema.proposal.content
    assert isinstance(content, SchemaContent)
    specs = [*(content.schema.get("baseFields") or []), *content.schema["fields"]]
    return [_item_column(spec["name"]) for spec in specs]


def _record_value(record: dict[str, Any], name: str) -> Any:
    parent, dot, key = name.partition(".")
    if name in _FILE_COLUMNS or (dot and parent in _OBJECT_FIELDS):
        return (record.get(parent) or {}).get(key)
    return record.get(name)


def _is_of_record(name: str) -> bool:
    parent, dot, _ = name.partition(".")
    return name in (*_RECORD_FIELDS, *_FILE_COLUMNS) or (bool(dot) and parent in _OBJECT_FIELDS)


@dataclass
class Selection:
    only: str | None = None
    items: bool = False
    fields: tuple[str, ...] = ()
    words: str = ""  # Only the records that have all of these.
    run: int | None = None
    latest: bool = False  # Only each page's last record, unless it is gone.
    # The schemas, which name the items' columns. It may gain more while a crawl runs.
    approvals: Approvals = field(default_factory=Approvals)
    _columns_by_version: dict[str, list[str]] = field(default_factory=dict)
    _filled_fields: set[str] = field(default_factory=set)

    @property
    def is_whole_records(self) -> bool:
        return not any((self.only, self.items, self.fields, self.words, self.run, self.latest))

    def _schemas(self) -> list[ProposalState]:
        """Returns those that were ever approved, since older records may have their items."""
        proposals = self.approvals.proposals.values()
        return [
            each for each in proposals if each.version and isinstance(each.proposal.content, SchemaContent)
        ]

    def _item_columns(self) -> list[str]:
        return list(dict.fromkeys(name for schema in self._schemas() for name in _columns_of(schema)))

    def check(self) -> None:
        """Refuses a column that no row can have. For items, `approvals` must have been read first."""
        item_columns = self._item_columns()
        if self.items and not item_columns:
            raise UsageError(
                "--items needs an approved schema, and there is none; make one with `trotline schema draft`, "
                "and then `trotline approve` it"
            )
        known = [*item_columns, *_RECORD_FIELDS] if self.items else _RECORD_FIELDS
        for name in self.fields:
            if name not in known and not _is_of_record(name):
                raise UsageError(_unknown_field(name, known, item_columns if self.items else []))

    def columns(self) -> Columns:
        if self.fields:
            item_columns = self._item_columns() if self.items else []
            types = {name: each for name, each in _RECORD_TYPES.items() if name not in item_columns}
            return Columns(self.fields, types=types)
        if self.items:
            return Columns(_PAGE_COLUMNS, may_grow=True, types={"fetched_at": "timestamp"})
        return Columns(_RECORD_FIELDS, types=_RECORD_TYPES, spread=_OBJECT_FIELDS)

    def takes(self, record: dict[str, Any]) -> bool:
        is_of_class = not self.only or record["page_class"] == self.only
        is_of_run = not self.run or run_of(record) == self.run
        return is_of_class and is_of_run and record_has_words(record, self.words)

    def rows_of(self, record: dict[str, Any]) -> Iterator[Row]:
        if not self.takes(record):
            return
        if not self.items:
            yield self._chosen(record, {}) if self.fields else record
            return
        for item in record["items"]:
            row = {name: record[name] for name in _PAGE_COLUMNS}
            row |= dict.fromkeys(self._columns_of_version(record["schema"]))
            row |= {_item_column(name): value for name, value in item.items()}
            yield self._chosen(record, row) if self.fields else row

    def front_matter_of(self, record: dict[str, Any]) -> Row:
        if self.fields:
            return self._chosen(record, {})
        front_matter = {name: record.get(name) for name in _FRONT_MATTER}
        for name in ("duplicate_of", "truncated", "file", "attachments", *_OBJECT_FIELDS):
            if record.get(name):
                front_matter[name] = record[name]
        return front_matter

    def _columns_of_version(self, version: str) -> list[str]:
        if version not in self._columns_by_version:
            schemas = [schema for schema in self._schemas() if schema.version == version]
            self._columns_by_version[version] = _columns_of(schemas[0]) if schemas else []
        return self._columns_by_version[version]

    def _chosen(self, record: dict[str, Any], item_row: Row) -> Row:
        row = {
            name: item_row[name] if name in item_row else _record_value(record, name) for name in self.fields
        }
        self._filled_fields.update(name for name, value in row.items() if value is not None)
        return row

    def unfilled_fields(self) -> list[str]:
        """Returns the fields that could not be checked beforehand, and that no row has had."""
        return [name for name in self.fields if "." in name and name not in self._filled_fields]


def _unknown_field(name: str, known: Sequence[str], item_columns: list[str]) -> str:
    error = f"--fields: there is no field {name!r}{did_you_mean(name, known)}. "
    if item_columns:
        error += f"The schemas have {', '.join(item_columns)}. "
    else:
        error += "A schema's fields need --items. "
    return error + f"A seed table's column is named like meta.{name}, and a plug-in's field like extra.{name}"
