"""Tests how the kept blocks are written as plain text, Markdown and HTML."""

import numpy as np
import pytest
from markdown_it import MarkdownIt
from selectolax.lexbor import LexborHTMLParser

from tests.support.writing import URL, document, written
from trotline.agents.reader.html.writing.writing import picture_urls

PARSER = MarkdownIt("commonmark").enable(["table", "strikethrough"])
MODES = ("main", "markdown", "html", "body")
SAME = None

# Each has the HTML, the plain text, and the Markdown if that differs.
INLINE = {
    "line breaks": ("<p>a\n b</p><div>c<br>d<br><br>e</div>", "a b\n\nc\nd\n\ne", "a b\n\nc  \nd\n\ne"),
    "a power": ("3×10<sup>−12</sup> m", "3×10⁻¹² m", "3×10<sup>−12</sup> m"),
    "a power in letters": ("e<sup>2k</sup>, 2<sup>x</sup>", "e^(2k), 2^x", "e<sup>2k</sup>, 2<sup>x</sup>"),
    "a power by style": ("10<span style='vertical-align: super'>4</span>", "10⁴", "10<sup>4</sup>"),
    "a power of a power": ("2<sup>3<sup>4</sup></sup>", "2^(3^(4))", "2<sup>3^(4)</sup>"),
    "subscripts": ("H<sub>2</sub>O v<sub>max</sub>", "H₂O v_(max)", "H<sub>2</sub>O v<sub>max</sub>"),
    "an ordinal and a sign": ("4<sup>th</sup> X<sup>®</sup>", "4th X®", "4<sup>th</sup> X<sup>®</sup>"),
    "a footnote": (
        "<p>In 1990<sup><a href=#n>2</a></sup>.</p><div><a href=#r>2</a><p>Or so. <a href=#r>↩</a></div>",
        "In 1990[2].\n\n2 Or so.",
        f"In 1990[<sup>2</sup>]({URL}#n).\n\n[2]({URL}#r) Or so.",
    ),
    "a power and two footnotes": (
        "m<sup>2</sup><sup><a href=#a>3</a><a href=#b>4</a></sup> n<sup>[<a href=#c>5</a>]</sup>",
        "m²[3][4] n[5]",
        f"m<sup>2</sup>[<sup>3</sup>]({URL}#a)[<sup>4</sup>]({URL}#b) "
        f"n<sup>\\[</sup>[<sup>5</sup>]({URL}#c)<sup>\\]</sup>",
    ),
    "a picture with no address": ("<img src='data:,' alt=a>b", "b", "![a]()b"),
    "an old price": ("<del>$20</del> $15", "~~$20~~ $15", SAME),
    "an old price in Chinese": ("原价<s>¥20</s>现价", "原价~~¥20~~现价", "原价 ~~¥20~~现价"),
    "Chinese emphasis": ("他说<b>「小心」</b>然后", "他说「小心」然后", "他说「**小心**」然后"),
    "emphasis over a link": ("<i>a <a href=/b>b</a> c</i>", "a b c", "*a [b](https://a.example/b) c*"),
    "spans": (
        '<b>a </b><a href="b(1)#x y">b <i>c</i></a> <code>d_*</code> <a href="javascript:go()">e</a>',
        "a b c d_* e",
        "**a** [b *c*](https://a.example/news/b%281%29#x%20y) `d_*` e",
    ),
    "an address for mail": ("<a href='mailto:a@a.example'>a</a>", "a", "[a](mailto:a@a.example)"),
    "a mark before a link": ("Go!<a href=/b>b</a> Go!", "Go!b Go!", "Go\\![b](https://a.example/b) Go!"),
    "a heading that links to itself": ("<h2><a href=#a>C #</a></h2>b", "C #\n\nb", "## C \\#\n\nb"),
    "a picture": (
        "a <a href=/b><img src='data:,' data-src=/p.png alt='A [b]'></a>",
        "a",
        "a [![A \\[b\\]](https://a.example/p.png)](https://a.example/b)",
    ),
    "a picture with a fallback": (
        "<img data-src=/p.png><noscript><img src=/p.png></noscript>",
        "",
        "![](https://a.example/p.png)",
    ),
    "a formula": ("So <script type=math/tex>a_1^2</script>.", "So $a_1^2$.", SAME),
    "a formula like markup": ("<script type=math/tex>a*b*c<d</script>", "$a*b*c<d$", "$`a*b*c<d`$"),
    "a formula on its own": (
        r"<script type='math/tex; mode=display'>\{x\}</script>",
        r"$$\{x\}$$",
        "```math\n\\{x\\}\n```",
    ),
    "TeX in the text": (
        r"If \(\pi r^2\) or <span>\(x\)</span>",
        r"If \(\pi r^2\) or \(x\)",
        r"If $\pi r^2$ or $x$",
    ),
    "dollars that are no TeX": ("$5 *or* $6", "$5 *or* $6", "$5 \\*or\\* $6"),
}
BLOCKS = {
    "lists": (
        "<p>a<ol start=9><li>b<ul><li>c<li><p>d</ul><li>e</ol>f",
        "a\n\n9. b\n   - c\n   - d\n10. e\n\nf",
        SAME,
    ),
    "a list directly in a list": ("<ul><li>a</li><ol><li>b</ol><li>c</ul>", "- a\n  1. b\n- c", SAME),
    "an item in no list": ("<div><li>a<li>b</div>", "- a\n- b", SAME),
    "a jump": ("<ol><li>a<li value=5>b<li>c</ol>", "1. a\n5. b\n6. c", "1. a\n5) b\n6) c"),
    "a reversed list": ("<ol reversed><li>a<li>b</ol>", "2. a\n1. b", "2. a\n1) b"),
    "a number below zero": ("<ol start=-1><li>a</ol>", "-1. a", "- -1\\.\n\n  a"),
    "letters": ("<ol type=A><li>a<ol type=i start=4><li>b</ol></ol>", "A. a\n   iv. b", "1. a\n\n   4. b"),
    "two lists": ("<ul><li>a</ul><ul><li>b</ul>", "- a\n\n- b", "- a\n\n+ b"),
    "tasks": (
        "<ul><li><input type=checkbox checked> a<li><label><input type=checkbox></label><p>b</ul>",
        "- [x] a\n- [ ] b",
        SAME,
    ),
    "code in an item": (
        "<ol><li>a<pre>if b:\n  c</pre></ol>",
        "1. a\n\nif b:\n  c",
        "1. a\n\n   ```\n   if b:\n     c\n   ```",
    ),
    "a quotation": ("<blockquote><p>a<blockquote>b</blockquote></blockquote>", "a\n\nb", "> a\n>\n> > b"),
    "a rule": ("<hr>a<hr><hr>b<hr>", "a\n\nb", "a\n\n---\n\nb"),
    "definitions": (
        "<dl><dt>f(<i>x</i>)<dd>a<dt>g<dd><p>b<p>c</dl>",
        "f(x)\na\n\ng\nb\n\nc",
        "**f(x)**\n\na\n\n**g**\n\nb\n\nc",
    ),
    "code with a fence in it": ("<pre class=language-md>```\n a</pre>", "```\n a", "````md\n```\n a\n````"),
    "a heading with no end tag": (f"<h2>a<p>{'b' * 400}", f"a\n\n{'b' * 400}", f"## a\n\n{'b' * 400}"),
}
TABLES = {
    "a caption and a corner": (
        "<table><caption>T</caption><tr><th><th>a<tr><th>b<td><code>c|d</code></table>",
        "T\n| a\nb | c|d",
        "T\n\n|  | a |\n| --- | --- |\n| b | `c\\|d` |",
    ),
    "merged cells": (
        "<table><tr><th>a<th>b<th>c<tr><td rowspan=2>d<td colspan=2>e"
        "<tr><td>f<td>g<tr><td colspan=9>h</table>",
        "a | b | c\nd | e | e\nd | f | g\nh |  |",
        "| a | b | c |\n| --- | --- | --- |\n| d | e | e |\n| d | f | g |\n| h |  |  |",
    ),
    "a merged cell that ends with its group": (
        "<table><thead><tr><td rowspan=5>a<td>b<tbody><tr><td>c<td>d</table>",
        "a | b\nc | d",
        "| a | b |\n| --- | --- |\n| c | d |",
    ),
    "names and values": (
        "<table><tr><td>a<td>1<tr><td>b<td><img src=/y.png alt=Yes></table>",
        "a | 1\nb | Yes",
        "|  |  |\n| --- | --- |\n| a | 1 |\n| b | ![Yes](https://a.example/y.png) |",
    ),
    "a list and a table in cells": (
        "<table><tr><th>a<th>b<tr><td><ol><li>c<li>d</ol>"
        "<td><table><tr><td>e<td>1<tr><td>f<td>2</table></table>",
        "a | b\n1. c 2. d | e, 1; f, 2",
        "| a | b |\n| --- | --- |\n| 1. c<br>2. d | e, 1<br>f, 2 |",
    ),
    "code in a cell": (
        "<table><tr><th>a<th>b<tr><td>c<td><pre>if d:\n  e</pre></table>",
        "a | b\nc\n|\nif d:\n  e",
        "| a | b |\n| --- | --- |\n| c | `if d:`<br>`  e` |",
    ),
    "a layout": ("<table><tr><td><h1>a</h1><td>b</table>", "a\n\nb", "# a\n\nb"),
    "a layout by its role": ("<table role=presentation><tr><td>a<td>b</table>", "a\n\nb", SAME),
    "one column": ("<table><tr><td>a<td><tr><td>b<td></table>", "a\n\nb", SAME),
    "data within a layout": (
        "<table><tr><td>a<td><table><tr><th>b<th>c</table></table>",
        "a\n\nb | c",
        "a\n\n| b | c |\n| --- | --- |",
    ),
}
STRUCTURES = INLINE | BLOCKS | TABLES


@pytest.mark.parametrize(("html", "plain", "markdown"), STRUCTURES.values(), ids=STRUCTURES)
def test_each_structure_is_written_as_plain_text_and_as_markdown(html, plain, markdown):
    assert written(html) == plain
    assert written(html, "markdown") == (markdown or plain)


def test_a_parser_reads_the_numbers_of_a_list_that_jumps():
    parsed = PARSER.render(written("<ol start=7><li>a<li value=12>b<li value=3>c</ol>", "markdown"))
    assert [node.attributes["start"] for node in LexborHTMLParser(parsed).css("ol")] == ["7", "12", "3"]


def test_what_is_not_kept_still_takes_up_its_number_or_its_column():
    assert written("<ol><li>x<li>a</ol>", without={"x"}) == "2. a"
    assert written("<table><tr><th>a<th>b<tr><td>x<td>c</table>", without={"x"}) == "a | b\n| c"
    assert written("<p>a</p>x<br>b", without={"x"}) == "a\n\nb"


def test_body_text_has_a_line_for_each_block():
    html = "<h1>a</h1><ul><li>10<sup>6</sup></ul><img src=/p.png><pre>b\n  c</pre>"
    assert written(html, "body", headline="T") == "a\n10⁶\nb\n  c"


@pytest.mark.parametrize("mode", MODES)
def test_what_is_stripped_is_never_written(mode):
    html = (
        "<p>a <span class=x>secret <img src=/secret.png></span> b<p class=x>secret"
        "<pre>c<i class=x>secret</i>\nd</pre><table><tr><th>e<th>f<tr><td class=x>secret<td>g</table>"
    )
    text = written(html, mode, strip=".x")
    assert "secret" not in text
    assert "a b" in text
    assert "c\nd" in text


@pytest.mark.parametrize(
    ("mode", "expected"),
    [
        ("main", "1. a\n<b>\n\nc"),
        ("markdown", "# \\<T>\n\n1\\. a  \n\\<b>\n\nc"),
        ("html", "<h1>&lt;T&gt;</h1>\n<p>1. a<br>&lt;b&gt;</p>\n<p>c</p>"),
    ],
)
def test_plain_paragraphs_and_the_headline_stay_text(mode, expected):
    assert written("<p>1. a<br>&lt;b></p>c", mode, headline="<T>") == expected


def test_a_control_character_cannot_hide_markup():
    assert written("<p>&#1;# a<pre>`&#1;``\nb</pre>", "markdown") == "\\# a\n\n````\n```\nb\n````"


def test_clean_html_has_only_structure_and_safe_absolute_addresses():
    html = (
        "<div onclick=go() style=color:red><script>go()</script><h2 id=a class=b>A</h2>"
        "<p><a href=' JaVaScript:go()'>b</a> <a href='data:text/html,x'>c</a> <a href='/d#\"e' target=f>d</a>"
        "<img src=p.png onerror=go() alt='\"><g>'><iframe src=/h></iframe></p>"
        "<ol type=a start=3><li>i<li value=9><b>j <i>k</i></b></ol><pre class=lang-c>l &lt; m</pre>"
        "<table><tr><th colspan=2>n<tr><td>o<td>p</table><dl><dt>q<dd><math><mi>r</mi></math></dl></div>"
    )
    assert written(html, "html").split("\n") == [
        "<h2>A</h2>",
        '<p>b c <a href="https://a.example/d#%22e">d</a>'
        '<img src="https://a.example/news/p.png" alt="&quot;&gt;&lt;g&gt;"></p>',
        '<ol type="a" start="3"><li>i</li>',
        '<li value="9"><strong>j <em>k</em></strong></li></ol>',
        '<pre><code class="language-c">l &lt; m</code></pre>',
        '<table><tr><th colspan="2">n</th></tr>',
        "<tr><td>o</td><td>p</td></tr></table>",
        "<dl><dt>q</dt>",
        '<dd><span class="math inline">\\(r\\)</span></dd></dl>',
    ]


def test_clean_html_is_well_nested_where_the_kept_blocks_cut_across_elements():
    html = "<b><blockquote><p>x<ul><li>x<li>a</ul></blockquote><p>b</p></b><ul><li>x</ul>"
    assert written(html, "html", without={"x"}) == (
        "<blockquote><ul><li><strong>a</strong></li></ul></blockquote>\n<p><strong>b</strong></p>"
    )


def test_the_pictures_of_the_kept_blocks_are_listed_with_their_real_addresses():
    page = document(
        "<p>x<img src=/menu.png><p><img src=/wait.gif data-original=/a.png><img src=/a.png data-lazy=true>"
        "<img srcset='/s.png 1x, /w_9,h_9/l.png 2x'><img src=/spacer.gif><img src=/ad.png class=ad>",
        strip=".ad",
    )
    urls = picture_urls(page, np.array([False, True]), URL)
    assert urls == ["https://a.example/a.png", "https://a.example/w_9,h_9/l.png"]


HOSTILE = {
    "wide cells": "<table>" + "<tr><td colspan=1000000000>a<td colspan=59>z" * 1000,
    "tall cells": "<table>" + "<tr><td rowspan=65000>a<td rowspan=0>z" * 1000,
    "one wide row": "<table><tr>" + "<td>a" * 1000 + "<tr><td>z" * 1000,
    "a long merged cell": f"<table><tr><th>a<th>b<tr><td rowspan=0>{'c' * 4000}<td>d" + "<tr><td>z" * 1000,
    "deep lists": "<ul><li>a" * 200 + "<p>z" * 1000,
    "deep quotations": "<blockquote>" * 190 + "<p>z" * 1000,
    "deep tables": "<table><tr><th>a<th>b<tr><td>c<td>" * 60 + "<p>z" * 1000,
    "a link with no end": f"<a href=/{'a' * 2000}>" + "<p>z" * 1000,
}


@pytest.mark.parametrize("html", HOSTILE.values(), ids=HOSTILE)
@pytest.mark.parametrize("mode", MODES)
def test_a_hostile_page_gives_text_in_proportion_and_loses_none(html, mode):
    text = written(html, mode)
    assert len(text) < 12 * len(html)
    assert text.count("z") == 1000


def test_a_parser_with_a_limit_on_nesting_still_reads_a_very_deep_list():
    assert PARSER.render(written("<ul><li>z" * 50, "markdown")).count("z") == 50
