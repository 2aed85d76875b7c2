"""Several URLs that were typed on one line."""

import pytest

from trotline.files.seeds import read_seed_file
from trotline.files.typed_urls import urls_in_line


@pytest.mark.parametrize("separator", [" ", "\t", "　", ", ", ",", "，", "；", "、", " | "])
@pytest.mark.parametrize(
    "urls", [["https://a.cn/x", "https://b.cn/?q=1", "http://c.cn"], ["a.cn", "b.com/x"]]
)
def test_a_line_is_cut_where_a_further_url_starts(separator, urls):
    assert urls_in_line(f" {separator.join(urls)}, ") == urls


@pytest.mark.parametrize(
    "url",
    [
        "https://a.cn/annual report.html",
        "https://a.cn/?sites=b.com,c.com",
        "https://a.cn/map/@31.2,121.4,12z",
        "https://a.cn/go?to=https://b.cn/",
        "https://a.cn/x;jsessionid=1",
    ],
)
def test_one_url_stays_whole(url):
    assert urls_in_line(url) == [url]


def test_a_seed_list_keeps_the_second_url_of_a_line_and_not_its_comment(tmp_path):
    (tmp_path / "seeds.txt").write_text("https://a.cn/ https://b.cn/ # not https://c.cn/\n")
    assert read_seed_file(str(tmp_path / "seeds.txt")).urls == ["https://a.cn/", "https://b.cn/"]
