apiVersion: 1
providers:
  - name: Rung
    type: file
    options:
      path: /etc/grafana/dashboards
