"""A running `trotline up`, and a person at its dashboard."""

import re
import shutil

import httpx
import pytest
from playwright.sync_api import expect

from tests.support.commands import FAST, eventually
from trotline.service.pipeline import Pipeline
from trotline.streams.topics import Topic

CHROMIUM = (
    shutil.which("chromium-headless-shell") or shutil.which("chromium") or shutil.which("google-chrome")
)
# The tests share one pipeline and one browser. Together they take a while, so they are started first.
MARKS = [
    pytest.mark.skipif(not CHROMIUM, reason="needs Chromium"),
    pytest.mark.xdist_group("dashboard"),
    pytest.mark.lengthy,
]
TOKEN = "0123456789abcdef"
# Pages carry this text. If the dashboard ever treats it as HTML, it sets `window.injected`.
SCRIPT = "<script>window.injected=1</script><img src=x onerror=window.injected=1> 电池"
ESCAPED = SCRIPT.replace("<", "&lt;")
VIEWS = "overview crawls sites queue records proposals labels alerts changes failures draft".split()

expect.set_options(timeout=40_000)


class Service:
    """`trotline up`. A test prepares its scene through the API, which is quicker than commands."""

    def __init__(self, trotline, webhook):
        self.trotline = trotline
        self.webhook = webhook
        self._start(port=0)
        headers = {"authorization": f"Bearer {TOKEN}"}
        self.http = httpx.Client(
            base_url=self.url, headers=headers, trust_env=False, verify=False, timeout=40
        )

    def _start(self, port):
        options = ("--port", port, "--webhook", self.webhook.url, "--log-format", "json")
        self.up = self.trotline.start("up", *options, *FAST).ready()
        self.url = re.search(r"Dashboard: (http://[\d.:]+/)", self.up.err)[1]

    def restart(self):
        self.up.interrupt()
        self._start(port=httpx.URL(self.url).port)

    def get(self, route, **params):
        return self.http.get(f"api/{route}", params=params).json()

    def post(self, route, **body):
        response = self.http.post(f"api/{route}", json={"by": "tester"} | body)
        assert response.is_success, response.text
        return response.json()

    def finished(self, name, run=1):
        def status():
            crawl = self.get("crawl", crawl=name)
            return crawl.get("state") == "finished" and crawl["run"] == run and crawl

        finished = eventually(status, pause=0.15)
        # What the page gets may be a second old. Any command has the server look again at once.
        self.post("order", site="unused.example", action="resume")
        return finished

    def crawl(self, name, *urls, **options):
        """Runs a crawl to its end, and returns its id."""
        self.post("start", urls=urls, name=name, options={"sitemaps": False} | options)
        return self.finished(name)["id"]

    def send_control(self, *messages):
        self.trotline.on_cluster(lambda cluster: Pipeline(cluster).send_control(*messages))

    def control_messages(self, kind):
        return [entry for entry in self.trotline.json(Topic.CONTROL) if entry["type"] == kind]


def open_view(page, view, **params):
    page.goto(f"/#/{view}?{httpx.QueryParams(params)}")


def visit(page, title):
    page.locator("header").get_by_role("link", name=title).click()
    expect(page.get_by_role("heading", level=1)).to_have_text(title)


def type_into(box, text):
    """Presses a key for each character. Playwright's `fill` would get past a handler that swallows keys."""
    box.click()
    box.press("ControlOrMeta+a")
    box.press_sequentially(text)


def button(scope, name):
    return scope.get_by_role("button", name=name, exact=True)


def said(page):
    return page.get_by_role("status")


def download(page, name):
    """Clicks a button, and returns the path of the file that the browser has saved, with its name."""
    with page.expect_download() as started:
        button(page, name).click()
    saved = started.value.path()
    return saved.rename(saved.with_name(started.value.suggested_filename))
