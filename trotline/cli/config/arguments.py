"""How a command is declared: a `Command`, and a struct of its settings that extends `Arguments`.

An annotated field of that struct is one of three things:

- a setting, which has an `Option`;
- a struct of further settings, such as `Location`;
- a dict marked with `OptionsOf`, which holds the crawl's or the operator's options that were given.

Any of them may have a `Heading`, under which the help lists it.
"""

from collections.abc import Callable
from functools import cache
from importlib import import_module
from typing import Annotated, Any

import msgspec

from trotline.schemas.options import OperatorOptions
from trotline.schemas.settings import Field, Option, Setting, annotated_fields, settings_of

DEFAULT_CONFIG = "trotline.toml"


class Heading(msgspec.Struct, frozen=True):
    text: str


LLM = Heading("the LLM")
RESULTS = Heading("getting results out")
CRAWL = Heading("crawl options")
OPERATOR = Heading("operator options")
MONITORING = Heading("watching it")
LOCATION = Heading("where things are")
SECURITY = Heading("a secured cluster (each also as TROTLINE_BROKER_...)")
# In the order of the help.
HEADINGS = (LLM, RESULTS, CRAWL, OPERATOR, MONITORING, LOCATION, SECURITY)


class OptionsOf(msgspec.Struct, frozen=True):
    """Marks a dict that holds the values given for a struct's settings, by name.

    It has no defaults, because it matters what was left out: there, the running crawl's or the running
    workers' value applies.
    """

    struct: type[msgspec.Struct]
    # The settings that the command takes. None means all.
    only: tuple[str, ...] | None = None

    def settings(self) -> list[Setting]:
        settings = settings_of(self.struct)
        names = settings if self.only is None else self.only
        return [settings[name] for name in names]


class NoFlag(msgspec.Struct, frozen=True):
    """Marks a setting that this command takes only from the environment and the config file."""


class Location(msgspec.Struct, kw_only=True):
    home: Annotated[
        str | None,
        Option(
            "folder for the broker's data and the workers' state",
            "DIR",
            default_text="./.trotline",
            in_environment=True,
            is_path=True,
        ),
    ] = None
    broker: Annotated[
        str | None, Option("use this Kafka cluster, not the home's own", "HOST:PORT", in_environment=True)
    ] = None
    prefix: Annotated[
        str | None,
        Option("prefix of the topics' names", "NAME", default_text="trotline", in_environment=True),
    ] = None
    config: Annotated[
        str | None,
        Option(
            "file of options", "FILE", default_text=f"./{DEFAULT_CONFIG}, if there is one", in_config=False
        ),
    ] = None


def _file_option(help: str) -> Option:
    return Option(help, "FILE", in_environment=True, is_path=True)


class BrokerSecurity(msgspec.Struct, kw_only=True):
    broker_tls: Annotated[bool, Option("connect to the broker with TLS", in_environment=True)] = False
    broker_ca: Annotated[str | None, _file_option("trust these certificates, not the system's")] = None
    broker_ignore_hostname: Annotated[
        bool, Option("accept a certificate from that CA that names another host", in_environment=True)
    ] = False
    broker_cert: Annotated[str | None, _file_option("a client certificate")] = None
    broker_key: Annotated[str | None, _file_option("its key, if that is in a file of its own")] = None
    broker_sasl: Annotated[
        str, Option("PLAIN, SCRAM-SHA-256 or SCRAM-SHA-512", "MECHANISM", in_environment=True)
    ] = ""
    broker_user: Annotated[str | None, Option("the SASL user", "NAME", in_environment=True)] = None
    broker_password_file: Annotated[
        str | None, _file_option("holds the user's password (or set TROTLINE_BROKER_PASSWORD)")
    ] = None


class ConfigFile(msgspec.Struct, frozen=True):
    name: str | None = None
    values: dict[str, Any] = {}
    # The [sites] tables are checked only when they are used, since they may need environment variables.
    site_tables: object = {}


Proxy = Annotated[
    str | None, Option("an HTTP or SOCKS proxy for every request", "URL", in_environment=True), OPERATOR
]


class Arguments(msgspec.Struct, kw_only=True):
    """What every command is given."""

    location: Annotated[Location, LOCATION]
    security: Annotated[BrokerSecurity, SECURITY]
    # A command that has flags for these two declares them again.
    operator_options: Annotated[dict[str, Any], OptionsOf(OperatorOptions, only=())]
    proxy: Annotated[Proxy, NoFlag()] = None

    # The command's name, such as "pause".
    command: str
    # The names of the settings that were typed on the command line.
    typed: frozenset[str]
    config_file: ConfigFile


class ListedSetting(msgspec.Struct, frozen=True):
    """A setting as one command has it."""

    setting: Setting
    heading: Heading | None
    has_flag: bool


def is_struct(field: Field) -> bool:
    return isinstance(field.value_type, msgspec.StructMeta)


@cache
def _list_settings(struct: type[msgspec.Struct], outer_heading: Heading | None) -> tuple[ListedSetting, ...]:
    listed: list[ListedSetting] = []
    for field in annotated_fields(struct):
        heading = field.find(Heading) or outer_heading
        options = field.find(OptionsOf)
        if options is not None:
            listed += [ListedSetting(setting, heading, has_flag=True) for setting in options.settings()]
        elif is_struct(field):
            listed += _list_settings(field.value_type, heading)
        else:
            setting = settings_of(struct)[field.name]
            has_flag = not setting.option.is_operand and field.find(NoFlag) is None
            listed.append(ListedSetting(setting, heading, has_flag))
    return tuple(listed)


class Command(msgspec.Struct, frozen=True, kw_only=True):
    # Two words make a command in a group, such as "schema add".
    name: str
    summary: str
    arguments: type[Arguments]
    # The function that takes the arguments and returns the exit status, as "family.module:function".
    function: str
    # What follows the command's name in the example of its help.
    example: str
    # Whether it reads ./trotline.toml when --config is not given.
    reads_default_config: bool = True

    def settings(self) -> tuple[ListedSetting, ...]:
        """Returns all of its settings, with those of the structs in its struct."""
        return _list_settings(self.arguments, None)

    def import_function(self) -> Callable[[Arguments], int]:
        module_name, function_name = self.function.split(":")
        module = import_module(f"trotline.cli.commands.{module_name}")
        function: Callable[[Arguments], int] = getattr(module, function_name)
        return function


class CommandLine(msgspec.Struct, frozen=True):
    """The chosen command, and the values that were given for it outside the config file."""

    command: Command
    typed: dict[str, Any]
    environment: dict[str, Any]
