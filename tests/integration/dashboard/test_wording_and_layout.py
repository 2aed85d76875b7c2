"""The two languages, and screens of every size."""

import re
from importlib.resources import files
from pathlib import Path
from typing import get_args

import pytest
from playwright.sync_api import expect

from tests.support import shop
from tests.support.dashboard import MARKS, VIEWS, button, open_view
from tests.support.figures import crawl_status
from tests.support.pages import listing
from tests.support.web import Site
from trotline import formatting, out_of_reach, summary
from trotline.audit import formatting as trace_formatting
from trotline.monitor.runbook import RUNBOOK
from trotline.schemas.public import GRADES, JunkKind
from trotline.schemas.stats import ReasonCount
from trotline.schemas.status import SiteWait

pytestmark = MARKS
STATIC = Path(files("trotline.dashboard")) / "static"
# Returns the buttons that reach past the screen or past a box that hides them, or whose text does not fit.
CUT_OFF_BUTTONS = """() => [...document.querySelectorAll("header button, main button")].filter((button) => {
    const right = button.getBoundingClientRect().right - 1;
    const box = button.closest(".flush, header") ?? document.documentElement;
    const isPastAnEdge = right > Math.min(innerWidth, box.getBoundingClientRect().right);
    return button.checkVisibility() && (isPastAnEdge || button.scrollWidth > button.clientWidth + 1);
}).map((button) => button.textContent)"""


@pytest.fixture(scope="module")
def crawl_id(service):
    pages = {f"/item/{n}": shop.old(n) for n in range(3)}
    pages["/"] = listing(*pages, "/missing", "https://elsewhere.example/", "/a.pdf")
    with Site(pages) as site:
        return service.crawl("every view", site.url, about=["kettle"])


def open_and_load(page, view, crawl_id):
    open_view(page, view, crawl=crawl_id)
    expect(page.locator(f"nav a[aria-current][href^='#/{view}']").first).to_be_visible()
    expect(page.locator("main [aria-busy=true]")).to_have_count(0)


def untranslated(page, sentences):
    script = """async (sentences) => {
        const { translateSentence } = await import("/static/language/sentences.js");
        return sentences.filter((sentence) => !translateSentence(sentence)?.isWhole);
    }"""
    return page.evaluate(script, list(sentences))


def test_chinese_follows_the_browser_and_the_switch_is_remembered(new_tab, crawl_id):
    page = new_tab(locale="zh-TW")
    open_view(page, "crawls", words=crawl_id)
    expect(page.get_by_role("heading", level=1)).to_have_text("抓取任务")
    expect(page.locator("html")).to_have_attribute("lang", "zh-CN")
    expect(page.get_by_role("article")).to_contain_text("任务“every view”已结束")
    button(page, "English").click()
    expect(page.get_by_role("article")).to_contain_text("Crawl 'every view' finished")
    page.reload()
    expect(page.get_by_role("heading", level=1)).to_have_text("Crawls")
    button(page, "中文").click()
    expect(page).to_have_title("抓取任务 · Trotline")


def test_each_of_the_pages_texts_has_a_translation_with_the_same_placeholders(page):
    source = "".join(path.read_text() for path in STATIC.rglob("*.js") if path.parent.name != "vendor")
    used = set(re.findall(r'\bt\(\s*"([^"]+)"', source))
    page.goto("/")
    texts = page.evaluate("import('/static/language/zh-page.js').then((module) => module.PAGE_TEXTS)")
    assert set(texts) == used
    for english, chinese in texts.items():
        assert set(re.findall(r"{\w+}", english)) == set(re.findall(r"{\w+}", chinese))


def test_the_servers_fixed_phrases_have_translations(service, page):
    found = ReasonCount(2, "https://a.example/", "")
    status = crawl_status(
        failed=dict.fromkeys(formatting._URL_REASONS | out_of_reach._REASONS, found),
        skipped=dict.fromkeys(out_of_reach._REASONS, found),
        out_of_reach=dict.fromkeys([*out_of_reach._SIGNS, "needs-browser"], found),
        missing_resources=dict.fromkeys(formatting._RESOURCE_REASONS, ReasonCount(1, found.url, found.url)),
    )
    waits = get_args(SiteWait.__annotations__["why"])
    sentences = [
        *summary.summary(status),
        *(reason.format(options=status.options) for reason in summary._FINISH_REASONS.values()),
        *(
            formatting.wait_line(SiteWait(site="a.cn", why=why, at=9, gear="slow", interval=6), 0)
            for why in waits
        ),
        *formatting._SHORTFALLS.values(),
        *trace_formatting._TRACE_REASONS.values(),
        *trace_formatting._RENDER_REASONS.values(),
        *trace_formatting._RENDER_OUTCOMES.values(),
        *(option["help"] for option in service.get("options")),
        *GRADES,
        *get_args(JunkKind),
    ]
    alerts_view = (STATIC / "views/alerts.js").read_text()
    sentences += [advice for kind, advice in RUNBOOK.items() if not re.search(rf'{kind}"?: {{', alerts_view)]
    page.goto("/")
    assert untranslated(page, sentences) == []


def test_what_the_server_says_of_real_crawls_has_translations(service, page, crawl_id):
    sentences = []
    for crawl in service.get("cluster")["crawls"]:
        sentences += crawl["summary"] + crawl["notes"]
    for record in service.get("records", crawl=crawl_id)["records"]:
        trace = service.get("why", crawl=crawl_id, url=record["url"])
        sentences += [trace["outcome"], *(row["text"] for row in trace["rows"] if row["heading"] != "record")]
    for uncertain in service.get("uncertain", crawl=crawl_id):
        sentences += uncertain["reasons"]
    defaults = service.get("proposal", id="defaults")
    sentences += [defaults["what"], defaults["origin"], *(line.lstrip("+") for line in defaults["lines"])]
    sentences += [line for line in defaults["effect"] if "://" not in line and not line.startswith("    ")]
    page.goto("/")
    assert untranslated(page, sentences) == []


@pytest.mark.parametrize(
    ("width", "text_size", "locale"), [(360, "100%", "en"), (1280, "200%", "en"), (412, "150%", "zh")]
)
def test_every_view_fits_and_no_button_is_cut_off(new_tab, crawl_id, width, text_size, locale):
    page = new_tab(viewport={"width": width, "height": 700}, locale=locale, color_scheme="dark")
    page.goto("/")
    page.evaluate("(size) => (document.documentElement.style.fontSize = size)", text_size)
    expect(page.locator("body")).to_have_css("background-color", "rgb(15, 19, 25)")
    for view in VIEWS:
        open_and_load(page, view, crawl_id)
        assert page.evaluate("document.documentElement.scrollWidth") <= width, view
        assert page.evaluate(CUT_OFF_BUTTONS) == [], view
