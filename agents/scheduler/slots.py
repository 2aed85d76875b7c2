"""How many of a worker's request slots one crawl may hold.

A crawl may take another only while it holds fewer than so many times the number that are free. So a crawl
that is alone gets nine tenths of them, and a newcomer finds a slot even if all the others' sites hang.
Network switches share their buffers by this rule, which they call a dynamic threshold.
"""

_HELD_PER_FREE_SLOT = 9


def may_take_slot(held: int, free: int) -> bool:
    return held < _HELD_PER_FREE_SLOT * free
