"""Reads a chat completion: what the model said, why it stopped, and how much of the prompt it was given."""

import contextlib
import json
import re
from itertools import islice
from typing import Any, NamedTuple

from trotline.llm.errors import BadAnswer
from trotline.llm.prompts import fewest_tokens_in, tokens_in

_MAX_TRIED_BRACES = 50
_TRAILING_COMMA = re.compile(r",\s*([}\]])")
_START_OF_JSON = re.compile(r"\s*(?:```\w*\s*)?\{")
_FILTER_REASONS = ("content_filter", "sensitive", "refusal")
# No context window is this small, so such a count is a placeholder, or leaves out what was cached.
_MIN_CREDIBLE_TOKENS = 256
# Ollama cuts a prompt to its context window, or to half of that and two tokens more.
_COUNTS_AFTER_A_CUT = frozenset(2**power + more for power in range(10, 18) for more in (-1, 0, 1, 2))
# A small vocabulary can need more tokens than even the high estimate.
_ESTIMATE_MARGIN = 1.25


class Completion(NamedTuple):
    content: str
    finish_reason: str
    refusal: str
    prompt_tokens: int  # By the server's count, or 0 if it gives none.

    @property
    def is_filtered(self) -> bool:
        return bool(self.refusal) or self.finish_reason in _FILTER_REASONS

    @property
    def begun_answer(self) -> str:
        """The JSON with which the reply starts, after any reasoning. It may be unfinished, or empty."""
        _reasoning, _, text = self.content.rpartition("</think>")
        return text if _START_OF_JSON.match(text) else ""

    @property
    def is_unfinished(self) -> bool:
        """Whether the tokens ran out before the answer was whole. JSON amid reasoning is only a thought."""
        if self.finish_reason != "length":
            return False
        try:
            first_json_object(self.begun_answer)
        except BadAnswer:
            return True
        return False

    def saw_only_part_of(self, prompt: str, earlier_cut: int) -> bool:
        """A server that cuts a prompt says nothing of it, but counts only the tokens that it kept.

        `earlier_cut` is the count to which it has cut another prompt, or 0.
        """
        if self.prompt_tokens < _MIN_CREDIBLE_TOKENS:
            return False
        if self.prompt_tokens in _COUNTS_AFTER_A_CUT or self.prompt_tokens == earlier_cut:
            return self.prompt_tokens < _ESTIMATE_MARGIN * tokens_in(prompt)
        return self.prompt_tokens < fewest_tokens_in(prompt)


def parse_completion(response_text: str) -> Completion | None:
    """Returns None if the text is no completion. A server gives content as a string or as a list of parts."""
    try:
        response = json.loads(response_text)
        choice = response["choices"][0]
        finish_reason = str(choice.get("finish_reason") or "")
        # A server that stopped the model early may leave the message out, or its content.
        message = (choice.get("message") or {}) if finish_reason else choice["message"]
        content = message.get("content") or ""
        if not isinstance(content, str):
            content = "".join(part.get("text", "") for part in content)
        refusal = str(message.get("refusal") or "")
    except (ValueError, LookupError, TypeError, AttributeError, RecursionError):
        return None
    return Completion(content, finish_reason, refusal, _prompt_tokens(response.get("usage")))


def _prompt_tokens(usage: object) -> int:
    count = usage.get("prompt_tokens") if isinstance(usage, dict) else None
    return count if isinstance(count, int) else 0


def first_json_object(text: str) -> dict[str, Any]:
    """Returns the first JSON object in a model's reply, whatever fence, reasoning or chatter is around it."""
    _reasoning, _, text = text.rpartition("</think>")
    for brace in islice(re.finditer(r"\{", text), _MAX_TRIED_BRACES):
        start = brace.start()
        # An object that starts within an unfinished one is only a part of the answer.
        if text.count("{", 0, start) > text.count("}", 0, start):
            continue
        as_written = text[start:]
        without_trailing_commas = _TRAILING_COMMA.sub(r"\1", as_written)
        for candidate in (as_written, without_trailing_commas):
            with contextlib.suppress(ValueError, RecursionError):
                return _decode_leading_object(candidate)
    raise BadAnswer(f"the answer is not a whole JSON object: {text.strip()[:100]!r}")


def _decode_leading_object(text: str) -> dict[str, Any]:
    decoded, _end = json.JSONDecoder(strict=False).raw_decode(text)
    # A round trip through UTF-8 replaces any lone surrogates, which could not be written out later.
    encoded = json.dumps(decoded, ensure_ascii=False).encode(errors="replace")
    return dict(json.loads(encoded))
