import contextlib
import os

import pytest
import trustme
from hypothesis import settings

os.environ["OPENBLAS_NUM_THREADS"] = "1"  # idle threads spin, on cores that other tests need
pytest.register_assert_rewrite("tests.support")

from tests.support.commands import Trotline  # noqa: E402
from trotline.streams.local.broker import LocalBroker  # noqa: E402

settings.register_profile("seeded", derandomize=True, database=None, deadline=None)
settings.load_profile("seeded")


@pytest.fixture(autouse=True, scope="session")
def _environment(request):
    with pytest.MonkeyPatch.context() as patch:
        for name in ("TROTLINE_HOME", "TROTLINE_BROKER", "TROTLINE_PREFIX", "FORCE_COLOR"):
            if name in os.environ:
                patch.delenv(name)
        # The tests start hundreds of processes, which must not each compile their modules.
        if os.environ.get("PYTHONDONTWRITEBYTECODE") and hasattr(request.config, "cache"):
            patch.delenv("PYTHONDONTWRITEBYTECODE")
            patch.setenv("PYTHONPYCACHEPREFIX", str(request.config.cache.mkdir("bytecode")))
        yield


@pytest.fixture(scope="session")
def broker(tmp_path_factory):
    """One for all of pytest's processes, as for the commands of one home."""
    folder = tmp_path_factory.getbasetemp()
    with LocalBroker(
        (folder.parent if "PYTEST_XDIST_WORKER" in os.environ else folder) / "kafka", print
    ) as address:
        yield address


@pytest.fixture(scope="session")
def one_authority(tmp_path_factory):
    """To load the system's takes a tenth of a worker's start, and no test site is signed by those."""
    trustme.CA().cert_pem.write_to_path(path := tmp_path_factory.mktemp("trust") / "ca.pem")
    return str(path)


@pytest.fixture
def trotline(tmp_path, broker, one_authority):
    """The command, against the broker that the tests share."""
    with contextlib.closing(Trotline(tmp_path, broker)) as command:
        command.environment["SSL_CERT_FILE"] = one_authority
        yield command


@pytest.fixture
def alone(tmp_path):
    """The command as a new user has it: with no broker."""
    with contextlib.closing(Trotline(tmp_path)) as command:
        yield command
