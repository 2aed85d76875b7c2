"""A page's class, by a few rules. The confidence is how far the page is from a rule's threshold."""

import re
from collections import Counter
from dataclasses import dataclass
from typing import NamedTuple

from trotline.agents.web.terms import pieces
from trotline.schemas.public import PageClass

# A page may mention any of these in passing, so each is believed only in the heading of a short page, or
# anywhere in a very short one.
_NOTICES = {
    "bot-wall": (
        r"just a moment|checking your browser|(?:verify|prove) (?:that )?you are (?:a )?human|are you a robot"
        r"|attention required|access denied|request (?:was )?(?:rejected|unsuccessful|blocked)|captcha"
        r"|making sure you.re not a bot|安全验证|人机验证|访问过于频繁|滑动验证|访问被拒绝"
    ),
    "not-found": (
        r"\b(?:error|http) 404\b|^\W*404\b|not found|no longer (?:available|exists)"
        r"|(?:can(?:not|'t|’t)|could(?: not|n't|n’t)) (?:be found|find)|(?:does not|doesn't) exist"
        r"|页面不存在|找不到|未找到|不存在或已|已被删除|頁面不存在"
    ),
    "parked": (
        r"domain (?:name )?(?:is |may be )?(?:for sale|parked|has expired)|buy this domain"
        r"|under construction|coming soon|account (?:has been )?suspended|welcome to nginx"
        r"|default (?:web )?page|域名(?:正在)?(?:出售|转让|已过期|到期)|网站(?:正在)?建设中"
    ),
    "error": (
        r"server error|service (?:temporarily )?unavailable|bad gateway|forbidden|^\W*error\W*$"
        r"|an error (?:has )?occurred|something went wrong|down for maintenance"
        r"|服务器错误|系统错误|出错了|系统维护"
    ),
}
_NOTICE_PATTERNS = {
    kind: re.compile(pattern, re.IGNORECASE | re.MULTILINE) for kind, pattern in _NOTICES.items()
}
_NEEDS_SCRIPT = re.compile(
    r"(?:enable|requires?|need|turn on)[^.]{0,30}javascript|(?:启用|开启)\s*javascript", re.I
)
_VERY_SHORT, _SHORT = 300, 900
_NAV_LINK_SHARE = 0.4


@dataclass(frozen=True)
class Signs:
    """Sizes are in UTF-8 bytes without spaces, so that a Chinese character weighs as much as a short word."""

    heading: str  # the title and the first h1, a line each
    text: str  # all that is visible
    size: int
    link_size: int
    prose_size: int  # of the main text's long lines
    links: int
    has_script: bool
    has_password: bool


class Judgement(NamedTuple):
    page_class: PageClass
    confidence: float
    reason: str
    junk_kind: str | None = None


def size_of(text: str) -> int:
    return len("".join(text.split()).encode(errors="replace"))


def _is_stuffed(text: str) -> bool:
    words = pieces(text[:3000])
    return len(words) >= 100 and sum(count for _, count in Counter(words).most_common(4)) > 0.7 * len(words)


def _junk(signs: Signs) -> Judgement | None:
    if signs.prose_size < _SHORT:
        searched = f"{signs.heading}\n{signs.text}" if signs.size < _VERY_SHORT else signs.heading
        for kind, pattern in _NOTICE_PATTERNS.items():
            if found := pattern.search(searched):
                return Judgement("junk", 0.9, f"a short page that says {found[0].strip()!r}", kind)
    if signs.has_password and signs.prose_size < _VERY_SHORT and signs.size < 2 * _SHORT:
        return Judgement("junk", 0.8, "a password field and little else", "login")
    if signs.has_script and signs.size < _VERY_SHORT:
        nearly_bare = signs.size - signs.link_size < 40 and signs.links < 3
        if nearly_bare or _NEEDS_SCRIPT.search(signs.text):
            return Judgement("junk", 0.85, "scripts and almost no text", "empty-shell")
    if signs.size < 5 and not signs.links:
        return Judgement("junk", 0.95, "no text and no links", "empty")
    if signs.links >= 10 and signs.prose_size > _VERY_SHORT and _is_stuffed(signs.text):
        return Judgement("junk", 0.7, "many links among the same few words, over and over", "spam")
    return None


def judge(signs: Signs) -> Judgement:
    if junk := _junk(signs):
        return junk
    # Text that is neither a link nor prose, such as a table or a list, counts for half.
    other = max(signs.size - signs.link_size - signs.prose_size, 0)
    share = signs.link_size / max(signs.link_size + 2 * signs.prose_size + other / 2, 1)
    confidence = round(min(0.5 + abs(share - _NAV_LINK_SHARE), 0.95), 2)
    amounts = f"{signs.prose_size:,} bytes of prose, {signs.link_size:,} of link text"
    if share > _NAV_LINK_SHARE and signs.links >= 2:
        return Judgement("nav-shell", confidence, f"mostly links: {amounts}")
    return Judgement("content", confidence, f"mostly text: {amounts}")
