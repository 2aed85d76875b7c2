"""The package as it is installed."""

import subprocess
import sys
import tomllib
from pathlib import Path

from trotline.schemas.json_schemas import rendered

ROOT = Path(__file__).parents[2]
LAYERS = ["schemas", "streams", "agents", "trotline"]


def test_every_folder_of_source_is_packaged():
    folders = {path.parent.relative_to(ROOT) for top in LAYERS for path in (ROOT / top).rglob("*.py")}
    wanted = {"trotline." + ".".join(folder.parts) for folder in folders}
    packaged = tomllib.loads((ROOT / "pyproject.toml").read_text())["tool"]["setuptools"]["packages"]
    assert set(packaged) == {name.replace("trotline.trotline", "trotline") for name in wanted}


def test_the_python_api_does_not_import_faust():
    code = "import sys, trotline; trotline.read_page('<p>'); trotline.Client; print('faust' in sys.modules)"
    assert subprocess.run([sys.executable, "-c", code], capture_output=True, text=True).stdout == "False\n"


def test_the_json_schema_files_are_current():
    assert [path.name for path, content in rendered().items() if path.read_bytes() != content] == []
