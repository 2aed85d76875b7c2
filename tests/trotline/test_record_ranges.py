"""A crawl's records are read from its own part of the topic, and none lies outside that."""

import orjson
import pytest

from tests.support.driver import Driver
from tests.support.pages import star
from trotline.service.record_ranges import record_ends, record_starts
from trotline.streams.topics import Topic

SITES = [f"https://s{number}.example" for number in range(6)]
SEEDS = [f"{site}/" for site in SITES]
WEB = {url: page for site in SITES for url, page in star(site, 4).items()}


def crawls_in_range(driver, status):
    """Returns the crawl's name from each record that would be read."""
    logs = {partition: driver.topics[Topic.RECORDS, partition] for partition in range(driver.partitions)}
    starts = record_starts(status, driver.partitions)
    ends = record_ends(status, {partition: len(log) for partition, log in logs.items()})
    read = [
        message for partition, log in logs.items() for message in log[starts[partition] : ends[partition]]
    ]
    return [orjson.loads(message.value)["crawl"] for message in read]


def test_the_records_of_earlier_and_later_crawls_are_not_read():
    driver = Driver(WEB).seed(*SEEDS, crawl="earlier").run()
    driver.seed(SEEDS[0], crawl="small").run()
    driver.seed(*SEEDS, crawl="later").run()
    assert crawls_in_range(driver, driver.status("small")) == ["small"] * 5
    assert len(crawls_in_range(driver, None)) == 65


@pytest.mark.parametrize("crash_at", range(5, 300, 23))
def test_every_record_is_read_at_any_time_through_a_crash_and_a_second_run(crash_at):
    driver = Driver(WEB, shuffle=crash_at).seed(*SEEDS, crawl="other", max_pages=8).run()
    driver.crash_at = {driver.writes + crash_at}
    for seeds in (SEEDS[:2], SEEDS):
        driver.seed(*seeds)
        for _ in range(12):
            driver.run(1.5)
            published = [record for record in driver.records if record["crawl"] == "default"]
            if published:
                assert crawls_in_range(driver, driver.status()).count("default") == len(published)
    assert (driver.crashes, len(published)) == (1, 30)
