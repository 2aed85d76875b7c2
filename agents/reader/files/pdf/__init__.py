"""The parser of PDF, which stores only letters and their positions. Paragraphs and tables are worked out.

lines.py       Reads a page's lines, with their places and their cells.
margins.py     Removes page numbers, and repeats of headers and footers.
paragraphs.py  Groups lines into paragraphs, headings and tables.
parser.py      Puts all of these together.
"""

from trotline.agents.reader.files.pdf.parser import parse

__all__ = ["parse"]
