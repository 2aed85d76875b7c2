"""What a command shows. Data goes to standard output, and everything else to standard error.

output.py       notices, prompts and the live footer
tables.py       tables
json_output.py  the output of --json
progress.py     a crawl's progress and summary
"""
