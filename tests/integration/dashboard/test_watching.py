"""Signing in, the overview, the sites, the queue and the alerts."""

import datetime
import os
import re
import signal
import time
import zoneinfo

import orjson
from playwright.sync_api import expect

from tests.support.commands import eventually, json_lines
from tests.support.dashboard import ESCAPED, MARKS, SCRIPT, TOKEN, button, open_view, said, type_into, visit
from tests.support.figures import site_status
from tests.support.pages import Response, article, in_turn, listing, prose
from tests.support.web import Site, many_sites
from trotline.schemas.public import Alert
from trotline.schemas.wire import encode, timestamp
from trotline.streams.topics import Outgoing, Topic

pytestmark = MARKS


def test_only_the_right_token_signs_in(new_tab):
    page = new_tab(is_signed_in=False)
    page.goto("/")
    for token, message in (("wrong", "That is not the token."), (TOKEN, "Pages a second")):
        expect(page.get_by_label("Token")).to_be_focused()
        page.keyboard.type(token)
        page.keyboard.press("Enter")
        expect(page.locator("main")).to_contain_text(message)


def test_see_a_gear_change_pause_the_site_ask_why_and_stop_the_crawl(service, new_tab):
    page = new_tab(timezone_id="Asia/Shanghai")
    pages = {f"/p{n}": article(title=ESCAPED, text=prose(n)) for n in range(900)}
    pages["/"] = listing(*((path, ESCAPED) for path in pages))
    with many_sites(1, pages) as (site,):
        service.post("start", urls=[site.url], name="电池", options={"about": ["电池"]})
        open_view(page, "sites")
        row = page.get_by_role("row", name="127.0.7.1")
        expect(row.locator(".badge")).to_have_text(["busy", re.compile("normal|fast")])
        refuse_once = in_turn(Response(status=429), None)
        site.pages = lambda path: refuse_once() or pages.get(path)
        expect(row.get_by_role("img")).to_have_accessible_name(re.compile("then slow"))

        row.get_by_role("button", name="Pause").press("Enter")
        expect(row.get_by_role("button", name="Resume")).to_be_focused()
        (listed,) = service.get("sites", words="127.0.7.1")["rows"]
        assert (listed["state"], listed["refusals"]) == ("paused", 1)

        visit(page, "Queue")
        best = page.locator("tbody tr").first
        expect(best).to_contain_text(SCRIPT)
        expect(best).to_contain_text("match")
        requests_at_pause = len(site.requested)
        best.get_by_role("link", name="Why").click()
        trace = page.locator(".trace")
        expect(trace).to_contain_text(f"found on {site.url}/")
        expect(trace).to_contain_text("Times are in Asia/Shanghai")
        shown = datetime.datetime.fromisoformat(trace.locator("time").first.inner_text())
        found_at = shown.replace(tzinfo=zoneinfo.ZoneInfo("Asia/Shanghai")).timestamp()
        assert site.hits[0].at - 1 <= found_at <= time.time()
        visit(page, "Overview")
        expect(page.get_by_role("figure").filter(has_text="Busy sites")).to_contain_text("slow 1")
        assert len(site.requested) == requests_at_pause

        visit(page, "Sites")
        row.get_by_role("button", name="Resume").click()
        eventually(lambda: len(site.requested) > requests_at_pause)
        visit(page, "Overview")
        button(page, "Stop 电池").click()
        expect(page.get_by_role("row", name="电池")).to_contain_text("finished")


def test_the_overview_says_how_many_crawls_it_leaves_out(service, page):
    with Site({"/": article()}) as site:
        while service.get("cluster")["crawl_count"] < 4:
            service.crawl(f"one of many {time.time()}", site.url)
    count = service.get("cluster")["crawl_count"]
    open_view(page, "overview")
    page.get_by_role("link", name=f"{count - 3} more crawl").click()
    expect(page.locator(".pager")).to_contain_text(f"{count} crawls")


def test_an_alert_reaches_the_page_the_topic_the_webhook_the_log_and_the_metrics(service, page):
    def is_ours(alert):
        return alert.get("kind") == "dead-letters"

    service.trotline.seed("not a url")
    open_view(page, "alerts")
    expect(page.get_by_role("article").filter(has_text="dead-letters")).to_contain_text("Fix the producer")
    (event,) = eventually(lambda: list(filter(is_ours, service.trotline.events("alert"))))
    (posted,) = eventually(lambda: list(filter(is_ours, map(orjson.loads, service.webhook.posted))))
    assert event.items() <= posted.items()
    assert len(list(filter(is_ours, json_lines(service.up.err)))) == 1
    metrics = service.http.get("metrics").text
    assert 'trotline_alerts_total{grade="warning",kind="dead-letters"} 1.0' in metrics
    assert "\ntrotline_workers 1.0\n" in metrics


def test_an_alert_has_a_button_for_its_own_site(service, page):
    fields = {"id": "a1", "crawl": "", "crawl_id": "", "run": 0, "at": timestamp(time.time())}
    alert = Alert(**fields, kind="parked", grade="warning", site="parked.example", message="it asks to wait")
    service.trotline.on_cluster(lambda cluster: cluster.send([Outgoing(Topic.EVENTS, 0, "", encode(alert))]))
    open_view(page, "alerts")
    button(page, "Stop parked.example").click()
    expect(said(page)).to_contain_text("Stopped parked.example")
    assert service.control_messages("site-order")[-1]["site"] == "parked.example"
    assert "SITE" not in page.locator("main").inner_text()
    posted = eventually(lambda: [body for body in service.webhook.posted if b"parked.example" in body])
    assert b"trotline stop --site parked.example" in posted[0]


def test_sites_are_paged_and_found_by_a_pasted_url_and_the_box_follows_the_list(service, page):
    statuses = [site_status(f"s{n}.example") for n in range(10_000)]
    statuses[7777] = site_status("s7777.example", refusals=9)
    messages = [Outgoing(Topic.SITES, 0, status.site, encode(status)) for status in statuses]
    service.trotline.on_cluster(lambda cluster: cluster.send(messages))
    open_view(page, "sites")
    box = page.get_by_label("Find a site")
    type_into(box, ".example")
    expect(page.locator("main")).to_contain_text("1 to 50 of 10,000 sites")
    page.get_by_label("Order").select_option("Most refusals first")
    expect(page.locator("tbody tr").first).to_contain_text("s7777.example")
    button(page, "Next").click()
    expect(page.locator("main")).to_contain_text("51 to 100 of 10,000 sites")

    type_into(box, "https://www.S42.example/news/1.html?a=b")
    expect(page.locator("tbody td.main")).to_have_text(["s42.example"])
    visit(page, "Sites")
    expect(box).to_have_value("")
    expect(page.locator("tbody tr")).to_have_count(50)
    page.go_back()
    expect(box).to_have_value("https://www.S42.example/news/1.html?a=b")
    expect(page.locator("tbody td.main")).to_have_text(["s42.example"])


def test_when_up_hangs_the_figures_are_marked_as_old_and_a_click_shows_that_it_waits(service, page):
    service.trotline.on_cluster(
        lambda cluster: cluster.send([Outgoing(Topic.SITES, 0, "h", encode(site_status("hang.test")))])
    )
    open_view(page, "sites", words="hang.test")
    pause = button(page, "Pause hang.test")
    expect(pause).to_be_visible()
    os.kill(service.up.process.pid, signal.SIGSTOP)
    try:
        pause.click()
        expect(page.get_by_role("alert").first).to_contain_text("so these figures are old")
        expect(page.locator(".view")).to_have_css("filter", "grayscale(1)")
        expect(pause).to_have_attribute("aria-busy", "true")
    finally:
        os.kill(service.up.process.pid, signal.SIGCONT)
    expect(button(page, "Resume hang.test")).to_be_visible()
    expect(page.get_by_role("alert")).to_have_count(0)


def test_a_request_that_gets_no_answer_ends_in_an_error(page):
    page.clock.install()
    page.route("**/api/start", lambda route: None)
    open_view(page, "crawls")
    type_into(page.get_by_label("Seed URLs"), "https://a.example/")
    with page.expect_request("**/api/start"):
        button(page, "Start the crawl").click()
    page.clock.fast_forward(36_000)
    expect(said(page)).to_contain_text("did not answer in time. The change may or may not have been made.")
    expect(page.get_by_label("Seed URLs")).to_have_value("https://a.example/")


def test_the_charts_keep_their_history_through_a_restart(service, page):
    with Site({"/": article()}) as site:
        service.crawl("before the restart", site.url)

    def times_of_busy_points():
        service.get("cluster")
        return {point["at"] for point in service.get("series", seconds=600)["points"] if point["pages"]}

    eventually(times_of_busy_points)
    stopped_at = time.time()
    service.restart()
    assert min(times_of_busy_points()) < stopped_at
    assert "Missing sensor state" not in service.up.err
    open_view(page, "overview")
    expect(page.get_by_role("figure").filter(has_text="Class mix").locator("path.band")).to_have_count(3)
