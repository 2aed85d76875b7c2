"""The charts' history, through a restart."""

import contextlib
import sqlite3

from tests.support.figures import crawl_status, site_status
from trotline.monitor.history_file import HistoryFile
from trotline.monitor.samples import LONGEST_SPAN, History, sample_of
from trotline.monitor.site_status import SiteStatusView
from trotline.schemas.wire import encode


def sample(at):
    status = crawl_status(fetched=at)
    return sample_of(at, [status], status.counts, lag=0, sites_by_gear={"slow": 1}, refusals=0)


def opened(path, warnings=None):
    return contextlib.closing(HistoryFile(path, (warnings if warnings is not None else []).append))


def test_a_day_of_samples_comes_back_as_it_was_and_the_file_stays_small(tmp_path):
    history = History()
    with opened(tmp_path / "charts/a.sqlite") as file:
        for at in range(0, LONGEST_SPAN + 7200, 30):
            file.save(sample(at), history.add(sample(at)), {})
    with opened(tmp_path / "charts/a.sqlite") as file:
        samples, _ = file.load(now=2 * LONGEST_SPAN)
    restored = History()
    for each in samples:
        restored.add(each)
    assert restored.series(21_600) == history.series(21_600)
    assert len(samples) < LONGEST_SPAN / 60 + 120


def test_no_line_is_drawn_across_the_time_in_which_nothing_was_measured():
    history = History()
    for at in [*range(0, 60, 3), *range(400, 460, 3)]:
        history.add(sample(at))
    points = history.series(600)["points"]
    assert [point["at"] for point in points if point.get("after_gap")] == [403]
    assert {point["pages"] for point in points} == {1}


def test_a_sites_changes_outlive_the_compaction_of_its_topic(tmp_path):
    statuses = [site_status("a.cn", at=at, gear=gear) for at, gear in enumerate(["normal", "slow", "fast"])]
    sites = SiteStatusView()
    for status in statuses:
        sites.take(encode(status))
    with opened(tmp_path / "a.sqlite") as file:
        file.save(sample(9), [], sites.take_unsaved_changes())
        for still_in_the_topic in (statuses, statuses[-1:]):
            restarted = SiteStatusView()
            _, restarted.saved_changes = file.load(now=10)
            for status in still_in_the_topic:
                restarted.take(encode(status))
            assert restarted.rows["a.cn"].throttle_changes == sites.rows["a.cn"].throttle_changes


def test_a_damaged_or_newer_file_gives_one_warning_and_stops_nothing(tmp_path):
    (tmp_path / "damaged").write_text("not a database" * 100)
    with opened(tmp_path / "newer") as file:
        file.save(sample(1), [], {})
    with contextlib.closing(sqlite3.connect(tmp_path / "newer")) as database, database:
        database.execute("UPDATE samples SET value = ?", (b'{"v":2}',))

    for name, cause in (("damaged", "not a database"), ("newer", "upgrade Trotline")):
        warnings = []
        with opened(tmp_path / name, warnings) as file:
            assert file.load(now=5) == ([], {})
            file.save(sample(5), [], {})
        (warning,) = warnings
        assert cause in warning
