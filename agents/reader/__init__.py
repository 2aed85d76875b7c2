"""The reader stage, which turns each fetch into a verdict. It keeps no state.

A fetch passes through these files in order:

agent.py           The Faust agent of the fetches topic.
unread.py          Holds the fetches that wait for a parser.
page_queue.py      Shares the parsers of pages among the crawls.
document_queue.py  Lets PDF and office files wait, so that pages need not.
readers.py         Sends fetches to the child processes, and deals with those that break one.
parser.py          The child process that parses. Some take pages, and others documents.
verdict.py         Reads the status and headers, decides what the body is, and gathers pages into batches.
documents.py       Runs the parser of the body's format, and then the steps that all formats share.
formats/           One parser for each format. The parser of HTML is built from html/.
files/             Reads PDF and office files.
relevance.py       Scores a page against the crawl's terms.
fingerprints.py    Makes the digests by which duplicates are found.
volatile.py        Removes the counters, timestamps and tokens in which a page's copies differ.
series.py          Removes the dates and page numbers in which the pages of a calendar or a list differ.
content_hash.py    Makes the hashes by which a revisit tells whether a page has changed.
changes/           Finds what that hash covers.
plugin.py          Runs the operator's own classifier and scorer.
embedder.py        The child process that holds the embedding model.
similarity.py      Scores a page against the crawl's description.
"""
