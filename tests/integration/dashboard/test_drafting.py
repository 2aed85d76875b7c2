"""Drafting a schema by pointing at values."""

from playwright.sync_api import expect

from tests.support import shop
from tests.support.dashboard import MARKS, button, open_view, said, type_into
from tests.support.pages import listing
from tests.support.web import Site

pytestmark = MARKS
# Each of these would ask the site for something, or run, if the stored page were shown as it is.
ACTIVE_MARKUP = (
    '<link rel=stylesheet href="{site}/a.css"><img src="{site}/a.png" onerror="window.injected=1">'
    '<iframe src="{site}/frame"></iframe><script>window.injected=1</script>'
    '<p style="background:url({site}/b.png)"><a href="{site}/away">Away</a></p>'
)


def name_value(page, name, value_type=None):
    expect(page.get_by_label("Field name")).to_be_focused()
    page.keyboard.type(name)
    if value_type:
        page.get_by_label("Type").select_option(value_type)
    page.get_by_label("Field name").press("Enter")
    expect(page.get_by_label("Field name")).to_have_count(0)


def pointed_text(page):
    """It is empty while no value is pointed at."""
    texts = page.locator(".pointing .text").all_inner_texts()
    return texts[0] if texts else ""


def test_point_at_a_products_values_see_the_items_of_other_pages_and_propose(service, page):
    pages = {}
    with Site(pages) as site:
        markup = ACTIVE_MARKUP.format(site=site.url)
        pages |= {
            f"/wares/item-{n}.html": shop.old(n).replace("<footer>", f"{markup}<footer>") for n in range(4)
        }
        pages["/"] = listing(*pages)
        service.crawl("wares", site.url, max_depth=1)
        requests_of_the_crawl = len(site.all_hits)
        open_view(page, "draft", crawl="wares")
        page.get_by_role("link", name="Kettle").click()
        stored = page.locator(".stored")
        stored.get_by_text("Away").click()
        stored.get_by_text("Kettle model 10").click()
        name_value(page, "title")
        stored.get_by_text("$19.50").click()
        name_value(page, "价格", "Number")
        # The focus is back in the page, where the arrow keys go on from its start.
        while not pointed_text(page).startswith("Northwind"):
            page.keyboard.press("ArrowDown")
        page.keyboard.press("Enter")
        name_value(page, "maker")

        page.reload()
        other = page.get_by_role("row", name="item-2.html")
        expect(other.locator("td.wide")).to_have_text(["Compass model 12", "33.5", "Tide and Twine"])
        expect(page.get_by_label("For URLs like")).to_have_value(f"{site.url}/wares/item-*")
        assert len(site.all_hits) == requests_of_the_crawl

    type_into(page.get_by_label("Schema name"), "wares")
    button(page, "Propose it").click()
    expect(said(page)).to_contain_text("It has no effect until it is approved")
    proposal = page.get_by_role("article")
    expect(proposal.get_by_role("heading", level=2)).to_contain_text("pending")
    expect(proposal).to_contain_text("On 3 further pages")


def test_point_at_two_rows_of_a_list_with_their_links(service, page):
    with Site({f"/list/{n}.html": shop.rows(n) for n in range(2)}) as site:
        service.crawl("新闻", f"{site.url}/list/[0-1].html", scope="seeds")
    open_view(page, "draft", crawl="新闻")
    page.get_by_role("link", name="0.html").click()
    stored = page.locator(".stored")
    for row in shop.row_items(0)[:2]:
        for name, value_type, text in (
            ("headline", None, row["headline"]),
            ("link", "Link or picture", row["headline"]),
            ("date", "Date", row["date"]),
        ):
            stored.get_by_text(text).click()
            name_value(page, name, value_type)
    last = shop.row_items(1)[-1]
    cells = page.get_by_role("row", name=last["headline"]).locator("td.wide")
    expect(cells).to_have_text([last["headline"], site.url + last["link"], last["date"]])

    type_into(page.get_by_label("For URLs like"), "*/elsewhere/*")
    button(page, "Propose it").click(force=True)
    expect(page.get_by_role("alert")).to_contain_text("where you pointed")
    expect(button(page, "Propose it")).to_be_disabled()


def test_a_rendered_record_says_so_and_is_drafted_from_as_the_browser_built_it(service, page):
    script = "<script>document.querySelector('#app').textContent = 'Built by ' + 'a script'</script>"
    with Site({"/": f"<title>App</title><div id=app></div>{script}"}) as site:
        crawl_id = service.crawl("app", site.url, render="always")
    open_view(page, "records", crawl=crawl_id)
    page.locator("summary", has_text="rendered").click()
    page.locator("details").get_by_role("link", name="Draft a schema").click()
    expect(page.locator(".stored")).to_contain_text("Built by a script")
