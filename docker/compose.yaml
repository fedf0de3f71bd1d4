# Rung with Prometheus and Grafana, for one machine. Nothing here asks for a password, so every port
# is published on loopback only.
#
#   docker compose -f docker/compose.yaml --profile demo up --build
name: rung

x-rung: &rung
  build:
    context: ..
    dockerfile: docker/Dockerfile
  read_only: true
  cap_drop: [ALL]
  security_opt: ["no-new-privileges:true"]

services:
  rung:
    <<: *rung
    environment:
      RUNG_INSECURE: "true"
      RUNG_RESP_LISTEN: 0.0.0.0:6379
    ports:
      - 127.0.0.1:7400:7400
      - 127.0.0.1:7401:7401
      # Not 6379, which a Redis on this machine may have.
      - 127.0.0.1:7379:6379
    volumes:
      - rung:/var/lib/rung
    restart: unless-stopped

  prometheus:
    image: prom/prometheus:v3.5.0
    ports:
      - 127.0.0.1:9090:9090
    volumes:
      - ./prometheus.yaml:/etc/prometheus/prometheus.yml:ro
      - ../helm/rung/files/alerts.yaml:/etc/prometheus/alerts.yaml:ro
      - prometheus:/prometheus
    restart: unless-stopped

  grafana:
    image: grafana/grafana:12.1.1
    environment:
      GF_ANALYTICS_REPORTING_ENABLED: "false"
      GF_AUTH_ANONYMOUS_ENABLED: "true"
      GF_AUTH_DISABLE_LOGIN_FORM: "true"
      GF_AUTH_BASIC_ENABLED: "false"
      GF_DASHBOARDS_DEFAULT_HOME_DASHBOARD_PATH: /etc/grafana/dashboards/rung.json
    ports:
      - 127.0.0.1:3000:3000
    volumes:
      - ./grafana/datasources.yaml:/etc/grafana/provisioning/datasources/rung.yaml:ro
      - ./grafana/dashboards.yaml:/etc/grafana/provisioning/dashboards/rung.yaml:ro
      - ../helm/rung/files/dashboard.json:/etc/grafana/dashboards/rung.json:ro
    depends_on: [prometheus]
    restart: unless-stopped

  demo:
    <<: *rung
    profiles: [demo]
    entrypoint: [/demo-load]
    init: true
    environment:
      RUNG_SERVER: rung:7400
    volumes:
      - ./demo-load:/demo-load:ro
    healthcheck:
      disable: true
    depends_on:
      rung:
        condition: service_healthy
    restart: on-failure

volumes:
  rung:
  prometheus:
