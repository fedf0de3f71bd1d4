global:
  scrape_interval: 5s
  evaluation_interval: 5s

rule_files: [alerts.yaml]

scrape_configs:
  # The dashboard and the alerts look for this job name.
  - job_name: rung
    static_configs:
      - targets: ["rung:7401"]
