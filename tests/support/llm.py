"""A stand-in for an OpenAI-compatible server."""

import orjson

from tests.support.pages import Answer
from tests.support.web import Site


def says(content):
    text = content if isinstance(content, str) else orjson.dumps(content).decode()
    return Answer(orjson.dumps({"choices": [{"message": {"role": "assistant", "content": text}}]}))


def refuses(status, message, **headers):
    return Answer(orjson.dumps({"error": {"message": message}}), status, headers)


class Llm(Site):
    """Gives each answer once and the last for ever. One that is a function is given the request."""

    def __init__(self, *answers):
        super().__init__(lambda path: self._answer() if path == "/v1/chat/completions" else None)
        self._answers, self.base_url = list(answers), f"{self.url}/v1"
        self.environment = {"TROTLINE_LLM_BASE_URL": self.base_url, "TROTLINE_LLM_MODEL": "mock"}

    @property
    def requests(self):
        return [orjson.loads(body) for body in self.posted]

    def _answer(self):
        answer = self._answers.pop(0) if len(self._answers) > 1 else self._answers[0]
        return answer(self.requests[-1]) if callable(answer) else answer
