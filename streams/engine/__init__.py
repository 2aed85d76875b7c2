"""Faust and aiokafka, changed so that they lose nothing. This is where their private APIs are used.

Stock Faust can lose messages in these ways, which tests/integration/test_loss_paths.py reproduces:

- It commits an input's offset even if a send has failed, an agent has raised, or the changelog is not yet
  flushed. We commit only the offsets of inputs whose effects are durable (`consumer.py`, `app.py`).
- It drops the inputs that it fetches during recovery. We fetch none until recovery is over (`consumer.py`).
- It writes to RocksDB before the changelog has the change. We write to the changelog first (`changelog.py`).

The files:

- `app.py` is a worker's Faust application. It runs the agents, and hands partitions over in a rebalance.
- `consumer.py` decides what is fetched and which offsets are committed, and renews the worker's lease.
- `seeds_watch.py` notices that the seeds topic has been deleted.
- `activity.py` tells whether the worker is idle.
- `changelog.py` restores the state from its changelog, appends commits to it, and fences former owners.
- `local_store.py` is a worker's copy of one partition of the state, in RocksDB.
- `rocks.py` has helpers for RocksDB, and a temporary store.
"""
