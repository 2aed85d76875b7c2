"""Recognises the links that change something when they are followed, such as "Log out" or "Add to cart".

A manual has pages about all of these, such as sql-delete.html. So a word counts only where it names an
action: as nearly all of a path's segment, or as a parameter.
"""

import re
from functools import lru_cache
from urllib.parse import unquote

from trotline.agents.web.urls import Url, split
from trotline.schemas.links import Link

_LOGOUT = r"log[-_]?(?:out|off)|sign[-_]?(?:out|off)|loginout|tuichu|abmelden|deconnexion"
_UNSUBSCRIBE = r"unsubscribe|unsub"
_CART = (
    r"(?:add|remove)[-_]?(?:item|product)?[-_]?(?:to|2|from)[-_]?(?:cart|basket|bag|wish[-_]?list)"
    r"|(?:add|empty|clear)[-_]?(?:cart|basket)|(?:cart|basket|wishlist)[-_/]?(?:add|remove|clear|empty|change)"
)
_DELETE = r"(?:delete|remove)(?![drs]\b)|destroy|trash(?![a-z])|del(?![a-z-])"
_ACTIONS = f"{_LOGOUT}|{_UNSUBSCRIBE}|{_CART}"
# This rules out nearly all links at once.
_ANY_WORD = re.compile(
    "log|sign|tuichu|abmeld|deconn|unsub|opt|cart|basket|bag|wish|del|remove|destroy|trash"
)

# These match text in lower case.
_ACTION_IN_PATH = re.compile(
    r"/(?:special:|j_spring_security_|[a-z]{1,12}[-_!.])?(?:user|member|customer|admin|account|do|sso|ajax)?"
    rf"(?P<word>{_ACTIONS})"
    r"(?:[-_]?(?:action|servlet|user|all|confirm|do|me))?(?:\.\w+)?(?:[/;]|$)"
)
_DELETE_IN_PATH = re.compile(
    rf"/(?:\d+|[0-9a-f-]{{16,}}|account|profile|user|me|settings|admin)/(?P<word>{_DELETE})(?:\.\w+)?/?$"
    rf"|/(?P<before_id>{_DELETE})(?:[-_]?[a-z]+)?(?:/id)?/\d+(?:\.\w+)?/?$"
    rf"|/(?P<of_account>delete|close)[-_]?(?:my[-_]?)?account/?$"
)
_DELETE_SCRIPT = re.compile(rf"/(?:[a-z]+[-_!])?(?P<word>{_DELETE})(?:[-_]?[a-z]+)?(?:\.\w+)?/?$")
_NAMES_AN_ITEM = re.compile(r"[?&](?:\w*ids?|\w*token|\w*nonce|item|key|file|name)=")
_ACTION_AS_NAME = re.compile(rf"[?&](?P<word>{_ACTIONS}|{_DELETE})(?:[-_]?(?:id|item))?(?:[=&]|$)")
_ACTION_AS_VALUE = re.compile(
    r"[?&](?:a|ac|act|action|cmd|command|do|fn|func|m|method|mod|mode|op|option|r|route|step|task|view)="
    rf"(?:[\w/.-]*[-_/.])?(?:user|do)?(?P<word>{_ACTIONS}|{_DELETE}|opt[-_]?out)(?:[-_]?[a-z]+)?(?:&|$)"
    r"|[?&]title=special:(?:user)?(?P<of_wiki>logout)"
)
_CART_PATH = re.compile(r"/(?:shopping[-_]?)?(?:cart|basket)(?:\.\w+)?/?$")
_ADDS_AN_ITEM = re.compile(r"[?&](?:(?:act|action|do|op)=)?(?P<word>add)(?:[=&]|$)")

# What lies in such a place only describes an action.
_WRITING_HOST = re.compile(r"(?:docs?|developers?|help|wiki|blog)\.")
_WRITING_PATH = re.compile(
    r"/(?:docs?|documentation|manual|(?:api-)?reference|guides?|tutorials?|help|faq|wiki|blog|articles?|tags?)/"
)

_LOGOUT_TEXT = re.compile(
    r"(?:log|sign)(?P<space>[ -])?(?:me )?(?:out|off)(?: \(.*\))?"
    r"|(?:安全)?退出(?:登[录錄陆入]|系统|账号)?|注销(?:登录)?|登出"
    r"|abmelden|se déconnecter|déconnexion|cerrar sesión|ログアウト|로그아웃|выйти"
)
_ACTION_TEXT = re.compile(
    r"add to (?:my |shopping )?(?:cart|basket|bag|wish ?list)"
    r"|unsubscribe|(?:delete|remove)(?: (?:this|my) \w+)?"
    r"|加入购物车|加入購物車|退订|取消订阅|删除|刪除|in den warenkorb|ajouter au panier"
)
_MAX_TEXT_LENGTH = 40
_STATIC_PAGE = re.compile(r"\.s?html?$")


def sign_of_harm(link: Link, *, is_logged_in: bool = False) -> str | None:
    """Returns the part of the URL that stands for the action, in lower case. None means harmless."""
    word = _action_in_url(link.url, is_logged_in)
    if word:
        return word
    url = split(link.url)
    if link.role == "action" or _is_named_as_action(link.anchor, url):
        return (url.path.rstrip("/").rpartition("/")[2] + url.query).lower() or "/"
    return None


@lru_cache(maxsize=20_000)
def _action_in_url(address: str, is_logged_in: bool) -> str | None:
    url = split(address)
    path = unquote(url.path + url.route[1:]).lower()
    query = unquote(url.query).lower()
    if not _ANY_WORD.search(path + query):
        return None

    matches = [_ACTION_AS_NAME.search(query), _ACTION_AS_VALUE.search(query)]
    if _NAMES_AN_ITEM.search(query):
        matches.append(_DELETE_SCRIPT.search(path))
    if _CART_PATH.search(path):
        matches.append(_ADDS_AN_ITEM.search(query))
    # With a login, a wrong guess about such a page would cost the rest of the crawl.
    may_end_login = is_logged_in and not _STATIC_PAGE.search(path)
    if query or may_end_login or "special:" in path or not _is_writing(url):
        matches.append(_ACTION_IN_PATH.search(path))
    if query or not _is_writing(url):
        matches.append(_DELETE_IN_PATH.search(path))

    match = next(filter(None, matches), None)
    return match[match.lastgroup or 0] if match else None


def _is_writing(url: Url) -> bool:
    return bool(_WRITING_HOST.match(url.host) or _WRITING_PATH.search(url.path.lower()))


def _is_named_as_action(anchor: str, url: Url) -> bool:
    if len(anchor) > _MAX_TEXT_LENGTH:
        return False
    text = anchor.lower().strip(" []【】«»›>|")
    logout = _LOGOUT_TEXT.fullmatch(text)
    if logout and url.query:
        return True
    if logout:
        # "Logout" is a noun too, so it may be the title of a page.
        is_command = bool(logout["space"]) or not _is_writing(url)
        return is_command and not _STATIC_PAGE.search(url.path)
    # Without a query, a listing's "Add to cart" mostly leads to the product's page.
    return bool(url.query and _ACTION_TEXT.fullmatch(text))
