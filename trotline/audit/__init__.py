"""Answers about the past, from the topics alone: no request to the web, and no worker's state."""
