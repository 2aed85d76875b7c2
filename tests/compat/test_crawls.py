"""A crawl that a release left half done is resumed, and one that it finished is replayed and audited."""

import pytest

from tests.compat.golden import V1, header, losses, read, to_bytes
from tests.compat.recorded import Resumed, driver_with_topics
from tests.support.approvals import label
from tests.support.recorded_cluster import RecordedCluster
from trotline.schemas.control import SiteCommand
from trotline.schemas.journal import Score
from trotline.streams.topics import Topic

KILLED = read(V1 / "killed.json.gz")
FINISHED = read(V1 / "finished.json.gz")


def released(topic, stored=FINISHED):
    return [header(to_bytes(each["value"])) for each in stored["messages"] if each["topic"] == topic]


def published(driver, topic):
    """It leaves out tombstones."""
    return [header(message.value) for message in driver.messages(Topic(topic)) if message.value]


def decisions_in(commits):
    return [decision for commit in commits for decision in commit["decisions"]]


@pytest.fixture(scope="module")
def resumed():
    """The operator does what was done when the release resumed this dump."""
    driver = Resumed(KILLED).run(20)
    driver.send_control(SiteCommand(site="paused.example", action="resume"))
    driver.send_control(label("https://news.example/", "junk"))
    driver.run()
    assert driver.readings_served > 0
    return driver


def test_the_resumed_crawl_has_each_record_once(resumed):
    (finished,) = [event for event in resumed.events("finished") if event["crawl"] == "default"]
    ids = [record["id"] for record in resumed.records if record["crawl"] == "default"]
    assert len(set(ids)) == len(ids) == finished["records"]
    assert len(resumed.records) > len(released("records", KILLED)) + 20


@pytest.mark.parametrize("topic", ["records", "events", "dead-letters"])
def test_it_publishes_what_the_release_did(resumed, topic):
    assert losses(released(topic), published(resumed, topic)) == []


def test_it_decides_what_the_release_did(resumed):
    before = decisions_in(released("decisions"))
    today = decisions_in(published(resumed, "decisions"))
    assert len(today) == len(before)
    assert losses(before, today, arrays_may_grow=True) == []


@pytest.mark.parametrize("topic", ["urls", "fetches", "progress", "status", "sites"])
def test_its_stages_tell_each_other_what_they_did_in_the_release(resumed, topic):
    before = released(topic)
    today = published(resumed, topic)
    if topic == "fetches":  # The recorded answers have no headers or bodies.
        before = [each.get("request") for each in before]
        today = [each.get("request") for each in today]
    assert len(today) == len(before)
    assert losses(before, today, arrays_may_grow=True) == []


@pytest.fixture
def recorded():
    return RecordedCluster(driver_with_topics(FINISHED))


def test_the_finished_crawl_replays_with_no_mismatch(recorded):
    # This is the count itself. The command turns it into "cannot tell" if other code wrote the journal.
    outcome = recorded.replay()
    assert (outcome.mismatches, outcome.first, outcome.gaps) == (0, None, [])
    counts = {"commits": outcome.commits, "decisions": outcome.decisions, "records": outcome.records}
    assert counts == FINISHED["replay"]
    assert outcome.decisions > 0


def test_a_change_in_the_logic_would_be_a_mismatch(recorded, monkeypatch):
    monkeypatch.setattr(Score, "total", property(lambda score: 1 / score.own))
    assert recorded.replay().mismatches > 0


def test_a_single_altered_decision_would_be_one_too(recorded):
    recorded.alter(Topic.DECISIONS, b'/gone","state":"failed"', b'/gone","state":"skipped"')
    outcome = recorded.replay()
    assert outcome.mismatches == 1
    assert {"topic", "offset", "start"} <= set(outcome.first.inputs[0])  # `replay --json` shows these.


def test_the_finished_crawl_is_audited(recorded):
    found = {
        each.site: {"requests": len(each.asked), "violations": len(each.violations)}
        for each in recorded.audit().sites
    }
    assert found == FINISHED["audit"]


def test_the_fate_of_its_urls_is_explained(recorded):
    for url, expected in FINISHED["why"].items():
        story = recorded.why(url)
        statuses = [attempt.status for attempt in story.attempts]
        assert {"state": story.state, "reason": story.reason, "statuses": statuses} == expected, url
