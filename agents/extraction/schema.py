"""Checks a schema in Crawl4AI's JsonCssExtractionStrategy format, and compiles it for `run.py`.

What cannot work is a UsageError. What is accepted but unlikely to be meant is a warning.
"""

import dataclasses
import re
from collections.abc import Callable
from dataclasses import dataclass
from functools import lru_cache
from re import _parser  # type: ignore[attr-defined]  # Nothing public tells how far repeats multiply.
from typing import Any

import orjson
import regex

from trotline.agents.extraction.selectors import Selector, compile_selector
from trotline.schemas.errors import UsageError, did_you_mean
from trotline.schemas.migrations import SCHEMA_FORMAT

# A schema or a field as JSON has it, before it is compiled.
Spec = dict[str, Any]

MAX_SCHEMA_BYTES = 64 << 10
MAX_DEPTH = 8
MAX_PATTERN_LENGTH = 2000

# A field of one of these types has fields of its own.
LIST_TYPES = ("nested_list", "list")
CONTAINER_TYPES = ("nested", *LIST_TYPES)
# The type of any other field is a step, or a list of steps. Only the first step can read the element.
READING_STEPS = ("text", "lines", "text-nodes", "own-text", "html", "attribute", "json-ld")
# With "all", these give a value for each line.
LINE_STEPS = ("lines", "text-nodes")
CONVERSION_STEPS = ("number", "date", "url")
_STEPS = (*READING_STEPS, "regex", "split", *CONVERSION_STEPS)

TRANSFORMS: dict[str, Callable[[str], str]] = {
    "lowercase": str.lower,
    "uppercase": str.upper,
    "strip": str.strip,
}
_KEYS = (
    "name type selector attribute pattern group transform default fields source "
    "all required path separator fallback"
).split()


@dataclass(frozen=True, kw_only=True)
class Field:
    name: str
    selector: Selector | None = None  # None means the item's element itself.
    container: str = ""  # One of CONTAINER_TYPES, if the field has `fields` in place of `steps`.
    fields: tuple["Field", ...] = ()
    steps: tuple[str, ...] = ()
    attribute: str = ""
    pattern: regex.Pattern[str] | None = None
    group: int | str = 1
    separator: regex.Pattern[str] | None = None
    path: str = ""  # Into JSON-LD.
    transform: str = ""
    default: Any = None
    source: str | None = None  # Names a later sibling of the item's element, to search in its place.
    computed: bool = False  # A computed field always has its default.
    all: bool = False
    required: bool = False
    fallback: "Field | None" = None  # Gives the value where this field finds none.


@dataclass(frozen=True)
class Schema:
    base_selector: Selector
    base_fields: tuple[Field, ...]
    fields: tuple[Field, ...]
    glue: bool  # Whether to give what Crawl4AI gives, which has no spaces between text nodes.
    warnings: list[str] = dataclasses.field(default_factory=list)

    @property
    def top_fields(self) -> dict[str, Field]:
        """The fields that are not nested in another, by name."""
        return {field.name: field for field in (*self.base_fields, *self.fields)}


def schema_of(spec: object) -> Schema:
    """Compiles a schema that is given as a dict."""
    return compile_schema(source_of(spec))


def source_of(spec: object) -> str:
    """Returns a schema as JSON. A function in it, which Crawl4AI would call, becomes null."""
    try:
        source = orjson.dumps(spec, default=_function_as_null)
    except TypeError as error:
        raise UsageError(f"a schema holds only what JSON can: {error}") from None
    if len(source) > MAX_SCHEMA_BYTES:
        raise UsageError(f"the schema is larger than the limit of {MAX_SCHEMA_BYTES >> 10} KiB")
    return source.decode()


def _function_as_null(value: object) -> None:
    if not callable(value):
        raise TypeError


@lru_cache(maxsize=256)
def compile_schema(source: str) -> Schema:
    """Compiles a schema that is given as JSON."""
    spec = orjson.loads(source)
    if not isinstance(spec, dict):
        raise UsageError('a schema is an object with "baseSelector" and "fields"')
    spec = SCHEMA_FORMAT.upgrade(spec)

    base_selector = compile_selector(_get_text(spec, "baseSelector"))
    warnings: list[str] = []
    base_fields: tuple[Field, ...] = ()
    if spec.get("baseFields"):
        base_fields = _compile_fields(spec, "baseFields", warnings, depth=0, use_source=False)
    fields = _compile_fields(spec, "fields", warnings, depth=0, use_source=True)
    return Schema(base_selector, base_fields, fields, _get_flag(spec, "glue"), warnings)


def _compile_fields(
    parent: Spec, key: str, warnings: list[str], *, depth: int, use_source: bool
) -> tuple[Field, ...]:
    """Compiles the list under `key`, and puts the field's name before each error and warning.

    `use_source` says whether a field's "source" has an effect here. In base fields and in the fields of
    a "list", it has none.
    """
    specs = parent.get(key)
    if not isinstance(specs, list) or not all(isinstance(spec, dict) for spec in specs):
        raise UsageError(
            f'"{key}" must be a list like [{{"name": "title", "selector": "h1", "type": "text"}}]'
        )
    fields = []
    for number, spec in enumerate(specs, 1):
        where = f"field {spec.get('name', number)!r:.60}"
        field_warnings: list[str] = []
        try:
            fields.append(_compile_field(spec, field_warnings, depth=depth, use_source=use_source))
        except UsageError as error:
            raise UsageError(f"{where}: {error}") from None
        for warning in field_warnings:
            warnings.append(f"{where}: {warning}")
    return tuple(fields)


def _compile_field(spec: Spec, warnings: list[str], *, depth: int, use_source: bool) -> Field:
    name = _get_text(spec, "name")
    types = _get_types(spec)
    required = _get_flag(spec, "required")
    _warn_of_unknown_keys(spec, warnings)

    field_type = spec["type"]
    if field_type == "computed":
        warnings.append("a schema runs no code, so a computed field has only its default")
        has_code = "expression" in spec or "function" in spec
        default = spec.get("default") if has_code else None
        return Field(name=name, default=default, computed=True)

    # The arguments that containers and other fields have in common.
    common: dict[str, Any] = {"name": name, "default": spec.get("default"), "required": required}
    if "selector" in spec or field_type in CONTAINER_TYPES:
        common["selector"] = compile_selector(_get_text(spec, "selector"))
    if use_source and "source" in spec:
        common["source"] = _get_text(spec, "source")

    if field_type not in CONTAINER_TYPES:
        common["fallback"] = _compile_fallback(spec, warnings, depth=depth, use_source=use_source)
        return _compile_scalar_field(spec, types, common, warnings)
    _check_depth(depth)
    fields = _compile_fields(spec, "fields", warnings, depth=depth + 1, use_source=field_type != "list")
    return Field(**common, container=field_type, fields=fields)


def _compile_fallback(spec: Spec, warnings: list[str], *, depth: int, use_source: bool) -> Field | None:
    if "fallback" not in spec:
        return None
    fallback = spec["fallback"]
    # This is no error, because schemas that were stored before the key had a meaning may have it.
    if not isinstance(fallback, dict) or "type" not in fallback:
        warnings.append('"fallback" does nothing; write it like {"selector": ".sale", "type": "text"}')
        return None
    _check_depth(depth)
    try:
        named = fallback | {"name": spec["name"]}
        return _compile_field(named, warnings, depth=depth + 1, use_source=use_source)
    except UsageError as error:
        raise UsageError(f"fallback: {error}") from None


def _check_depth(depth: int) -> None:
    if depth >= MAX_DEPTH:
        raise UsageError(f"fields may be nested {MAX_DEPTH} deep")


def _warn_of_unknown_keys(spec: Spec, warnings: list[str]) -> None:
    """Warns only of the keys that look like a mistake for a known one."""
    if spec.get("multiple"):
        warnings.append('"multiple" does nothing; "all": true gives every match')
    for key in spec:
        if key in _KEYS:
            continue
        suggestion = did_you_mean(key, _KEYS)
        if suggestion:
            warnings.append(f"{key!r} does nothing{suggestion}")


def _compile_scalar_field(spec: Spec, types: list[str], common: dict[str, Any], warnings: list[str]) -> Field:
    steps = _known_steps(types, warnings)
    transform = _get_transform(spec, warnings)

    # A conversion reads the field's attribute, if the field names one.
    if steps and steps[0] in CONVERSION_STEPS and "attribute" in spec:
        steps.insert(0, "attribute")

    pattern = None
    group: int | str = 1
    if "regex" in steps and spec.get("pattern"):
        pattern = _compile_pattern(_get_text(spec, "pattern"))
        group = _get_group(spec, pattern)
    else:
        steps = [step for step in steps if step != "regex"]

    separator = None
    if "split" in steps and "separator" in spec:
        separator = _compile_pattern(_get_text(spec, "separator"))
    elif "split" in steps:
        warnings.append('the type "split" does nothing without a "separator", such as ","')
        steps = [step for step in steps if step != "split"]

    attribute = _get_text(spec, "attribute") if "attribute" in steps else ""
    return Field(
        **common,
        steps=tuple(steps or ["html"]),
        attribute=attribute,
        pattern=pattern,
        group=group,
        separator=separator,
        path=_get_path(spec) if "json-ld" in steps else "",
        transform=transform,
        all=_get_flag(spec, "all"),
    )


def _known_steps(types: list[str], warnings: list[str]) -> list[str]:
    steps = []
    for step in types:
        if step in _STEPS:
            steps.append(step)
        else:
            warnings.append(f"the type {step!r} does nothing{did_you_mean(step, _STEPS)}")
    for step in steps[1:]:
        if step in READING_STEPS:
            raise UsageError(f"the step {step!r} needs the element, so it must come first")
    return steps


def _compile_pattern(text: str) -> regex.Pattern[str]:
    try:
        if len(text) > MAX_PATTERN_LENGTH or _shortest_match_length(text) > MAX_PATTERN_LENGTH:
            raise UsageError(
                f"a pattern, with its repeats written out, may have {MAX_PATTERN_LENGTH:,} characters"
            )
        return regex.compile(text)
    except (re.error, regex.error, OverflowError, RecursionError) as error:
        raise UsageError(f"{text!r} is not a regular expression: {error}") from None


def _shortest_match_length(pattern: str) -> int:
    shortest, _longest = _parser.parse(pattern).getwidth()
    return int(shortest)


def _get_group(spec: Spec, pattern: regex.Pattern[str]) -> int | str:
    """Returns a group's number or name. The default is the first group, or else the whole match."""
    group = spec.get("group", min(pattern.groups, 1))
    if isinstance(group, str) and re.fullmatch("[0-9]{1,3}", group):
        group = int(group)
    known_groups = [*range(pattern.groups + 1), *pattern.groupindex]
    if group not in known_groups:
        raise UsageError(f'the pattern {pattern.pattern!r} has no group {group!r}; correct "group"')
    return group if isinstance(group, str) else int(group)


def _get_path(spec: Spec) -> str:
    path = spec.get("path")
    if not isinstance(path, str) or "." not in path or not all(path.split(".")):
        raise UsageError(
            'the type "json-ld" needs a "path" with a type and keys, like "Product.offers.price"'
        )
    return path


def _get_transform(spec: Spec, warnings: list[str]) -> str:
    transform = spec.get("transform")
    if isinstance(transform, str) and transform in TRANSFORMS:
        return transform
    if transform:
        warnings.append(f"the transform {transform!r} does nothing; there are {', '.join(TRANSFORMS)}")
    return ""


def _get_types(spec: Spec) -> list[str]:
    """Returns a field's "type" as a list, whether it is given as one or not."""
    types = spec.get("type")
    if isinstance(types, list) and all(isinstance(step, str) for step in types):
        return types
    return [_get_text(spec, "type")]


def _get_text(spec: Spec, key: str) -> str:
    if key not in spec:
        suggestion = did_you_mean(key, spec).replace("did you mean", "is it misspelt as")
        raise UsageError(f'"{key}" is missing{suggestion}')
    value = spec[key]
    if not isinstance(value, str):
        raise UsageError(f'"{key}" must be text in quotes, not {value!r:.60}')
    return value


def _get_flag(spec: Spec, key: str) -> bool:
    value = spec.get(key, False)
    if not isinstance(value, bool):
        raise UsageError(f'"{key}" must be true or false')
    return value
