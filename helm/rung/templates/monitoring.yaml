{{- $labels := include "rung.labels" . | fromYaml }}
{{- if .Values.serviceMonitor.enabled }}
---
apiVersion: monitoring.coreos.com/v1
kind: ServiceMonitor
metadata:
  name: {{ include "rung.name" . }}
  labels: {{- merge (dict) $labels .Values.serviceMonitor.labels | toYaml | nindent 4 }}
spec:
  # Makes the job "rung", which the dashboard and the alerts look for.
  jobLabel: app.kubernetes.io/name
  selector:
    matchLabels: {{- include "rung.selector" . | nindent 6 }}
  endpoints:
    - port: metrics
      interval: {{ .Values.serviceMonitor.interval }}
      relabelings:
        # Unlike its address, a pod's name survives a restart.
        - action: replace
          sourceLabels: [__meta_kubernetes_namespace, __meta_kubernetes_pod_name]
          separator: /
          targetLabel: instance
{{- end }}
{{- if .Values.prometheusRule.enabled }}
---
apiVersion: monitoring.coreos.com/v1
kind: PrometheusRule
metadata:
  name: {{ include "rung.name" . }}
  labels: {{- merge (dict) $labels .Values.prometheusRule.labels | toYaml | nindent 4 }}
spec: {{- .Files.Get "files/alerts.yaml" | nindent 2 }}
{{- end }}
{{- if .Values.dashboard.enabled }}
---
apiVersion: v1
kind: ConfigMap
metadata:
  name: {{ include "rung.name" . }}-dashboard
  labels: {{- merge (dict) $labels .Values.dashboard.labels | toYaml | nindent 4 }}
data:
  rung.json: | {{- .Files.Get "files/dashboard.json" | nindent 4 }}
{{- end }}
