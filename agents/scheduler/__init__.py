"""Decides, for the sites of one partition, which URL to ask for and when."""
