"""Holds each crawl's definition, budget and end, across partitions."""
