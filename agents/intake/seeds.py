"""Parses and checks a message of the public seeds topic."""

import re
from functools import lru_cache
from typing import Any

import msgspec
import orjson

from trotline.agents.intake.options import check_options
from trotline.agents.web.urls import check_routed_url, route_in
from trotline.schemas.errors import BadMessage, UsageError, did_you_mean
from trotline.schemas.migrations import MESSAGE_FORMAT
from trotline.schemas.options import CrawlOptions, OperatorOptions
from trotline.schemas.progress import ValidatedSeed
from trotline.schemas.public import Seed, check_crawl_name
from trotline.schemas.wire import dump, encode
from trotline.streams.topics import Incoming, Outgoing, Topic, partition_of, to_dead_letters

MAX_SEED_BYTES = 256 << 10
MAX_META_BYTES = 4096  # A seed's meta is stored with every URL that it leads to.
MAX_META_DEPTH = 16
_HEX_ID = re.compile(r"[0-9a-f]{16}")


@lru_cache(maxsize=16)
def _check_options_once(as_json: bytes) -> None:
    """The seeds of a long list all have the same options."""
    check_options(orjson.loads(as_json))


def options_of(seed: Seed) -> dict[str, Any]:
    """Returns the crawl options that the seed sets."""
    values = {name: getattr(seed, name) for name in CrawlOptions.__struct_fields__}
    return {name: value for name, value in values.items() if value is not None}


def _is_deeper_than(value: object, levels: int) -> bool:
    if not isinstance(value, dict | list):
        return False
    if levels == 0:
        return True
    children = value.values() if isinstance(value, dict) else value
    return any(_is_deeper_than(child, levels - 1) for child in children)


def _check_meta(meta: dict[str, Any]) -> None:
    if _is_deeper_than(meta, MAX_META_DEPTH) or len(orjson.dumps(meta)) > MAX_META_BYTES:
        raise BadMessage(
            f"meta may hold up to {MAX_META_BYTES:,} bytes of JSON, {MAX_META_DEPTH} levels deep"
        )


def _check_ids(seed: Seed) -> None:
    for value in (seed.crawl_id, seed.seeds_digest):
        if value is not None and not _HEX_ID.fullmatch(value):
            raise BadMessage("crawl_id and seeds_digest are 16 lower-case hexadecimal digits")


def _check_url(seed: Seed) -> None:
    if seed.retry_failed and seed.fresh:
        raise BadMessage("retry_failed adds to the last crawl, and fresh starts a new one; give only one")
    if seed.refresh and seed.fresh:
        raise BadMessage("refresh adds to the last crawl, and fresh starts a new one; give only one")
    if seed.url:
        seed.url = check_routed_url(seed.url)
    elif not seed.retry_failed and not seed.refresh:
        raise BadMessage('the seed has no `url`; write it like {"url": "https://example.org/"}')
    elif options_of(seed):
        raise BadMessage("a seed with no `url` can set no options; give a URL too, or leave them out")


def _parse_json(text: str) -> Seed:
    try:
        fields = orjson.loads(text)
    except orjson.JSONDecodeError as error:
        raise BadMessage(f"the message starts like JSON but is not: {error}") from None
    fields = MESSAGE_FORMAT.upgrade(fields)
    for name in fields:
        if name in OperatorOptions.__struct_fields__:
            raise BadMessage(
                f"{name!r} is one of the bounds that only the operator sets; remove it from the seed"
            )
        if name not in Seed.__struct_fields__:
            raise BadMessage(f"unknown field {name!r}{did_you_mean(name, Seed.__struct_fields__)}")
    try:
        return msgspec.convert(fields, Seed)
    except msgspec.ValidationError as error:
        raise BadMessage(str(error)) from None


def parse_seed(value: bytes) -> Seed:
    """A seed is a bare URL or a JSON object."""
    if len(value) > MAX_SEED_BYTES:
        raise BadMessage(f"the seed is larger than the limit of {MAX_SEED_BYTES >> 10} KiB")
    try:
        text = value.decode("utf-8-sig").strip()
    except UnicodeDecodeError:
        raise BadMessage("the message is not UTF-8; send a URL or JSON as UTF-8 text") from None
    if not text:
        raise BadMessage('the message is empty; send a URL, or JSON like {"url": "https://example.org/"}')
    seed = _parse_json(text) if text.startswith("{") else Seed(url=text)
    _check_url(seed)
    check_crawl_name(seed.crawl)
    _check_options_once(dump(options_of(seed)))
    _check_meta(seed.meta)
    _check_ids(seed)
    return seed


def validate_seed(message: Incoming, partitions: int) -> Outgoing:
    """Returns a message for the crawl's coordinator, or a dead letter that says what is wrong."""
    try:
        seed = parse_seed(message.value)
    except UsageError as error:
        return to_dead_letters(message.origin, error, message.value)
    validated = ValidatedSeed(
        origin=message.origin,
        published_at=message.published_at,
        url=seed.url.partition("#")[0],
        route=route_in(seed.url),
        crawl=seed.crawl,
        options=options_of(seed),
        meta=seed.meta,
        more=seed.more,
        fresh=seed.fresh,
        retry_failed=seed.retry_failed,
        refresh=seed.refresh,
        crawl_id=seed.crawl_id,
        seeds_digest=seed.seeds_digest,
    )
    return Outgoing(Topic.PROGRESS, partition_of(seed.crawl, partitions), seed.crawl, encode(validated))
