"""The child process that parses pages. Its optional last argument names the operator's plug-in.

One that is started with `FOR_DOCUMENTS` parses documents and is given more time.

A page that crashes or hangs the parser then costs only itself, and parsing stays off the event loop that
paces the requests. `streams/process/child.py` carries the messages between the two processes.
"""

import contextlib
import gc
import os
import resource
import sys

from trotline.streams.process.child import MAX_CPU_SECONDS, serve_batches, take_over_stdout

MAX_MEMORY_BYTES = 2 << 30
FOR_DOCUMENTS = "--documents"
MAX_DOCUMENT_CPU_SECONDS = 120
DOCUMENT_TIMEOUT_SECONDS = 300
_ALLOCATIONS_PER_COLLECTION = 100_000  # A batch of ordinary pages makes fewer, and frees them at its end.


def _limit_memory() -> None:
    with contextlib.suppress(ValueError, OSError):  # macOS has no such limit, or a lower one is already set.
        resource.setrlimit(resource.RLIMIT_DATA, (MAX_MEMORY_BYTES, MAX_MEMORY_BYTES))
    os.environ["OPENBLAS_NUM_THREADS"] = "1"  # A buffer for each core would count against the limit.


def main() -> None:
    _limit_memory()
    # These import NumPy, which reads the number of threads as it loads.
    from trotline.agents.reader.formats.base import parser_of
    from trotline.agents.reader.html.model import shipped_model
    from trotline.agents.reader.plugin import Plugin
    from trotline.agents.reader.verdict import read_messages
    from trotline.agents.web.formats import PAGE_FORMATS

    plugin_names = [argument for argument in sys.argv[1:] if argument != FOR_DOCUMENTS]
    cpu_seconds = MAX_DOCUMENT_CPU_SECONDS
    if FOR_DOCUMENTS not in sys.argv:
        cpu_seconds = MAX_CPU_SECONDS
        # Loading them now keeps the time from counting against the first page's limit.
        shipped_model()
        for page_format in PAGE_FORMATS:
            parser_of(page_format)

    take_over_stdout()  # This must come before a plug-in can print.
    plugin = Plugin.load(plugin_names[0]) if plugin_names else None
    gc.freeze()  # Otherwise each collection would walk all the objects that the imports made.
    gc.set_threshold(_ALLOCATIONS_PER_COLLECTION)
    serve_batches(lambda values: read_messages(values, plugin), cpu_seconds)


if __name__ == "__main__":
    main()
