"""Reads the config file, and checks each value against the type of its setting."""

import tomllib
import unicodedata
from collections.abc import Iterable
from pathlib import Path
from typing import Any

import msgspec

from trotline.cli.config.arguments import Command, ConfigFile
from trotline.files.text import check_readable, decode, parse_quoted_number, read_bytes, strip_paste_artifacts
from trotline.schemas.access import redacted
from trotline.schemas.errors import UsageError, did_you_mean
from trotline.schemas.migrations import CONFIG_FORMAT
from trotline.schemas.settings import Setting, flag

MAX_CONFIG_BYTES = 1 << 20


def config_keys(commands: Iterable[Command]) -> dict[str, Setting]:
    """Returns the settings that these commands take from the config file, by key."""
    keys = {}
    for command in commands:
        for listed in command.settings():
            if listed.setting.option.in_config:
                keys[listed.setting.name] = listed.setting
    return keys


def read_config(name: str, keys: dict[str, Setting]) -> ConfigFile:
    text = decode(read_bytes(name, MAX_CONFIG_BYTES), name)
    try:
        table = _parse_toml(text)
        check_readable(str(table))
        if "v" in table:
            table["v"] = parse_quoted_number(table["v"])
        table = CONFIG_FORMAT.upgrade(table)
        values = _checked_values(table, keys)
        for key, value in values.items():
            if _is_path(keys[key], value):
                # A final slash says that an output is a folder.
                slash = "/" if value.endswith("/") else ""
                values[key] = str(Path(name).parent / _expand_user(key, value)) + slash
    except tomllib.TOMLDecodeError as error:
        raise UsageError(f"{name} is not valid TOML: {error}") from None
    except UsageError as error:
        raise UsageError(f"{name}: {error}") from None
    return ConfigFile(name, values, site_tables=table.get("sites", {}))


def _parse_toml(text: str) -> dict[str, Any]:
    """A file that is not valid gets a second try, without what pasting from a page or a chat adds."""
    try:
        return tomllib.loads(text)
    except tomllib.TOMLDecodeError:
        return tomllib.loads(strip_paste_artifacts(text))


def _checked_values(table: dict[str, Any], keys: dict[str, Setting]) -> dict[str, Any]:
    values = {}
    for spelling, value in table.items():
        key = spelling.replace("-", "_")
        if key in ("v", "sites"):
            continue
        if key not in keys:
            raise UsageError(_unknown_key(spelling, value, keys))
        if key in values:
            raise UsageError(f"{key} is given twice; remove one")
        values[key] = checked_value(keys[key], value)
    return values


def _unknown_key(spelling: str, value: object, keys: Iterable[str]) -> str:
    if "password" in spelling:
        return "it may hold no password; use broker_password_file or TROTLINE_BROKER_PASSWORD"
    if isinstance(value, dict):
        return f"unknown section [{spelling}]; put every key at the top level, except those of [sites]"
    key = spelling.replace("-", "_").lower()
    return f"unknown key {spelling!r}{did_you_mean(key, keys)}"


def checked_value(setting: Setting, value: object) -> Any:
    """A list of one may be written as its item, a number in quotes, and a choice in any case or width."""
    value_type = setting.value_type
    if setting.option.is_duration:
        value_type = float | str
    elif setting.option.is_date:
        value = str(value)
    elif setting.is_repeatable and isinstance(value, str):
        value = [value]
    elif setting.choices and isinstance(value, str):
        value = unicodedata.normalize("NFKC", value).strip().lower()
    elif value_type in (int, float):
        value = parse_quoted_number(value)
    try:
        return msgspec.convert(value, value_type)
    except msgspec.ValidationError:
        if setting.option.is_secret:
            instead = f"as for {flag(setting.name)} {setting.option.metavar}"
        else:
            instead = f"not {redacted(repr(value))}"
        raise UsageError(f"{setting.name} must be {setting.expected}, {instead}") from None


def _is_path(setting: Setting, value: Any) -> bool:
    # "-" means standard input or output.
    return setting.option.is_path and value != "-" and value.endswith(setting.option.path_suffix)


def _expand_user(key: str, path: str) -> Path:
    try:
        return Path(path).expanduser()
    except RuntimeError:
        raise UsageError(f"{key} = {path!r} starts with the home folder of an unknown user") from None
