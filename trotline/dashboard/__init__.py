"""The web pages that show a cluster, and steer it."""
