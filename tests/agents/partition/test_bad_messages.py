"""No message on an inner topic stops a worker or another crawl."""

import itertools
import random
from dataclasses import replace

import orjson

from tests.support.driver import Driver
from tests.support.pages import article, listing, redirect, star
from trotline.agents.scheduler.handlers import page as page_handler
from trotline.streams.topics import Topic

GOOD, OTHER = "https://good.example", "https://other.example"
OTHER_ID = "0123456789abcdef"
WEB = star(GOOD, 3) | {
    f"{OTHER}/": listing("/a", "/moved", "/gone", "https://third.example/"),
    f"{OTHER}/a": article(),
    f"{OTHER}/moved": redirect("/a"),
}
INNER = (Topic.URLS, Topic.FETCHES, Topic.VERDICTS, Topic.PROGRESS, Topic.CONTROL)
ODD = [
    None,
    True,
    -1,
    0,
    2**63 - 1,
    -(2**63),
    1e308,
    -1e308,
    "",
    "x",
    "http://",
    "https://x",
    "\0/" * 5000,
    [],
    {},
    {"9999": 5},
]


def paths_in(value, path=()):
    """Yields the path of keys and indexes to each value inside a JSON value."""
    if path:
        yield path
    if isinstance(value, dict):
        for key, item in value.items():
            yield from paths_in(item, (*path, key))
    elif isinstance(value, list):
        for index, item in enumerate(value):
            yield from paths_in(item, (*path, index))


def corrupt(message, rng):
    """Replaces one value in the message with an odd one."""
    header, newline, body = message.partition(b"\n")
    fields = orjson.loads(header)
    *parents, last = rng.choice(list(paths_in(fields)))
    holder = fields
    for key in parents:
        holder = holder[key]
    holder[last] = rng.choice(ODD)
    return orjson.dumps(fields) + newline + body


def crawl_with_a_corrupt_message(seed):
    """The message is changed on its way, because a copy would be ignored as a repeat."""
    rng = random.Random(seed)
    topic = rng.choice(INNER)
    countdown = itertools.count(rng.randrange(4) * rng.randrange(4), -1)

    def tamper(message):
        if message.topic == topic and OTHER_ID.encode() in message.value and next(countdown) == 0:
            return replace(message, value=corrupt(message.value, rng))
        return message

    driver = Driver(WEB, partitions=2)
    driver.tamper = tamper
    driver.seed(f"{OTHER}/", crawl="other", crawl_id=OTHER_ID, scope="any", about=["harbour"])
    driver.seed(f"{GOOD}/").run(30).crash()
    status = driver.run(30).status()
    assert (status.state, status.counts.records) == ("finished", 4)


def test_an_odd_value_in_a_real_message_harms_at_most_its_own_crawl():
    for seed in range(150):
        crawl_with_a_corrupt_message(seed)


def test_a_message_that_breaks_the_logic_is_undone_and_becomes_a_dead_letter(monkeypatch):
    reorder = page_handler.reorder_after_page

    def faulty(frontier, entry, *more):  # by now the verdict has made its record and changed the state
        return 1 / 0 if entry.url.endswith("/p1") else reorder(frontier, entry, *more)

    monkeypatch.setattr(page_handler, "reorder_after_page", faulty)
    driver = Driver(WEB).seed(f"{GOOD}/").run()
    assert [record["url"].removeprefix(GOOD) for record in driver.records] == ["/", "/p0", "/p2"]
    assert (len(driver.requested), driver.finished["records"], driver.finished["failed"]) == (4, 3, 1)
    (letter,) = driver.json(Topic.DEAD_LETTERS)
    assert (letter["origin"]["topic"], "ZeroDivisionError" in letter["reason"]) == ("verdicts", True)
