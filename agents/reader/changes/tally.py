"""Counts what each block of a page holds."""

from typing import NamedTuple

import numpy as np

from trotline.agents.reader.html.dom import styles
from trotline.agents.reader.html.dom.document import Document, Integers
from trotline.agents.reader.html.page_text import Flags, MainText


class Tally(NamedTuple):
    """Each array has an item for each block. Sizes are in characters."""

    document: Document
    is_main: Flags
    sizes: Integers
    linked_sizes: Integers
    main_sizes: Integers
    has_link: Flags
    is_link: Flags  # Most of its text is in links.


def tally_of(text: MainText) -> Tally:
    columns = text.document.columns
    count = len(text.is_kept)
    lengths = columns.run_lengths
    linked_lengths = lengths * (columns.run_styles & styles.LINK > 0)
    sizes = np.bincount(columns.run_blocks, lengths, count).astype(np.intp)
    linked_sizes = np.bincount(columns.run_blocks, linked_lengths, count).astype(np.intp)
    has_link = columns.some_styles & styles.LINK > 0
    is_link = has_link & (2 * linked_sizes >= sizes)
    return Tally(text.document, text.is_kept, sizes, linked_sizes, sizes * text.is_kept, has_link, is_link)
