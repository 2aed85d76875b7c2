"""Reads the files that users give, and writes those that they ask for.

To read a file:

text.py           Reads and decodes any text file.
cookies.py        Reads the cookies that a browser exported.
schemas.py        Reads an extraction schema.
seeds.py          Finds the seed URLs among a file's rows.
seed_rows.py      Reads those rows, and delimiters.py finds what separates their columns.
seed_columns.py   Makes each seed's meta from the other columns.
typed_urls.py     Recognises a URL as a person typed it, and ranges.py expands the ranges in one.

To write a file:

output_paths.py   Refuses an output that cannot be written, or that would destroy an input.
rows.py           Turns a record into the rows that --items and --fields ask for.
search.py         Tells whether a record has the words that are sought.
outputs.py        Writes rows or records, and opens the output only once there is a row for it.
versions.py       Finds each page's latest record, and differences.py how it differs from the last.
writers/          One file for each format.
"""
