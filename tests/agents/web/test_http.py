"""Charsets and headers."""

import codecs

import pytest

from tests.support.pages import CHINESE
from trotline.agents.web.http.charsets import decode
from trotline.agents.web.http.headers import location, retry_after

GBK = CHINESE.encode("gbk")
ENCODED = {
    "header": (GBK, "text/html; charset=GB2312"),
    "meta": (b"<meta charset=gbk>" + GBK, ""),
    "a wrong header": (b"<meta charset=gbk>" + GBK, "text/html; charset=utf-8"),
    "only a wrong header": (GBK * 4, "text/html; charset=iso-8859-1"),
    "a byte-order mark": (codecs.BOM_UTF8 + CHINESE.encode(), "text/html; charset=gbk"),
    "UTF-16": (CHINESE.encode("utf-16"), "text/html"),
    "no label": (GBK * 4, "text/html"),
    "one bad byte": (CHINESE.encode() + b"\xff", "text/html; charset=utf-8"),
}


@pytest.mark.parametrize(("body", "content_type"), ENCODED.values(), ids=ENCODED)
def test_a_page_is_decoded(body, content_type):
    assert CHINESE in decode(body, content_type).text


def test_a_label_that_the_bytes_contradict_is_reported():
    assert decode(GBK, "text/html; charset=gbk").overruled is None
    assert decode(GBK * 4, "text/html; charset=utf-8").overruled == "utf-8"


def test_a_page_may_end_inside_a_meta_tag():
    assert decode(b"<p>Text <meta").text == "<p>Text <meta"


def test_retry_after_in_seconds():
    assert retry_after([("retry-after", "7")], now=0) == 7
    assert retry_after([("retry-after", "soon")], now=0) is None


def test_a_date_in_retry_after_is_measured_by_the_servers_clock():
    headers = [("retry-after", "Fri, 25 Dec 2026 08:02:00 GMT"), ("date", "Fri, 25 Dec 2026 08:00:00 GMT")]
    assert retry_after(headers, now=0) == 120


@pytest.mark.parametrize(("path", "sent"), [("/文章", "/%E6%96%87%E7%AB%A0"), ("/voilà", "/voil%C3%A0")])
def test_a_location_in_raw_utf_8_keeps_its_last_byte(path, sent):
    headers = [("location", f" {path} ".encode().decode("latin-1"))]
    assert location(headers, "https://a.example/") == f"https://a.example{sent}"
