"""Streams a crawl's records, items or failures to the browser, as a file.

1. The page posts what it wants, and gets a download's id. `job.py` describes what can be asked for.
2. The browser opens /download/ID. `download.py` starts `exporter.py` as a child process, and passes its
   output on. A large workbook then neither slows the dashboard nor stays in its memory.
3. The page asks how the download has ended, and shows its count of rows and its warnings.
"""
