"""Makes the hash by which a refresh tells whether a page has changed."""

from trotline.agents.reader.formats.base import ParseResult
from trotline.schemas.wire import digest


def content_hash_of(result: ParseResult, url: str) -> str:
    """It leaves out the items, which are compared apart since a new schema changes them."""
    fingerprint = result.page.fingerprint
    if fingerprint is None or fingerprint.content is None:
        return digest(result.page.title)
    return digest(fingerprint.content.title, fingerprint.content.text)
