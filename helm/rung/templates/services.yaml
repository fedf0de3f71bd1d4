apiVersion: v1
kind: Service
metadata:
  name: {{ include "rung.name" . }}
  labels: {{- include "rung.labels" . | nindent 4 }}
  {{- with .Values.service.annotations }}
  annotations: {{- toYaml . | nindent 4 }}
  {{- end }}
spec:
  type: {{ .Values.service.type }}
  selector: {{- include "rung.selector" . | nindent 4 }}
  ports:
    - {name: grpc, port: 7400, targetPort: grpc}
    {{- if .Values.http.enabled }}
    - {name: {{ .Values.tls.secretName | empty | ternary "http" "https" }}, port: 7402, targetPort: http}
    {{- end }}
    {{- if .Values.redis.enabled }}
    - {name: redis, port: 6379, targetPort: redis}
    {{- end }}
---
# Names each pod, and keeps the metrics port off a Service that may be public.
apiVersion: v1
kind: Service
metadata:
  name: {{ include "rung.name" . }}-pods
  labels: {{- include "rung.labels" . | nindent 4 }}
spec:
  clusterIP: None
  publishNotReadyAddresses: true
  selector: {{- include "rung.selector" . | nindent 4 }}
  ports:
    - {name: metrics, port: 7401, targetPort: metrics}
