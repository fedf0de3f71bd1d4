# A cluster on PostgreSQL with its optional parts, for scripts/lint.
postgres: {connection: "host=db dbname=rung user=rung", caSecret: db-ca, allowDataLoss: true}
ipv6: true
serviceMonitor: {enabled: true}
tls: {secretName: rung-tls, requireClientCertificate: true}
http: {enabled: true}
redis: {enabled: true}
networkPolicy: {enabled: true, clients: []}
affinity:
  nodeAffinity:
    preferredDuringSchedulingIgnoredDuringExecution:
      - {weight: 1, preference: {matchExpressions: [{key: memory, operator: Exists}]}}
