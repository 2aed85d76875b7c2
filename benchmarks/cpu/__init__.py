"""The CPU time of a page, beside the peers'."""
