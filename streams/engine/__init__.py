"""Faust and aiokafka, changed so that they lose nothing. This is where their private APIs are used.

Stock Faust commits an offset when a send has failed, when an agent has raised, or when the changelog is
not yet flushed; it drops what it fetched during recovery; and it writes RocksDB before Kafka.
"""
