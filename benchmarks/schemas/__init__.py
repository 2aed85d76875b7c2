"""Extraction schemas: running, drafting and repairing them."""
