"""Reads PDF and office files. Each parser gives HTML, from which any text mode is written as for a page.

Start at page.py. The formats and their parsers are listed in `agents/web/file_formats.py`.

contents.py    What a parser returns or raises, and the limits.
containers.py  Tells a file's format, and reads the properties of an office file.
pdf/           PDF.
office.py      Word and PowerPoint.
workbook.py    Excel.
rtf.py         Rich Text Format.
export.py      HTML or text that has the name of an office file.
wrapping.py    Joins broken lines.
titles.py      Chooses the title.
page.py        Puts all of these together.
"""
