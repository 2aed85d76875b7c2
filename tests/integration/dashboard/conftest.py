import pytest
from playwright.sync_api import sync_playwright

from tests.support.commands import with_new_topics
from tests.support.dashboard import CHROMIUM, TOKEN, Service
from tests.support.pages import Response
from tests.support.web import Site


@pytest.fixture(scope="package")
def service(tmp_path_factory, broker, one_authority):
    """The tests share one pipeline, and each has crawls of its own. One site has a pace."""
    folder = tmp_path_factory.mktemp("dashboard")
    with with_new_topics(folder, broker, one_authority) as trotline, Site(lambda path: Response()) as webhook:
        trotline.environment["TROTLINE_TOKEN"] = TOKEN
        with (folder / "trotline.toml").open("a") as config:
            config.write('[sites."127.0.7.1"]\nfloor = 0.3\n')
        yield Service(trotline, webhook)


@pytest.fixture(scope="package")
def browser():
    with sync_playwright() as playwright:
        # The browser may resolve no name, so it reaches only loopback.
        options = ["--host-resolver-rules=MAP * ~NOTFOUND, EXCLUDE 127.0.0.1", "--disable-gpu"]
        yield playwright.chromium.launch(executable_path=CHROMIUM, args=options)


@pytest.fixture
def new_tab(browser, service):
    """Opens tabs. It fails the test if a script raised, or if a page's text was treated as HTML."""
    tabs = []
    errors = []

    def open_tab(*, is_signed_in=True, **options):
        # With no graphics card, an animation costs much CPU.
        defaults = {"locale": "en-GB", "reduced_motion": "reduce"}
        context = browser.new_context(base_url=service.url, **defaults | options)
        context.set_default_timeout(40_000)
        if is_signed_in:
            context.add_init_script(f"sessionStorage.setItem('token', '{TOKEN}')")
        tab = context.new_page()
        tab.on("pageerror", lambda error: errors.append(error.stack))
        tab.on("dialog", lambda dialog: dialog.accept())
        tabs.append(tab)
        return tab

    yield open_tab
    for tab in tabs:
        assert tab.evaluate("window.injected") is None
        assert tab.locator("main img, main script").count() == 0
        tab.context.close()
    assert errors == []


@pytest.fixture
def page(new_tab):
    return new_tab()
