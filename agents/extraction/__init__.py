"""Runs extraction schemas on pages, and induces them from examples."""
