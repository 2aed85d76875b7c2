from trotline.files.differences import describe
from trotline.files.versions import Change


def record(change, text="", items=(), title="Prices"):
    fields = {"url": "https://a.example/", "fetched_at": "2026-12-25T08:00:00.000Z", "change": change}
    return fields | {"title": title, "text": text, "items": list(items)}


def test_a_new_row_leaves_the_others_alone():
    compass, lamp, rope = ({"name": name, "price": 199} for name in ("compass", "lamp", "rope"))
    before = record("new", items=[compass, lamp, rope])
    after = record("changed", items=[{"name": "map"}, compass, lamp, rope | {"price": 198}])
    assert describe(Change(before, after))["items"] == [
        {"item": 1, "field": "name", "before": None, "after": "map"},
        {"item": 4, "field": "price", "before": 199, "after": 198},
    ]


def test_a_diff_has_one_line_around_each_change():
    before = record("new", "a\n\nb\n\nc\n\nd")
    after = record("changed", "a\n\nb\n\nc\n\n--- e", title="New prices")
    described = describe(Change(before, after))
    assert described["diff"][1:] == [" c", "-d", "+--- e"]
    assert described["fields"] == [{"field": "title", "before": "Prices", "after": "New prices"}]


def test_a_page_that_is_gone_is_named_by_its_last_title():
    assert describe(Change(record("new"), record("gone", None, title=None)))["title"] == "Prices"


def test_a_change_whose_earlier_record_has_expired_has_no_diff():
    assert describe(Change(None, record("changed", "a")))["diff"] == []
