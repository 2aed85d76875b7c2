"""Writes the chosen blocks out, as plain text, Markdown or clean HTML. Start at `writing.py`.

- `outline.py` arranges the blocks in a tree of `nodes.py`, with the help of `lists.py` and `tables.py`.
- `nesting.py` finds the items of each list, and the rows and cells of each table.
- `spans.py` cuts a block into spans of one style, and `addresses.py` resolves their links and pictures.
- `text.py`, `markdown.py` and `clean_html.py` each write the tree in one format.
- `markdown_spans.py`, `emphasis.py` and `escaping.py` write what is within a line of Markdown.
"""
