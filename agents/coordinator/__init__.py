"""Holds what concerns a whole crawl, across its partitions: its definition, its page budget and its end.

A crawl's coordinator is on the partition that its name hashes to. It gets validated seeds and the partitions'
reports on the progress topic, and sends out seed URLs, grants of budget, events and the crawl's status.

- `coordinator.py`: takes each message to its crawl, and defines new crawls.
- `seed_offsets.py`: recognises a seed that has already been applied.
- `lifecycle.py`: takes one crawl from its start to its end.
- `crawl_state.py`: what is stored for a crawl, and the rule for when it is over.
- `budget.py`: divides the page budget among the partitions.
- `dry_spell.py`: counts the pages since the crawl last found relevant ones.
- `changes.py`: gathers a crawl's new, changed and gone pages into few alerts.
- `limits.py`: tells a raised limit from a lowered one.
"""
