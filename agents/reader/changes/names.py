"""Reads what an element's tag, class and id say of it."""

import re

# What an element may be marked as. These are bits.
ADVERT = 1
TEASERS = 2  # It leads to other pages, which the site may pick anew at each visit.
FRAME = 4  # It stands around the content on every page, as a menu or a side bar does.
CARD = 8  # It is a teaser beside an article, but an entry on a list page.
STAMP = 16  # It holds a counter or a clock.
COMMENTS = 32  # It holds what readers wrote, which is the content only in a forum.

BY_TAG = {"nav": FRAME, "aside": FRAME, "footer": FRAME}

_COUNTED = "view visit visitor hit click read comment reply like share vote fav follower online download"
_COUNTERS = " ".join(
    f"{thing}{plural}-{number}"
    for thing in _COUNTED.split()
    for plural in ("", "s")
    for number in ("count", "counter", "num", "number", "total")
)
# A name such as "most-read" also stands for "most_read", "mostRead" and "mostread".
_NAMES = {
    ADVERT: "ad ads advert adverts advertisement adsbygoogle adsense adslot adunit adbox dfp sponsored "
    "outbrain taboola",
    TEASERS: "related relatedposts recommend recommended recommendation recommendations recirc recirculation "
    "trending popular similar upsell upsells cross-sell cross-sells most-read most-viewed read-next "
    "read-also also-read also-like also-bought also-viewed more-stories recently-viewed yarpp tuijian ticker",
    FRAME: "side-bar footer nav navbar navigation menu complementary contentinfo masthead site-header "
    "top-bar rail breadcrumb breadcrumbs share sharing",
    CARD: "teaser teasers promo promos promotion banner",
    STAMP: "views hits likes pageviews clock countdown time-ago timestamp current-time current-date "
    f"server-time busuanzi {_COUNTERS}",
    COMMENTS: "comment comments review reviews testimonial testimonials",
}
_BY_NAME = {name.replace("-", ""): mark for mark, names in _NAMES.items() for name in names.split()}
_LAST_WORDS = {*_BY_NAME, *(name.rpartition("-")[2] for names in _NAMES.values() for name in names.split())}
# Such a class tells of an element's state or subject, as "has-sidebar" and "tag-advert" do. Drupal has
# "views-row" for the entries of any list.
_NOT_NAMES = ("is-", "tag-", "category-", "product_cat-", "product_tag-", "views-")
_WORDS_OF_STATE = frozenset(("has", "with", "without", "no", "hide"))
_WORD = re.compile(r"[A-Z]?[a-z]+|[A-Z]+")
# A generated class such as "css-1ad3x" has letters that spell a word only by chance.
_GENERATED = re.compile(r"[0-9][a-zA-Z]{1,4}[0-9]|[0-9]ads?(?![a-z])|ad[0-9]{1,8}[a-z]|[0-9][A-Z]")
_TO_WORDS = bytes(byte if chr(byte).isalpha() else ord(" ") for byte in range(256))
_MAX_LENGTH = 200
_MAX_REMEMBERED = 20_000


class _ByNames(dict[str, int]):
    """Gives the marks for an element's `names`. A site uses the same few on all of its pages."""

    def __missing__(self, names: str) -> int:
        if len(names) > _MAX_LENGTH:
            return self[names[:_MAX_LENGTH]]
        if len(self) >= _MAX_REMEMBERED:
            self.clear()
        marks = _marks_of(names) if _may_have_marks(names) else 0
        self[names] = marks
        return marks


def _may_have_marks(names: str) -> bool:
    """Most names say nothing, and this finds that out several times as quickly as `_marks_of`."""
    if names.islower():
        return not _LAST_WORDS.isdisjoint(names.encode().translate(_TO_WORDS).decode("latin-1").split())
    return not _LAST_WORDS.isdisjoint(map(str.lower, _WORD.findall(names)))


def _marks_of(names: str) -> int:
    marks = 0
    for name in names.split():
        if name.startswith(_NOT_NAMES):
            continue
        previous = ""
        for word in map(str.lower, _WORD.findall(name)):
            if word in _WORDS_OF_STATE:
                break
            mark = _BY_NAME.get(previous + word) or _BY_NAME.get(word, 0)
            if mark != ADVERT or not _GENERATED.search(name):
                marks |= mark
            previous = word
    return marks


BY_NAMES = _ByNames()
