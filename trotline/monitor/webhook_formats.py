"""What each kind of webhook must be sent, and what its answer means.

DingTalk, Feishu and WeCom each take only their own JSON, and refuse with HTTP 200 and an error code.
"""

import base64
import hmac
import html
from collections.abc import Mapping
from typing import Any, ClassVar, NamedTuple

import httpx
import msgspec

from trotline.formatting import alert_line
from trotline.schemas.public import Alert
from trotline.schemas.wire import dump

# This is WeCom's limit. The other two take ten times as much, which nobody would read in a chat.
MAX_CHAT_BYTES = 2048
# Feishu reads <at ...> as a mention, and WeCom <@...>. Neither has an escape, so look-alikes stand in.
_WITHOUT_MARKUP = str.maketrans("<>@", "＜＞＠")
_SECRET_ADVICE = "put the bot's signing secret in TROTLINE_WEBHOOK_SECRET, and check this machine's clock"
_KEYWORD_ADVICE = "add Trotline to the bot's keywords"
_ADDRESS_ADVICE = "add this machine's public address to those that the bot allows"


class Post(NamedTuple):
    url: httpx.URL
    body: bytes


class Format:
    """The alert's own JSON, with `text` for Slack and chat programs like it, and `runbook`."""

    name = "the webhook"
    # The part of the path by which its URLs are known. Private installations have hosts of their own.
    path = ""
    can_sign = False
    # Whether a post counts as delivered only if the answer says so.
    confirms = False
    seconds_between_posts = 1.0
    # The codes of the temporary refusals, each with the least number of seconds to wait.
    waits: ClassVar[Mapping[int, float]] = {}
    # What to do about a refusal, by a word of its message.
    advice: ClassVar[Mapping[str, str]] = {}

    def post(self, url: httpx.URL, alert: Alert, runbook: str, secret: str, now: float) -> Post:
        fields = msgspec.to_builtins(alert)
        # Chat programs read <...> in the text as markup.
        fields["text"] = html.escape(f"Trotline {alert_line(alert)}", quote=False)
        fields["runbook"] = runbook
        return Post(url, dump(fields))

    def code_in(self, answer: dict[str, Any]) -> object:
        """Returns 0 for success. A relay in front of a chat bot passes the bot's code on."""
        code = answer.get("errcode")
        return 0 if code == httpx.codes.OK else code

    def advice_for(self, message: str) -> str:
        for word, advice in self.advice.items():
            if word in message.lower():
                return advice
        return "check its URL" if self.confirms else "check its URL and --webhook-format"


class DingTalk(Format):
    name = "DingTalk"
    path = "/robot/send"
    can_sign = True
    confirms = True
    # A bot that sends over 20 messages in a minute is shut out for ten.
    seconds_between_posts = 3.1
    waits: ClassVar = {-1: 0, 130101: 600, 410100: 600}
    advice: ClassVar = {
        "keywords": _KEYWORD_ADVICE,
        "关键词": _KEYWORD_ADVICE,
        "whitelist": _ADDRESS_ADVICE,
        "白名单": _ADDRESS_ADVICE,
        "sign": _SECRET_ADVICE,
        "timestamp": _SECRET_ADVICE,
        "签名": _SECRET_ADVICE,
    }

    def post(self, url: httpx.URL, alert: Alert, runbook: str, secret: str, now: float) -> Post:
        if secret:
            milliseconds = str(int(now * 1000))
            signature = _signature(key=secret, message=f"{milliseconds}\n{secret}")
            url = url.copy_merge_params({"timestamp": milliseconds, "sign": signature})
        return Post(url, _text_message(alert, runbook))


class Feishu(Format):
    """Lark is the same service, outside China."""

    name = "Feishu"
    path = "/open-apis/bot/v2/hook/"
    can_sign = True
    confirms = True
    waits: ClassVar = {11232: 15}
    advice: ClassVar = {"key words": _KEYWORD_ADVICE, "ip not": _ADDRESS_ADVICE, "sign": _SECRET_ADVICE}

    def post(self, url: httpx.URL, alert: Alert, runbook: str, secret: str, now: float) -> Post:
        fields: dict[str, object] = {"msg_type": "text", "content": {"text": _chat_text(alert, runbook)}}
        if secret:
            seconds = str(int(now))
            # What DingTalk signs is here the key, and the message is empty.
            fields |= {"timestamp": seconds, "sign": _signature(key=f"{seconds}\n{secret}", message="")}
        return Post(url, dump(fields))

    def code_in(self, answer: dict[str, Any]) -> object:
        """Older installations report success under the second name alone."""
        return answer.get("code", answer.get("StatusCode"))


class WeCom(Format):
    name = "WeCom"
    path = "/cgi-bin/webhook/send"
    confirms = True
    # A bot may send 20 messages in a minute.
    seconds_between_posts = 3.1
    waits: ClassVar = {-1: 0, 45009: 60}

    def post(self, url: httpx.URL, alert: Alert, runbook: str, secret: str, now: float) -> Post:
        return Post(url, _text_message(alert, runbook))


FORMATS = {"json": Format(), "dingtalk": DingTalk(), "feishu": Feishu(), "wecom": WeCom()}


def format_of(url: httpx.URL) -> Format:
    for candidate in FORMATS.values():
        if candidate.path and candidate.path in url.path:
            return candidate
    return FORMATS["json"]


def _signature(*, key: str, message: str) -> str:
    return base64.b64encode(hmac.digest(key.encode(), message.encode(), "sha256")).decode()


def _text_message(alert: Alert, runbook: str) -> bytes:
    """DingTalk and WeCom take the same JSON."""
    return dump({"msgtype": "text", "text": {"content": _chat_text(alert, runbook)}})


def _chat_text(alert: Alert, runbook: str) -> str:
    """Every text starts with "Trotline", so that a bot can require that keyword."""
    line = f"Trotline {alert_line(alert)}".translate(_WITHOUT_MARKUP)
    # Feishu can read [text](address) as a link that hides where it leads.
    line = line.replace("](", "] (")
    ending = f"\n{runbook}"
    if len((line + ending).encode()) <= MAX_CHAT_BYTES:
        return line + ending
    ending = f"…{ending}"
    room = MAX_CHAT_BYTES - len(ending.encode())
    return line.encode()[:room].decode(errors="ignore") + ending
