"""Run by a Python that has crawl4ai==0.9.5.

It answers each line of [schema, page] with the items, their CPU time, and each element's parent in its tree.
"""

import json
import os
import sys
import tempfile
import time


def answer() -> None:
    from bs4 import BeautifulSoup
    from crawl4ai import JsonCssExtractionStrategy

    for line in sys.stdin:
        (schema, html), began = json.loads(line), time.process_time()
        items = JsonCssExtractionStrategy(schema).extract("", html)
        seconds, body = time.process_time() - began, BeautifulSoup(html, "lxml").body
        parents = [each.parent.name for each in body.find_all(True)] if body else []
        print(json.dumps([items, seconds, parents], default=str), flush=True)


if __name__ == "__main__":
    with tempfile.TemporaryDirectory() as home:
        os.environ.update(
            CRAWL4_AI_BASE_DIRECTORY=home, LITELLM_LOCAL_MODEL_COST_MAP="True", CRAWL4AI_NO_CLOUD_NOTICE="1"
        )
        answer()
