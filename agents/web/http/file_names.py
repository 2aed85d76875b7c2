"""Finds the name of a downloaded file, in its Content-Disposition or its URL."""

import contextlib
import re
from email.errors import HeaderParseError
from email.header import decode_header, make_header
from email.message import Message
from email.utils import collapse_rfc2231_value
from urllib.parse import unquote_to_bytes

from trotline.agents.web.file_formats import has_document_extension
from trotline.agents.web.http.headers import Headers, first
from trotline.agents.web.urls import split

MAX_NAME_LENGTH = 200
_FOLDER_END = re.compile(r"[/\\]")


def stated_name(headers: Headers) -> str:
    """Returns the name that the server has given the file, or an empty string."""
    message = Message()
    # Some servers leave out the word before the parameters.
    message["content-disposition"] = f"attachment; {first(headers, 'content-disposition')}"
    parameters = message.get_params([], header="content-disposition")
    # A name in the form of RFC 5987 comes as a tuple. A plain one beside it is for older browsers.
    values: list[str | tuple[str, str, str]] = [value for key, value in parameters if key == "filename"]
    for value in values:
        if isinstance(value, tuple):
            return _tidy(collapse_rfc2231_value(value))
    for value in values:
        if isinstance(value, str):
            return _tidy(_from_plain_value(value))
    return ""


def _from_plain_value(value: str) -> str:
    if value.startswith("=?"):
        with contextlib.suppress(HeaderParseError, LookupError, ValueError):
            return str(make_header(decode_header(value)))
    # Java's URLEncoder, which many servers use here, writes a space as "+".
    return _unescaped(value.replace("+", " ") if "%" in value else value)


def _unescaped(text: str) -> str:
    """No standard covers these bytes. Chinese servers send GBK, and a name is too short to detect that in."""
    data = unquote_to_bytes(text.encode("latin-1", "replace"))
    for codec in ("utf-8", "gb18030"):
        with contextlib.suppress(UnicodeDecodeError):
            return data.decode(codec)
    return data.decode("latin-1")


def name_in_url(url: str) -> str:
    """Returns the path's last part, unless the query names a document and the path does not."""
    parts = split(url)
    last_part = parts.path.rpartition("/")[2].partition(";")[0]
    values = [parameter.partition("=")[2] for parameter in parts.query.split("&")]
    name = next(filter(has_document_extension, [last_part, *values]), last_part)
    return _tidy(_unescaped(name))


def file_name(headers: Headers, url: str) -> str:
    return stated_name(headers) or name_in_url(url)


def _tidy(name: str) -> str:
    last_part = _FOLDER_END.split(name)[-1]
    printable = "".join(character if character.isprintable() else " " for character in last_part)
    return printable.strip()[-MAX_NAME_LENGTH:]
