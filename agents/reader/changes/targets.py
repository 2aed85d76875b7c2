"""Lists the targets of a page's links, without the parts that a server makes anew for each response."""

import re

import numpy as np

from trotline.agents.reader.html.dom import styles
from trotline.agents.reader.html.dom.document import Document
from trotline.agents.reader.html.page_text import Flags

_TOKEN_NAME = re.compile(
    r"token|nonce|csrf|xsrf|sess|signature|expires|timestamp|cache|clid|hmac"
    r"|^(?:utm_|x-amz-|x-goog-|__|_ga|_gl|_trk|pd_rd_|pf_rd_)"
    r"|^(?:_|cb|rand|random|rnd|sig|exp|ts|spm|ref|qid|cfid|policy|key-pair-id|auth_key)$"
)
# Under one of these names, a value that looks random says which thing is meant.
_IDENTIFYING_NAME = re.compile(
    r"(?![sr]id$|_|re?q|trac|visit|click).{0,40}(?:id|file|name|doc|path|url)|(?:q|f|list)$"
)
# This is a long mix of letters and digits, or a time in seconds or milliseconds since 1970.
_RANDOM_VALUE = re.compile(r"(?=[a-zA-Z_-]*+[0-9])[\w%=-]{16,}+|[12][0-9]{9}(?:[0-9]{3})?|0\.[0-9]{8,}+")
# Cloudflare encodes an email address with a new key each time.
_TOKEN_IN_PATH = re.compile(
    r";\w{0,4}sess\w{0,8}=[^/;]*|/\((?:[A-Z]\([\w-]++\))++\)|(?<=/email-protection)#.*"
)
_MAX_LENGTH = 2000


def targets_in(document: Document, is_counted: Flags) -> list[str]:
    """Returns each href as it is written, since to resolve them would take longer than all the rest."""
    columns = document.columns
    has_content = columns.element_ends > columns.element_starts
    links = np.flatnonzero((columns.element_styles & styles.LINK > 0) & has_content)
    targets = []
    for number in links[is_counted[columns.element_starts[links]]].tolist():
        anchor = document.elements[number]
        if not document.run_styles[anchor.first_run] & styles.STRIPPED:
            targets.append(without_tokens(anchor.get("href")))
    return targets


def without_tokens(href: str) -> str:
    path, _, query = href[:_MAX_LENGTH].partition("?")
    if ";" in path or "(" in path or "#" in path:
        path = _TOKEN_IN_PATH.sub("", path)
    query = query.partition("#")[0]
    if not query:
        return path
    parameters = [parameter for parameter in query.split("&") if not _is_token(parameter)]
    return f"{path}?{'&'.join(parameters)}" if parameters else path


def _is_token(parameter: str) -> bool:
    name, has_value, value = parameter.partition("=")
    if not has_value:
        return bool(_RANDOM_VALUE.fullmatch(name))
    name = name.lower()
    if _TOKEN_NAME.search(name):
        return True
    return bool(_RANDOM_VALUE.fullmatch(value)) and not _IDENTIFYING_NAME.match(name)
