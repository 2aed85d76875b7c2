"""Labelling pages."""

import pytest
from playwright.sync_api import expect

from tests.support.dashboard import MARKS, button, open_view, said, visit
from tests.support.pages import article, prose
from tests.support.web import Site

pytestmark = MARKS


@pytest.fixture
def site():
    with Site({f"/{n}": article(title=f"Page {n}", text=prose(n)) for n in range(5)}) as site:
        yield site


def labels_on(service, site):
    return {row["url"]: row for row in service.get("labels", words=f"{site.url}/")["rows"]}


def shown_url(page):
    return page.get_by_role("article").get_by_role("link").inner_text()


def test_keys_label_after_a_crawl_is_chosen_and_a_label_can_be_seen_and_corrected(service, page, site):
    crawl_id = service.crawl("to label", f"{site.url}/[0-4]")
    # The list would jump to this crawl, if it took the key j.
    service.crawl("just another", f"{site.url}/0")
    open_view(page, "labels", words=f"{site.url}/")
    selector = page.get_by_label("Crawl", exact=True)
    selector.focus()
    page.keyboard.press("ArrowDown")
    expect(page.locator("main")).to_contain_text("1 of 5")
    url = shown_url(page)
    page.keyboard.press("j")
    expect(said(page)).to_contain_text(f"Labelled {url} as junk")
    expect(selector).to_have_value(crawl_id)
    junk_chance = labels_on(service, site)[url]["junk_chance"]

    button(page, "skip").dblclick()
    expect(page.locator("main")).to_contain_text("3 of 5")

    page.reload()
    row = page.get_by_role("row", name=url)
    expect(button(row, "junk")).to_have_attribute("aria-pressed", "true")
    button(row, "nav-shell").click()
    expect(said(page)).to_contain_text("as nav-shell")
    assert labels_on(service, site)[url]["junk_chance"] == junk_chance

    visit(page, "Records")
    record = page.locator("details", has_text=url)
    expect(record.locator("summary .label")).to_have_text("labelled nav-shell")
    record.locator("summary").click()
    button(record, "content").click()
    expect(record.locator("summary .label")).to_have_text("labelled content")
    assert labels_on(service, site)[url]["page_class"] == "content"


def test_keys_that_are_pressed_while_saves_fail_are_saved_later_even_after_a_reload(service, page, site):
    crawl_id = service.crawl("unsaved", f"{site.url}/[0-4]")
    urls = [each["url"] for each in service.get("uncertain", crawl=crawl_id)]
    page.route("**/api/label", lambda route: route.abort())
    open_view(page, "labels", crawl=crawl_id)
    expect(page.locator("main")).to_contain_text("1 of 5")
    page.keyboard.type("jncbj")
    expect(said(page)).to_contain_text("3 labels not saved yet")
    page.reload()
    expect(said(page)).to_contain_text("3 labels not saved yet")
    expect(page.locator("main")).to_contain_text("1 of 2")

    page.unroute("**/api/label")
    expect(said(page)).not_to_contain_text("not saved yet")
    saved = {url: label["page_class"] for url, label in labels_on(service, site).items()}
    assert saved == dict(zip(urls, ["junk", "nav-shell", "junk"], strict=False))
