"""Reads the files that users give, and writes those that they ask for.

text.py, seeds.py, cookies.py and schemas.py each read one kind of file. seed_columns.py makes the meta
of a seed table's rows. To write a file:

output_paths.py   Refuses an output that cannot be written, or that would destroy an input.
rows.py           Turns a record into the rows that --items and --fields ask for.
search.py         Tells whether a record has the words that are sought.
outputs.py        Opens the output once there is a row for it, with the writer that its name asks for.
versions.py       Finds each page's latest record, and differences.py how it differs from the last.
writers/          One file for each format.
"""
