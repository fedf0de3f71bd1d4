# Turns on every optional part of the chart, for scripts/lint.
image: {pullSecrets: [registry]}
persistence: {storageClass: fast}
tls: {secretName: rung-tls, requireClientCertificate: true}
http: {enabled: true, hosts: [rung.example.com, "rung.example.com:8443"]}
backup: {enabled: true, storageClass: slow}
redis: {enabled: true}
service: {annotations: {team: games}}
serviceMonitor: {enabled: true, labels: {release: monitoring}}
prometheusRule: {enabled: true, labels: {release: monitoring}}
dashboard: {enabled: true}
networkPolicy: {enabled: true}
extraArgs: [--max-connections=2000]
extraVolumes: [{name: backups, emptyDir: {}}]
extraVolumeMounts: [{name: backups, mountPath: /backups}]
podAnnotations: {team: games}
podLabels: {team: games}
priorityClassName: high
nodeSelector: {disk: ssd}
tolerations: [{key: dedicated, operator: Exists}]
affinity:
  nodeAffinity:
    preferredDuringSchedulingIgnoredDuringExecution:
      - {weight: 1, preference: {matchExpressions: [{key: disk, operator: Exists}]}}
