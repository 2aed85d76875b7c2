"""Checks each seed and passes it to its crawl's coordinator, which sends it to its site."""
