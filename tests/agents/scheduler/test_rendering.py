"""Which pages go to the renderer, what becomes of their requests, and what is made of the result."""

from collections import Counter

import orjson
import pytest

from tests.support.driver import Driver
from tests.support.pages import Response, article, in_turn, listing, prose, redirect, robots, star
from tests.support.recorded_cluster import RecordedCluster
from tests.support.scripted_renderer import EMPTY_APP, Built
from tests.trotline.audit.test_reprocess import live_records, reprocess
from trotline.audit.formatting import trace_lines
from trotline.schemas.control import CrawlCommand, SiteCommand
from trotline.streams.topics import Topic
from trotline.summary import summary

A = "https://a.example"
CDN = "https://cdn.example"
JSON = Response("{}", headers={"content-type": "application/json"})
SCRIPT = '<script src="/menu.js"></script>'


def story(name, *links, more=""):
    return article(*links, title=f"Story {name}", text=prose(name, 150)) + more


def app(count=3, **options):
    """Every page is one shell, with a script from another site and data from its own."""
    paths = [f"/s/{number}" for number in range(count)]
    driver = Driver({f"{CDN}/lib.js": JSON}, **options)
    for path in ["/", *paths]:
        driver.pages[A + path] = Response(EMPTY_APP, headers={"etag": '"shell"'})
        driver.pages[f"{A}/api{path}"] = JSON
        html = story(path, *(paths if path == "/" else ()))
        driver.renderer.pages[A + path] = Built(html, [f"{CDN}/lib.js", f"{A}/api{path}"])
    return driver


def crawl(driver, **options):
    return driver.seed(f"{A}/", **{"render": "auto", **options}).run()


def said(driver):
    return "\n".join(summary(driver.status()))


def why(driver, url):
    return "\n".join(trace_lines(RecordedCluster(driver).why(url)))


def assert_whole(driver, count):
    assert len(driver.records) == len(live_records(driver)) == count
    assert {(each["page_class"], each["rendered"], each["duplicate_of"]) for each in driver.records} == {
        ("content", True, None)
    }


def test_an_apps_shells_are_rendered_before_they_could_pass_for_copies_or_a_soft_404():
    driver = crawl(app(8))
    assert_whole(driver, 9)
    assert driver.finished["pages"] == 9
    assert "Rendered 9 pages. Their scripts, styles and data took 18 requests." in said(driver)


def test_every_request_keeps_its_own_sites_pace_and_is_audited_replayed_and_reprocessed():
    driver = app()
    driver.pages[f"{CDN}/robots.txt"] = robots(f"User-agent: *\nCrawl-delay: 7\nSitemap: {CDN}/all.xml")
    recorded = RecordedCluster(crawl(driver))
    assert min(driver.gaps("a.example")) >= 2
    assert min(driver.gaps("cdn.example")) >= 7
    assert f"{CDN}/all.xml" not in driver.requested

    report = recorded.audit()
    assert (report.requests, report.violations, report.unanswered) == (len(driver.all_hits), [], 0)
    assert not recorded.replay().mismatches
    assert reprocess(recorded) == live_records(driver)
    assert "a rendered page asked for it" in why(driver, f"{A}/api/s/1")
    assert "read as                  content" in why(driver, f"{A}/s/1")


def test_without_the_option_nothing_is_rendered_and_the_summary_counts_the_shells():
    driver = crawl(app(), render="never")
    assert driver.renderer.started == []
    assert [record["rendered"] for record in driver.records] == [False]
    assert "1 page seemed to need a browser" in said(driver)
    assert "--render auto" in said(driver)


@pytest.mark.parametrize(
    ("change", "options", "words"),
    [
        ({f"{CDN}/robots.txt": robots("User-agent: *\nDisallow: /")}, {}, "was disallowed by robots.txt"),
        ({}, {"exclude": ["*cdn*"]}, "matched --exclude"),
    ],
)
def test_a_refused_request_is_not_made_and_the_empty_page_is_explained(change, options, words):
    driver = app()
    driver.pages |= change
    crawl(driver, **options)
    assert f"{CDN}/lib.js" not in driver.requested
    assert f"1 rendered page may lack text, since a request {words}" in said(driver)
    assert f"a request for {CDN}/lib.js {words}" in why(driver, f"{A}/")
    assert "may have left it empty" in why(driver, f"{A}/")


def test_a_script_cannot_log_the_crawl_out():
    driver = app(0)
    driver.renderer.pages[f"{A}/"].asks_for = [f"{A}/logout"]
    assert f"{A}/logout" not in crawl(driver).requested


@pytest.mark.parametrize("allow_post", [False, True])
def test_the_sites_owner_lets_a_post_through_only_to_the_pages_site_and_by_the_option(allow_post):
    driver = app(0, allow_post=allow_post)
    driver.renderer.pages[f"{A}/"].method = "POST"
    crawl(driver)
    assert f"{CDN}/lib.js" not in driver.requested
    assert (f"{A}/api/" in driver.requested) == allow_post


def test_a_page_whose_data_fails_slows_its_site_and_gets_a_last_try_and_no_empty_record():
    driver = app()
    driver.pages[f"{A}/api/s/0"] = in_turn(Response(status=503), JSON)
    driver.pages[f"{A}/api/s/1"] = Response(status=500)
    recorded = RecordedCluster(crawl(driver))
    assert_whole(driver, 3)
    assert [(each["url"], each["reason"]) for each in driver.failures] == [(f"{A}/s/1", "resource-failed")]
    assert max(driver.gaps("a.example")) >= 6
    assert reprocess(recorded) == live_records(driver)


def test_a_browser_that_fails_costs_one_retry_and_then_the_page():
    driver = app()
    driver.renderer.pages[f"{A}/s/0"].failures = ["not-rendered"]
    driver.renderer.pages[f"{A}/s/1"].failures = ["not-rendered"] * 5
    assert_whole(crawl(driver), 3)
    assert [(each["url"], each["reason"]) for each in driver.failures] == [(f"{A}/s/1", "not-rendered")]
    assert driver.renderer.started.count(f"{A}/s/1") == 2


def test_a_page_that_has_its_text_is_kept_if_the_browser_fails_or_empties_it():
    driver = Driver({f"{A}/": story(1, "/b", more=SCRIPT), f"{A}/b": story(2, more=SCRIPT)})
    driver.renderer.pages[f"{A}/"] = Built("", failures=["no-browser"])
    driver.renderer.pages[f"{A}/b"] = Built(EMPTY_APP)
    crawl(driver, render="always")
    assert [(record["page_class"], record["rendered"]) for record in driver.records] == [
        ("content", False)
    ] * 2
    assert [alert["kind"] for alert in driver.events("alert")] == ["browser-trouble"]
    assert "1 page could not be rendered" in said(driver)
    assert reprocess(RecordedCluster(driver)) == live_records(driver)


def mixed_site(**options):
    """The pages of /half/ have an introduction, and a script adds the rest. Those of /whole/ are whole."""
    paths = [f"/{folder}/{number}" for number in range(12) for folder in ("whole", "half", "bare")]
    driver = Driver({f"{A}/": listing(*paths)}, **options)
    for path in paths:
        more = {"whole": SCRIPT, "half": f'<div id="rest"></div>{SCRIPT}', "bare": ""}[path.split("/")[1]]
        driver.pages[A + path] = story(path, more=more)
        if "half" in path:
            text = f"{prose(path, 150)}</p><p>{prose(path + 'rest', 150)} The end."
            driver.renderer.pages[A + path] = Built(article(title=path, text=text))
    return driver


@pytest.mark.parametrize("pace", [{}, {"delay": 0, "floor": 0}])
def test_auto_learns_where_the_browser_adds_text(pace):
    driver = crawl(mixed_site(**pace))
    assert len(driver.records) == 37
    for record in driver.records:
        assert record["rendered"] == ("/half/" in record["url"]) == ("The end." in record["text"])
    assert [url for url in driver.renderer.started if "/half/" not in url] == [f"{A}/whole/0"]
    assert "as a trial: that added nothing" in why(driver, f"{A}/whole/0")


def test_a_template_that_is_of_no_use_in_one_directory_still_gets_a_trial_in_the_next():
    driver = mixed_site()
    for url in driver.pages:
        if "/whole/" in url:
            driver.pages[url] = driver.pages[url].replace(SCRIPT, f'<div id="rest"></div>{SCRIPT}')
    driver.pages[f"{A}/"] = listing(*sorted(driver.pages, reverse=True))
    assert sum("The end." in record["text"] for record in crawl(driver).records) == 12
    assert sum("/whole/" in url for url in driver.renderer.started) == 2


def test_a_notice_that_a_script_adds_to_every_page_soon_stops_being_rendered():
    paths = [f"/p/{number}" for number in range(6)]
    driver = Driver({f"{A}/": listing(*paths)} | {A + path: story(path, more=SCRIPT) for path in paths})
    words = "We use cookies. Accept them or read our privacy policy. "
    notice = f"<footer class=cookie-banner>{words * 2}</footer>"
    for path in paths:
        driver.renderer.pages[A + path] = Built(story(path, more=notice))
    assert len(crawl(driver).renderer.started) == 2


def test_a_directory_gains_by_its_links_too():
    driver = Driver({f"{A}/": story(1, more=SCRIPT), f"{A}/hidden": story(2)})
    driver.renderer.pages[f"{A}/"] = Built(story(1, "/hidden"))
    assert len(crawl(driver).records) == 2


def test_a_spot_check_finds_a_gain_that_the_first_trial_did_not(monkeypatch):
    monkeypatch.setattr("trotline.agents.scheduler.quality.render_trials._PAGES_PER_SPOT_CHECK", 3)
    paths = [f"/p/{number}" for number in range(10)]
    driver = Driver({f"{A}/": listing(*paths)} | {A + path: story(path, more=SCRIPT) for path in paths})
    for path in paths[1:]:
        driver.renderer.pages[A + path] = Built(article(title=path, text=prose(path, 300)))
    assert [record["rendered"] for record in crawl(driver).records][1:] == [False] * 3 + [True] * 7


def test_plain_pages_do_not_wait_for_a_page_in_the_browser():
    driver = mixed_site(delay=0, floor=0)
    for page in driver.renderer.pages.values():
        page.seconds = 100
    driver.seed(f"{A}/", render="auto").run(50)
    assert sum("/bare/" in record["url"] for record in driver.records) == 12
    assert [wait.why for wait in driver.status().waits] == ["browser"]


@pytest.mark.parametrize(("pace", "at_once"), [({}, 1), ({"delay": 0, "floor": 0}, 4)])
def test_a_site_takes_only_as_many_browsers_as_its_pace_can_feed(pace, at_once):
    assert crawl(app(8, **pace)).renderer.most_at_once == at_once


def test_routes_are_pages_only_in_a_crawl_that_renders():
    def crawled(mode):
        driver = Driver({f"{A}/": EMPTY_APP, "http://a.example/": redirect(f"{A}/", 301)})
        for route in ("#/a", "#!b"):
            driver.renderer.pages[f"{A}/{route}"] = Built(story(route, "#!b", "/#/a#top", "#place"))
        driver.renderer.pages[f"{A}/"] = Built(story("home"))
        return driver.seed("http://a.example/#/a", render=mode).run()

    driver = crawled("auto")
    assert sorted(live_records(driver)) == [f"{A}/", f"{A}/#!b", f"{A}/#/a"]
    assert "since its URL has a route" in why(driver, f"{A}/#!b")
    assert list(live_records(crawled("never"))) == [f"{A}/"]


def refresh(driver):
    earlier = len(driver.records)
    driver.publish(Topic.SEEDS, orjson.dumps({"refresh": True}))
    return [(record["url"], record["change"]) for record in driver.run().records[earlier:]]


def test_a_refresh_renders_again_although_the_shell_is_the_same():
    driver = crawl(app())
    assert refresh(driver) == []
    driver.renderer.pages[f"{A}/s/1"].html = story("another")
    driver.renderer.pages[f"{A}/s/2"].failures = ["not-rendered"] * 2
    assert refresh(driver) == [(f"{A}/s/1", "changed")]
    assert 304 not in [hit.status for hit in driver.hits]
    assert reprocess(RecordedCluster(driver)) == live_records(driver)


def test_a_standing_crawl_renders_each_visit():
    driver = app(1).seed(f"{A}/", render="auto", revisit="1m").run(50)
    driver.renderer.pages[f"{A}/s/0"].html = story("another")
    assert [record["change"] for record in driver.run(200).records] == ["new", "new", "changed"]


def test_each_record_comes_once_wherever_the_worker_dies():
    for write in range(20, crawl(app(1)).writes, 7):
        driver = app(1, shuffle=write)
        driver.crash_at = {write}
        assert_whole(crawl(driver), 2)
        assert driver.finished["reason"] == "done"
        assert len(driver.renderer.started) <= 3


def rendering_now():
    driver = app()
    driver.renderer.pages[f"{A}/"].seconds = 30
    driver.seed(f"{A}/", render="auto").run(10)
    assert driver.renderer.started == [f"{A}/"]
    return driver


def test_a_render_goes_on_through_a_rebalance():
    driver = rendering_now()
    driver.rebalance()
    assert_whole(driver.run(), 4)
    assert len(driver.renderer.started) == 4


@pytest.mark.parametrize("whom", ["crawl", "site"])
def test_a_pause_frees_the_browser_and_the_page_is_rendered_on_resuming(whom):
    driver = rendering_now()

    def command(action):
        if whom == "site":
            return SiteCommand(site="a.example", action=action)
        return CrawlCommand(crawl_id=driver.status().id, action=action)

    driver.send_control(command("pause")).run(1)
    assert not any(map(driver.renderer.running, range(driver.partitions)))
    assert driver.run(100).records == []
    assert_whole(driver.send_control(command("resume")).run(), 4)


def test_no_record_follows_the_end_of_a_crawl_that_was_stopped():
    driver = rendering_now()
    driver.send_control(CrawlCommand(crawl_id=driver.status().id, action="stop")).run()
    assert (driver.finished["queued"], driver.records) == (1, [])


def test_a_stopped_sites_page_is_skipped_like_any_other():
    driver = rendering_now().send_control(SiteCommand(site="a.example", action="stop")).run()
    assert [entry["reason"] for entry in driver.failures if entry["url"] == f"{A}/"] == ["site-stopped"]
    assert driver.finished["reason"] == "done"


def test_a_crawl_at_its_page_limit_still_renders_what_it_has_fetched():
    driver = crawl(app(8), max_pages=3)
    assert_whole(driver, 3)
    assert driver.finished["reason"] == "max-pages"


def test_with_no_delay_pages_are_decided_ahead_but_not_what_a_rendered_page_requests():
    driver = app(20, delay=0, floor=0)
    plain = star(A, 150)
    plain[f"{A}/"] = listing(*(f"/p{n}" for n in range(150)), "/s/", *(f"/s/{n}" for n in range(20)))
    driver.pages |= plain | {f"{A}/s/": listing("/")}
    crawl(driver)
    assert Counter(record["rendered"] for record in driver.records) == {False: 152, True: 20}
    requests = [each["request"] for each in driver.json("verdicts") if each["type"] == "verdict"]
    ahead = [request["url"] for request in requests if request.get("is_ahead")]
    assert len(ahead) > 75
    assert [url for url in ahead if "/api/" in url or url.startswith(CDN)] == []
    assert not RecordedCluster(driver).replay().mismatches
