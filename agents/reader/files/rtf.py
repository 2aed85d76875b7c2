"""The parser of Rich Text Format, which often comes under the name of a Word file."""

from striprtf.striprtf import rtf_to_text

from trotline.agents.reader.files.contents import Contents, cut_short
from trotline.agents.reader.files.export import from_text
from trotline.agents.web.file_formats import FileFormat


def parse(body: bytes, file_format: FileFormat) -> Contents:
    if not body.rstrip(b"\0 \r\n").endswith(b"}"):
        raise cut_short()
    # The format escapes all but ASCII, and names its own code page.
    return from_text(rtf_to_text(body.decode("latin-1"), errors="replace"))  # type: ignore[no-untyped-call]
