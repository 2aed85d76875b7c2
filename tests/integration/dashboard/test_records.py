"""Reading, searching and downloading records, with their changes and failures."""

import csv
import re

import openpyxl
import pytest
from playwright.sync_api import expect

from tests.support import files, shop
from tests.support.approvals import approved, proposed
from tests.support.commands import eventually, json_lines
from tests.support.dashboard import (
    ESCAPED,
    MARKS,
    SCRIPT,
    button,
    download,
    open_view,
    said,
    type_into,
    visit,
)
from tests.support.pages import Response, article, listing, prose
from tests.support.web import Site
from trotline.schemas.proposals import SchemaContent
from trotline.streams.topics import Outgoing, Topic

pytestmark = MARKS
ROW_SCHEMA = {
    "baseSelector": "li",
    "fields": [{"name": "code", "selector": "i", "type": "attribute", "attribute": "title"}],
}
LONG_TEXT = f"{prose(1, 8000)} The very end."


@pytest.fixture(scope="module")
def library(service):
    """A crawl of 43 records: 40 plain pages, their listing, a long page, and one with 45 items."""
    pages = {f"/p{n}": article(title=f"Plain {n} {ESCAPED}", text=prose(n)) for n in range(40)}
    pages["/long"] = article(("/form.pdf", "Entry form"), title="Long page", text=LONG_TEXT)
    pages["/rows"] = "<title>Rows</title>" + "".join(f'<li><i title="=sku{n}">row</i>' for n in range(45))
    pages["/"] = listing(*pages)
    service.send_control(*approved(proposed(SchemaContent(name="rows", match="*/rows", schema=ROW_SCHEMA))))
    with Site(pages) as site:
        return service.crawl("图书馆", site.url)


def titles(page):
    return page.locator("summary .main > span")


def test_the_list_stays_with_its_crawl_when_another_starts(service, page):
    with Site({"/a": article(title="Of the first"), "/b": article(title="Of the second")}) as site:
        service.crawl("first", f"{site.url}/a")
        open_view(page, "records")
        expect(titles(page)).to_have_text(["Of the first"])
        service.crawl("second", f"{site.url}/b")
    selector = page.get_by_label("Crawl", exact=True)
    expect(selector.get_by_role("option").first).to_have_text("second")
    expect(selector.locator("option:checked")).to_have_text("first")
    type_into(page.get_by_label("Find words"), "Of the")
    page.wait_for_url("**words=Of+the*")
    expect(titles(page)).to_have_text(["Of the first"])


def test_an_unknown_crawl_is_an_error_and_shows_no_records(library, page):
    open_view(page, "records", crawl="0123456789abcdef")
    expect(page.get_by_role("alert")).to_contain_text("No crawl is named '0123456789abcdef'")
    expect(titles(page)).to_have_count(0)
    page.get_by_label("Crawl", exact=True).select_option(library)
    expect(titles(page)).to_have_count(30)


def test_a_search_that_fails_shows_its_error_and_not_the_old_list(library, page):
    open_view(page, "records", crawl=library)
    expect(titles(page)).to_have_count(30)
    page.route("**/api/records?*", lambda route: route.abort())
    type_into(page.get_by_label("Find words"), "Long page")
    expect(page.get_by_role("alert")).to_contain_text("does not answer")
    for _ in range(2):
        with page.expect_response("**/api/cluster?*"):
            pass
    expect(page.get_by_role("alert")).to_contain_text("does not answer")
    expect(titles(page)).to_have_count(0)

    page.unroute("**/api/records?*")
    button(page, "Try again").click()
    expect(titles(page)).to_have_text(["Long page"])
    visit(page, "Records")
    expect(page.get_by_label("Find words")).to_have_value("")
    expect(titles(page)).to_have_count(30)


def test_an_older_crawl_shows_all_its_records_behind_many_newer_ones(service, library, page):
    newer = [Outgoing(Topic.RECORDS, n % 3, None, b"{}", crawl_id="f" * 16) for n in range(12_000)]
    service.trotline.on_cluster(lambda cluster: cluster.send(newer))
    open_view(page, "records", crawl=library)
    button(page, "Show older").click()
    expect(page.locator("main")).to_contain_text("43 records in all")
    assert len(set(titles(page).all_inner_texts())) == 43
    expect(titles(page).filter(has_text=SCRIPT)).to_have_count(40)


def test_a_record_shows_all_its_text_its_attachments_and_all_its_items_which_are_searched(library, page):
    open_view(page, "records", crawl=library, words="Long page")
    page.locator("summary", has_text="1 attachment").press("Enter")
    expect(page.locator("details .text")).to_contain_text("The very end.")
    expect(page.get_by_role("link", name="Entry form")).to_be_visible()

    type_into(page.get_by_label("Find words"), "SKU44")
    page.locator("summary", has_text="45 items").click()
    expect(page.locator("details tbody tr")).to_have_count(45)


def test_a_documents_record_shows_its_file_and_its_text(service, page):
    guide = files.pdf(files.column("The boats leave at nine."), title="Harbour guide")
    with Site({"/guide.pdf": files.download(guide)}) as site:
        crawl = service.crawl("papers", f"{site.url}/guide.pdf", documents=True)
    open_view(page, "records", crawl=crawl)
    page.locator("summary", has_text="document").click()
    expect(page.locator("details .text")).to_contain_text("The boats leave at nine.")
    expect(page.locator("details")).to_contain_text(re.compile(r"guide\.pdf, .+, 1 page"))
    expect(page.locator("details").get_by_role("link")).to_have_text(["Open the page", "Why"])


def test_a_crawl_a_search_and_items_are_downloaded(library, page):
    open_view(page, "records", crawl=library)
    path = download(page, "Download all records: JSON Lines")
    assert len(json_lines(path.read_text())) == 43
    expect(said(page)).to_contain_text("Downloaded 图书馆-records.jsonl, with 43 rows.")

    with download(page, "All items: CSV").open(encoding="utf-8-sig") as file:
        assert [row["code"] for row in csv.DictReader(file)] == [f"'=sku{n}" for n in range(45)]

    type_into(page.get_by_label("Find words"), "Long page")
    header, row = openpyxl.load_workbook(download(page, "Download this search: Excel")).active.values
    assert row[header.index("title")] == "Long page"
    expect(said(page)).to_contain_text("Cut 1 row to Excel's 32,767 characters")


def test_a_downloads_link_works_once_and_needs_no_token(service, library, page):
    link = f"download/{service.post('download', crawl=library, format='csv')['id']}"
    response = page.request.get(link)
    assert len(list(csv.DictReader(response.text().splitlines(keepends=True)))) >= 43
    assert page.request.get(link).status == 410


def test_a_download_that_gets_no_answer_speaks_of_no_change(library, page):
    page.route("**/api/download", lambda route: route.abort())
    open_view(page, "records", crawl=library)
    button(page, "Download all records: CSV").click()
    expect(said(page)).to_contain_text("does not answer")
    expect(said(page)).not_to_contain_text("The change")


def test_a_download_that_breaks_off_is_not_taken_for_whole(service, page):
    with Site({"/": article()}) as site:
        service.post("start", urls=[site.url], name="spoilt", options={"revisit": "1d"})
        eventually(lambda: service.get("crawl", crawl="spoilt").get("records"))
    crawl = service.get("crawl", crawl="spoilt")
    not_a_record = Outgoing(Topic.RECORDS, 0, None, b"[", crawl_id=crawl["id"])
    service.trotline.on_cluster(lambda cluster: cluster.send([not_a_record]))
    open_view(page, "records", crawl=crawl["id"])
    with page.expect_download() as started:
        button(page, "Download all records: JSON Lines").click()
    assert started.value.failure()
    expect(said(page)).to_contain_text("spoilt-records.jsonl is not whole")
    service.post("order", crawl="spoilt", action="stop")
    service.finished("spoilt")


def test_failures_are_listed_downloaded_and_tried_again(service, page):
    pages = {"/": listing("/late", "/never"), "/late": Response(status=404)}
    with Site(pages) as site:
        service.crawl("patchy", site.url)
        open_view(page, "overview")
        page.get_by_role("row", name="patchy").get_by_role("link", name="2").click()
        expect(page.locator("tbody tr")).to_contain_text(["with HTTP 404"] * 2)
        with download(page, "Download all failures: CSV").open(encoding="utf-8-sig") as file:
            assert [row["url"] for row in csv.DictReader(file)] == [f"{site.url}/late", f"{site.url}/never"]

        assert service.get("failures", crawl="patchy", words="with HTTP 404 late")["matching"] == 1

        pages["/late"] = article()
        button(page, "Retry 2 failed URLs").click()
        expect(page.locator("tbody tr")).to_contain_text(["/never"])
        expect(button(page, "Retry 1 failed URL")).to_be_visible()
        assert service.finished("patchy", run=2)["records"] == 2


def test_a_refresh_shows_what_changed_with_diffs(service, page):
    service.send_control(
        *approved(proposed(SchemaContent(name="goods", match="*/goods/*", schema=shop.SCHEMA)))
    )
    pages = {f"/goods/{n}": shop.old(n) for n in range(4)}
    pages["/"] = listing(*pages)
    with Site(pages) as site:
        open_view(page, "changes", crawl=service.crawl("prices", site.url))
        expect(page.locator("main")).to_contain_text("5 new, 0 changed, 0 gone")
        pages["/goods/0"] = shop.old(0).replace("$19.50", "$17.25").replace(prose(0, 90), "Now on sale")
        del pages["/goods/1"]
        button(page, "Refresh the crawl").click()
        button(page, "Show run 2").click()
        expect(page.locator("main")).to_contain_text("0 new, 1 changed, 1 gone")
        service.finished("prices", run=2)

    changed = page.get_by_role("article").filter(has_text="Kettle")
    expect(changed.get_by_role("row", name="item 1, price").locator("td")).to_contain_text(
        ["", "19.5", "17.25"]
    )
    expect(changed.locator("pre .added").filter(has_text="Now on sale")).to_be_visible()
    page.get_by_label("Show").select_option("gone")
    expect(page.get_by_role("article")).to_contain_text(["Lantern"])

    urls = [each["url"] for each in service.get("uncertain", crawl="prices")]
    assert len(urls) == len(set(urls))
    visit(page, "Records")
    page.get_by_label("Only each page's newest version").click()
    latest = json_lines(download(page, "Download all records: JSON Lines").read_text())
    assert sorted(record["version"] for record in latest) == [1, 1, 1, 2]


def test_a_standing_crawl_offers_its_newer_changes_with_diffs(service, page):
    pages = {"/": shop.old(0)}
    with Site(pages) as site:
        service.post("start", urls=[site.url], name="watch", options={"revisit": "1s", "scope": "seeds"})
        eventually(lambda: any(crawl["records"] for crawl in service.get("crawls", words="watch")["rows"]))
        open_view(page, "changes", crawl="watch")
        expect(page.locator("main")).to_contain_text("1 new, 0 changed, 0 gone")

        pages["/"] = shop.old(0).replace(prose(0, 90), "Now on sale")
        expect(page.locator("main")).to_contain_text("The crawl has 1 newer record.")
        button(page, "Show the newest").click()
        expect(page.locator("main")).to_contain_text("1 new, 1 changed, 0 gone")
        expect(page.locator("pre .added").filter(has_text="Now on sale")).to_be_visible()
        expect(button(page, "Show the newest")).to_have_count(0)

        service.post("order", crawl="watch", action="stop")
        service.finished("watch")


def test_a_refresh_that_fails_is_not_shown_as_no_change_and_its_retry_hides_nothing(service, page):
    pages = {"/a": article(title="First", text=prose(1)), "/b": article(title="Second", text=prose(2))}
    with Site(pages) as site:
        crawl_id = service.crawl("half broken", f"{site.url}/a", f"{site.url}/b")
        pages |= {"/a": article(title="First", text=prose(3)), "/b": Response(status=400)}
        service.post("again", crawl=crawl_id, action="refresh")
        service.finished("half broken", run=2)
        open_view(page, "changes", crawl=crawl_id)
        expect(page.get_by_role("alert")).to_contain_text("1 URL failed, so any change there is not known")
        page.get_by_role("link", name="See the failures").click()
        button(page, "Retry 1 failed URL").click()
        service.finished("half broken", run=3)
    page.reload()
    visit(page, "Changes")
    expect(page.locator("main")).to_contain_text("1 changed")
