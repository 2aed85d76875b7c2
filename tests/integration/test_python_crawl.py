"""`trotline.crawl` and `acrawl`, in a script and in a notebook's kernel."""

import re
import subprocess
import sys

import psutil
import pytest
from jupyter_client.manager import start_new_kernel

import trotline as package
from tests.support.commands import eventually
from tests.support.manual import ROOT
from tests.support.pages import Response, article, star
from tests.support.web import Site

FAST = {"allow_private": True, "delay": 0, "floor": 0, "partitions": 3}


@pytest.fixture
def on_shared_broker(trotline):
    return FAST | {"broker": trotline.broker, "prefix": trotline.prefix}


def run_cell(client, code):
    """Returns what it printed."""
    messages = []
    reply = client.execute_interactive(code, timeout=120, output_hook=messages.append)
    assert reply["content"]["status"] == "ok", reply["content"].get("traceback")
    return "".join(each["content"]["text"] for each in messages if each["content"].get("name") == "stdout")


@pytest.mark.lengthy
def test_the_recipe_in_a_notebook_leaves_nothing_behind(tmp_path, monkeypatch):
    temporary = tmp_path / "temporary"
    temporary.mkdir()
    monkeypatch.setenv("TMPDIR", str(temporary))
    for name in ("IPYTHONDIR", "JUPYTER_DATA_DIR"):
        monkeypatch.setenv(name, str(tmp_path / "jupyter"))
    cell = re.findall(r"```python\n(.*?)```", (ROOT / "docs/recipes.md").read_text(), re.DOTALL)[-1]
    kernel, client = start_new_kernel(cwd=str(tmp_path))
    try:
        with Site(star("", 60)) as site:
            cell = cell.replace('"https://news.example/"', f'"{site.url}", **{FAST}')
            assert len(run_cell(client, cell).splitlines()) == 50

            slow = FAST | {"delay": 0.5}
            left_early = (
                f"import psutil\nasync for record in trotline.acrawl('{site.url}', **{slow}):\n"
                "    started = psutil.Process().children(recursive=True)\n"
                "    break\n"
                "print(record['url'], len(started) >= 3, [each for each in started if each.is_running()])"
            )
            assert run_cell(client, left_early) == f"{site.url}/ True []\n"
    finally:
        client.stop_channels()
        kernel.shutdown_kernel(now=True)
    assert list(temporary.glob("trotline-*")) == []
    assert not (tmp_path / ".trotline").exists()


def test_a_crawl_with_a_home_goes_on_where_the_loop_was_left(on_shared_broker, tmp_path, caplog):
    options = on_shared_broker | {"home": tmp_path / "home", "meta": {"lot": 7}, "about": "harbour"}
    with Site(star("", 8) | {"/p3": Response("", 404)}) as site:
        for _ in package.crawl(site.url, **options | {"delay": 0.5}):
            break
        assert len(site.requested) < 9
        records = list(package.crawl(site.url, **options))
    assert len({record["id"] for record in records}) == len(records) == 8
    assert all(record["meta"] == {"lot": 7} for record in records)
    assert len(site.requested) == 9
    assert f"1 URL failed, such as {site.url}/p3" in caplog.text


def test_a_crawl_stops_when_its_caller_is_killed(on_shared_broker):
    with Site(star("", 100)) as site:
        options = on_shared_broker | {"delay": 1}
        program = (
            f"import trotline\nfor record in trotline.crawl('{site.url}', **{options}): print(flush=True)"
        )
        with subprocess.Popen([sys.executable, "-P", "-c", program], stdout=subprocess.PIPE) as script:
            script.stdout.readline()
            started = psutil.Process(script.pid).children(recursive=True)
            script.kill()
        assert len(started) >= 2
        eventually(lambda: not any(map(is_alive, started)))


def is_alive(process):
    try:
        return process.status() != psutil.STATUS_ZOMBIE
    except psutil.NoSuchProcess:
        return False


def test_a_crawl_that_fetches_nothing_raises_with_the_reason(on_shared_broker):
    with Site({"/": article()}) as site, pytest.raises(package.TrotlineError, match="--allow-private"):
        list(package.crawl(site.url, **on_shared_broker | {"allow_private": False}))


@pytest.mark.parametrize(
    ("options", "error"),
    [
        ({"max_page": 5}, "did you mean 'max_pages'"),
        ({"max_pages": 2.5}, "must be a whole number"),
        ({"plugin": print}, "name of its file"),
    ],
)
def test_wrong_use_is_refused(options, error):
    with pytest.raises(package.UsageError, match=error):
        list(package.crawl("http://127.0.0.1:1/", **options))


def test_a_client_for_a_home_needs_its_broker_to_run(tmp_path):
    with pytest.raises(package.UsageError, match="trotline up"):
        package.Client(home=tmp_path)
    assert list(tmp_path.iterdir()) == []


def test_dir_lists_the_public_names():
    assert dir(package) == sorted(package.__all__)
    assert all(hasattr(package, name) for name in dir(package))
