"""Office files, the files that only have their names, and files that give no text."""

import hashlib
from pathlib import Path

import office_oxide
import pytest

from tests.support.files import PICTURE, archive, column, old_workbook, pdf, text_at, word, workbook
from trotline.agents.reader.files import containers, page
from trotline.agents.reader.files.contents import BadFile
from trotline.agents.reader.formats.base import Document
from trotline.schemas.fetches import ReadOptions

ROWS = [("船名", "费用"), ("海燕", "12")]
TABLE = "船名 | 费用\n海燕 | 12"
HTML_TABLE = "<table><tr><td>船名<td>费用<tr><td>海燕<td>12</table>"
# LibreOffice has saved it from the same text as the .docx below.
OLD_WORD = Path(__file__).with_name("notice.doc").read_bytes()


def read(body, name="a.doc", link_text="", **options):
    document = Document("https://a.example/get", ReadOptions(**options), "", "utf-8", body)
    return page.read_file(document, name, link_text)


@pytest.mark.parametrize("body", [word("泊位通知", "请按时缴费。", rows=ROWS), OLD_WORD], ids=["docx", "doc"])
def test_word_files(body):
    notice = read(body, about=("缴费",)).page
    assert (notice.title, notice.text) == ("泊位通知", f"泊位通知\n\n请按时缴费。\n\n{TABLE}")
    assert (notice.page_class, notice.relevance > 0) == ("content", True)
    assert (notice.file.bytes, notice.file.sha256) == (len(body), hashlib.sha256(body).hexdigest())
    assert "| 海燕 | 12 |" in read(body, text="markdown").page.text


@pytest.mark.parametrize(
    ("body", "media_type"),
    [
        (workbook(ROWS), "application/vnd.openxmlformats-officedocument.spreadsheetml.sheet"),
        (old_workbook(ROWS), "application/vnd.ms-excel"),
        (f"<meta charset=gbk>{HTML_TABLE}".encode("gbk"), "text/html"),
        (f"MIME-Version: 1.0\nContent-Type: text/html; charset=utf-8\n\n{HTML_TABLE}".encode(), "text/html"),
        ("船名\t费用\r\n海燕\t12\r\n".encode("utf-16"), "text/html"),
    ],
    ids=["xlsx", "xls", "html", "web archive", "tabs"],
)
def test_the_bytes_decide_the_format(body, media_type):
    table = read(body, "fees.xls")
    assert (table.page.text.removeprefix("Fees\n\n"), table.media_type) == (TABLE, media_type)


def test_a_short_notice_in_html_is_no_error_page():
    assert read("<html><h1>通知</h1><p>请于本月底之前提交材料。".encode()).page.title == "通知"


def test_slides_and_rich_text(tmp_path):
    office_oxide.create_from_markdown("# Tides\n\nHigh at noon.", "pptx", tmp_path / "a.pptx")
    slides = read((tmp_path / "a.pptx").read_bytes()).page
    assert (slides.text, slides.file.pages) == ("Tides\n\nHigh at noon.", 1)
    assert read(rb"{\rtf1\ansi\ansicpg936 \'cd\'a8\'d6\'aa\par Fees}").page.text == "通知\n\nFees"


def test_a_long_sheet_keeps_every_row_up_to_the_limit_on_text(monkeypatch):
    body = workbook([(number, number / 4) for number in range(26_000)])
    whole = read(body).page
    assert whole.text.split().count("|") == 26_000
    assert (whole.text.endswith("\n25999 | 6499.75"), whole.truncated) == (True, False)
    monkeypatch.setattr(page, "MAX_TEXT_BYTES", 1000)
    cut = read(body).page
    assert (cut.truncated, len(cut.text)) == (True, 1000)


@pytest.mark.parametrize(
    ("name", "link_text", "expected"),
    [
        ("W020260101.xls", "附件2：收费表.xls", ("W020260101.xls", "附件2：收费表")),
        ("收费表.xls", "点击下载", ("收费表.xls", "收费表")),
        ("download.jsp", "收费表", ("收费表.xls", "收费表")),
    ],
)
def test_a_file_without_a_title_takes_its_links_text_or_its_name(name, link_text, expected):
    table = read(old_workbook(ROWS), name, link_text).page
    assert (table.file.name, table.title) == expected


_BAD_FILES = {
    "a scan": (pdf(PICTURE), "scanned"),
    "a scan with a scanner's mark": (pdf(PICTURE + " " + text_at(9, 9, "Scanned with an app")), "scanned"),
    "a blank PDF": (pdf(""), "empty-file"),
    "a locked PDF": (pdf(column("Fees"), is_locked=True), "locked"),
    "a cut PDF": (pdf(column("Fees"))[:-200], "cut-short"),
    "a broken PDF": (b"%PDF-1.4 nothing %%EOF", "damaged"),
    "a cut .docx": (word("Fees")[:-200], "cut-short"),
    "a cut .xls": (old_workbook(ROWS * 500)[:-3000], "cut-short"),
    "a cut .doc": (OLD_WORD[:-3000], "cut-short"),
    "a broken .docx": (archive({"word/document.xml": "x"}), "damaged"),
    "an empty workbook": (workbook([]), "empty-file"),
    "an archive": (archive({"a.txt": "x"}), "unknown-format"),
    "an error in JSON": (b'{"error": "no such file"}', "unknown-format"),
    "an error page": (
        b"<html><title>404 Not Found</title><h1>Not Found</h1><p>No such file.",
        "unknown-format",
    ),
    "no bytes": (b"", "empty-file"),
}


@pytest.mark.parametrize("case", _BAD_FILES)
def test_a_bad_file_gets_its_own_reason(case):
    body, kind = _BAD_FILES[case]
    with pytest.raises(BadFile) as raised:
        read(body)
    assert raised.value.failure.kind == kind


def test_a_file_that_unpacks_past_the_limit_is_refused(monkeypatch):
    monkeypatch.setattr(containers, "MAX_UNPACKED_BYTES", 1 << 20)
    with pytest.raises(BadFile, match="unpacks to more than the limit of 1 MiB"):
        read(archive({"word/document.xml": " " * (2 << 20)}))
