"""Tests that a crawl reaches a site's pages: by next pages, guesses, an unnamed sitemap and moved seeds."""

import datetime
import random

import pytest

from tests.support.driver import Driver
from tests.support.pages import Response, article, listing, prose, redirect, robots, star
from tests.support.recorded_cluster import RecordedCluster
from trotline.summary import summary

A = "https://a.example"
B = "https://b.example"
SIGN_IN = '<title>Sign in</title><h1>Sign in</h1><form><input name="user"><input type="password"></form>'


def story(key, *links, extra=""):
    return article(*links, title=f"Story {key}", text=prose(key)) + extra


def recorded(driver):
    return {record["url"] for record in driver.records}


def summary_of(driver):
    return "\n".join(summary(driver.status()))


# Next pages


def paged_site(count):
    site = {}
    for number in range(1, count + 1):
        pager = f'<a rel="next" href="/list?page={number + 1}">Next</a>' if number < count else ""
        site[f"{A}/list?page={number}"] = story(f"list {number}", f"/item{number}", extra=pager)
        site[f"{A}/item{number}"] = story(number, f"/deep{number}")
    return site


def test_a_next_page_adds_no_depth():
    site = paged_site(30)
    driver = Driver(site).seed(f"{A}/list?page=1", max_depth=1).run()
    assert recorded(driver) == set(site)
    assert {record["depth"] for record in driver.records if "list" in record["url"]} == {0}
    assert "30 URLs lay deeper than --max-depth" in summary_of(driver)


def test_a_small_budget_is_not_all_spent_on_next_pages():
    driver = Driver(paged_site(30)).seed(f"{A}/list?page=1", max_pages=12, max_depth=1).run()
    assert sum("item" in url for url in driver.requested) >= 5


def test_next_pages_that_say_nothing_new_end_at_the_depth_limit():
    def endless(url):
        if "page=" not in url:
            return None
        number = int(url.rpartition("=")[2])
        pager = f'<a rel="next" href="?page={number + 1}">Next</a>'
        return f"<title>Page {number}</title><p>No results on page {number}.</p>{pager}"

    driver = Driver(endless).seed(f"{A}/list?page=10").run()
    assert driver.finished["reason"] == "done"
    assert len(driver.requested) < 25


def daily(text_of):
    def page(url):
        if "/day/" not in url:
            return None
        day = datetime.date.fromisoformat(url[-10:])
        following = day + datetime.timedelta(1)
        pager = f'<a href="/day/{following}">Next day</a>'
        return f"<title>{day}</title><h1>{day:%A %d %B %Y}</h1>{text_of(day)}{pager}"

    return page


def readings(day):
    dice = random.Random(day.toordinal())
    return (
        "<table>"
        + "".join(f"<tr><td>{hour}:00<td>{dice.randint(0, 30)}" for hour in (6, 12, 18))
        + "</table>"
    )


DAILY_DATA = {
    "small whole numbers": readings,
    "one figure in a long notice": lambda day: (
        f"<p>{prose(0, 200)} The rate is 7.{day.toordinal() % 1000}.</p>"
    ),
}
EMPTY_CALENDARS = {
    "a sentence": lambda day: f"<p>There are no events on {day:%B} {day.day}, {day.year}.</p>",
    "in Chinese": lambda day: f"<p>{day.year}年{day.month}月{day.day}日，暂无活动安排。</p>",
    "a week's days": lambda day: (
        "<table><tr>"
        + "".join(f"<td>{(day + datetime.timedelta(n)).day}" for n in range(7))
        + "</table><p>Nothing is planned for this week.</p>"
    ),
}


@pytest.mark.parametrize("text_of", DAILY_DATA.values(), ids=DAILY_DATA)
def test_daily_data_is_no_trap(text_of):
    driver = Driver(daily(text_of)).seed(f"{A}/day/2024-01-01", max_depth=0, max_pages=130).run()
    assert driver.finished["records"] == 130


@pytest.mark.parametrize("text_of", EMPTY_CALENDARS.values(), ids=EMPTY_CALENDARS)
def test_an_empty_calendar_still_is(text_of):
    driver = Driver(daily(text_of)).seed(f"{A}/day/2024-01-01", max_depth=0, max_pages=130).run()
    assert driver.finished["reason"] == "done"
    assert driver.finished["records"] < 70


# Guesses


def with_guesses(paths):
    return story(
        "front", extra="".join(f"<div onclick=\"location.href='{path}'\">Row</div>" for path in paths)
    )


@pytest.mark.parametrize("answer", [None, Response("Oops", 500)], ids=["404", "500"])
def test_wrong_guesses_cost_little_and_end_that_way_of_guessing(answer):
    paths = [f"/row{number}.html" for number in range(40)]
    site = {f"{A}/": with_guesses(paths) + '<a href="/real">Real</a>', f"{A}/real": story(1)}
    driver = (
        Driver(site | dict.fromkeys([A + path for path in paths], answer)).seed(f"{A}/", max_pages=2).run()
    )
    assert recorded(driver) == {f"{A}/", f"{A}/real"}

    driver = Driver(site | dict.fromkeys([A + path for path in paths], answer)).seed(f"{A}/").run()
    counts = driver.status().counts
    assert sum("/row" in url for url in driver.requested) == 5
    assert (counts.pages, counts.failed) == (2, {})
    assert (counts.skipped["wrong-guess"].count, counts.skipped["stopped-guessing"].count) == (5, 35)
    assert max(driver.gaps()) < 2.1
    assert "35 guessed links went untried" in summary_of(driver)


def test_a_site_that_answers_every_guess_with_its_front_page_stops_them_too():
    front = with_guesses([f"/row{number}.html" for number in range(40)])
    driver = Driver(lambda url: None if url.endswith(".txt") else front).seed(f"{A}/").run()
    assert sum("/row" in url for url in driver.requested) == 5
    assert f"{A}/sitemap.xml" not in recorded(driver)


def test_a_list_that_a_script_pages_is_read_to_its_end_even_if_its_pages_read_alike():
    site = {}
    for page in range(15):
        entries = listing(
            *((f"/n{page}-{row}.html", "关于道路养护的通知") for row in range(2)), title="通知公告"
        )
        pager = f'<script>createPageHTML(15, {page}, "index", "html");</script>'
        site[f"{A}/index_{page}.html" if page else f"{A}/"] = entries + pager
        site |= {f"{A}/n{page}-{row}.html": story(f"{page} {row}") for row in range(2)}
    assert recorded(Driver(site).seed(f"{A}/").run()) == set(site)


def test_right_guesses_outweigh_some_wrong_ones():
    paths = [f"/row{number}.html" for number in range(40)]
    real = {A + path: story(path) for path in paths[::2]}
    driver = Driver({f"{A}/": with_guesses(paths)} | real).seed(f"{A}/").run()
    assert recorded(driver) == {f"{A}/", *real}


def test_a_sure_link_reaches_a_page_that_guessing_gave_up_on():
    paths = [f"/row{number}.html" for number in range(10)]
    site = {
        f"{A}/": with_guesses(paths) + '<a href="/a">A</a>',
        f"{A}/a": story("a", "/b"),
        f"{A}/b": story("b", "/row9.html"),
        f"{A}/row9.html": story(9),
    }
    driver = Driver(site).seed(f"{A}/").run()
    assert f"{A}/row9.html" in recorded(driver)
    assert driver.status().counts.skipped["stopped-guessing"].count == 4


# A sitemap that robots.txt does not name


def sitemap(*urls):
    entries = "".join(f"<url><loc>{url}</loc></url>" for url in urls)
    xml = f'<urlset xmlns="http://www.sitemaps.org/schemas/sitemap/0.9">{entries}</urlset>'
    return Response(xml, headers={"content-type": "application/xml"})


def test_an_unnamed_sitemap_is_read_when_the_links_have_run_out():
    site = star(A, 2) | {f"{A}/sitemap.xml": redirect("/map.xml"), f"{A}/map.xml": sitemap(f"{A}/unlinked")}
    driver = Driver(site | {f"{A}/unlinked": story(9)}).seed(f"{A}/").run()
    assert driver.requested[3:] == [f"{A}/sitemap.xml", f"{A}/map.xml", f"{A}/unlinked"]
    assert driver.finished["pages"] == driver.finished["records"] == 4


@pytest.mark.parametrize("answer", [None, Response("", 503), Response("", 401), story(5), redirect("/")])
def test_a_missing_sitemap_costs_one_request_and_nothing_else(answer):
    driver = Driver(star(A, 2) | {f"{A}/sitemap.xml": answer}).seed(f"{A}/", max_pages=3).run()
    assert [hit.url for hit in driver.all_hits].count(f"{A}/sitemap.xml") == 1
    finished = driver.finished
    assert [finished[key] for key in ("reason", "pages", "records", "failed", "skipped")] == [
        "done",
        3,
        3,
        0,
        0,
    ]
    assert "out of reach" not in summary_of(driver)


def test_a_sitemap_whose_site_is_given_up_takes_no_page_from_the_budget():
    other = "https://b.example"
    pages = star(other, 20) | {
        f"{A}/robots.txt": robots(f"Sitemap: {A}/map.xml"),
        f"{A}/": story(1),
        f"{A}/map.xml": Response(status=429, headers={"retry-after": "5000"}),
    }
    driver = Driver(pages).seed(f"{A}/", f"{other}/", max_pages=10).run()
    assert f"{A}/map.xml" in driver.requested
    assert driver.finished["pages"] == driver.finished["records"] == 10


def test_a_text_sitemap_is_known_by_a_name_with_capitals():
    listed = Response(f"{A}/unlinked\n", headers={"content-type": "text/plain"})
    pages = {f"{A}/": story(1, "/Sitemap.txt"), f"{A}/Sitemap.txt": listed, f"{A}/unlinked": story(2)}
    assert recorded(Driver(pages).seed(f"{A}/").run()) == {f"{A}/", f"{A}/unlinked"}


@pytest.mark.parametrize(
    ("rules", "options"),
    [
        (f"Sitemap: {A}/named.xml", {}),
        ("User-agent: *\nDisallow: /sitemap", {}),
        ("", {"sitemaps": False}),
        ("", {"scope": "seeds"}),
        ("", {"max_pages": 2}),
    ],
)
def test_it_is_not_tried_where_it_is_not_wanted(rules, options):
    driver = Driver(star(A, 2) | {f"{A}/robots.txt": robots(rules)}).seed(f"{A}/", **options).run()
    assert f"{A}/sitemap.xml" not in [hit.url for hit in driver.all_hits]


# Scope


@pytest.mark.parametrize("folder", ["/manual/3.0.beta", "/docs/tides.js", "/v1.2.x"])
def test_a_prefix_with_a_dot_is_a_folder(folder):
    beside = folder.rpartition("/")[0] + "/other"
    site = {A + folder: story(0, f"{folder}/install", beside), f"{A}{folder}/install": story(1)}
    driver = Driver(site).seed(A + folder, scope="prefix").run()
    assert driver.requested == list(site)
    assert "--scope host follows those" in summary_of(driver)


NEW_HOME = {f"{B}/": story(0, "/a"), f"{B}/a": story(1, "/b", "https://c.example/"), f"{B}/b": story(2)}
MOVES = {
    "a redirect": {f"{A}/": redirect(f"{B}/", 301)},
    "a chain": {f"{A}/": redirect("https://t.example/"), "https://t.example/": redirect(f"{B}/")},
    "a refresh": {f"{A}/": f'<meta http-equiv="refresh" content="0; url={B}/">'},
    "a script": {f"{A}/": f'<script>location.href = "{B}/"</script>'},
}


@pytest.mark.parametrize("shuffle", [None, 1, 2])
@pytest.mark.parametrize("old_home", MOVES.values(), ids=MOVES)
def test_a_seed_that_has_moved_takes_its_scope_along(old_home, shuffle):
    driver = Driver(old_home | NEW_HOME, shuffle=shuffle, delay=0, floor=0).seed(f"{A}/").run()
    assert recorded(driver) - {f"{A}/"} == set(NEW_HOME)
    assert f"A seed has moved to {B}/, so the scope took in b.example." in summary_of(driver)
    assert RecordedCluster(driver).replay().mismatches == 0


def test_a_folder_that_has_moved_keeps_its_path():
    site = {
        f"{A}/docs/": redirect(f"{B}/docs/start"),
        f"{B}/docs/start": story(0, "/docs/usage", "/shop"),
        f"{B}/docs/usage": story(1),
    }
    assert Driver(site).seed(f"{A}/docs/", scope="prefix").run().requested == list(site)


def test_a_folder_that_is_gone_does_not_widen_the_scope():
    driver = Driver(star(A, 2) | {f"{A}/docs/": redirect("/")}).seed(f"{A}/docs/", scope="prefix").run()
    assert driver.requested == [f"{A}/docs/"]


def test_a_seed_that_lands_on_a_sign_in_page_keeps_its_scope():
    driver = Driver({f"{A}/": redirect(f"{B}/login?next=a")}).seed(f"{A}/").run()
    assert driver.requested == [f"{A}/"]
    assert "No records: the site wants a login." in summary_of(driver)

    site = {f"{A}/": redirect(f"{B}/gate"), f"{B}/gate": SIGN_IN + '<a href="/help">Help</a>'}
    driver = Driver(site).seed(f"{A}/").run()
    assert driver.requested == list(site)
    assert "only sign-in pages" in summary_of(driver)


def test_a_link_that_redirects_elsewhere_takes_no_scope_along():
    driver = Driver({f"{A}/": listing("/out"), f"{A}/out": redirect(f"{B}/")} | NEW_HOME).seed(f"{A}/").run()
    assert driver.requested == [f"{A}/", f"{A}/out"]


# The summary


def test_the_summary_names_other_hosts_of_the_site_and_an_include_that_matched_nothing():
    site = {f"{A}/": listing("https://news.a.example/", "/p"), f"{A}/p": story(1)}
    text = summary_of(Driver(site).seed(f"{A}/", include=["*/p", "*/nowhere/*"]).run())
    assert "1 link led to other hosts of the same site: https://news.a.example/\n    --scope site" in text
    assert "--include '*/nowhere/*' matched no page" in text
    assert "'*/p' matched no page" not in text


def test_the_summary_names_paging_that_only_a_script_can_follow():
    entries = listing(*((f"/n{number}", f"Notice number {number} on the harbour") for number in range(12)))
    pager = "".join(f"<a href=\"javascript:__doPostBack('p','{n}')\">{n}</a> " for n in ("2", "3", "下一页"))
    text = summary_of(Driver({f"{A}/": f'{entries}<div class="pager">{pager}</div>'}).seed(f"{A}/").run())
    assert f"1 page had paging that only a script can follow: {A}/" in text
