"""Finds what a page says, apart from what differs at every visit. `../content_hash.py` hashes that.

Start at lines.py.

tally.py           Counts what each block holds.
names.py           Reads what an element's tag, class and id say of it.
furniture.py       Finds the adverts, teasers and menus.
prices.py          Finds a product's price outside the main text.
blocks.py          Chooses the blocks that count.
noise_patterns.py  The wordings of counters, clocks and tokens.
noise.py           Removes those from a line.
targets.py         Lists the links' targets, without their tokens.
lines.py           Puts all of these together.

`../volatile.py` has a like job for duplicates. It cannot serve here, because fingerprints are stored, and so
it must not change.
"""
