"""The text of a PDF: its paragraphs, tables and links."""

import pytest

import trotline
from tests.support.files import PICTURE, column, pdf, text_at
from trotline.agents.reader.files.pdf import parser

URL = "https://a.example/files/fees.pdf"
FIRST = ("The board met in the customs", "house to settle the new moor-", "ing fees.")
SECOND = ("Work on the north quay begins", "once the survey is complete.")
ROWS = [(f"Boat {number}", "North quay", f"{number}.50", "paid") for number in range(8)]


def read(*pages, text="main", **properties):
    return trotline.read_page(pdf(*pages, **properties), URL, text=text)


def test_lines_are_joined_into_paragraphs_and_columns_stay_apart():
    page = read(column(*FIRST) + column(*SECOND, x=320))
    assert page.text.split("\n\n") == [
        "The board met in the customs house to settle the new mooring fees.",
        "Work on the north quay begins once the survey is complete.",
    ]


def test_chinese_lines_are_joined_without_spaces():
    page = read(column("各有关单位请于本月底之前提交申报", "材料并加盖公章。", "逾期不予受理。"))
    assert page.text == "各有关单位请于本月底之前提交申报材料并加盖公章。\n\n逾期不予受理。"
    assert page.language == "zh"


def test_a_paragraph_runs_on_past_page_numbers_and_headers():
    lines = ["The board met in the customs", "house to settle the fees and", "agreed on all of them there."]
    pages = [
        text_at(50, 770, "Minutes") + column(line) + text_at(300, 30, f"- {number} -")
        for number, line in enumerate(lines, 1)
    ]
    assert read(*pages).text == f"Minutes\n\n{' '.join(lines)}"


@pytest.mark.parametrize("is_by_column", [False, True])
def test_a_table_comes_row_by_row_however_it_is_stored(is_by_column):
    places = [(row, cell) for row in range(len(ROWS)) for cell in range(4)]
    places.sort(key=lambda place: place[is_by_column])
    commands = "".join(text_at(50 + 120 * cell, 700 - 14 * row, ROWS[row][cell]) for row, cell in places)
    assert read(commands).text.splitlines() == [" | ".join(row) for row in ROWS]


def test_an_empty_cell_keeps_its_column():
    cells = [(0, 0, "Boat"), (1, 0, "Quay"), (2, 0, "Fee"), (0, 1, "Tern"), (2, 1, "12")]
    page = read("".join(text_at(50 + 120 * x, 700 - 14 * y, text) for x, y, text in cells))
    assert page.text.splitlines()[1] == "Tern |  | 12"


@pytest.mark.parametrize(
    ("stated", "title"),
    [
        ("Fees for 2019", "Fees for 2019"),
        ("Microsoft Word - a.doc", "Harbour fees"),
        ("Untitled-1", "Harbour fees"),
    ],
)
def test_the_stated_title_counts_only_if_it_is_a_real_one(stated, title):
    page = read(text_at(50, 740, "Harbour fees", size=20) + column(*FIRST), title=stated, text="markdown")
    assert (page.title, page.author, page.published) == (title, "Harbour board", "2019-03-04")
    assert page.text.startswith("# Harbour fees\n\nThe board")


def test_markup_in_the_text_stays_text():
    assert (
        read(column("<script>a & b</script>"), text="html").text
        == "<p>&lt;script&gt;a &amp; b&lt;/script&gt;</p>"
    )


def test_links_and_spelled_out_addresses_are_found():
    page = read(column("See https://b.example/tides."), link="../forms/a.docx")
    assert [link.url for link in page.links] == ["https://a.example/forms/a.docx", "https://b.example/tides"]
    assert [each.name for each in page.attachments] == ["a.docx"]


def test_pages_that_are_scanned_or_past_the_limit_are_owned_up_to(monkeypatch):
    assert not read(column(*FIRST), column(*SECOND)).truncated
    assert read(column(*FIRST), PICTURE).truncated
    monkeypatch.setattr(parser, "MAX_PAGES", 1)
    page = read(column(*FIRST), column(*SECOND))
    assert (page.truncated, page.file.pages, "quay" in page.text) == (True, 2, False)


def test_a_turned_page_reads_like_an_upright_one():
    turned = pdf("0 1 -1 0 800 0 cm " + column(*FIRST)).replace(
        b"/MediaBox [0 0 600 800]", b"/Rotate 90".ljust(23)
    )
    assert trotline.read_page(turned).text == read(column(*FIRST)).text


def test_the_hash_is_the_same_in_every_text_mode():
    pages = [read(column(*FIRST), text=mode) for mode in ("main", "markdown", "html", "body", "none")]
    assert len({page.content_hash for page in pages}) == 1
    assert (pages[3].text, pages[4].text) == (pages[0].text, None)
    assert read(column(*SECOND)).content_hash != pages[0].content_hash
