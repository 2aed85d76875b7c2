"""The embedding model. It runs in a child process, which starts when a crawl first has a description."""

import importlib.util
import sys
from functools import cache, partial
from pathlib import Path
from typing import Any

from trotline.agents.reader.similarity import add_similarity
from trotline.schemas.errors import UsageError
from trotline.schemas.verdicts import Verdict, decode_verdict
from trotline.schemas.wire import encode
from trotline.streams.process.child import serve

LOAD_SECONDS = 900  # The model may have to be downloaded.
_MAX_CACHED_COSINES = 200_000
_BATCH_SIZE = 32
_SHOWN_ERROR_LENGTH = 200


def is_installed() -> bool:
    return importlib.util.find_spec("sentence_transformers") is not None


def check_installed() -> None:
    if not is_installed():
        raise UsageError(
            "--describe compares no meanings, only words, until you run `pip install 'trotline[embeddings]'`"
        )


def _load_model(model_class: Any, name: str) -> Any:
    """Uses a local copy of the model if there is one, so that it starts without the network."""
    try:
        return model_class(name, device="cpu", local_files_only=True)
    except (OSError, ValueError):
        if Path(name).is_absolute():
            raise
        return model_class(name, device="cpu")


class Embedder:
    def __init__(self, name: str) -> None:
        """`name` is a folder, or the name of a model on the Hugging Face hub."""
        check_installed()
        from sentence_transformers import SentenceTransformer
        from transformers.utils import logging

        logging.disable_progress_bar()
        try:
            self._model = _load_model(SentenceTransformer, name)
        except Exception as error:  # The library raises many kinds.
            first_line, _, _ = str(error).strip().partition("\n")
            reason = first_line[:_SHOWN_ERROR_LENGTH] or type(error).__name__
            raise UsageError(
                f"cannot load the embedding model {name}: {reason}; give "
                "--embedding-model the name or folder of a sentence-transformers model, or set "
                "HF_ENDPOINT to a mirror of the hub"
            ) from None
        self._cosines: dict[tuple[str, str], float] = {}  # By description and text.
        self._embed_description = cache(partial(self._model.encode, normalize_embeddings=True))

    def similarities(self, description: str, texts: list[str]) -> list[float]:
        """The first text is the page's own, and the rest are its anchors."""
        if len(self._cosines) > _MAX_CACHED_COSINES:
            self._cosines.clear()
        new_texts = [text for text in texts if (description, text) not in self._cosines]
        # A batch is padded to its longest text, so the page's own text goes in a batch by itself.
        self._compute_cosines(description, new_texts[:1])
        self._compute_cosines(description, new_texts[1:])
        return [self._cosines[description, text] for text in texts]

    def _compute_cosines(self, description: str, texts: list[str]) -> None:
        if not texts:
            return
        vectors = self._model.encode(texts, batch_size=_BATCH_SIZE, normalize_embeddings=True)
        cosines = vectors @ self._embed_description(description)
        for text, cosine in zip(texts, cosines.tolist(), strict=True):
            self._cosines[description, text] = cosine


@cache
def _embedder_or_error(name: str) -> Embedder | str:
    """The error is cached too, so that a missing model is not looked for again for every page."""
    try:
        return Embedder(name)
    except UsageError as error:
        return str(error)


def compare_message(name: str, value: bytes) -> bytes:
    """Adds the similarities to an encoded verdict. An empty message only checks that the model loads."""
    if not value:
        Embedder(name)
        return value
    verdict = decode_verdict(value)
    if isinstance(verdict, Verdict) and verdict.page:
        embedder = _embedder_or_error(name)
        if isinstance(embedder, str):
            verdict.reader_error = embedder
            verdict.page.embedding_input = None
        else:
            add_similarity(verdict.page, verdict.request.read_options, embedder.similarities)
    return encode(verdict)


if __name__ == "__main__":
    serve(partial(compare_message, sys.argv[1]))
