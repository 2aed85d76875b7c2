"""--keep and --published-since."""

import datetime

import pytest

from tests.support.driver import START, Driver
from tests.support.pages import Response, article, listing, prose, redirect, robots
from tests.support.recorded_cluster import RecordedCluster
from trotline.agents.intake.options import check_options
from trotline.agents.web.url_dates import month_in_url
from trotline.schemas.errors import UsageError
from trotline.summary import summary

A = "https://a.example"
TODAY = datetime.datetime.fromtimestamp(START, datetime.UTC).date()
PER_PAGE = 5
PAGE_COUNT = 30


def days_ago(days):
    return (TODAY - datetime.timedelta(days)).isoformat()


def story(name, published, *links):
    head = f'<meta property="article:published_time" content="{published}">' if published else ""
    return article(*links, title=f"Story {name}", text=prose(name, 150), head=head)


def list_url(number):
    return "/news/" if number == 1 else f"/news/?page={number}"


def next_only(number):
    return [(list_url(number + 1), "Next page")] if number < PAGE_COUNT else []


def numbered(number):
    numbers = [each for each in (*range(number - 2, number + 6), PAGE_COUNT) if 0 < each <= PAGE_COUNT]
    return [(f"/news/?page={each}", str(each)) for each in numbers if each != number]


def news_site(pager=next_only, age_of=lambda number: number, furniture=(), path_of="/story/{}".format):
    """Story n is n days old, and links to the one before it."""
    pages = {}
    for number in range(PER_PAGE * PAGE_COUNT):
        pages[A + path_of(number)] = story(number, days_ago(age_of(number)), path_of(number + 1), "/news/")
    for number in range(1, PAGE_COUNT + 1):
        stories = range((number - 1) * PER_PAGE, number * PER_PAGE)
        entries = [(path_of(each), f"Story {each} of the harbour") for each in stories]
        controls = "".join(f'<a href="{href}">{anchor}</a> ' for href, anchor in pager(number))
        html = listing(*furniture, *entries, title=f"News {number}") + f'<div class="pager">{controls}</div>'
        pages[A + list_url(number)] = pages[f"{A}/news/?page={number}"] = html
    return pages


def crawl(pages, since="12d", shuffle=None, crash_at=(), **fields):
    driver = Driver(pages, shuffle=shuffle)
    driver.crash_at = set(crash_at)
    return driver.seed(f"{A}/news/", published_since=since, max_depth=0, **fields).run()


def stories_of(driver):
    return sorted(
        int(each["title"].split()[1]) for each in driver.records if each["title"].startswith("Story")
    )


def last_page_requested(driver):
    return max(int(url.rpartition("=")[2]) for url in driver.requested if "page=" in url)


def test_keep_gives_records_for_matches_and_still_follows_the_rest():
    driver = Driver(news_site()).seed(f"{A}/news/", keep=["*/story/14?"], max_depth=0).run()
    assert stories_of(driver) == list(range(140, 150))
    assert len(driver.records) == 10
    assert [each["url"] for each in driver.failures if each["reason"] == "not-kept"] == [f"{A}/news/"]
    assert "170 outside --keep" in "\n".join(summary(driver.status()))


def test_no_record_is_a_duplicate_of_a_page_that_was_not_kept():
    pages = {f"{A}/": listing("/print/1", "/story/1")}
    pages[f"{A}/print/1"] = pages[f"{A}/story/1"] = story(1, None)
    (record,) = Driver(pages).seed(f"{A}/", keep=["*/story/*"]).run().records
    assert record["duplicate_of"] is None


def test_a_keep_that_matches_nothing_is_named():
    driver = Driver({f"{A}/": story(1, None)}).seed(f"{A}/", keep=["*/nothing"]).run()
    assert "no page matched --keep" in summary(driver.status())[-1]


@pytest.mark.parametrize("pager", [next_only, numbered])
@pytest.mark.parametrize("since", ["12d", days_ago(12)])
def test_a_list_is_paged_one_page_past_the_date_and_no_further(pager, since):
    driver = crawl(news_site(pager), since)
    assert stories_of(driver) == list(range(13))
    assert last_page_requested(driver) == 4
    assert len(driver.requested) < 30
    assert driver.finished["reason"] == "done"
    assert f"published on {days_ago(12)} or later" in "\n".join(summary(driver.status()))
    assert RecordedCluster(driver).why(f"{A}/news/?page=5").reason == "past-date"


@pytest.mark.parametrize("shuffle", [1, 2, 3])
def test_crashes_change_nothing_of_that(shuffle):
    driver = crawl(news_site(numbered), shuffle=shuffle, crash_at=range(30 + shuffle, 600, 53))
    assert stories_of(driver) == list(range(13))
    assert last_page_requested(driver) == 4
    assert RecordedCluster(driver).replay().mismatches == 0


def test_neither_pinned_old_stories_nor_a_box_of_new_ones_mislead_it():
    pinned = [f"/story/{number}" for number in range(100, 108)]
    driver = crawl(news_site(furniture=[*pinned, "/story/0"]))
    assert stories_of(driver) == list(range(13))
    assert last_page_requested(driver) == 4


def test_a_list_with_its_oldest_first_is_paged_to_its_end():
    driver = crawl(news_site(age_of=lambda number: 149 - number), "3d")
    assert stories_of(driver) == [146, 147, 148, 149]


def test_a_page_that_fails_does_not_end_its_list():
    pages = news_site(numbered, path_of="/{0}/story".format) | {f"{A}/news/?page=2": Response("", 404)}
    for number in range(5, 10):
        del pages[f"{A}/{number}/story"]
    assert stories_of(crawl(pages)) == [0, 1, 2, 3, 4, 10, 11, 12]


def test_entries_that_redirect_count_too():
    pages = news_site()
    for number in range(150):
        pages[f"{A}/story/{number}/"] = pages[f"{A}/story/{number}"]
        pages[f"{A}/story/{number}"] = redirect(f"/story/{number}/")
    driver = crawl(pages)
    assert stories_of(driver) == list(range(13))
    assert last_page_requested(driver) == 4


def test_pages_with_no_date_are_kept_and_their_list_is_paged():
    pages = news_site() | {f"{A}/story/{number}": story(number, None) for number in range(150)}
    driver = crawl(pages)
    assert stories_of(driver) == list(range(150))
    assert "with no date" in "\n".join(summary(driver.status()))


def test_an_old_page_still_leads_to_a_section():
    pages = {
        f"{A}/news/": listing("/about/us"),
        f"{A}/about/us": story(1, "2015-01-01", "/notices/"),
        f"{A}/notices/": listing("/notices/2"),
        f"{A}/notices/2": story(2, days_ago(0)),
    }
    driver = crawl(pages)
    assert stories_of(driver) == [2]
    (entry,) = driver.failures
    assert (entry["reason"], entry["detail"]) == ("too-old", "published 2015-01-01")


def test_an_archive_that_urls_or_a_sitemap_date_is_not_requested():
    entries = {"/s/old": "2020-01-01T08:00:00Z", "/s/new": days_ago(1), "/s/unknown": ""}
    items = "".join(
        f"<url><loc>{A}{path}</loc><lastmod>{date}</lastmod></url>" for path, date in entries.items()
    )
    this_month = days_ago(0)[:7].replace("-", "/")
    pages = {
        f"{A}/robots.txt": robots(f"Sitemap: {A}/map.xml"),
        f"{A}/map.xml": Response(f"<urlset>{items}</urlset>", headers={"content-type": "text/xml"}),
        f"{A}/news/": listing("/2019/05/", "/tz/201905/t20190501_7.html", f"/{this_month}/floods"),
    }
    requested = {url.removeprefix(A) for url in crawl(pages).requested}
    assert requested == {"/news/", "/map.xml", "/s/new", "/s/unknown", f"/{this_month}/floods"}


@pytest.mark.parametrize(
    ("path", "month"),
    [
        ("/2019/05/floods", "2019-05"),
        ("/art/2019/5/1/art_7_8.html", "2019-05"),
        ("/n1/2019/0501/c1-2.html", "2019-05"),
        ("/c/2019-05-01/doc.shtml", "2019-05"),
        ("/zt/202003/tz/202612/t20261201_5.html", "2026-12"),
        ("/info/2019/1234.htm", None),
        ("/info/2012/10.htm", None),
        ("/news/201905.html", None),
        ("/2019/report", None),
    ],
)
def test_the_month_in_a_url(path, month):
    assert month_in_url(A + path) == month


@pytest.mark.parametrize(
    "text", ["2026-12-01", "2026/12/1", "2026年12月1日", "20261201", "2026-12-01T08:00Z"]
)
def test_a_date_may_be_written_in_the_usual_ways(text):
    assert check_options({"published_since": text}).published_since == "2026-12-01"


@pytest.mark.parametrize("text", ["7", "2026", "2026-12", "2026-13-01", "01/12/2026", "yesterday"])
def test_anything_else_is_refused(text):
    with pytest.raises(UsageError, match="2026-12-01 or an age like 7d"):
        check_options({"published_since": text})
