"""A folder of Markdown files."""

import re
import unicodedata

import pytest
from hypothesis import given
from hypothesis import strategies as st
from markdown_it import MarkdownIt
from ruamel.yaml import YAML

from tests.support.outputs import record, write
from trotline.agents.web.urls import resolve, split
from trotline.files.rows import Selection
from trotline.files.writers.markdown_names import names_for

A = "https://a.example"


def files_in(folder):
    return {str(path.relative_to(folder)): path.read_bytes() for path in folder.rglob("*") if path.is_file()}


def front_matter_and_text(path):
    _, front_matter, text = path.read_text().split("---\n", 2)
    return YAML(typ="safe").load(front_matter), text


@pytest.mark.parametrize(
    ("url", "name"),
    [
        (f"{A}/", "a.example/index.md"),
        (f"{A}/guide/", "a.example/guide/index.md"),
        (f"{A}/guide", "a.example/guide.md"),
        (f"{A}/guide/start.html?utm_source=x", "a.example/guide/start.html.md"),
        ("http://a.example:8000/通知/停水", "a.example_8000/通知/停水.md"),
        (f"{A}/list.jsp?id=7", r"a.example/list.jsp_id=7~\w{10}.md"),
        (f"{A}/%B9%AB%B8%E6", r"a.example/公告~\w{10}.md"),
        (f"{A}/Guide", r"a.example/Guide~\w{10}.md"),
        (f"{A}/.git/con", r"a.example/_.git/_con~\w{10}.md"),
    ],
)
def test_names_are_laid_out_like_urls(url, name):
    assert re.fullmatch(name, str(names_for(resolve(url, ""))[0]))


PIECES = ["/", "/", "a", "A", "index", ".md", ".", "..", "%2F", "%2e%2e", "%5C", "?", "nul", "%00", " ", "_"]
PIECES += [":", "é", "e\u0301", "ß", "ss", "电" * 50, "%E7", ",", "%2C", "*"]


@given(st.lists(st.lists(st.sampled_from(PIECES), max_size=7).map("".join), max_size=40))
def test_names_are_safe_and_distinct_on_any_file_system(paths):
    urls = {split(url).key for url in (resolve(f"{A}/{path}", "") for path in paths) if url}
    names = [names_for(url)[0] for url in urls]
    for part in (part for name in names for part in name.parts):
        assert not re.search(r'[\0- <>:"\\|?*]|^\.|\.$|^nul(\.|$)', part)
        assert len(part.encode()) <= 255

    def as_compared(name):
        return unicodedata.normalize("NFD", str(name)).casefold()

    files = set(map(as_compared, names))
    assert len(files) == len(urls)
    assert files.isdisjoint(as_compared(folder) for name in names for folder in name.parents)


def test_front_matter_is_yaml_whatever_a_page_calls_itself(tmp_path):
    title = 'a: "b"\n---\nc: d \u2028\x85\x7f 电池 #x'
    write(f"{tmp_path}/", [record("p", title=title, text="# Head\n\nText.", meta={"no": "yes"})])
    front_matter, text = front_matter_and_text(tmp_path / "a.example/p.md")
    assert (front_matter["title"], front_matter["url"], front_matter["meta"]) == (
        title,
        f"{A}/p",
        {"no": "yes"},
    )
    assert text == "\n# Head\n\nText.\n"


def test_fields_choose_the_front_matter(tmp_path):
    write(f"{tmp_path}/", [record("p", title="T")], Selection(fields=("title",)))
    assert front_matter_and_text(tmp_path / "a.example/p.md")[0].keys() == {"title", "checksum"}


def test_plain_text_does_not_turn_into_markup(tmp_path):
    write(f"{tmp_path}/", [record("p", text="# one\n<script>two</script>")], text_mode="main")
    html = MarkdownIt().render(front_matter_and_text(tmp_path / "a.example/p.md")[1])
    assert html == "<p># one</p>\n<p>&lt;script&gt;two&lt;/script&gt;</p>\n"


def test_a_later_run_replaces_its_own_files_and_says_so(tmp_path):
    write(f"{tmp_path}/", [record("p"), record("q")])
    page = tmp_path / "a.example/p.md"
    page.write_bytes(page.read_bytes().replace(b"\n", b"\r\n"))
    said = write(f"{tmp_path}/", [record("p", text="New."), record("q")])
    assert files_in(tmp_path).keys() == {"a.example/p.md", "a.example/q.md"}
    assert page.read_text().endswith("New.\n")
    assert said == [f"Replaced 1 file that an earlier run wrote in {tmp_path}/."]


def test_it_touches_nothing_else_and_follows_no_link_out(tmp_path):
    folder = tmp_path / "out"
    host = folder / "a.example"
    write(f"{folder}/", [record("edited")])
    (host / "edited.md").write_text((host / "edited.md").read_text() + "My note.")
    (host / "mine.md").write_text("Mine.")
    (host / "file").write_text("In the way of a folder.")
    (tmp_path / "outside").mkdir()
    (host / "away").symlink_to(tmp_path / "outside")
    (host / "linked.md").symlink_to(tmp_path / "outside/new.md")
    before = files_in(tmp_path)

    records = [record(name) for name in ("edited", "mine", "file/p", "away/p", "linked")]
    (warning,) = write(f"{folder}/", records)
    assert "5 pages under another name" in warning
    after = files_in(tmp_path)
    assert before.items() <= after.items()
    assert len(after) == len(before) + 5
    assert list((tmp_path / "outside").iterdir()) == []
    write(f"{folder}/", records)
    assert files_in(tmp_path) == after


def test_the_same_path_over_http_and_https_gives_two_files(tmp_path):
    records = [record(1, url=f"{A}/p"), record(2, url="http://a.example/p")]
    write(f"{tmp_path}/", records)
    first_run = files_in(tmp_path)
    write(f"{tmp_path}/", reversed(records))
    assert files_in(tmp_path) == first_run
    assert len(first_run) == 2
