"""Watches a whole cluster through its topics, for the dashboard, the metrics and the alerts."""
