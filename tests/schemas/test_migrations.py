"""Each stored format has its own version. Older data is migrated, and newer data is refused."""

import pytest

from trotline.schemas import control, journal, migrations, progress
from trotline.schemas.errors import BadMessage
from trotline.schemas.migrations import Format
from trotline.schemas.public import CrawlEvent
from trotline.schemas.wire import Decoder, Message


def rename_to_action(fields):
    fields["action"] = fields.pop("verb")
    return fields


def add_who(fields):
    return fields | {"by": f"whoever said {fields['action']}"}


def decode_with_two_migrations(value):
    return Decoder([control.CrawlCommand], Format([rename_to_action, add_who]))(value)


@pytest.mark.parametrize(
    "fields", ['"verb":"stop"', '"v":1,"verb":"stop"', '"v":2,"action":"stop"'], ids=["none", "1", "2"]
)
def test_an_older_message_passes_through_each_later_migration(fields):
    command = decode_with_two_migrations(b'{"type":"order","crawl_id":"c",%b}' % fields.encode())
    assert (command.v, command.action, command.by) == (3, "stop", "whoever said stop")


def test_a_current_message_is_not_migrated():
    assert decode_with_two_migrations(b'{"type":"order","v":3,"crawl_id":"c","action":"stop"}').by == ""


@pytest.mark.parametrize("version", [b"4", b"0", b"1.5", b"null", b"[]"])
def test_an_unknown_version_is_refused(version):
    with pytest.raises(BadMessage, match="reads version 3; upgrade Trotline"):
        decode_with_two_migrations(b'{"type":"order","v":%b,"crawl_id":"c","action":"stop"}' % version)


def test_a_migration_of_one_format_leaves_the_other_versions_alone():
    formats = [value for value in vars(migrations).values() if isinstance(value, Format)]
    assert len({id(each.migrations) for each in formats}) == len(formats) == 6


def subclasses(base):
    for child in base.__subclasses__():
        yield child
        yield from subclasses(child)


def test_no_class_name_is_part_of_the_wire_format():
    shapes = {*subclasses(Message), *subclasses(journal.Decision)} - {CrawlEvent}
    assert progress.PartitionReport in shapes
    # Without a tag of its own, msgspec would use the name of the class.
    assert [shape for shape in shapes if shape.__struct_config__.tag == shape.__name__] == []
    assert len({shape.__struct_config__.tag for shape in shapes}) == len(shapes)
