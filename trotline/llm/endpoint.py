"""Asks an OpenAI-compatible server for a JSON object, and copes with the ways in which servers differ."""

import asyncio
import re
import time
from collections.abc import Callable
from dataclasses import dataclass, field
from typing import Any, NamedTuple

import httpx

from trotline.agents.web.http.headers import retry_after
from trotline.llm.completions import Completion, first_json_object, parse_completion
from trotline.llm.errors import BadAnswer, EndpointError, Filtered, Rejected, TooLong
from trotline.llm.prompts import tokens_in
from trotline.schemas.access import redacted
from trotline.schemas.errors import UsageError

ChatMessage = dict[str, str]  # It has a "role" and a "content".

_MAX_ATTEMPTS = 4
# The wait doubles after each failure, unless the server sends Retry-After.
_FIRST_WAIT_SECONDS = 1.0
_LONGEST_WAIT_SECONDS = 120.0

# In tokens, for the reasoning and the answer together.
_FIRST_RAISED_CAP = 2048
_HIGHEST_CAP = 32_768
_CAP_FACTOR = 4
# An answer that is this many times as long as it needs to be is going round in circles.
_RAMBLING_FACTOR = 4
_NO_THINKING = """--llm-extra '{"enable_thinking": false}'"""

_MAX_RESPONSE_BYTES = 1 << 20
_MAX_QUOTED_LENGTH = 300

_TOO_LONG = re.compile(r"context (?:size|length|window)|too (?:long|large|many tokens)|maximum context", re.I)
# In order: OpenAI, Azure, Moonshot and Zhipu; DashScope; DeepSeek; Volcengine; Zhipu through a gateway.
_FILTERED = re.compile(
    r"content_?(?:filter|policy)|data_?inspection_?failed|content exists risk|SensitiveContent|敏感内容", re.I
)
_LOOPBACK = re.compile(r"localhost|127\..*|::1")
_PRINTABLE_ASCII = re.compile(r"[ -~]*")


class _Response(NamedTuple):
    status: int
    headers: list[tuple[str, str]]
    text: str

    @property
    def excerpt(self) -> str:
        return " ".join(self.text.split())[:_MAX_QUOTED_LENGTH]

    @property
    def says_filtered(self) -> bool:
        return self.status == 451 or (self.status != 429 and bool(_FILTERED.search(self.text)))

    @property
    def says_prompt_too_long(self) -> bool:
        # In a 429, "too many tokens" is about a rate limit.
        return self.status == 413 or (self.status != 429 and bool(_TOO_LONG.search(self.text)))

    @property
    def may_reject_a_parameter(self) -> bool:
        return self.status in (400, 415, 422, 501) or (self.status == 500 and "format" in self.text)

    @property
    def is_retryable(self) -> bool:
        return self.status in (408, 429) or self.status >= 500


@dataclass
class Endpoint:
    """A server and a model. It remembers which parameters the server has rejected, and leaves them out."""

    base_url: str
    model: str
    key: str = field(repr=False)
    timeout: float  # In seconds, for one whole request.
    warn: Callable[[str], None]
    max_calls: int = 1000  # Every request counts, whatever its outcome.
    # The user's own fields for each request. They replace ours, and None removes one.
    extra_fields: dict[str, Any] = field(default_factory=dict)
    calls: int = 0
    # The size of prompt to stay within, once a longer one has not fitted.
    prompt_limit: int | None = None
    _raised_cap: int = 0
    _last_cut: int = 0  # The number of tokens to which the server last cut a prompt.
    # The response formats that the server has not rejected, the strictest first.
    _response_formats: list[str] = field(default_factory=lambda: ["json_schema", "json_object"])
    _rejected_parameters: set[str] = field(default_factory=set)

    def __post_init__(self) -> None:
        try:
            url = httpx.URL(self.base_url.strip())
        except httpx.InvalidURL:
            url = httpx.URL()
        if url.scheme not in ("http", "https") or not url.host:
            raise UsageError("the LLM's base URL must look like http://localhost:8080/v1")
        if not _PRINTABLE_ASCII.fullmatch(self.key):
            raise UsageError("TROTLINE_LLM_API_KEY holds a character that no key has; paste it again")
        base_path = url.path.rstrip("/").removesuffix("/chat/completions")
        self._url = url.copy_with(path=f"{base_path}/chat/completions")

    @property
    def shown_url(self) -> str:
        """The URL for messages, without the parts that may hold a secret."""
        return redacted(str(self._url.copy_with(query=None)))

    async def ask(
        self, messages: list[ChatMessage], answer_schema: dict[str, Any], answer_tokens: int
    ) -> dict[str, Any]:
        """Returns the JSON object in the reply. Not every server enforces `answer_schema`, a JSON Schema.

        `answer_tokens` is enough for the answer alone. A model that reasons first is given more.
        """
        while True:
            max_tokens = max(answer_tokens, self._raised_cap)
            completion = await self._complete(messages, answer_schema, max_tokens)
            if not completion.is_unfinished:
                return first_json_object(completion.content)
            if tokens_in(completion.begun_answer) > _RAMBLING_FACTOR * answer_tokens:
                raise BadAnswer(f"the answer does not end: {completion.begun_answer.strip()[:100]!r}")
            self._raise_cap(max_tokens)

    def _raise_cap(self, spent_tokens: int) -> None:
        if not self._sends_cap or spent_tokens >= _HIGHEST_CAP:
            raise Rejected(
                "the model ran out of tokens before it had answered; turn its reasoning off, as with "
                f"{_NO_THINKING}, or give it a higher max_tokens there and a larger context window"
            )
        self._raised_cap = min(max(_CAP_FACTOR * spent_tokens, _FIRST_RAISED_CAP), _HIGHEST_CAP)
        self.warn(
            f"The model spent {spent_tokens:,} tokens before it had answered, as one that reasons does; "
            f"allowing it {self._raised_cap:,}."
        )

    @property
    def _sends_cap(self) -> bool:
        """Whether the cap on the reply is ours, and not the user's or the server's."""
        users_caps = self.extra_fields.keys() & {"max_tokens", "max_completion_tokens"}
        return not users_caps and "max_tokens" not in self._rejected_parameters

    async def _complete(
        self, messages: list[ChatMessage], answer_schema: dict[str, Any], max_tokens: int
    ) -> Completion:
        response_formats = list(self._response_formats)
        failures = 0
        while True:
            wait = _FIRST_WAIT_SECONDS * 2**failures
            try:
                response = await self._post(self._request_body(messages, answer_schema, max_tokens))
            except TimeoutError:
                problem = f"gave no answer in {self.timeout:g} s (--llm-timeout)"
            except httpx.HTTPError as error:
                problem = f"cannot be reached ({str(error) or type(error).__name__})"
            else:
                if response.status == 200:
                    return self._completion(response.text, messages)
                if self._adapt_to(response):
                    continue
                problem = f"answered HTTP {response.status}: {response.excerpt}"
                if not response.is_retryable:
                    # The formats were not at fault, so the next page may have them again.
                    self._response_formats = response_formats
                    error_type = Rejected if response.status in (400, 422) else EndpointError
                    raise error_type(f"{self.shown_url} {problem}; {self._advice(response)}")
                wait = retry_after(response.headers, time.time()) or wait

            failures += 1
            if failures >= _MAX_ATTEMPTS or wait > _LONGEST_WAIT_SECONDS:
                raise EndpointError(f"{self.shown_url} {problem}; check that it runs, or try again later")
            self.warn(f"The LLM {problem}; trying again in {wait:g} s.")
            await asyncio.sleep(wait)

    def _adapt_to(self, error: _Response) -> bool:
        """Returns whether the request has been changed. Raises if only another prompt would help."""
        if error.says_filtered:
            raise Filtered(f"the server's content filter refused the page ({error.excerpt})")
        if error.says_prompt_too_long:
            if self._raised_cap and self._sends_cap:
                # The cap counts against the context window. With none, the server gives what is left.
                self._rejected_parameters.add("max_tokens")
                return True
            raise TooLong(f"the prompt is too long for the model ({error.excerpt}); lower --llm-tokens")
        return error.may_reject_a_parameter and self._drop_parameter(error.text)

    def _request_body(
        self, messages: list[ChatMessage], answer_schema: dict[str, Any], max_tokens: int
    ) -> dict[str, Any]:
        body: dict[str, Any] = {"model": self.model, "messages": messages}
        if self._sends_cap:
            body["max_tokens"] = max_tokens
        if "temperature" not in self._rejected_parameters:
            body["temperature"] = 0
        if self._response_formats:
            response_format: dict[str, Any] = {"type": self._response_formats[0]}
            if response_format["type"] == "json_schema":
                response_format["json_schema"] = {"name": "answer", "strict": True, "schema": answer_schema}
            body["response_format"] = response_format
        body |= self.extra_fields
        return {name: value for name, value in body.items() if value is not None}

    def _drop_parameter(self, error_text: str) -> bool:
        """Stops sending what the server may have rejected. Returns False if there is nothing left to drop.

        That is a parameter that the error names, or else the current response format.
        """
        named = {name for name in ("max_tokens", "temperature") if name in error_text}
        if named - self._rejected_parameters:
            self._rejected_parameters |= named
            return True
        if self._response_formats:
            del self._response_formats[0]
            return True
        return False

    async def _post(self, body: dict[str, Any]) -> _Response:
        if self.calls >= self.max_calls:
            raise EndpointError(f"the budget of {self.max_calls:,} calls is spent (--calls)")
        self.calls += 1

        headers = {"Authorization": f"Bearer {self.key}"} if self.key else {}
        # The environment's proxy is not for a server on this machine.
        use_environment = not _LOOPBACK.fullmatch(self._url.host)
        content = bytearray()
        async with (
            asyncio.timeout(self.timeout),
            httpx.AsyncClient(timeout=None, trust_env=use_environment) as client,
            client.stream("POST", self._url, json=body, headers=headers) as response,
        ):
            async for chunk in response.aiter_bytes():
                content += chunk
                if len(content) > _MAX_RESPONSE_BYTES:
                    raise EndpointError(
                        f"{self.shown_url} sent over {_MAX_RESPONSE_BYTES >> 20} MiB; is it an LLM?"
                    )

        text = content.decode(errors="replace")
        # An error is shown to the user, and it may quote the key.
        if self.key and response.is_error:
            text = text.replace(self.key, "[key]")
        return _Response(response.status_code, response.headers.multi_items(), text)

    def _completion(self, response_text: str, messages: list[ChatMessage]) -> Completion:
        """Raises unless the model was allowed to answer the whole prompt."""
        completion = parse_completion(response_text)
        if completion is None:
            raise EndpointError(
                f"{self.shown_url} did not answer as an OpenAI-compatible server does "
                f"({response_text[:100]!r}); check the base URL, which usually ends in /v1"
            )
        if completion.is_filtered:
            reason = completion.refusal[:_MAX_QUOTED_LENGTH] or f"finish_reason {completion.finish_reason}"
            raise Filtered(f"the server's content filter refused the page ({reason})")
        prompt = "\n".join(message["content"] for message in messages)
        if completion.saw_only_part_of(prompt, self._last_cut):
            self._last_cut = completion.prompt_tokens
            raise TooLong(
                f"the server cut the prompt to {completion.prompt_tokens:,} tokens; raise its context window "
                "(for Ollama, OLLAMA_CONTEXT_LENGTH), or lower --llm-tokens"
            )
        return completion

    def _advice(self, response: _Response) -> str:
        if response.status in (401, 403):
            return "check TROTLINE_LLM_API_KEY"
        if any(name in response.text for name in self.extra_fields):
            return "check --llm-extra"
        if "enable_thinking" in response.text:
            return f"add {_NO_THINKING}"
        return "check the base URL and the model's name"
