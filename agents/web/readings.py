"""Sums a page up in the few values by which its versions are compared."""

from trotline.schemas.verdicts import Page, Verdict
from trotline.schemas.visits import Reading
from trotline.schemas.wire import digest, dump


def reading_of(verdict: Verdict, page: Page) -> Reading:
    schema = verdict.request.read_options.schema
    has_items = page.extracted is not None and not page.extracted.problem
    return Reading(
        content_hash=page.content_hash,
        page_hash=page.page_hash,
        title_hash=digest(page.title, size=4),
        schema=schema.proposal if schema and has_items else "",
        items_hash=digest(dump(page.extracted.items), size=8) if page.extracted else "",
        page_class=page.page_class,
        junk_kind=page.junk_kind,
    )


def has_changed(before: Reading, after: Reading) -> bool:
    has_same_schema = bool(after.schema) and after.schema == before.schema
    has_other_items = has_same_schema and after.items_hash != before.items_hash
    return has_other_items or has_other_text(before, after)


def has_other_text(before: Reading | Page, after: Reading | Page) -> bool:
    is_same_page = bool(after.page_hash) and after.page_hash == before.page_hash
    return after.content_hash != before.content_hash and not is_same_page
