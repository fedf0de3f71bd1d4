# No image is published: build docker/Dockerfile, and push it where the cluster can pull it.
image:
  repository: rung
  tag: ""  # Empty: the chart's appVersion.
  pullPolicy: IfNotPresent
  pullSecrets: []  # Names of Secrets.

# Null: 1 on the embedded log, which allows no more, and 3 with PostgreSQL. 0 stops Rung and keeps
# its data.
replicas: null

# With either a Secret or a connection, the pods form a cluster on PostgreSQL and have no volume.
postgres:
  existingSecret: ""  # Holds a libpq connection string, as CloudNativePG's NAME-app does.
  secretKey: uri
  connection: ""  # The chart makes the Secret, and Helm keeps a copy with the release.
  # A Secret whose ca.crt vouches for the database. It makes verify-full the default sslmode.
  caSecret: ""
  allowDataLoss: false  # Accept a database that can lose commits in its own failover.

# Set this where a pod's first address is IPv6.
ipv6: false

# Rung refuses writes that grow its data at 75% of the memory limit, or less under 1Gi.
resources:
  requests:
    cpu: 500m
    memory: 1Gi
  limits:
    memory: 1Gi

# For the embedded log only.
persistence:
  # Allow three times the memory limit, and 1Gi for history. Kubernetes refuses a later change of size
  # or class here; to grow the volume, edit its PersistentVolumeClaim.
  size: 8Gi
  storageClass: ""  # Empty: the cluster's default.
  folder: rung-data  # Within the volume. Name a new one to restore a backup into.

# A CronJob that saves backups to a volume of their own, which outlives the release.
backup:
  enabled: false
  schedule: "17 3 * * *"
  every: 24h  # The longest gap in that schedule. RungBackupOverdue goes by it.
  keep: 7
  existingClaim: ""  # Empty: the chart makes one.
  size: 8Gi  # Allow the memory limit for each backup, and for one more.
  storageClass: ""
  tokenKey: admin  # The key in the tokens' Secret that holds an admin's secret alone.
  # With tls.secretName: a Secret whose ca.crt vouches for the server, and which has a client's
  # tls.crt and tls.key if those are required. Empty: that same Secret.
  tlsSecret: ""

# How long loading the data may take before Kubernetes starts the server again.
recoverySeconds: 1800

auth:
  # A Secret whose key `tokens` is a token file. Empty: the chart makes one, once, with a token for
  # each role. Tools that only render the chart, such as Argo CD, must name their own.
  existingSecret: ""

tls:
  # A Secret with tls.crt and tls.key, such as cert-manager writes. Empty: no TLS.
  secretName: ""
  # Accept only clients with a certificate signed by that Secret's ca.crt.
  requireClientCertificate: false
  # With PostgreSQL, a node expects this name in the others' certificate, and this file to vouch for
  # it. With requireClientCertificate, the certificate must also be valid for a client.
  peerName: ""  # Empty: SERVICE.NAMESPACE.svc.
  peerCa: /etc/rung/tls/ca.crt  # The Secret's ca.crt.

# Serve the console and the HTTP API too, on port 7402, with the same tokens and TLS.
http:
  enabled: false
  hosts: []  # The names that browsers use, if a proxy in between changes the Host header.

# Serve the Redis protocol too, on port 6379.
redis:
  enabled: false

service:
  type: ClusterIP
  annotations: {}

log:
  format: json
  level: info

# These two need the Prometheus Operator. The rules cover every release, so enable them in one.
serviceMonitor:
  enabled: false
  interval: 15s
  labels: {}
prometheusRule:
  enabled: false
  labels: {}

# A ConfigMap for Grafana's dashboard sidecar.
dashboard:
  enabled: false
  labels:
    grafana_dashboard: "1"

networkPolicy:
  enabled: false
  # NetworkPolicy peers that may reach the gRPC, HTTP and Redis ports, and the metrics port. An empty
  # list admits nobody. The metrics port asks for no token: narrow `scrapers` to your Prometheus.
  # The nodes of a cluster always reach each other.
  clients:
    - podSelector: {}
  scrapers:
    - namespaceSelector: {}

# Set the ids to null where the platform assigns them, as OpenShift does.
podSecurityContext:
  runAsNonRoot: true
  runAsUser: 10001
  runAsGroup: 10001
  fsGroup: 10001
  fsGroupChangePolicy: OnRootMismatch
  seccompProfile:
    type: RuntimeDefault

extraArgs: []  # More flags for rungd, such as --max-connections=20000.
extraVolumes: []
extraVolumeMounts: []
podAnnotations: {}
podLabels: {}
priorityClassName: ""
nodeSelector: {}
tolerations: []
affinity: {}  # Without a podAntiAffinity here, the nodes of a cluster prefer different machines.
