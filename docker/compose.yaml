# Rung with Prometheus and Grafana, for one machine. Nothing here asks for a password, so every port
# is published on loopback only.
#
#   docker compose -f docker/compose.yaml --profile demo up --build
#
# The console is at http://localhost:7402. The profile "cluster" adds three nodes on PostgreSQL,
# behind ports 7500 and 7502.
name: rung

x-rung: &rung
  build:
    context: ..
    dockerfile: docker/Dockerfile
  read_only: true
  cap_drop: [ALL]
  security_opt: ["no-new-privileges:true"]

x-node: &node
  <<: *rung
  profiles: [cluster]
  environment:
    RUNG_INSECURE: "true"
    RUNG_HTTP_LISTEN: 0.0.0.0:7402
    RUNG_HTTP_HOSTS: balancer
    RUNG_POSTGRES: host=/var/run/postgresql user=postgres
  volumes:
    - postgres-socket:/var/run/postgresql
  depends_on:
    postgres:
      condition: service_healthy
  restart: unless-stopped

services:
  rung:
    <<: *rung
    environment:
      RUNG_INSECURE: "true"
      RUNG_HTTP_LISTEN: 0.0.0.0:7402
      RUNG_HTTP_HOSTS: rung
      RUNG_RESP_LISTEN: 0.0.0.0:6379
    ports:
      - 127.0.0.1:7400:7400
      - 127.0.0.1:7401:7401
      - 127.0.0.1:7402:7402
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
    entrypoint: [rung, demo]
    init: true
    environment:
      RUNG_SERVER: rung:7400
    healthcheck:
      disable: true
    depends_on:
      rung:
        condition: service_healthy
    restart: on-failure

  # It trusts every client, so it has no network: the nodes reach it through its socket.
  postgres:
    image: postgres:15
    profiles: [cluster]
    network_mode: none
    environment:
      POSTGRES_HOST_AUTH_METHOD: trust
    volumes:
      - postgres:/var/lib/postgresql/data
      - postgres-socket:/var/run/postgresql
    healthcheck:
      # Over TCP, which the temporary server of the first start does not answer.
      test: [CMD, pg_isready, --host, 127.0.0.1, --username, postgres]
      interval: 2s
      start_period: 1m
    restart: unless-stopped

  node1:
    <<: *node
    command: [--advertise, "node1:7400"]
  node2:
    <<: *node
    command: [--advertise, "node2:7400"]
  node3:
    <<: *node
    command: [--advertise, "node3:7400"]

  balancer:
    image: haproxy:3.2
    profiles: [cluster]
    read_only: true
    cap_drop: [ALL]
    security_opt: ["no-new-privileges:true"]
    ports:
      - 127.0.0.1:7500:7400
      - 127.0.0.1:7502:7402
    volumes:
      - ./haproxy.cfg:/usr/local/etc/haproxy/haproxy.cfg:ro
    depends_on: [node1, node2, node3]
    restart: unless-stopped

volumes:
  rung:
  postgres:
  postgres-socket:
  prometheus:
