"""Fixtures for the tests that run the command, and settings that keep the whole suite quick."""

import contextlib
import gc
import os
from pathlib import Path

import pytest
import trustme
from hypothesis import settings

# OpenBLAS's idle threads spin, on cores that other tests need.
os.environ["OPENBLAS_NUM_THREADS"] = "1"
# With the default threshold, the garbage collector would keep walking the modules as they are imported.
gc.set_threshold(20_000)
pytest.register_assert_rewrite("tests.support")

from tests.support.commands import FAST, Trotline, with_new_topics  # noqa: E402
from trotline.streams.local.broker import LocalBroker  # noqa: E402

settings.register_profile("seeded", derandomize=True, database=None, deadline=None)
settings.load_profile("seeded")


def pytest_collection_modifyitems(items):
    """Starts the longest tests first, so that the run does not end with a wait for one of them."""
    lengthy = []
    with_broker = []
    short = []
    for item in items:
        if item.get_closest_marker("lengthy"):
            lengthy.append(item)
        elif {"broker", "standalone"} & set(item.fixturenames):
            with_broker.append(item)
        else:
            short.append(item)
    items[:] = lengthy + with_broker + short


def pytest_collection_finish():
    """Hides the imported modules from the garbage collector, as a worker does."""
    gc.freeze()


@pytest.fixture(autouse=True, scope="session")
def _environment(request):
    with pytest.MonkeyPatch.context() as patch:
        for name in ("TROTLINE_HOME", "TROTLINE_BROKER", "TROTLINE_PREFIX", "FORCE_COLOR"):
            if name in os.environ:
                patch.delenv(name)
        patch.setenv("PYTHONPATH", str(Path(__file__).parent / "support/inject"), prepend=os.pathsep)
        # The tests start hundreds of processes, which must not each compile their modules.
        if os.environ.get("PYTHONDONTWRITEBYTECODE") and hasattr(request.config, "cache"):
            patch.delenv("PYTHONDONTWRITEBYTECODE")
            patch.setenv("PYTHONPYCACHEPREFIX", str(request.config.cache.mkdir("bytecode")))
        yield


@pytest.fixture(scope="session")
def broker(tmp_path_factory):
    """The address of one broker that all of pytest's processes share, as the commands of one home do."""
    folder = tmp_path_factory.getbasetemp()
    if "PYTEST_XDIST_WORKER" in os.environ:
        folder = folder.parent
    with LocalBroker(folder / "kafka", print) as address:
        yield address


@pytest.fixture(scope="session")
def one_authority(tmp_path_factory):
    """A bundle of one certificate. Loading the system's bundle takes a tenth of a worker's start."""
    path = tmp_path_factory.mktemp("trust") / "ca.pem"
    trustme.CA().cert_pem.write_to_path(path)
    return str(path)


@pytest.fixture(autouse=True)
def _quick_fetchers(request, monkeypatch, one_authority):
    """The stages' tests make hundreds of fetchers, and each would load the system's certificates."""
    if request.path.is_relative_to(Path(__file__).parent / "agents"):
        monkeypatch.setenv("SSL_CERT_FILE", one_authority)


@pytest.fixture
def trotline(tmp_path, broker, one_authority):
    """The command, with topics of its own on the broker that the tests share. No worker is running."""
    with with_new_topics(tmp_path, broker, one_authority) as command:
        yield command


@pytest.fixture(scope="module")
def module_trotline(tmp_path_factory, broker, one_authority):
    """The same, but one for all the tests of a module. Give that module an `xdist_group` mark."""
    with with_new_topics(tmp_path_factory.mktemp("module"), broker, one_authority) as command:
        yield command


@pytest.fixture(scope="module")
def service(module_trotline):
    """The command, with `trotline up` running. A module's tests share it, so each names its own crawls."""
    module_trotline.start("up", "--port", 0, *FAST).ready()
    return module_trotline


@pytest.fixture
def standalone(tmp_path):
    """The command as a new user has it: with no broker, and in a new interpreter each time."""
    with contextlib.closing(Trotline(tmp_path, fork=False)) as command:
        yield command
