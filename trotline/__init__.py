"""A focused, polite web crawler that runs as a Kafka stream pipeline.

The public Python API is the names in `__all__`, most of them from `crawling.py`, `client.py`,
`reading.py` and `extracting.py`. The subpackages are internal.

The pipeline:

- `schemas/` defines the messages and the options.
- `streams/` is Kafka and Faust: the topics, the state and the commit.
- `agents/` has the stages of a crawl. `agents/topology.py` shows how they are connected.

The tools around it:

- `cli/` is the `trotline` command, and `dashboard/` is the web page. `formatting.py`, `summary.py` and
  `out_of_reach.py` have text for both.
- `service/` runs a pipeline's workers, and talks to a running pipeline.
- `monitor/` derives metrics and alerts from the topics.
- `approval/` has the proposals that a person approves, and `llm/` asks a language model for drafts.
- `audit/` checks a past crawl against the rules, and replays it.
- `files/` reads input files and writes exports, and `demo/` is a small site to crawl.
"""

from importlib import import_module
from typing import TYPE_CHECKING

__version__ = "0.1.0"
__all__ = [
    "Client",
    "PluginLink",
    "PluginPage",
    "Security",
    "TrotlineError",
    "UsageError",
    "__version__",
    "acrawl",
    "crawl",
    "draft_schema",
    "extract",
    "read_page",
]

if TYPE_CHECKING:
    from trotline.agents.reader.plugin import PluginLink, PluginPage
    from trotline.client import Client
    from trotline.crawling import acrawl, crawl
    from trotline.extracting import draft_schema, extract
    from trotline.reading import read_page
    from trotline.schemas.errors import TrotlineError, UsageError
    from trotline.streams.kafka.address import Security
else:
    _MODULES = {
        "Client": "client",
        "crawl": "crawling",
        "acrawl": "crawling",
        "PluginLink": "agents.reader.plugin",
        "PluginPage": "agents.reader.plugin",
        "Security": "streams.kafka.address",
        "read_page": "reading",
        "extract": "extracting",
        "draft_schema": "extracting",
        "TrotlineError": "schemas.errors",
        "UsageError": "schemas.errors",
    }

    # Each name is imported on first use, so that `--help` and a worker's parser load only what they need.
    def __getattr__(name: str) -> object:
        if name not in _MODULES:
            raise AttributeError(f"module 'trotline' has no attribute {name!r}")
        module = import_module(f"trotline.{_MODULES[name]}")
        return getattr(module, name)

    def __dir__() -> list[str]:
        return __all__
