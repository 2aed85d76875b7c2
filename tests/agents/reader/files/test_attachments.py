"""Which of a page's links are attachments, and what a downloaded file is called."""

import pytest

import trotline
from trotline.agents.web.http.file_names import file_name

SITE = "https://a.example"


def attachments_in(html):
    page = trotline.read_page(f"<p>详见附件</p>{html}", f"{SITE}/n/1.html")
    return [(each.url.removeprefix(SITE), each.name) for each in page.attachments]


@pytest.mark.parametrize(
    ("html", "url", "name"),
    [
        ("<a href=./P01.PDF?v=2>申报指南</a>", "/n/P01.PDF?v=2", "申报指南"),
        ("<a href=/%E8%A1%A8.xls><img src=x.gif></a><a href=/%E8%A1%A8.xls></a>", "/%E8%A1%A8.xls", "表.xls"),
        ("<a href=/download.jsp?id=7>申请表</a>", "/download.jsp?id=7", "申请表"),
        ("<a href=/f/93>申请表.docx (24 KB)</a>", "/f/93", "申请表.docx (24 KB)"),
        ("<a href=/get?name=a.doc>Form</a>", "/get?name=a.doc", "Form"),
        ("<a href=/f/93 download=form.docx>Form</a>", "/f/93", "Form"),
        ("<a href=/a.pdf rel=nofollow>Fees</a>", "/a.pdf", "Fees"),
        ("<a href=/u/1.zip>附件3：表格</a>", "/u/1.zip", "附件3：表格"),
        ("<a onclick=\"window.open('/u/a.doc')\">Form</a>", "/u/a.doc", "Form"),
        ("<embed src=/u/a.pdf>", "/u/a.pdf", "a.pdf"),
        ("<iframe src=/pdfjs/viewer.html?file=%2Fu%2Fa.pdf></iframe>", "/u/a.pdf", "a.pdf"),
    ],
)
def test_an_attachment_is_listed_once_with_its_name(html, url, name):
    assert attachments_in(html) == [(url, name)]


def test_other_links_are_no_attachments():
    hrefs = [
        "/downloads.html",
        "/download.jsp?page=2",
        "/tool-1.0.zip",
        "/a.png",
        "/file/list",
        "/pdf/",
        "/index.et",
    ]
    assert attachments_in("".join(f"<a href={href}>Download</a>" for href in hrefs)) == []


@pytest.mark.parametrize(
    "value",
    [
        'filename="附件 1.doc"'.encode("gbk"),
        'filename="附件 1.doc"'.encode(),
        b"filename=%E9%99%84%E4%BB%B6+1.doc",
        b"filename=%B8%BD%BC%FE%201.doc",
        b"filename=\"a.doc\"; filename*=UTF-8''%E9%99%84%E4%BB%B6%201.doc",
        b"filename*=GBK''%B8%BD%BC%FE%201.doc",
        b'filename="=?UTF-8?B?6ZmE5Lu2IDEuZG9j?="',
        'filename="../../附件 1.doc"'.encode(),
    ],
)
@pytest.mark.parametrize("start", ["attachment; ", "attachment;", ""])
def test_a_name_is_read_however_the_server_has_encoded_it(start, value):
    headers = [("content-disposition", start + value.decode("latin-1"))]
    assert file_name(headers, f"{SITE}/download.jsp?id=7") == "附件 1.doc"
