"""Chooses a document's title. Its properties often name the template or the program, and not the document."""

import re
import statistics
from collections.abc import Sequence
from itertools import takewhile
from typing import NamedTuple

from trotline.agents.reader.files.wrapping import joined
from trotline.agents.reader.html.dom.strings import tidy
from trotline.agents.reader.html.metadata.sourced import NOT_FOUND, SourcedValue
from trotline.agents.web.file_formats import DOCUMENT_EXTENSIONS

MEASURED_LINES = 200  # This many show the size of the body text.
_SEARCHED_LINES = 12
_MAX_LINES = 3
_SAME_SIZE_POINTS = 0.5
_MAX_LENGTH = 200
MIN_HEADING_SCALE = 1.15

_EXTENSION = re.compile(rf"(?:{'|'.join(map(re.escape, DOCUMENT_EXTENSIONS))})$", re.IGNORECASE)
_NO_TITLE = re.compile(
    r"""(?: untitled.{0,15} | unknown | none | title | (?:word\ |new\ )?document | doc | (?:work)?book
          | sheet | slide | (?:powerpoint\ )?(?:presentation|演示文稿) | 幻灯片 | 工作簿 | 文档
          | 无标题 | 未命名 | 标题 | 附件 | 附表 )? [\W\d一二三四五六七八九十]*
      | microsoft\ (?:word|powerpoint|excel)\ -.* | 新建.{0,30}(?:文档|工作表|演示文稿).* | [a-z]:\\.*
      | <?[0-9a-f]{12,}>? | .*\ufffd.*
      | .*\.(?:pdf|docx?|xlsx?|pptx?|wps|rtf|dvi|tex|indd|qxd|cdr|ai|ps|txt|tiff?|jpe?g|s10|fbd)""",
    re.IGNORECASE | re.VERBOSE,
)
# An official document starts with its issuer in large red type, and its subject comes below that.
_LETTERHEAD = re.compile(r".{2,30}文\s*件")
_NO_NAME = re.compile(
    r"(?:\W*+(?:download|click|here|view|open|link|the|file|pdf|docx?|xlsx?|pptx?"
    r"|点击|此处|下载|查看|附件|文件))*\W*",
    re.IGNORECASE,
)


class SizedLine(NamedTuple):
    text: str
    size: float


def first_heading(lines: Sequence[SizedLine]) -> str:
    """Takes the lines of a document's start, and returns the first few in the largest type."""
    if not lines:
        return ""
    # A long line counts several times, since headings are short.
    body_size = statistics.median_low(line.size for line in lines for _ in range(len(line.text) // 10 + 1))
    candidates = [line for line in lines[:_SEARCHED_LINES] if _may_be_title(line.text)]
    largest = max(candidates, key=lambda line: round(line.size), default=None)
    if largest is None or largest.size < MIN_HEADING_SCALE * body_size:
        return ""
    following = lines[lines.index(largest) :][:_MAX_LINES]
    in_same_type = takewhile(lambda line: abs(line.size - largest.size) < _SAME_SIZE_POINTS, following)
    return joined([line.text for line in in_same_type])


def _may_be_title(text: str) -> bool:
    return 1 < len(text) <= _MAX_LENGTH and not _NO_TITLE.fullmatch(text) and not _LETTERHEAD.fullmatch(text)


def title_of(stated: str, heading: str, link_text: str, file_name: str) -> SourcedValue:
    if _may_be_title(tidy(stated)):
        return SourcedValue(tidy(stated), "the file's properties")
    if _may_be_title(tidy(heading)):
        return SourcedValue(tidy(heading), "the first heading")
    link_text = _EXTENSION.sub("", link_text)
    if _may_be_title(link_text) and not _NO_NAME.fullmatch(link_text):
        return SourcedValue(link_text, "the link's text")
    return SourcedValue(_EXTENSION.sub("", file_name), "the file's name") if file_name else NOT_FOUND
