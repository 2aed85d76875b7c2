"""A page that hangs or crashes its browser costs only itself, and leaves nothing behind."""

import tempfile

import psutil
import pytest

from tests.agents.renderer.conftest import Browser
from tests.support.apps import STORY, app
from tests.support.commands import eventually
from tests.support.pages import Response
from tests.support.web import Site
from trotline.agents.renderer import page
from trotline.agents.renderer.browser import process
from trotline.agents.renderer.browser.executable import NoBrowser, find_browser, has_browser

pytestmark = pytest.mark.xdist_group("browser-faults")


def processes_using(folder):
    found = []
    for each in psutil.process_iter(["cmdline"]):
        if any(str(folder) in word for word in each.info["cmdline"] or ()):
            found.append(each)
    return found


@pytest.fixture
def profiles(tmp_path_factory, monkeypatch):
    """The folder for profiles. Nothing may be in it, or use it, after the test."""
    folder = tmp_path_factory.mktemp("p")
    monkeypatch.setattr(tempfile, "tempdir", str(folder))
    yield folder
    eventually(lambda: not processes_using(folder))
    assert list(folder.iterdir()) == []


def test_the_next_page_is_rendered_after_a_hang_a_glutton_and_a_crash(profiles, monkeypatch):
    monkeypatch.setattr(page, "HUNG_SECONDS", 4)
    monkeypatch.setattr(
        process, "_OTHER_FLAGS", (*process._OTHER_FLAGS, "--js-flags=--max-old-space-size=64")
    )

    def crash():
        for each in processes_using(profiles):
            if "--remote-debugging-pipe" in each.cmdline() and each.name().lower().startswith("chrom"):
                each.kill()
        return Response("")

    pages = {
        "/": app(f"show('{STORY}')"),
        "/hang": app(f"show('{STORY}'); setInterval(() => {{ for (;;); }}, 10)"),
        "/glutton": app("const all = []; for (;;) all.push(new Array(1e5).fill({}))"),
        "/crash": app("load('/kill')"),
        "/kill": crash,
    }
    (profiles / "trotline-browser-4194999-left").mkdir()
    with Site(pages) as site, Browser() as browser:
        hung = browser.render(f"{site.url}/hang")
        assert (hung.text, hung.verdict.rendering.shortfalls) == (STORY, ["hung"])
        assert "too much memory" in browser.render(f"{site.url}/glutton").verdict.exchange.failure.detail
        assert "crashed" in browser.render(f"{site.url}/crash").verdict.exchange.failure.detail
        assert browser.render(f"{site.url}/").text == STORY
        assert len(list(profiles.iterdir())) == 1


def test_where_the_sandbox_cannot_start_the_page_is_rendered_with_a_warning(tmp_path):
    if not has_browser(""):
        pytest.skip("no Chromium is installed")
    program = tmp_path / "chrome"
    program.write_text(f'#!/bin/sh\ncase "$*" in *--no-sandbox*) exec "{find_browser()}" "$@";; esac\n')
    program.chmod(0o755)
    with Site({"/": app(f"show('{STORY}')")}) as site, Browser(browser=str(program)) as browser:
        result = browser.render(f"{site.url}/")
    assert result.text == STORY
    assert "without its sandbox" in result.verdict.rendering.warning


def test_a_program_that_is_no_browser_is_named_with_its_own_words(profiles, tmp_path):
    program = tmp_path / "chrome"
    program.write_text("#!/bin/sh\necho libnss3.so is missing >&2\n")
    program.chmod(0o755)
    with Site({"/": app("")}) as site, Browser(browser=str(program)) as browser:
        failure = browser.render(f"{site.url}/").verdict.exchange.failure
    assert failure.kind == "no-browser"
    assert failure.detail == f"{program} does not start as a Chromium: libnss3.so is missing"


def test_the_headless_shell_is_preferred_and_with_no_browser_the_error_says_how_to_get_one(
    tmp_path, monkeypatch
):
    for name in ("PATH", "HOME", "XDG_CACHE_HOME"):
        monkeypatch.setenv(name, str(tmp_path))
    monkeypatch.setattr("trotline.agents.renderer.browser.executable._MAC_NAMES", ())
    monkeypatch.delenv("PLAYWRIGHT_BROWSERS_PATH", raising=False)
    with pytest.raises(NoBrowser, match="none was found; install Chrome"):
        find_browser()
    for name in ("microsoft-edge", "ms-playwright/chromium_headless_shell-1/linux64/chrome-headless-shell"):
        (tmp_path / name).parent.mkdir(parents=True, exist_ok=True)
        (tmp_path / name).touch(0o755)
        assert find_browser() == str(tmp_path / name)
    with pytest.raises(NoBrowser, match="--browser /none is not a program"):
        find_browser("/none")
