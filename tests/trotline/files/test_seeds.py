"""Seed lists as people save them, and the ranges in seeds."""

import datetime

import openpyxl
import orjson
import pytest

from trotline.agents.intake.seeds import parse_seed
from trotline.files.seeds import MAX_SEEDS_FROM_RANGES, SeedList, read_seed_file
from trotline.schemas.errors import UsageError

A = "https://a.example.org/"
B = "https://b.example.org/?ids=1,2"
SEED_FILES = {
    "a list": f"# news\n{A}\n\n  {B}  # this one too\n".encode(),
    "from Notepad": f"{A}\r\n{B}\r\n".encode("utf-16"),
    "no scheme": b"a.example.org\nb.example.org/?ids=1,2",
    "CSV": f'name,URL\nfirst,{A}\n"second, too","{B}"\n'.encode("utf-8-sig"),
    "semicolons and a title": f"Sites;\n;\nname;link\nfirst;{A}\nsecond;{B}\n".encode(),
    "formulas that failed": f"n;url\n#N/A;{A}\n#DIV/0!;{B}\n#{A}\n".encode(),
    "a tab in a cell": f'name,url\nfirst\tone,{A}\nsecond,"{B}"\n'.encode(),
    "Chinese Excel": f"名称\t网址\n电池\t{A}\n能源\t{B}\n".encode("gbk"),
    "two columns of URLs": f"found on\turl\nhttps://x.example.org/\t{A}\nhttps://y.example.org/\t{B}".encode(),
}


@pytest.mark.parametrize("content", SEED_FILES.values(), ids=SEED_FILES)
def test_seed_files_as_people_save_them(tmp_path, content):
    path = tmp_path / "seeds"
    path.write_bytes(content)
    found = read_seed_file(str(path))
    assert found.urls == [A, B]
    assert found.problems == []


def test_seeds_in_a_workbook(tmp_path):
    book = openpyxl.Workbook()
    for row in (["No.", "网址"], [1, A], [2, B]):
        book.active.append(row)
    book.save(tmp_path / "seeds.xlsx")
    assert read_seed_file(str(tmp_path / "seeds.xlsx")).urls == [A, B]


def test_bad_lines_are_reported_by_number_and_the_rest_kept(tmp_path):
    path = tmp_path / "seeds"
    path.write_text(f"{A}\nftp://files.example.org/\nhttp://\n{B}\n")
    found = read_seed_file(str(path))
    assert found.urls == [A, B]
    assert [problem.split(":")[0] for problem in found.problems] == [f"{path}, line 2", f"{path}, line 3"]


@pytest.fixture
def read(tmp_path):
    def read(text, encoding="utf-8"):
        path = tmp_path / "seeds"
        path.write_bytes(text.encode(encoding))
        return read_seed_file(str(path))

    return read


@pytest.mark.parametrize(
    ("line", "url"),
    [
        (f"1;{A};Teil 1, gut", A),
        (f"{A};Teil 1, gut", A),
        (f"1,5;{B};2,5", B),
        (f"1;{B};a,b", B),
        (f'1,"{B}",a; b', B),
        (f"1|{B}|a", B),
        (f"Teil 1, gut\t{B}", B),
        (f"电池，{B}，a, b", B),
        (f"{A}  # a note, too", A),
        (f"{B}  # a note", B),
        (f'"{A}@48.1,11.5"', f"{A}@48.1,11.5"),
        (f"1,Item #3,{A}", A),
        (f"{A}my file,one", f"{A}my%20file"),
    ],
)
@pytest.mark.parametrize("rows", [1, 3])
def test_the_delimiter_is_told_from_the_same_marks_in_cells(read, line, url, rows):
    found = read(f"{line}\n" * rows)
    assert found.urls == [url] * rows
    assert found.problems == []


def test_a_comma_that_may_be_part_of_a_url_gets_a_warning(read):
    found = read(f"{A}@48.1,11.5\n")
    assert found.urls == [f"{A}@48.1"]
    assert "line 1 ends before ','" in found.warnings[0]
    for plain in (f"url,x\n{A},1\n", f"1,{A}\n", f"{A}\t1\n", f"{A},\n", f"{B}\n"):
        assert read(plain).warnings == []


def test_urls_in_legacy_encodings(read):
    assert read(f"{A}bücher\n", "cp1252").urls == [f"{A}b%C3%BCcher"]
    assert read(f"{A}电池\n", "gbk").urls == [f"{A}%E7%94%B5%E6%B1%A0"]


def test_an_unknown_encoding_costs_only_the_urls_that_need_it(read):
    found = read(f"name;url\nНовости;{A}\nКниги;{A}книги\n", "cp1251")
    assert found.urls == [A]
    (problem,) = found.problems
    assert problem.endswith("line 3: it has characters in an unknown encoding; save the file as UTF-8")


def seeds_of(*texts):
    seeds = SeedList()
    for text in texts:
        seeds.add(text)
    return seeds


@pytest.mark.parametrize(
    ("path", "paths"),
    [
        ("index_[1-3].html", "index_1.html index_2.html index_3.html"),
        ("[08-10]", "08 09 10"),
        ("[8-10]", "8 9 10"),
        ("[0-10:5]", "0 5 10"),
        ("[001-100:60]", "001 061"),
        ("[a-e:2]", "a c e"),
        ("[A-B]/[1-2]", "A/1 A/2 B/1 B/2"),
        ("?page=[1-2]&a[]=1", "?page=1&a[]=1 ?page=2&a[]=1"),
        ("?f[1-2]=[1-2]", "?f[1-2]=1 ?f[1-2]=2"),
        (r"\[1-40\]/[1-2]", "[1-40]/1 [1-40]/2"),
        (r"?q=\[1-40]", "?q=[1-40]"),
    ],
)
def test_ranges(path, paths):
    assert seeds_of(A + path).urls == [A + each for each in paths.split()]


@pytest.mark.parametrize(
    "url",
    [
        "http://[::1]:8080/",
        *(A + path for path in ("?a[]=1", "?filter[0]=x", "?p[1-9][x]=1", "%5B1-3%5D", "[a-Z]", "[ab-cd]")),
    ],
)
def test_other_brackets_are_part_of_the_url(url):
    seeds = seeds_of(url)
    assert seeds.urls == [url]
    assert seeds.ranges == []


def test_a_range_in_a_host_or_a_table(read):
    found = read("name,url\na,www[1-2].example.org/\n")
    assert found.urls == ["https://www1.example.org/", "https://www2.example.org/"]
    assert found.ranges == [("www[1-2].example.org/", 2)]


def test_a_password_is_no_range_and_is_not_shown():
    seeds = SeedList(check=str)
    seeds.add("https://me:secret[1-2]@a.example/[1-2]")
    assert seeds.urls == [f"https://me:secret[1-2]@a.example/{number}" for number in (1, 2)]
    assert seeds.ranges == [("https://a.example/[1-2]", 2)]


@pytest.mark.parametrize("path", ["[40-1]", "[1-5:0]", "[z-a]"])
def test_a_bad_range_is_left_out_with_the_way_to_escape_it(path):
    seeds = seeds_of(A + path, B)
    assert seeds.urls == [B]
    assert r"\[1-40\]" in seeds.problems[0]


@pytest.mark.parametrize(
    "paths", [[f"[1-{10**40}]"], ["[1-999]/[1-999]"], ["[1-2]", f"[1-{MAX_SEEDS_FROM_RANGES - 1}]"]]
)
def test_too_many_seeds_are_refused(paths):
    with pytest.raises(UsageError, match="limit of 100,000 seeds"):
        seeds_of(*(A + path for path in paths))


def read_table(tmp_path, text):
    path = tmp_path / "seeds.csv"
    path.write_text(text)
    return read_seed_file(str(path))


def test_the_other_columns_become_meta(tmp_path):
    seeds = read_table(tmp_path, f"Suppliers\n\n编号,url,note,note,\n007,{A},a,b,c\n8,{A}\n9,no good,,,\n")
    assert seeds.metas == [
        {"编号": "007", "note": "a", "note_4": "b", "column_5": "c"},
        {"编号": "8", "note": "", "note_4": ""},
    ]
    assert [(bad.text, bad.meta["编号"]) for bad in seeds.bad_seeds] == [("no good", "9")]


def test_a_workbook_gives_the_same_meta_as_its_csv(tmp_path):
    workbook = openpyxl.Workbook()
    workbook.active.append(["id", "url", "due"])
    workbook.active.append([7, A, datetime.date(2026, 12, 1)])
    workbook.save(tmp_path / "seeds.xlsx")
    from_csv = read_table(tmp_path, f"id,url,due\n7,{A},2026-12-01\n")
    assert read_seed_file(str(tmp_path / "seeds.xlsx")).metas == from_csv.metas


def test_a_row_too_large_for_meta_is_cut_and_still_crawled(tmp_path):
    seeds = read_table(tmp_path, f"id,url,note\n7,{A},{'电' * 50_000}\n")
    (meta,) = seeds.metas
    assert meta["id"] == "7"
    assert parse_seed(orjson.dumps({"url": seeds.urls[0], "meta": meta})).meta["note"].endswith("电…")
    assert "cut short in 1 row, from line 2" in seeds.warnings[0]


def test_a_row_whose_id_looks_like_a_comment_is_reported(tmp_path):
    seeds = read_table(tmp_path, f"id,url\n#12,{A}x\n13,{A}\n")
    assert seeds.urls == [A]
    assert "line 2: it starts with #" in seeds.problems[0]
