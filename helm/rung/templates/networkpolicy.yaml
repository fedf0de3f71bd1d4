{{- if .Values.networkPolicy.enabled }}
apiVersion: networking.k8s.io/v1
kind: NetworkPolicy
metadata:
  name: {{ include "rung.name" . }}
  labels: {{- include "rung.labels" . | nindent 4 }}
spec:
  podSelector:
    matchLabels: {{- include "rung.selector" . | nindent 6 }}
  policyTypes: [Ingress]
  {{- /* A rule with no peers would admit everyone, so it is left out. */}}
  ingress:
    {{- if include "rung.postgresSecret" . }}
    - from:
        - podSelector:
            matchLabels: {{- include "rung.selector" . | nindent 14 }}
      ports: [{port: grpc}]
    {{- end }}
    {{- if .Values.backup.enabled }}
    - from:
        - podSelector:
            matchLabels: {{- include "rung.backupSelector" . | nindent 14 }}
      ports: [{port: grpc}]
    {{- end }}
    {{- with .Values.networkPolicy.clients }}
    - from: {{ toJson . }}
      ports: [{port: grpc}, {port: http}, {port: redis}]
    {{- end }}
    {{- with .Values.networkPolicy.scrapers }}
    - from: {{ toJson . }}
      ports: [{port: metrics}]
    {{- end }}
{{- end }}
