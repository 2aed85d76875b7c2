"""A release's Python API, commands, flags, environment variables, config file and home still work."""

import json
import re
import shutil

import pytest

from tests.compat.golden import V1, read
from tests.compat.surface import PAGE, python_api, run
from tests.support.pages import Response
from tests.support.web import Site, refusing_port
from trotline.service.home import Home
from trotline.streams.local.broker import LocalBroker

PYTHON = read(V1 / "python.json")
COMMAND_LINE = read(V1 / "commands.json.gz")
ROOT = V1.parents[2]
BY_POSITION = ("POSITIONAL_ONLY", "POSITIONAL_OR_KEYWORD")


@pytest.fixture(autouse=True)
def _empty_folder(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    (tmp_path / "page.html").write_text(PAGE)


@pytest.fixture(scope="module")
def api():
    return python_api()


@pytest.mark.parametrize("name", PYTHON["attributes"])
def test_public_names_are_still_there(api, name):
    assert set(PYTHON["attributes"][name]) <= set(api["attributes"][name])


@pytest.mark.parametrize("name", PYTHON["functions"])
def test_a_function_takes_what_it_took(api, name):
    released = PYTHON["functions"][name]
    today = api["functions"][name]
    assert today["async"] == released["async"]
    # A parameter that was required may have gained a default.
    required = {each["name"] for each in released["parameters"] if each["default"] is None}
    parameters = [
        each | {"default": None} if each["name"] in required else each for each in today["parameters"]
    ]
    assert [each for each in released["parameters"] if each not in parameters] == []
    positional = [each for each in released["parameters"] if each["kind"] in BY_POSITION]
    assert parameters[: len(positional)] == positional
    added = [each for each in parameters if each not in released["parameters"]]
    assert all(each["default"] is not None or each["kind"].startswith("VAR_") for each in added)


def is_understood(name, *arguments):
    """A command line that parses gets as far as the config file, whose absence then stops the command."""
    operands = COMMAND_LINE["commands"][name]["operands"]
    result = run(*name.split(), *operands, "--config=missing.toml", *arguments)
    assert result.status == 2
    return "missing.toml" in result.err.splitlines()[-1]


def with_value(flag, value):
    """Joined, so that a flag which no longer takes a value cannot pass it on as an operand."""
    return f"{flag}={value}" if flag.startswith("--") else f"{flag}{value}"


@pytest.mark.parametrize("name", COMMAND_LINE["commands"])
def test_a_command_takes_its_flags(name):
    flags = COMMAND_LINE["commands"][name]["flags"]
    values = {flag: each["values"] for flag, each in flags.items() if each["values"]}
    switches = [flag for flag in flags if flag not in values]
    for turn in range(max(map(len, values.values()))):
        arguments = [with_value(flag, choices[turn % len(choices)]) for flag, choices in values.items()]
        assert is_understood(name, *arguments, *switches), arguments


@pytest.mark.parametrize("wrong", ["--no-such-flag", "--scope=nowhere", "--fresh=1", "--name"])
def test_a_lost_flag_or_value_would_be_noticed(wrong):
    assert not is_understood("crawl", wrong)


@pytest.mark.parametrize("name", COMMAND_LINE["commands"])
def test_a_commands_help_lists_its_flags(name):
    result = run(*name.split(), "--help")
    assert result.status == 0
    entries = {}
    for entry in re.split(r"\n {1,4}(?=-)", result.out)[1:]:
        # An entry begins with its spellings and the name of its value, which two spaces or a new line end.
        first_column = re.split(r"  |\n", entry)[0]
        words = re.split(r"[\s,/]+", first_column)
        spellings = [word for word in words if word.startswith("-")]
        found = {"takes_value": words != spellings, "repeats": "repeatable" in entry}
        entries |= dict.fromkeys(spellings, found)
    for flag, released in COMMAND_LINE["commands"][name]["flags"].items():
        assert entries[flag]["takes_value"] == bool(released["values"]), flag
        assert entries[flag]["repeats"] or not released["repeats"], flag


def test_the_program_has_its_own_flags():
    assert re.fullmatch(r"trotline \d\S+\n", run("--version").out)
    for arguments in (["-h"], ["--help"], ["crawl", "-h"]):
        assert run(*arguments).status == 0


# Each variable gets a value that is refused, and the refusal shows that it was read.
REFUSED = {
    "TROTLINE_BROKER": ("status", "no-port", "no-port"),
    "TROTLINE_PREFIX": ("status", "not a prefix", "not a prefix"),
    "TROTLINE_LOG_FORMAT": ("up", "xml", "TROTLINE_LOG_FORMAT"),
    "TROTLINE_PROXY": ("up", "socks5://proxy.invalid", "SOCKS"),
    "TROTLINE_WEBHOOK": ("up", "not a URL", "--webhook"),
    "TROTLINE_TOKEN": ("up", "short", "the token needs"),
    "TROTLINE_TOKEN_FILE": ("up", "missing.txt", "missing.txt"),
    "TROTLINE_BROKER_TLS": ("status", "perhaps", "perhaps"),
    "TROTLINE_BROKER_CA": ("status", "missing.pem", "--broker-ca"),
    "TROTLINE_BROKER_CERT": ("status", "missing.pem", "--broker-cert"),
    "TROTLINE_BROKER_KEY": ("status", "missing.key", "--broker-key needs"),
    "TROTLINE_BROKER_SASL": ("status", "PLAIN", "--broker-sasl needs"),
    "TROTLINE_BROKER_USER": ("status", "crawler", "--broker-user needs"),
    "TROTLINE_BROKER_PASSWORD_FILE": ("status", "missing.txt", "missing.txt"),
}


def run_with(environment, command):
    with refusing_port() as port:
        arguments = ["up", "--port=0"] if command == "up" else [command]
        return run(*arguments, environment={"TROTLINE_BROKER": f"127.0.0.1:{port}"} | environment)


@pytest.mark.parametrize("variable", REFUSED)
def test_an_environment_variable_is_read(variable):
    command, value, explanation = REFUSED[variable]
    result = run_with({variable: value}, command)
    assert result.status == 2
    assert explanation in result.err


def test_the_brokers_password_is_read():
    # The key is refused only after the login has been found whole.
    login = {"SASL": "PLAIN", "USER": "crawler", "PASSWORD": "secret", "KEY": "missing.key"}
    result = run_with({f"TROTLINE_BROKER_{name}": value for name, value in login.items()}, "status")
    assert "--broker-key needs" in result.err


def test_the_home_variable_is_read():
    assert "elsewhere" in run("status", environment={"TROTLINE_HOME": "elsewhere"}).err


def test_the_llm_variables_are_read():
    with Site(lambda path: Response("{}", 401)) as server:
        llm = {"BASE_URL": f"{server.url}/v1", "MODEL": "a-model", "API_KEY": "a-key"}
        environment = {f"TROTLINE_LLM_{name}": value for name, value in llm.items()}
        command = "schema draft page.html --field=tide --field=moon --dry-run"
        run(*command.split(), environment=environment)
    assert "Bearer a-key" in server.hits[0].headers.values()
    assert json.loads(server.posted[0])["model"] == "a-model"
    assert b"moon" in server.posted[0]


def test_no_released_variable_is_left_out():
    tried = {*REFUSED, "TROTLINE_BROKER_PASSWORD", "TROTLINE_HOME"}
    tried |= {"TROTLINE_LLM_BASE_URL", "TROTLINE_LLM_MODEL", "TROTLINE_LLM_API_KEY"}
    assert set(COMMAND_LINE["environment"]) - tried == {"TROTLINE_CONDA_CHANNEL"}
    # Only a download of Java would show this one's effect.
    assert any("TROTLINE_CONDA_CHANNEL" in path.read_text() for path in (ROOT / "streams").rglob("*.py"))


def test_a_config_file_with_every_key_opens(tmp_path):
    config = tmp_path / "trotline.toml"
    shutil.copy(V1 / "every-key.toml", config)
    result = run("inspect", "page.html")
    assert result.status == 0, result.err
    assert json.loads(result.out)["url"] == "https://a.example/tides"

    config.write_text("no_such_key = 1\n" + config.read_text(encoding="utf-8"), encoding="utf-8")
    assert run("inspect", "page.html").status == 2


def test_a_home_opens_with_its_identity_and_its_brokers_address(tmp_path):
    released = read(V1 / "home.json")
    for name, text in released["files"].items():
        path = tmp_path / "home" / name
        path.parent.mkdir(parents=True, exist_ok=True)
        path.write_text(text)
    home = Home(tmp_path / "home")
    assert home.exists
    home.create()
    assert home.id == released["id"]
    assert LocalBroker(home.kafka, print).address == released["broker"]
