"""Builds the reader's model from labelled pages. It is not part of the installed package."""
