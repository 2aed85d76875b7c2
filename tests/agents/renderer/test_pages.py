"""A real browser gets the whole of a page."""

import gzip

import pytest

from tests.support.apps import STORY, app, data, script
from tests.support.pages import CHINESE, Response, in_turn, prose, redirect
from tests.support.web import Site, many_sites

pytestmark = pytest.mark.xdist_group("browser")

MENU = f"<nav>{prose('menu', 80)}</nav>"


@pytest.mark.parametrize(
    "code",
    [
        "setTimeout(() => load('/story'), 1200)",
        "load('/slow')",
        "alert('Hello'); if (!confirm('Delete?')) load('/story')",
        "new Worker('/worker.js').onmessage = event => show(event.data)",
        "const x = new XMLHttpRequest(); x.open('GET', '/slow', false); x.send(); show(x.responseText)",
        "const picture = new Image(); picture.onload = () => load('/story'); picture.src = '/a.png'",
        "load('/moved')",
        "load('/flaky')",
    ],
    ids=["timer", "slow", "dialogs", "worker", "synchronous", "picture", "redirect", "503"],
)
def test_late_text_is_waited_for_although_the_page_already_shows_some(browser, code):
    pages = {
        "/": app(code, MENU),
        "/story": Response(gzip.compress(STORY.encode()), headers={"content-encoding": "gzip"}),
        "/slow": Response(STORY, seconds=1),
        "/worker.js": script("fetch('/story').then(r => r.text()).then(text => postMessage(text))"),
        "/moved": redirect("/story"),
        "/flaky": in_turn(Response(status=503), data(STORY)),
    }
    with Site(pages) as site:
        assert STORY in browser.render(f"{site.url}/").text
    assert "/a.png" not in site.requested


def test_a_pages_own_timeouts_do_not_count_the_time_that_we_keep_it_waiting(browser):
    code = """
        const x = new XMLHttpRequest(); x.open('GET', '/slow'); x.timeout = 300;
        const timer = setTimeout(() => x.abort(), 1500);
        const start = new Date();
        setTimeout(() => { for (const end = Date.now() + 50; Date.now() < end; ); }, 200);
        x.onload = () => {
            clearTimeout(timer);
            if (new Date() - start < 1500) load('/slow', {signal: AbortSignal.timeout(300)});
        };
        x.send();
    """
    with Site({"/": app(code), "/slow": Response(STORY, seconds=2)}) as site:
        assert STORY in browser.render(f"{site.url}/").text


def test_a_page_that_never_goes_quiet_ends_and_its_site_is_spared_the_polling(browser):
    code = """
        load('/story');
        setInterval(() => { clock.textContent = Date.now(); fetch('/ping?' + Date.now()) }, 100);
        let n = 0; setInterval(() => fetch('/count?n=' + n++), 300);
    """
    with Site(lambda path: app(code, "<p id=clock></p>") if path == "/" else data(STORY)) as site:
        result = browser.render(f"{site.url}/")
    assert STORY in result.text
    assert result.verdict.rendering.shortfalls == []
    assert len(site.requested) < 20


def test_the_parts_of_a_list_are_not_taken_for_polling(browser):
    code = """(async () => {
        const parts = [];
        for (let n = 0; n < 15; n++) parts.push(await (await fetch('/part?n=' + n)).text());
        parts.forEach(show);
    })()"""
    with Site(lambda path: app(code, MENU) if path == "/" else data(f"{path}.")) as site:
        text = browser.render(f"{site.url}/").text
    assert text.split()[-15:] == [f"/part?n={number}." for number in range(15)]


def test_shadow_roots_and_frames_become_part_of_the_page_with_their_links(browser):
    code = """
        for (const mode of ['open', 'closed']) {
            const host = app.appendChild(document.createElement('x-' + mode));
            host.innerHTML = `<b>slotted ${mode}</b>`;
            host.attachShadow({mode}).innerHTML = `<p>In the ${mode} root, <slot></slot>.</p>`;
        }
        show('&lt;script&gt; stays text, and so does \\ud800.');
    """
    with many_sites(
        2, {"/in/frame": f"<p>{STORY}</p><a href=next>on</a>", "/hidden": "<p>Unseen.</p>"}
    ) as sites:
        own, other = sites
        frames = f'<iframe src="{other.url}/in/frame"></iframe><iframe src=/hidden hidden></iframe>'
        own.pages["/"] = app(code, f"{frames}<noscript>Turn scripts on.</noscript>")
        result = browser.render(f"{own.url}/")
    assert result.text.split("\n") == [
        STORY,
        "on",
        "In the open root, slotted open.",
        "In the closed root, slotted closed.",
        "<script> stays text, and so does ?.",
    ]
    assert f"{other.url}/in/next" in result.links


def test_each_route_is_loaded_anew_and_a_heading_is_no_route(browser):
    links = (
        "<h2 id=usage>Usage</h2><a href='#/b'>B</a><a href='#/a?id=usage'>Usage</a><a href='#/a?id=7'>7</a>"
    )
    with Site({"/": app("show('Route ' + location.hash)", MENU + links)}) as site:
        first = browser.render(f"{site.url}/#/a")
        second = browser.render(f"{site.url}/#/b")
    assert first.text.endswith("Route #/a")
    assert second.text.endswith("Route #/b")
    assert [url for url in first.links if "#" in url] == [f"{site.url}/#/b", f"{site.url}/#/a?id=7"]


def test_a_move_within_the_origin_is_followed_and_one_to_another_is_left_to_the_crawl(browser):
    with many_sites(2, {"/new/": f"<p>{STORY}</p><a href=next>on</a>"}) as (own, other):
        own.pages["/"] = app("location.replace('/new/')")
        own.pages["/away"] = app(f"setTimeout(() => location.href = '{other.url}/' + 'new/', 50)", MENU)
        moved = browser.render(f"{own.url}/")
        away = browser.render(f"{own.url}/away")
    assert STORY in moved.text
    assert list(moved.links) == [f"{own.url}/new/next"]
    assert away.links[f"{other.url}/new/"] == "redirect"
    assert other.hits == []


def test_a_page_in_gbk_keeps_its_text_and_the_encoding_of_its_links(browser):
    html = app(f"show('{CHINESE * 5}<a href=\"/s?q=电池\">找</a>')", "<meta charset=gbk>")
    with Site({"/": Response(html.encode("gbk"), headers={"content-type": "text/html"})}) as site:
        result = browser.render(f"{site.url}/")
    assert CHINESE in result.text
    assert f"{site.url}/s?q=%B5%E7%B3%D8" in result.links


def test_wait_for_outlasts_the_quiet_and_says_when_it_waited_in_vain(browser):
    code = "let n = 0; setInterval(() => ++n == 8 && show('<b class=price>199</b>'), 200)"
    with Site({"/": app(code, MENU)}) as site:
        assert browser.render(f"{site.url}/", wait_for=".price").text.endswith("199")
        assert browser.render(f"{site.url}/", wait_for=".none").verdict.rendering.shortfalls == ["wait-for"]


ROWS = [f"Row {number} of the list" for number in range(30)]
ADD = """
    let n = 0;
    const add = () => { for (let i = 0; i < 10 && n < 30; i++) show(`Row ${n++} of the list`) };
    add();
"""
LISTS = {
    "scrolled": f"{ADD} onscroll = () => scrollY + innerHeight > app.offsetHeight - 50 && add()",
    "button": f"{ADD} more.hidden = false; more.onclick = () => {{ add(); more.hidden = n == 30 }}",
    "reused rows in a box": """
        app.style = 'height: 600px; overflow: auto';
        app.innerHTML = '<div id=rows style="height:3600px;box-sizing:border-box">' + '<p></p>'.repeat(6);
        (app.onscroll = () => {
            const first = Math.min(Math.floor(app.scrollTop / 120), 24);
            rows.style.paddingTop = first * 120 + 'px';
            [...rows.children].forEach((row, i) => row.textContent = `Row ${first + i} of the list`);
        })();
    """,
}


@pytest.mark.parametrize("kind", LISTS)
def test_scrolling_gets_each_row_once_and_in_order(browser, kind):
    body = f"<style>p{{height:120px;margin:0}}*{{overflow-anchor:none}}</style>{MENU}"
    with Site({"/": app(LISTS[kind], f"{body}<div id=more hidden>加载更多 ></div>")}) as site:
        result = browser.render(f"{site.url}/", scroll=5)
        assert [line for line in result.text.split("\n") if line.startswith("Row")] == ROWS
        assert result.verdict.rendering.shortfalls == []
        if kind == "button":
            assert browser.render(f"{site.url}/", scroll=1).verdict.rendering.shortfalls == ["scroll-limit"]


def test_an_apps_headline_is_its_title_and_its_menu_is_not_its_text(browser):
    rows = "".join(f"<li><a href=/{number}>{prose(number, 6)}</a>" for number in range(5))
    with Site({"/": app(f"app.innerHTML = '<h1>Tide tables</h1><ul>{rows}</ul>'", MENU)}) as site:
        result = browser.render(f"{site.url}/", text="main")
    assert result.verdict.page.title == "Tide tables"
    assert prose(4, 6) in result.text
