"""Reads the files that users give, and writes those that they ask for."""
