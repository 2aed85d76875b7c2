"""--describe: what the cosines do, and the model that makes them."""

import asyncio
from importlib.util import find_spec

import pytest

from tests.support import driver as driving
from tests.support.driver import Driver
from tests.support.pages import CHINESE, PROSE, article, listing
from trotline.agents.reader.readers import Readers
from trotline.agents.reader.similarity import add_similarity
from trotline.agents.reader.verdict import read_message
from trotline.schemas.journal import RequestSent
from trotline.schemas.options import OperatorOptions
from trotline.schemas.verdicts import decode_verdict
from trotline.schemas.wire import encode
from trotline.streams.topics import Topic

A = "https://a.example"
PAGES = {
    f"{A}/": listing(("/1", "Harbour opening hours"), ("/2", "固态电池新突破")),
    f"{A}/1": article(title="Harbour", text=PROSE),
    f"{A}/2": article(title="固态电池", text=CHINESE * 2),
}
TOPIC = "research on solid-state batteries"


def assert_on_topic_page_is_favoured(driver):
    assert driver.requested == [f"{A}/", f"{A}/2", f"{A}/1"]
    assert driver.decisions(RequestSent)[2].score.meaning > 0.3
    assert driver.records[1]["relevance"] > 0.8
    assert driver.records[2]["relevance"] < 0.1
    pages = [verdict["page"] for verdict in driver.json(Topic.VERDICTS) if verdict.get("page")]
    assert pages[1]["similarity"] > 0.5
    assert not any(page["gist"] for page in pages)


def crawl_with_readers(monkeypatch, model):
    """Crawls with the child processes that a worker uses."""
    readers = Readers(OperatorOptions(embedding_model=model))
    driver = Driver(PAGES).seed(f"{A}/", describe=TOPIC)
    monkeypatch.setattr(driver, "_read_fetches", readers.read_all)

    async def run():
        try:
            await driver._run(float("inf"))
        finally:
            await readers.stop()

    asyncio.run(run())
    return driver


@pytest.mark.parametrize("other_cosine", [0.0, 0.3], ids=["unrelated", "vaguely alike"])
def test_cosines_order_the_queue_set_relevance_and_stay_in_the_verdict(monkeypatch, other_cosine):
    def fake_similarities(description, texts):
        return [0.7 if "电池" in text else other_cosine for text in texts]

    def read_with_fake_model(value, plugin):
        verdict = decode_verdict(read_message(value))
        if getattr(verdict, "page", None):
            add_similarity(verdict.page, verdict.request.read_options, fake_similarities)
        return encode(verdict)

    monkeypatch.setattr(driving, "_verdict_for", read_with_fake_model)
    assert_on_topic_page_is_favoured(Driver(PAGES).seed(f"{A}/", describe=TOPIC).run())


def test_a_worker_without_the_model_says_so_once_and_loses_no_page(monkeypatch, tmp_path):
    driver = crawl_with_readers(monkeypatch, str(tmp_path / "missing"))
    (alert,) = driver.events("alert")
    assert "trotline[embeddings]" in alert["message"] or "--embedding-model" in alert["message"]
    assert len(driver.records) == 3


@pytest.mark.skipif(not find_spec("sentence_transformers"), reason="needs the embeddings extra")
def test_the_default_model_finds_chinese_pages_from_an_english_sentence(monkeypatch):
    assert_on_topic_page_is_favoured(crawl_with_readers(monkeypatch, OperatorOptions().embedding_model))
