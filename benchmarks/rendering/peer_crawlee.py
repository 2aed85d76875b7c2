"""Renders the URLs of seeds.txt with Crawlee's PlaywrightCrawler, and writes their text to out.jsonl.

    python peer_crawlee.py BROWSER

It is tuned as its documentation advises: pictures, fonts and media are blocked, and nothing goes to disk.
"""

import asyncio
import json
import sys
from pathlib import Path
from typing import Any

from crawlee import ConcurrencySettings
from crawlee.crawlers import PlaywrightCrawler
from crawlee.storage_clients import MemoryStorageClient


async def main() -> None:
    lines = []
    crawler = PlaywrightCrawler(
        browser_launch_options={"executable_path": sys.argv[1], "chromium_sandbox": False},
        browser_new_context_options={"ignore_https_errors": True},
        concurrency_settings=ConcurrencySettings(desired_concurrency=4, max_concurrency=4),
        storage_client=MemoryStorageClient(),
        fingerprint_generator=None,
    )

    async def block(context: Any) -> None:
        await context.block_requests(url_patterns=[".svg", ".png", ".jpg", ".woff", ".woff2", ".mp4"])

    async def handle(context: Any) -> None:
        await context.page.wait_for_selector("article")
        text = await context.page.inner_text("body")
        lines.append(json.dumps({"url": context.request.url, "title": "", "text": text}))

    crawler.pre_navigation_hook(block)
    crawler.router.default_handler(handle)
    await crawler.run(Path("seeds.txt").read_text().split())
    Path("out.jsonl").write_text("\n".join(lines))


if __name__ == "__main__":
    asyncio.run(main())
