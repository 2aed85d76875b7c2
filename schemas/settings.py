"""How a setting is declared: as one field of a struct, which holds its type, default, help and range.

    workers: Annotated[int, Option("worker processes to run", "N"), between(1, 256)] = 1

The flag `--workers`, its line of help and the config key `workers` all follow from that field. The type
decides how a value is given: a bool is a switch, a Literal lists the choices, and a tuple can be repeated.
"""

from collections.abc import Callable
from functools import cache
from types import NoneType, UnionType
from typing import Annotated, Any, Literal, TypeVar, Union, get_args, get_origin

import msgspec

from trotline.schemas.errors import UsageError

T = TypeVar("T")

_TYPES_IN_WORDS = {bool: "true or false", int: "a whole number", float: "a number", str: "text in quotes"}


class Option(msgspec.Struct, frozen=True):
    """Marks a field as a setting, and says how a user gives it."""

    help: str
    # The word that stands for the value in the help. Switches and choices need none.
    metavar: str = ""
    # The flag's spellings, if they are not made from the field's name.
    flags: tuple[str, ...] = ()
    # How the help shows the default, if its value would not do. The empty string hides it.
    default_text: str | None = None
    # Whether the variable TROTLINE_<NAME> can give it.
    in_environment: bool = False
    # Whether the config file can give it.
    in_config: bool = True
    # An operand is given by its position, with no flag.
    is_operand: bool = False
    # A duration is a number of seconds, and may be written like "15m".
    is_duration: bool = False
    # A date is a text, but the config file and Python have a type of their own for it.
    is_date: bool = False
    # A path in the config file is relative to that file. With a suffix, only values that end so are paths.
    is_path: bool = False
    path_suffix: str = ""
    # No error quotes the value of a secret.
    is_secret: bool = False


class Check(msgspec.Struct, frozen=True):
    """Limits the values of a setting. The error may mention `{name}` and `{flag}`."""

    accepts: Callable[[Any], bool]
    error: str


def operand(help: str, metavar: str) -> Option:
    return Option(help, metavar, is_operand=True, in_config=False)


def between(lowest: float, highest: float) -> Check:
    return Check(lambda value: lowest <= value <= highest, f"{{flag}} must be between {lowest} and {highest}")


def flag(name: str) -> str:
    return "--" + name.replace("_", "-")


class Field(msgspec.Struct, frozen=True):
    """A struct's field, with its annotation taken apart."""

    name: str
    # The type of a value that is given, so without `| None`.
    value_type: Any
    default: Any
    metadata: tuple[object, ...]

    def find(self, kind: type[T]) -> T | None:
        """Returns the field's metadata of this kind, if it has any."""
        for item in self.metadata:
            if isinstance(item, kind):
                return item
        return None


class Setting(Field, frozen=True):
    """A field that has an `Option`."""

    option: Option

    @property
    def is_required(self) -> bool:
        return self.default is msgspec.NODEFAULT

    @property
    def is_repeatable(self) -> bool:
        return get_origin(self.value_type) is tuple

    @property
    def choices(self) -> tuple[str, ...]:
        return get_args(self.value_type) if get_origin(self.value_type) is Literal else ()

    @property
    def flags(self) -> tuple[str, ...]:
        return self.option.flags or (flag(self.name),)

    @property
    def off_flag(self) -> str | None:
        """The flag that turns off a switch which is on by default."""
        return flag(f"no_{self.name}") if self.default is True else None

    @property
    def expected(self) -> str:
        """The kind of value that it takes, in words for an error."""
        if self.choices:
            return f"one of {', '.join(self.choices)}"
        if self.is_repeatable:
            return "a list of texts"
        return _TYPES_IN_WORDS[str if self.option.is_duration else self.value_type]

    @property
    def variable(self) -> str | None:
        """The name of its environment variable, if it has one."""
        return f"TROTLINE_{self.name.upper()}" if self.option.in_environment else None


def _without_none(annotation: Any) -> Any:
    if get_origin(annotation) not in (Union, UnionType):
        return annotation
    (value_type,) = (member for member in get_args(annotation) if member is not NoneType)
    return value_type


@cache
def annotated_fields(struct: type[msgspec.Struct]) -> tuple[Field, ...]:
    """Returns the fields whose type is `Annotated`."""
    fields = []
    for field in msgspec.structs.fields(struct):
        if get_origin(field.type) is Annotated:
            annotation, *metadata = get_args(field.type)
            fields.append(Field(field.name, _without_none(annotation), field.default, tuple(metadata)))
    return tuple(fields)


@cache
def settings_of(struct: type[msgspec.Struct]) -> dict[str, Setting]:
    """Returns the struct's own settings by name, without those of the structs in it."""
    settings = {}
    for field in annotated_fields(struct):
        option = field.find(Option)
        if option is not None:
            settings[field.name] = Setting(
                field.name, field.value_type, field.default, field.metadata, option
            )
    return settings


@cache
def _checks_of(struct: type[msgspec.Struct]) -> list[tuple[str, Check]]:
    checks = []
    for field in annotated_fields(struct):
        checks += [(field.name, item) for item in field.metadata if isinstance(item, Check)]
    return checks


def check_ranges(settings: msgspec.Struct) -> None:
    """Raises UsageError for the first value that its field's checks refuse."""
    for name, check in _checks_of(type(settings)):
        value = getattr(settings, name)
        if value is not None and not check.accepts(value):
            raise UsageError(check.error.format(name=name, flag=flag(name)))
