"""Deciding on proposals."""

import re

from playwright.sync_api import expect

from tests.support import shop
from tests.support.approvals import approved, decision_on, proposed, schema
from tests.support.commands import eventually
from tests.support.dashboard import MARKS, button, open_view, said, type_into, visit
from tests.support.web import Site
from trotline.schemas.proposals import Thresholds

pytestmark = MARKS


def decisions_on(service, proposal_id):
    return service.get("proposal", id=proposal_id)["rulings"]


def test_the_why_box_takes_keys_and_tab_and_the_list_says_who_decided(service, page):
    proposal = schema("*/keys/*", "keys")
    service.send_control(proposal)
    open_view(page, "proposals")
    type_into(page.get_by_label("Your name"), "值班员")
    link = page.get_by_role("link", name="schema keys")
    link.click()
    expect(page.locator(".added", has_text='"baseSelector": "div.product"')).to_be_visible()
    expect(link).to_contain_text("From a test, at 2027-01-15")

    type_into(page.get_by_label("Why"), "checked 12 pages")
    page.keyboard.press("Enter")
    page.keyboard.press("Tab")
    expect(button(page, "Approve")).to_be_focused()
    assert decisions_on(service, proposal.id) == []
    page.keyboard.press("Enter")
    expect(link).to_contain_text(re.compile(r"Approved by 值班员, at \d\d:\d\d"))
    (decision,) = decisions_on(service, proposal.id)
    assert decision["why"] == "checked 12 pages"


def test_a_double_click_on_approve_does_not_revoke(service, page):
    proposal = schema("*/twice/*", "twice")
    service.send_control(proposal)
    page.clock.install()
    open_view(page, "proposals", id=proposal.id)
    expect(page.get_by_role("link", name="schema twice")).to_be_visible()
    expect(button(page, "Approve")).to_be_enabled()
    # The page's clock moves only when the test says so, so the timing holds however busy the machine is.
    page.clock.pause_at(page.evaluate("Date.now()") / 1000 + 8)
    button(page, "Approve").click()
    eventually(lambda: page.clock.run_for(20) or button(page, "Revoke").is_visible())
    page.clock.run_for(400)
    button(page, "Revoke").click(force=True)
    page.clock.resume()
    expect(button(page, "Revoke")).to_be_enabled()
    assert [decision["action"] for decision in decisions_on(service, proposal.id)] == ["approve"]


def test_an_open_proposal_is_compared_with_what_is_active_now(service, page):
    loose, strict, opened = (proposed(Thresholds(prune=value)) for value in (0.99, 0.91, 0.95))
    service.send_control(*approved(loose), opened)
    open_view(page, "proposals", id=opened.id)
    removed = page.locator("pre").first.locator(".removed")
    expect(removed).to_contain_text("0.99")
    shown = service.get("proposal", id=opened.id)

    service.send_control(*approved(strict))
    expect(removed).to_contain_text("0.91")
    expect(page.get_by_role("article")).to_contain_text("What is active has changed since you opened this")
    late = {key: shown[key] for key in ("id", "hash", "compared_with")} | {"action": "approve", "by": "x"}
    assert service.http.post("api/rule", json=late).status_code == 409
    service.send_control(decision_on(strict, "revoke"), decision_on(loose, "revoke"))


def test_a_schema_that_fails_again_once_its_repair_is_revoked_raises_an_alert(service, page):
    def drift_alerts():
        return [each for each in service.get("alerts")["alerts"] if "drifting@1" in each["message"]]

    def page_at(path):
        number = int(path.rpartition("/")[2]) if path.startswith("/drifting/") else None
        return number and (shop.old(number) if number <= 8 else shop.new(number))

    service.send_control(*approved(schema("*/drifting/*", "drifting")))
    with Site(page_at) as site:
        service.crawl("old layout", f"{site.url}/drifting/[1-8]", scope="seeds")
        service.crawl("new layout", f"{site.url}/drifting/[9-17]", scope="seeds")
        open_view(page, "proposals")
        page.get_by_role("link", name="From repair").click()
        expect(page.get_by_role("article")).to_contain_text("It repairs drifting@1")
        button(page, "Approve").click()
        button(page, "Revoke").click()
        expect(said(page)).to_contain_text("will be empty again")
        expect(page.get_by_role("alert").filter(has_text="drifting@1")).to_contain_text("was revoked")
        assert len(drift_alerts()) == 1
        service.crawl("after the revocation", f"{site.url}/drifting/[18-26]", scope="seeds")
    visit(page, "Alerts")
    expect(page.get_by_role("article").filter(has_text="drifting@1 has drifted")).to_have_count(2)
