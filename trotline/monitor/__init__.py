"""Watches a whole pipeline through its topics, for the dashboard, the metrics and the alerts.

- `monitor.py` polls the topics, and keeps the latest figures. Start there.
- `samples.py` keeps a day's history of those figures, and turns it into the points of charts.
- `site_status.py` keeps each site's latest status.
- `history_file.py` saves the history of both in the home.
- `metrics.py` gives the figures to Prometheus.
- `alert_rules.py` raises the alerts that concern a whole crawl or pipeline.
- `webhook.py` queues alerts for the operator, with the advice in `runbook.py`. `webhook_client.py` posts
  each, in one of the shapes of `webhook_formats.py`.
"""
