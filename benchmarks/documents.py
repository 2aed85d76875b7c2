"""Measures how documents are read: their text through a real crawl, a PDF page's cost, and a worker's memory.

    uv run python -m benchmarks.documents FOLDER [--pdfs FILE ...]

FOLDER has documents, and a `truth.json` with the phrases and the rows that each must give. --pdfs are further
files, which pdftotext checks and whose cost counts too.
"""

import argparse
import asyncio
import contextlib
import functools
import http.server
import io
import random
import re
import subprocess
import tempfile
import threading
import time
import unicodedata
import zipfile
from collections import Counter
from collections.abc import Callable, Iterator
from pathlib import Path
from typing import Any

import orjson
import pypdfium2
import xlsxwriter

import trotline
from benchmarks.processes import Broker, PeakMemory, Worker

_LARGE_FILES = 20
_LARGE_WORKBOOKS = 2
_LARGE_BYTES = 20_000_000
_ROUNDS = 7


class _QuietHandler(http.server.SimpleHTTPRequestHandler):
    def log_message(self, format: str, *arguments: Any) -> None:
        pass


@contextlib.contextmanager
def _serving(folder: Path, host: str = "127.0.0.1") -> Iterator[str]:
    handler = functools.partial(_QuietHandler, directory=folder)
    with http.server.ThreadingHTTPServer((host, 0), handler) as server:
        threading.Thread(target=server.serve_forever, args=(0.05,), daemon=True).start()
        yield f"http://{host}:{server.server_port}"
        server.shutdown()


async def _crawl(address: str, name: str, seeds: list[str]) -> list[dict[str, Any]]:
    async with trotline.Client(address) as client:
        await client.seed(seeds, crawl=name, documents=True, scope="seeds", sitemaps=False)
        await client.wait(name)
        return [record async for record in client.records(name)]


def _squeezed(text: str) -> str:
    return "".join(unicodedata.normalize("NFKC", text).split())


def _in_order(phrases: list[str], text: str) -> int:
    found = 0
    position = 0
    for phrase in phrases:
        start = text.find(_squeezed(phrase), position)
        if start >= 0:
            found += 1
        position = max(position, start)
    return found


def _report_text(folder: Path, records: list[dict[str, Any]]) -> None:
    texts = {record["file"]["name"]: record["text"] for record in records if record["file"]}
    found: Counter[str] = Counter()
    expected: Counter[str] = Counter()
    for name, truth in orjson.loads((folder / "truth.json").read_bytes())["files"].items():
        text = texts.get(name, "")
        rows = [".*".join(re.escape(_squeezed(cell)) for cell in row) for row in truth["rows"]]
        lines = "\n".join(map(_squeezed, text.splitlines()))
        found["phrases in order"] += _in_order(truth["phrases"], _squeezed(text))
        found["rows"] += sum(bool(re.search(row, lines)) for row in rows)
        was_read = name in texts
        should_be_read = truth["outcome"] == "text"
        if was_read == should_be_read:
            found["files rightly read or refused"] += 1
        expected.update({"phrases in order": len(truth["phrases"]), "rows": len(rows)})
        expected["files rightly read or refused"] += 1
    for measure, count in expected.items():
        print(f"{found[measure]} of {count} {measure}")


def _report_other_pdf(path: Path) -> None:
    """The phrases are whole lines of pdftotext's, from all over the file. Running headers are left out."""
    output = subprocess.run(
        ["pdftotext", "-raw", path, "-"], capture_output=True, check=True, text=True
    ).stdout
    lines = [_squeezed(line).removesuffix("-") for line in output.splitlines()]
    forms = Counter(re.sub("[0-9]+", "", line) for line in lines)
    phrases = [line for line in lines if len(line) > 25 and forms[re.sub("[0-9]+", "", line)] == 1]
    phrases = [re.sub("[|•-]", "", phrase) for phrase in phrases[:: len(phrases) // 100 + 1]]
    text = re.sub("[|•-]", "", _squeezed(trotline.read_page(path.read_bytes()).text or ""))
    print(f"{path.name}: {_in_order(phrases, text)} of {len(phrases)} lines in order")


def _bare_text(body: bytes) -> list[str]:
    with contextlib.closing(pypdfium2.PdfDocument(body)) as document:
        return [page.get_textpage().get_text_range() for page in document]


def _seconds_for(work: Callable[[bytes], object], body: bytes) -> float:
    start = time.process_time()
    work(body)
    return time.process_time() - start


def _report_cost(paths: list[Path]) -> None:
    ours = 0.0
    bare = 0.0
    pages = 0
    ratios = []
    for body in map(Path.read_bytes, paths):
        rounds = [
            (_seconds_for(trotline.read_page, body), _seconds_for(_bare_text, body)) for _ in range(_ROUNDS)
        ]
        our_seconds, bare_seconds = map(min, zip(*rounds, strict=True))
        ours += our_seconds
        bare += bare_seconds
        pages += len(_bare_text(body))
        ratios.append(f"{our_seconds / bare_seconds:.2f}")
    print(f"{pages:,} pages: {ours / pages * 1e3:.2f} ms each, and {bare / pages * 1e3:.2f} ms in pypdfium2")
    print(f"ratio {ours / bare:.2f}; by file {' '.join(ratios)}")


def _large_pdf(source: Path) -> bytes:
    """Most of a large PDF is pictures. Random bytes stand in for them, since neither can be compressed."""
    document = pypdfium2.PdfDocument(source)
    document.new_attachment("pictures").set_data(random.randbytes(_LARGE_BYTES))
    file = io.BytesIO()
    document.save(file)
    return file.getvalue()


def _large_workbook() -> bytes:
    """It has 2.4 million numbers. They are written as XML, since a library would take a minute."""
    template = io.BytesIO()
    xlsxwriter.Workbook(template).close()
    rows = []
    for row in range(1, 240_001):
        cells = [f'<c r="{column}{row}"><v>{random.randrange(10**6)}</v></c>' for column in "ABCDEFGHIJ"]
        rows.append(f'<row r="{row}">{"".join(cells)}</row>')
    file = io.BytesIO()
    with (
        zipfile.ZipFile(template) as source,
        zipfile.ZipFile(file, "w", zipfile.ZIP_DEFLATED, compresslevel=1) as copy,
    ):
        for name in source.namelist():
            xml = source.read(name).decode()
            copy.writestr(name, xml.replace("<sheetData/>", f"<sheetData>{''.join(rows)}</sheetData>"))
    return file.getvalue()


def _report_memory(folder: Path, address: str, worker: Worker, pdf: Path) -> None:
    (folder / "a.pdf").write_bytes(_large_pdf(pdf))
    (folder / "a.xlsx").write_bytes(_large_workbook())
    names = ["a.xlsx"] * _LARGE_WORKBOOKS + ["a.pdf"] * (_LARGE_FILES - _LARGE_WORKBOOKS)
    memory = PeakMemory(worker)
    with contextlib.ExitStack() as stack:
        # Each is on a site of its own, so that all are downloaded at once.
        sites = [stack.enter_context(_serving(folder, f"127.0.9.{n + 1}")) for n in range(_LARGE_FILES)]
        seeds = [f"{site}/{name}" for site, name in zip(sites, names, strict=True)]
        start = time.monotonic()
        records = asyncio.run(_crawl(address, "large", seeds))
    print(
        f"{len(records)} of {_LARGE_FILES} large files in {time.monotonic() - start:.0f} s: {memory.take()}"
    )


def main() -> None:
    parser = argparse.ArgumentParser(
        description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter
    )
    parser.add_argument("folder", type=Path)
    parser.add_argument("--pdfs", type=Path, nargs="+", default=[])
    options = parser.parse_args()
    with contextlib.ExitStack() as stack:
        folder = Path(stack.enter_context(tempfile.TemporaryDirectory()))
        address = stack.enter_context(Broker(folder / "kafka"))
        worker = stack.enter_context(Worker(folder / "worker", address, "--floor=0", "--delay=0"))
        # The server's list of the folder is the seed, and the files are its attachments.
        records = asyncio.run(_crawl(address, "text", [stack.enter_context(_serving(options.folder))]))
        _report_text(options.folder, records)
        names = [record["file"]["name"] for record in records if record["content_type"] == "application/pdf"]
        pdfs = [options.folder / name for name in sorted(names)]
        _report_memory(folder, address, worker, max(pdfs, key=lambda path: len(pypdfium2.PdfDocument(path))))
    _report_cost(pdfs)
    for path in options.pdfs:
        _report_other_pdf(path)
    if options.pdfs:
        _report_cost(options.pdfs)


if __name__ == "__main__":
    main()
