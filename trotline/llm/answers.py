"""Makes a schema of whatever a model answered. Only selectors and ways to read them pass: never a value."""

import re
from collections.abc import Collection
from typing import Any, NamedTuple

from trotline.agents.extraction.schema import schema_of
from trotline.agents.extraction.selectors import quoted, selector_of
from trotline.schemas.errors import UsageError

_STEP = re.compile(r"(//?)([\w*-]+)((?:\[[^\[\]]*\])*)")
_STRING = r"""\s*(?:"([^"]*)"|'([^']*)')\s*"""
_TESTS = {
    rf"@([\w-]+)\s*={_STRING}": "[{}={}]",
    rf"contains\(\s*@([\w-]+)\s*,{_STRING}\)": "[{}*={}]",
    rf"contains\(\s*(text\(\)|\.)\s*,{_STRING}\)": ":-soup-contains({1})",
}
_ENDING = re.compile(r"(?:/?/text\(\)|::text|/@([\w-]+)|::attr\(([\w-]+)\))$")
_FROM_MODEL = ("type", "attribute", "pattern", "group", "transform", "all")


def _test(text: str) -> str | None:
    if text.isdecimal():
        return f":nth-of-type({text})"
    for pattern, css in _TESTS.items():
        if found := re.fullmatch(pattern, text):
            return css.format(found[1], quoted(found[2] or found[3] or ""))
    return f"[{text[1:]}]" if re.fullmatch(r"@[\w-]+", text) else None


def as_css(selector: str) -> tuple[str, str]:
    """Translates the usual forms of XPath and Scrapy's endings. Also gives the attribute that they name."""
    ending = _ENDING.search(selector := selector.strip())
    attribute, selector = (ending and (ending[1] or ending[2])) or "", _ENDING.sub("", selector)
    path = selector.removeprefix(".")
    if not path.startswith("/") or _STEP.sub("", path):
        return selector, attribute
    css = ""
    for slashes, tag, tests in _STEP.findall(path):
        parts = [_test(each.strip()) for each in re.findall(r"\[([^\]]*)\]", tests)]
        if None in parts:
            return selector, attribute
        css += (" > " if slashes == "/" else " ") + tag + "".join(filter(None, parts))
    return css.strip(" >"), attribute


class Answer(NamedTuple):
    base: str
    fields: dict[str, dict[str, Any]]  # those that can run
    values: dict[str, str]  # that the model says the page has
    faults: dict[str, str]  # by field


def _field(name: str, given: dict[str, Any]) -> dict[str, Any]:
    selector, attribute = as_css(str(given.get("selector") or ""))
    field: dict[str, Any] = {"name": name, "selector": selector, "type": "text"}
    field |= {key: given[key] for key in _FROM_MODEL if given.get(key)}
    if attribute := attribute or field.get("attribute", ""):
        field |= {"attribute": attribute} | ({"type": "attribute"} if field["type"] == "text" else {})
    if field["type"] == "list" and "fields" not in given:
        field |= {"type": "text", "all": True}
    if field["type"] == "computed" or schema_of({"baseSelector": "html", "fields": [field]}).warnings:
        field["type"] = "text"
    return field


def answer_in(given: dict[str, Any], names: Collection[str]) -> Answer:
    given = given["schema"] if isinstance(given.get("schema"), dict) else given
    listed = given.get("fields", given)
    if isinstance(listed, list):
        listed = {str(each.get("name")): each for each in listed if isinstance(each, dict)}
    answer = Answer(as_css(str(given.get("baseSelector") or ""))[0] or "html", {}, {}, {})
    for name in names:
        each = listed.get(name) if isinstance(listed, dict) else None
        if not isinstance(each := {"selector": each} if isinstance(each, str) else each, dict):
            answer.faults[name] = "the answer does not have it"
            continue
        if isinstance(value := each.get("value"), str | int | float) and str(value).strip(" …"):
            answer.values[name] = str(value).strip().removesuffix("…").removesuffix("...")
        try:
            answer.fields[name] = _field(name, each)
        except UsageError as error:
            answer.faults[name] = str(error)
    try:
        selector_of(answer.base)
    except UsageError:
        return answer._replace(base="html")
    return answer
