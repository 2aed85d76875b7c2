"""The form that starts a crawl."""

from playwright.sync_api import expect

from tests.support.dashboard import MARKS, button, open_view, said, type_into
from tests.support.pages import article, prose
from tests.support.web import Site

pytestmark = MARKS
PAGES = {f"/{name}": article(title=name, text=prose(name)) for name in "abcd"}


def test_with_no_name_each_start_is_a_new_crawl_under_the_forms_options(service, page):
    open_view(page, "crawls")
    with Site(PAGES) as site:
        type_into(page.get_by_label("Seed URLs"), f"{site.url}/a")
        type_into(page.get_by_label("Page limit").first, "5")
        page.keyboard.press("Enter")
        expect(said(page)).to_contain_text("Published 1 seed for the crawl 127.0.0.1.")

        type_into(page.get_by_label("Seed URLs"), f"{site.url}/a {site.url}/b，{site.url}/c")
        type_into(page.get_by_label("About"), "harbour，电池")
        page.get_by_label("Scope").select_option("The seeds only")
        button(page, "Start the crawl").click()
        expect(said(page)).to_contain_text("Published 3 seeds for the crawl 127.0.0.1-2.")
        first = service.finished("127.0.0.1")
        second = service.finished("127.0.0.1-2")
    assert (first["records"], first["options"]["max_pages"], first["options"]["scope"]) == (1, 5, "host")
    assert (second["records"], second["options"]["max_pages"], second["options"]["scope"]) == (
        3,
        10_000,
        "seeds",
    )
    assert second["options"]["about"] == ["harbour", "电池"]


def test_a_name_that_is_taken_shows_its_crawl_and_asks_what_to_do(service, page):
    with Site(PAGES) as site:
        first_id = service.crawl("taken", f"{site.url}/a", scope="seeds", max_pages=77)
        open_view(page, "crawls")
        type_into(page.get_by_label("Seed URLs"), f"{site.url}/b")
        type_into(page.get_by_label("Name", exact=True), "taken")
        notice = page.locator(".existing")
        expect(notice).to_contain_text("A crawl named taken exists already.")
        expect(notice.locator("dd")).to_contain_text(["The seeds only", "77"])
        page.keyboard.press("Enter")
        expect(page.get_by_label("Reopen it")).to_be_focused()

        page.keyboard.press("Space")
        expect(page.get_by_label("Page limit", exact=True)).to_have_count(0)
        button(page, "Add the seeds").click()
        expect(said(page)).to_contain_text("Added 1 seed to the existing crawl taken.")
        assert service.finished("taken", run=2)["id"] == first_id

        type_into(page.get_by_label("Seed URLs"), f"{site.url}/c")
        type_into(page.get_by_label("Name", exact=True), "taken")
        page.get_by_label("Start a new crawl").click()
        button(page, "Start the crawl").click()
        newer = service.finished("taken")
    assert newer["id"] != first_id
    assert newer["options"]["scope"] == "host"
    expect(page.get_by_role("article").filter(has_text="superseded").get_by_role("button")).to_have_count(0)
    assert service.get("crawl", crawl=first_id)["is_replaced"]


def test_the_further_options_are_sent_and_neither_a_mistake_nor_a_reload_loses_them(service, page):
    open_view(page, "crawls")
    with Site(PAGES) as site:
        type_into(page.get_by_label("Seed URLs"), f"{site.url}/a\nnonsense")
        type_into(page.get_by_label("Name", exact=True), "further")
        page.get_by_text("More options").click()
        type_into(page.get_by_label("--strip"), ".ad, .share\nfooter")
        type_into(page.get_by_label("--published-since"), "2020年1月2日")
        page.get_by_label("--documents").click()
        page.get_by_label("--text").select_option("Markdown")
        button(page, "Start the crawl").click()
        expect(said(page)).to_contain_text("Line 2: 'nonsense' is not an http(s) URL")

        page.reload()
        type_into(page.get_by_label("Seed URLs"), f"{site.url}/a")
        button(page, "Start the crawl").click()
        options = service.finished("further")["options"]
    assert options["strip"] == [".ad, .share", "footer"]
    assert (options["published_since"], options["documents"], options["text"]) == (
        "2020-01-02",
        True,
        "markdown",
    )
    expect(page.get_by_role("article").filter(has_text="further")).to_contain_text("2020-01-02")
