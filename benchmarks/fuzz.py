"""Feeds each parser mutations of valid input, some blown up to 200 kB, and looks for crashes and hangs.

uv run python -m benchmarks.fuzz [--inputs N] [--seed N]
"""

import argparse
import contextlib
import gzip
import random
import signal
import sys
import tempfile
import time
import zlib
from collections.abc import Callable, Iterator
from typing import NamedTuple

import zstandard

from trotline import read_page
from trotline.agents.intake.seeds import parse_seed
from trotline.agents.reader.documents import read_document, read_documents
from trotline.agents.reader.formats import markdown, sitemaps
from trotline.agents.reader.formats.base import Document
from trotline.agents.web import trap_patterns
from trotline.agents.web.http import bodies, charsets, headers, robots_txt
from trotline.agents.web.urls import resolve, split
from trotline.files.seeds import read_seed_file
from trotline.schemas.access import redacted
from trotline.schemas.errors import UsageError
from trotline.schemas.fetches import ReadOptions
from trotline.schemas.wire import dump

URL = "https://a.example/a/b?x=1&y=2"
HANG_SECONDS = 5
_LARGEST_INPUT_BYTES = 200_000
_SHARE_BLOWN_UP = 0.05
_AWKWARD_BYTES = [
    b"\0",
    b"\xff",
    b"\xef\xbb\xbf",
    b"\xff\xfe",
    "电".encode(),
    b"\r",
    b"\n",
    b" ",
    b"9" * 30,
    *(bytes([byte]) for byte in b"<>\"'&%*$#?=/;:,@["),
]


def _robots(data: bytes) -> None:
    robots = robots_txt.parse(data, URL)
    dump(robots)
    robots_txt.forbidding_rule(robots.rules, f"{URL}{'a' * 1500}")


def _sitemap(data: bytes) -> None:
    sitemaps.is_xml_list(data)
    text = charsets.decode(data).text
    dump([sitemaps.read_xml_list(text, URL), sitemaps.read_text_list(text, URL)])


def _charset(data: bytes) -> None:
    for content_type in ("", "text/html; charset=gbk", data[:60].decode("latin-1")):
        charsets.decode(data, content_type).text.encode()


def _compressed(data: bytes) -> None:
    for coding in ("", "deflate", "br"):
        bodies.inflate([("content-encoding", coding)], data, 1 << 20)


def _headers(data: bytes) -> None:
    value = data[: 32 << 10].decode("latin-1")
    names = ("retry-after", "date", "location", "x-robots-tag", "content-type", "refresh", "link")
    lines = [(name, value) for name in names]
    dump(list(headers.links(lines, URL)))
    dump(headers.retry_after(lines, now=1e9))
    dump(headers.location(lines, URL))
    dump(headers.robots_directives(lines))
    dump(redacted(value))


def _url(data: bytes) -> None:
    url = resolve(URL, data[:2000].decode(errors="replace"))
    if not url:
        return
    _ = split(url).key
    _ = split(url).site
    trap_patterns.is_growing_url(url)
    trap_patterns.calendar_year(url)
    trap_patterns.is_facet_of(URL, url)
    trap_patterns.token_names(url)


def _page(data: bytes) -> None:
    html = charsets.decode(data[: 64 << 10]).text
    read_options = ReadOptions(about=("battery",), link_context=True)
    dump(read_document(html, URL, read_options, codec="gb18030"))


def _markdown(data: bytes) -> None:
    text = charsets.decode(data[: 16 << 10]).text
    dump(markdown.parse(Document(URL, ReadOptions(), text, "utf-8")).page)


def _page_with_selectors(data: bytes) -> None:
    html = charsets.decode(data[: 64 << 10]).text
    documents = []
    for text in ("main", "markdown", "html", "body"):
        for select in ((), ("b, td, code",)):
            options = ReadOptions(text=text, select=select, strip=("i, .ad",))
            documents.append(Document(URL, options, html, "utf-8"))
    dump(read_documents(documents))


def _selector(data: bytes) -> None:
    with contextlib.suppress(UsageError):
        read_page(_ARTICLE, select=data.decode(errors="surrogateescape"))


def _seeds(data: bytes) -> None:
    with contextlib.suppress(UsageError):
        parse_seed(data)
    with tempfile.NamedTemporaryFile() as file, contextlib.suppress(UsageError):
        file.write(data)
        file.flush()
        read_seed_file(file.name)


class Target(NamedTuple):
    """A function that must not raise or hang, and the valid inputs that are mutated for it."""

    run: Callable[[bytes], None]
    samples: list[bytes]


_HTML = (
    "<!-- c --><meta http-equiv=content-type content='text/html; charset=gbk'><title>电池</title>"
    "<base href=/b/><p>Text <a href='/x?q=电' rel=next>on</a>"
)
_ARTICLE = (
    "<title>Tides</title><main><h1>Tides <i>now</i></h1><p>A <b>b<sup>2</sup></b> <a href=#n class=ad>1</a>"
    "<img src=a.png alt=A><ol start=3><li><input type=checkbox>a<ul><li>b</ul></ol><dl><dt>a<dd>b</dl>"
    "<table><tr><th colspan=2>a<tr><td rowspan=2>b<td><pre><code>c\n <i>d</i></code></pre></table>"
    "<math><mfrac><mi>a</mi><mn>2</mn></mfrac></math><blockquote id=n>q<br>r</blockquote></main>"
)
_WORDS = "The harbour office opens at nine. " * 5
_DECLARED_ARTICLES = [
    f'<script type=application/ld+json>{{"headline":"Tides","articleBody":"<p>{_WORDS}<b>a</b>"}}</script>',
    f'<script id=__NEXT_DATA__>{{"props":{{"slug":"b","body":"## A\\n[b](/c) {_WORDS}"}}}}</script>',
    '<script id=__NEXT_DATA__>{"props":{"title":"Tides","content":[{"type":"heading","level":2,"children":'
    f'[{{"type":"link","url":"/a","text":"{_WORDS}"}}]}},{{"type":"list","items":["a"]}}]}}}}</script>',
]
_SCRIPTED_PAGES = [
    r"""<script>var u='/a\u0041';location.href=u;document.write("<a href=\"/b"+".html\">\x41</a>")""",
    "<script>createPageHTML('p',3,1,'list','shtml',55)</script><meta http-equiv=refresh content='1;url=/a'>",
    """<script>var currentPage=0,countPage=3;s='<a href="a_'+n+'.html">'</script><![CDATA[<a href=/c>]]>""",
    """<p class=pager><a href="?page=2">2</a><a href="javascript:go('/a.html',2)" data-url=/b>Next</a>""",
    """<select onchange="location='/'+this.value"><option value=a.html>1</select>""",
    "<iframe srcdoc='<a href=/a>'></iframe><template><a href=/b></template>",
]
TARGETS = {
    "robots.txt": Target(
        _robots, [b"User-agent: *\nDisallow: /a*a*b$ # c\nAllow /%7e\nCrawl-delay: 1.5\nSitemap: /s\n"]
    ),
    "sitemaps": Target(
        _sitemap,
        [
            b"<?xml?><!DOCTYPE a [<!ENTITY b 'c'>]><!-- d -->"
            b"<urlset><url><loc><![CDATA[/a]]>&#x41;&amp;</loc></url>",
            b"<feed><entry><title>t</title><link rel='alternate' href=\"/a\"/></entry><item><guid>http://b/</guid>",
            b"<datastore><nextgroup><![CDATA[<a href='/a'>]]></nextgroup><recordset><record><a href='/b'>",
            b"https://a.example/1\nhttp://a.example/2\n",
        ],
    ),
    "charsets": Target(
        _charset, [_HTML.encode("gbk"), _HTML.encode("utf-16"), b"charset='big5' <?xml encoding='x'?>"]
    ),
    "compression": Target(
        _compressed,
        [
            gzip.compress(gzip.compress(b"<p>" * 999, mtime=0), mtime=0),
            zlib.compress(b"a" * 999),
            zstandard.compress(b"a" * 999),
        ],
    ),
    "headers": Target(
        _headers,
        [
            b"Sun, 06 Nov 1994 08:49:37 +0100",
            b"5, 9.5",
            b"bot: none, a",
            b"//u:p@b/%41",
            b"1.5; url='/a'",
            b'</a>; rel="next"',
        ],
    ),
    "URLs": Target(
        _url,
        [b"/cal/2027/01/?year=2027&f[]=a,b&p=2&u=%253F", b"//[::1]:80/(S(aaaaaaaaaaaaaaaaa))/;jsessionid=1"],
    ),
    "pages": Target(_page, [_HTML.encode("gbk")]),
    "scripts": Target(_page, [page.encode() for page in _SCRIPTED_PAGES]),
    "Markdown": Target(
        _markdown, [b"---\ntitle: a\n---\n# A `b`\n\n- [c](/d) http://e.example/f\n\n|g|\n|-|\n"]
    ),
    "articles": Target(_page_with_selectors, [page.encode() for page in (_ARTICLE, *_DECLARED_ARTICLES)]),
    "selectors": Target(
        _selector, [b"main > p:not(.ad), td:nth-child(2n+1)", b"li:contains('a') [href^='#']"]
    ),
    "seeds": Target(
        _seeds,
        [
            b'name,url\n"a, b",a.example.org/x\n# c\n',
            b'{"url":"http://a/","max_time":"2h","about":["a"],"meta":{}}',
        ],
    ),
}


def _mutate(data: bytes, rng: random.Random) -> bytes:
    """Deletes, replaces, repeats or extends a few bytes."""
    start = rng.randrange(len(data) + 1)
    piece = data[start : start + rng.randint(0, 12)]
    replacements = (
        b"",
        rng.choice(_AWKWARD_BYTES),
        rng.randbytes(len(piece)),
        piece * 3,
        piece + rng.choice(_AWKWARD_BYTES),
    )
    return data[:start] + rng.choice(replacements) + data[start + len(piece) :]


def _blow_up(data: bytes, size: int, rng: random.Random) -> bytes:
    """Repeats a few bytes very many times, which is what makes a regular expression backtrack."""
    start = rng.randrange(len(data) + 1)
    piece = data[start : start + rng.randint(1, 8)] or b"a"
    rest = rng.choice([b"", data[start:]])
    return data[:start] + piece * (size // len(piece)) + rest


def inputs(name: str, seed: int, count: int, largest: int) -> Iterator[bytes]:
    rng = random.Random(seed)
    for _ in range(count):
        data = rng.choice(TARGETS[name].samples)
        for _ in range(rng.randint(1, 5)):
            data = _mutate(data, rng)
        if rng.random() < _SHARE_BLOWN_UP:
            data = _blow_up(data, largest, rng)
        yield data


def _raise_timeout(*_: object) -> None:
    raise TimeoutError(f"over {HANG_SECONDS} s")


def _fuzz(name: str, seed: int, count: int) -> int:
    """Returns the number of inputs on which the target crashed or hung."""
    failures = 0
    slowest = 0.0
    for data in inputs(name, seed, count, _LARGEST_INPUT_BYTES):
        started_at = time.process_time()
        signal.setitimer(signal.ITIMER_PROF, HANG_SECONDS)
        try:
            TARGETS[name].run(data)
        except Exception as error:
            failures += 1
            print(f"{name}: {error!r:.100} on {len(data):,} bytes: {data[:200]!r}", flush=True)
        signal.setitimer(signal.ITIMER_PROF, 0)
        slowest = max(slowest, time.process_time() - started_at)
    print(f"{name}: {count:,} inputs, the slowest took {slowest:.2f} s", flush=True)
    return failures


def main() -> int:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--inputs", type=int, default=5000, help="for each parser")
    parser.add_argument("--seed", type=int, default=1)
    options = parser.parse_args()

    signal.signal(signal.SIGPROF, _raise_timeout)
    failures = sum(_fuzz(name, options.seed, options.inputs) for name in TARGETS)
    print(f"{failures} crashes or hangs")
    return 1 if failures else 0


if __name__ == "__main__":
    sys.exit(main())
