# For docker-compose.yml. Elsewhere, change the target, and leave out `authorization` if there is no token.
global:
  scrape_interval: 15s
  evaluation_interval: 15s

rule_files:
  - alerts.yml

scrape_configs:
  # One `trotline up` reports for the whole cluster, so scrape only one.
  - job_name: trotline
    authorization:
      credentials_file: /run/secrets/token
    static_configs:
      - targets: ["dashboard:8642"]
