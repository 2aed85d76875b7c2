"""What the content hash needs to know of an HTML page, beyond its `Page`."""

from typing import NamedTuple

from trotline.agents.reader.html.page_text import MainText
from trotline.agents.reader.html.parsed_page import ParsedPage


class Shown(NamedTuple):
    page: ParsedPage
    text: MainText  # It is the same in every text mode.
    is_selected: bool  # The text is what --select matched.
