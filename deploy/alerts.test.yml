# promtool test rules deploy/alerts.test.yml
rule_files: [alerts.yml]
tests:
  - interval: 1m
    input_series:
      - {series: 'up{job="trotline"}', values: "1x4 0x5"}
      - {series: trotline_workers, values: "1x4 0x5"}
      - {series: 'trotline_crawls{state="running"}', values: "1x10"}
      - {series: 'trotline_alerts_total{kind="stalled", grade="page"}', values: "0x4 1x5"}
      - {series: 'trotline_alerts_total{kind="unreachable", grade="note"}', values: "0+1x10"}
      - {series: trotline_webhook_lost_total, values: "0x4 1x5"}
    promql_expr_test:
      - expr: ALERTS
        eval_time: 4m
        exp_samples: []
      - expr: count by (alertname, severity) (ALERTS{alertstate="firing"})
        eval_time: 9m
        exp_samples:
          - {labels: '{alertname="TrotlineDown", severity="page"}', value: 1}
          - {labels: '{alertname="TrotlineNoWorker", severity="page"}', value: 1}
          - {labels: '{alertname="TrotlineAlert", severity="page"}', value: 1}
          - {labels: '{alertname="TrotlineWebhookLosesAlerts", severity="warning"}', value: 1}
