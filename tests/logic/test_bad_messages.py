"""No message on an inner topic stops a worker or another crawl."""

import orjson
from hypothesis import given, settings
from hypothesis import strategies as st

from tests.support.driver import Driver
from tests.support.pages import article, listing, redirect, star
from trotline.agents.scheduler.frontier import Frontier
from trotline.streams.topics import Topic

GOOD, OTHER = "https://good.example", "https://other.example"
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


def places(value, path=()):
    inner = value.items() if isinstance(value, dict) else enumerate(value) if isinstance(value, list) else ()
    return [path] * bool(path) + [each for key, item in inner for each in places(item, (*path, key))]


def start():
    driver = Driver(WEB, partitions=2).seed(f"{OTHER}/", crawl="other", scope="any", about=["harbour"])
    return driver.seed(f"{GOOD}/")


SAMPLES = [
    (message.topic, message.partition, message.value)
    for driver in [start().run()]
    for topic in INNER
    for message in driver.messages(topic)
    if driver.status("other").id.encode() in message.value
]


@settings(max_examples=400)
@given(st.sampled_from(SAMPLES), st.sampled_from([0.001, 2.005, 4.005]), st.data())
def test_a_real_message_with_odd_values_harms_at_most_its_own_crawl(sample, moment, data):
    topic, partition, value = sample
    header, newline, body = value.partition(b"\n")
    fields = orjson.loads(header)
    *parents, last = data.draw(st.sampled_from(places(fields)))
    holder = fields
    for key in parents:
        holder = holder[key]
    holder[last] = data.draw(st.sampled_from(ODD))
    driver = start().run(moment)
    driver.publish(topic, orjson.dumps(fields) + newline + body, partition)
    driver.run(100).crash()
    status = driver.run(100).status()
    assert (status.state, status.tally.records) == ("finished", 4)


def test_a_message_that_breaks_the_logic_is_undone_and_becomes_a_dead_letter(monkeypatch):
    learn = Frontier.learn

    def faulty(frontier, url, page):  # by now the verdict has made its record and changed the state
        return 1 / 0 if url.endswith("/p1") else learn(frontier, url, page)

    monkeypatch.setattr(Frontier, "learn", faulty)
    driver = Driver(WEB).seed(f"{GOOD}/").run()
    assert [record["url"].removeprefix(GOOD) for record in driver.records] == ["/", "/p0", "/p2"]
    assert (len(driver.asked), driver.finished["records"], driver.finished["failed"]) == (4, 3, 1)
    (letter,) = driver.json(Topic.DEAD_LETTERS)
    assert (letter["origin"]["topic"], "ZeroDivisionError" in letter["reason"]) == ("verdicts", True)
