"""Parses HTML, and walks its tree once. The rest of the reader works on the `Document` that this gives.

- `parsing.py` has lexbor parse the page, at a cost in proportion to its size.
- `document.py` describes the result of the walk: runs of text, blocks and boxes.
- `walk.py` lists the tree's elements and runs in the `FlatTree` of `flat_tree.py`.
- `leaves.py` reads the elements that the walk does not enter, such as pictures and scripts.
- `layout.py` groups the runs into blocks.
- `styles.py` reads what an element's tag and attributes say about how it is shown.
- `code.py` reads a code block as it would be copied, without what `line_numbers.py` recognises.
- `maths.py` finds a formula's TeX, and `mathml.py` and `katex.py` make it where the page has none.
- `superscripts.py` writes raised and lowered text in plain characters.
- `strings.py` makes a page's strings fit to be stored and shown.
"""
