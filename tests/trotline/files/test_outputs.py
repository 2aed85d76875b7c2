"""The files that users get: JSON Lines, CSV, workbooks and Parquet."""

import csv
import os
import subprocess
import sys
from datetime import datetime
from pathlib import Path

import openpyxl
import orjson
import pyarrow.parquet
import pytest

from tests.support import approvals
from tests.support.driver import Driver
from tests.support.outputs import Said, record, write
from tests.support.pages import article
from trotline.agents.control.view import ControlView
from trotline.files.output_paths import check_destination, check_distinct
from trotline.files.outputs import open_records
from trotline.files.rows import Selection, parse_fields
from trotline.files.writers import parquet, workbook
from trotline.files.writers.table import Columns, open_spool
from trotline.schemas.errors import TrotlineError, UsageError
from trotline.streams.topics import Topic

A = "https://a.example.org/"
ENDINGS = [".jsonl", ".csv", ".xlsx", ".parquet"]


def rows_in(path):
    if path.suffix == ".jsonl":
        return [orjson.loads(line) for line in path.read_bytes().splitlines()]
    if path.suffix == ".parquet":
        return pyarrow.parquet.read_table(path).to_pylist()
    if path.suffix == ".csv":
        with path.open(encoding="utf-8-sig", newline="") as file:
            return list(csv.DictReader(file))
    rows = []
    for sheet in openpyxl.load_workbook(path):
        header, *values = sheet.values
        rows += [dict(zip(header, row, strict=True)) for row in values]
    return rows


def of_items(*fields):
    names = ["name", "price", "url", "never"]
    schema = approvals.schema(fields=[{"name": name, "selector": "b", "type": "text"} for name in names])
    return Selection(items=True, fields=fields, approvals=ControlView(approvals.approved(schema)).approvals)


PRODUCTS = [
    record("list"),
    record(
        "a", schema="shop@1", items=[{"price": 1305, "name": "罗盘", "url": "/x"}, {"name": "灯"}], title="T"
    ),
    record("b", schema="later@1", items=[{"price": -0.5, "tags": ["x", "y"]}], meta={"sku": "007"}),
]


@pytest.mark.parametrize("ending", ENDINGS)
def test_items_are_rows_with_a_column_for_each_field(tmp_path, ending):
    path = tmp_path / f"items{ending}"
    assert write(path, PRODUCTS * 2, of_items()) == []
    rows = rows_in(path)
    assert list(rows[0])[:6] == ["url", "fetched_at", "name", "price", "item.url", "never"]
    assert [row["url"][-1] for row in rows] == ["a", "a", "b"]
    assert [row["price"] for row in rows] == (
        ["1305", "", "-0.5"] if ending == ".csv" else [1305, None, -0.5]
    )
    assert rows[2]["tags"] in (["x", "y"], '["x","y"]')
    assert list(tmp_path.iterdir()) == [path]


@pytest.mark.parametrize("ending", ENDINGS)
def test_fields_choose_and_order_the_columns(tmp_path, ending):
    path = tmp_path / f"items{ending}"
    said = write(path, PRODUCTS, of_items(*parse_fields(["meta.sku， name", "title,extra.none"])))
    rows = rows_in(path)
    assert list(rows[0]) == ["meta.sku", "name", "title", "extra.none"]
    assert (rows[0]["name"], rows[0]["title"], rows[2]["meta.sku"]) == ("罗盘", "T", "007")
    assert said == ["--fields: no record has extra.none, so that column is empty."]


@pytest.mark.parametrize(
    ("selection", "error"),
    [
        (Selection(fields=("titel",)), "did you mean 'title'"),
        (Selection(fields=("sku",)), "meta.sku"),
        (Selection(items=True), "needs an approved schema"),
        (of_items("prise"), "did you mean 'price'"),
    ],
)
def test_a_column_that_no_row_can_have_is_refused(selection, error):
    with pytest.raises(UsageError, match=error):
        selection.check()


def test_a_table_of_no_items_says_why(tmp_path):
    (warning,) = write(tmp_path / "items.csv", [record("list")], of_items())
    assert "none of the 1 record has any" in warning


@pytest.mark.parametrize("ending", ENDINGS)
def test_an_old_file_is_replaced_only_by_a_record_and_with_a_notice(tmp_path, ending):
    path = tmp_path / f"pages{ending}"
    path.write_text("earlier\n")
    assert write(path, [], resumed="c") == [f"There is nothing to write, so {path} is left as it was."]
    assert path.read_text() == "earlier\n"
    assert write(path, [record("a")], resumed="c") == [f"Replacing {path}."]
    assert [row["id"] for row in rows_in(path)] == ["a"]


@pytest.mark.parametrize("ending", ENDINGS)
def test_no_records_give_an_empty_table(tmp_path, ending):
    write(tmp_path / f"pages{ending}", [])
    assert rows_in(tmp_path / f"pages{ending}") == []


def test_an_output_that_is_an_input_is_refused_under_any_name(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    Path("in.csv").write_text("url")
    Path("soft.csv").symlink_to("in.csv")
    Path("hard.csv").hardlink_to("in.csv")
    for name in ("in.csv", tmp_path / "in.csv", "soft.csv", "hard.csv"):
        with pytest.raises(UsageError, match="same file as that of --seeds"):
            check_distinct({"-o": Path(name)}, {"--seeds": "./in.csv"})
    with Path("in.csv").open() as redirected, pytest.raises(UsageError, match="--seeds"):
        monkeypatch.setattr(sys, "stdin", redirected)
        check_distinct({"-o": Path("in.csv")}, {"--seeds": "-"})
    with pytest.raises(UsageError, match="same file as that of -o"):
        check_distinct({"-o": Path("new.csv"), "--failures": tmp_path / "new.csv"}, {})


def test_a_resumed_file_is_repaired_and_holds_each_record_once(tmp_path):
    path = tmp_path / "pages.jsonl"
    write(path, map(record, "abac"))
    path.write_bytes(path.read_bytes()[:-9])
    assert write(path, map(record, "bcd"), resumed="c") == []
    assert [row["id"] for row in rows_in(path)] == ["a", "b", "c", "d"]


def test_csv_cells_stay_text(tmp_path):
    write(tmp_path / "pages.csv", [record("a", title="=HYPERLINK(1)", text='电池,\n"b"', meta={"lot": 7})])
    (row,) = rows_in(tmp_path / "pages.csv")
    assert row["title"] == "'=HYPERLINK(1)"
    assert row["text"] == '电池,\n"b"'
    assert row["meta"] == '{"lot":7}'
    assert (tmp_path / "pages.csv").read_bytes().startswith(b"\xef\xbb\xbf")


def test_a_workbook_has_text_as_text_and_numbers_as_numbers(tmp_path):
    texts = ["=1+1", "{=1+1}", "#N/A", "007", "<r><t>x</t></r>", "http://a.example/", " padded ", "=A1"]
    item = {text: text for text in texts} | {"n": 1.5, "yes": True, "long": 12345678901234567, "bad": "a\0b"}
    write(tmp_path / "items.xlsx", [record("a", schema="other@1", items=[item])], of_items())
    header, cells = openpyxl.load_workbook(tmp_path / "items.xlsx").active.iter_rows(min_col=3)
    assert {cell.data_type for cell in header} == {"s"}
    assert [(cell.value, cell.data_type) for cell in cells[:-1]] == [
        *[(text, "s") for text in texts],
        (1.5, "n"),
        (True, "b"),
        ("12345678901234567", "s"),
    ]


def test_a_workbook_has_a_column_for_each_of_the_seeds(tmp_path):
    write(tmp_path / "pages.xlsx", PRODUCTS)
    assert [row["meta.sku"] for row in rows_in(tmp_path / "pages.xlsx")] == [None, None, "007"]


def test_rows_past_excels_limit_go_on_further_sheets(tmp_path, monkeypatch):
    monkeypatch.setattr(workbook, "MAX_ROWS", 4)
    (warning,) = write(tmp_path / "pages.xlsx", map(record, range(7)))
    assert "spread over 3 sheets" in warning
    assert [row["id"] for row in rows_in(tmp_path / "pages.xlsx")] == list("0123456")


def test_columns_past_excels_limit_are_refused(tmp_path):
    item = dict.fromkeys(map(str, range(16_383)))
    with pytest.raises(TrotlineError, match="16,385 columns"):
        write(tmp_path / "items.xlsx", [record("a", items=[item])], of_items())
    assert list(tmp_path.iterdir()) == []


@pytest.mark.parametrize("ending", [".csv", ".xlsx"])
def test_cells_fit_excel_and_say_when_they_were_cut(tmp_path, ending):
    path = tmp_path / f"pages{ending}"
    (warning,) = write(path, [record("a", text="😀" * 20_000, items=[{"name": "电池"}] * 9000)])
    (row,) = rows_in(path)
    assert row["text"] == "😀" * 16_383
    assert str(row["truncated"]) == "True"
    assert "32,767" in warning
    assert 1000 < len(orjson.loads(row["items"])) < 9000


def test_parquet_is_complete_after_ctrl_c(tmp_path):
    path = tmp_path / "pages.parquet"
    driver = Driver({A: article(title="电池")}).seed(A, meta={"lot": 7}).run()
    with (
        pytest.raises(KeyboardInterrupt),
        open_records(check_destination(str(path)), Selection(), Said()) as output,
    ):
        output.write(message.value for message in driver.messages(Topic.RECORDS) * 2)
        raise KeyboardInterrupt
    (published,) = driver.records
    converted = {"meta": '{"lot":7}', "items": "[]", "json_ld": "[]", "extra": "{}", "attachments": "[]"}
    assert rows_in(path) == [
        published | converted | {"fetched_at": datetime.fromisoformat(published["fetched_at"])}
    ]


# Users' queries depend on these columns, in this order. Each of them may be null.
RELEASED_PARQUET_COLUMNS = [
    ("v", "int32"),
    ("id", "string"),
    ("crawl", "string"),
    ("crawl_id", "string"),
    ("url", "string"),
    ("depth", "int32"),
    ("fetched_at", "timestamp[ms, tz=UTC]"),
    ("status", "int32"),
    ("page_class", "string"),
    ("confidence", "double"),
    ("junk_kind", "string"),
    ("labelled_by", "string"),
    ("relevance", "double"),
    ("duplicate_of", "string"),
    ("title", "string"),
    ("author", "string"),
    ("published", "string"),
    ("language", "string"),
    ("canonical", "string"),
    ("json_ld", "string"),
    ("text", "string"),
    ("truncated", "bool"),
    ("schema", "string"),
    ("items", "string"),
    ("meta", "string"),
]


def large_records(count):
    return [record(number, text=os.urandom(5000).hex()) for number in range(count)]


@pytest.mark.parametrize("count", [0, 3])
def test_parquet_keeps_the_released_columns_and_types(tmp_path, count):
    write(tmp_path / "pages.parquet", large_records(count))
    table = pyarrow.parquet.read_table(tmp_path / "pages.parquet")
    columns = [(field.name, str(field.type)) for field in table.schema]
    versions = [("change", "string"), ("version", "int32"), ("run", "int32"), ("content_hash", "string")]
    documents = [("attachments", "string"), ("file", "string"), ("rendered", "bool")]
    added = [(name, "string") for name in ("page_id", "requested_url", "found_on", "content_type", "extra")]
    assert columns == [*RELEASED_PARQUET_COLUMNS, ("selected", "bool"), *added, *versions, *documents]
    assert all(field.nullable for field in table.schema)
    assert table["title"].to_pylist() == [None] * count


def test_a_parquet_column_of_mixed_values_loses_none(tmp_path):
    items = [{"price": 5}, {"price": "on request"}]
    write(tmp_path / "items.parquet", [record("a", items=items)], of_items())
    assert [row["price"] for row in rows_in(tmp_path / "items.parquet")] == ["5", "on request"]


def test_parquet_is_written_in_compressed_row_groups(tmp_path, monkeypatch):
    monkeypatch.setattr(parquet, "_BATCH_BYTES", 100_000)
    write(tmp_path / "pages.parquet", large_records(95))
    file = pyarrow.parquet.ParquetFile(tmp_path / "pages.parquet")
    groups = [file.metadata.row_group(index) for index in range(file.num_row_groups)]
    assert [group.num_rows for group in groups] == [10] * 9 + [5]
    assert {group.column(0).compression for group in groups} == {"ZSTD"}
    assert file.read()["id"].to_pylist() == [str(number) for number in range(95)]


@pytest.mark.skipif(not os.access("/dev/full", os.W_OK), reason="needs /dev/full")
class TestFullDisk:
    @pytest.mark.parametrize("ending", [".jsonl", ".csv"])
    def test_it_is_named(self, tmp_path, ending):
        (tmp_path / f"pages{ending}").symlink_to("/dev/full")
        with pytest.raises(TrotlineError, match="the disk is full"):
            write(tmp_path / f"pages{ending}", large_records(1))

    def test_parquet_passes_the_error_on_without_a_panic(self, tmp_path, capfd):
        with (
            open_spool(tmp_path, Columns(("text",))) as spool,
            Path("/dev/full").open("wb", buffering=0) as full,
        ):
            spool.add({"text": "a"})
            with pytest.raises(OSError, match="No space"):
                parquet.write_table(full, spool, print)
        assert capfd.readouterr().err == ""


def test_a_failure_while_writing_keeps_the_earlier_file(tmp_path, monkeypatch):
    def fail(*args, **kwargs):
        raise RuntimeError("cannot encode")

    monkeypatch.setattr(parquet, "write_parquet", fail)
    path = tmp_path / "pages.parquet"
    path.write_text("earlier")
    with pytest.raises(RuntimeError, match="cannot encode"):
        write(path, large_records(3))
    assert [each.read_text() for each in tmp_path.iterdir()] == ["earlier"]


def test_writing_parquet_does_not_import_pyarrow(tmp_path):
    """Only the tests have pyarrow, so a plain install must do without it."""
    program = """
import sys
from tests.support.outputs import record, write

write(sys.argv[1], [record(0)])
assert "pyarrow" not in sys.modules
"""
    path = tmp_path / "pages.parquet"
    subprocess.run([sys.executable, "-c", program, path], cwd=Path(__file__).parents[3], check=True)
    assert [row["id"] for row in rows_in(path)] == ["0"]
