"""Writes rows in each format. None of the writers keeps its rows in memory.

opening.py          Opens the writer that a destination's name asks for.
table.py            The rows and columns that the writers take.
json_lines.py       JSON Lines, which a resumed crawl appends to.
csv_file.py         CSV, and workbook.py an Excel workbook. Both fit values into cells with cells.py.
parquet.py          Parquet.
markdown_folder.py  A Markdown file for each page, named by markdown_names.py.
originals.py        Documents, as they were downloaded.
"""
