"""The package as it is installed, and the docs that describe it."""

import subprocess
import sys
import tomllib
from pathlib import Path

from trotline.agents.scheduler.diagram import gear_diagram
from trotline.cli.commands import COMMANDS
from trotline.cli.options import FLAGS, OPTIONS
from trotline.schemas.json_schemas import rendered
from trotline.schemas.options import flag
from trotline.schemas.public import DeadLetter, Finished, Record, Seed
from trotline.streams.topics import Topic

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


def test_the_docs_name_every_command_option_topic_and_public_field():
    commands, messages = ((ROOT / "docs" / name).read_text() for name in ("commands.md", "messages.md"))
    names = [*(f"`{name}" for name in COMMANDS), *(flag(name) for name in OPTIONS if name not in FLAGS)]
    assert [name for name in names if name not in commands] == []
    fields = [field for shape in (Seed, Record, Finished, DeadLetter) for field in shape.__struct_fields__]
    assert [name for name in (*Topic, *fields) if f"`{name}`" not in messages] == []


def test_the_gear_diagram_is_current():
    assert gear_diagram() in (ROOT / "docs/politeness.md").read_text()
