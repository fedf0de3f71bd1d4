{{- if include "rung.postgresSecret" . }}
apiVersion: apps/v1
kind: Deployment
metadata:
  name: {{ include "rung.name" . }}
  labels: {{- include "rung.labels" . | nindent 4 }}
spec:
  replicas: {{ include "rung.replicas" . }}
  # An old pod stops only once a new one has caught up.
  strategy:
    type: RollingUpdate
    rollingUpdate: {maxSurge: 1, maxUnavailable: 0}
  minReadySeconds: 5
  progressDeadlineSeconds: {{ add .Values.recoverySeconds 600 }}
  selector:
    matchLabels: {{- include "rung.selector" . | nindent 6 }}
  template: {{- include "rung.pod" . | nindent 4 }}
---
# Resolves to every ready node. An ordinary Service balances connections, not calls, so it would
# leave all of a client's replica reads on one node.
apiVersion: v1
kind: Service
metadata:
  name: {{ include "rung.name" . }}-replicas
  labels: {{- include "rung.labels" . | nindent 4 }}
spec:
  clusterIP: None
  selector: {{- include "rung.selector" . | nindent 4 }}
  ports:
    - {name: grpc, port: 7400, targetPort: grpc}
---
apiVersion: policy/v1
kind: PodDisruptionBudget
metadata:
  name: {{ include "rung.name" . }}
  labels: {{- include "rung.labels" . | nindent 4 }}
spec:
  maxUnavailable: 1
  selector:
    matchLabels: {{- include "rung.selector" . | nindent 6 }}
{{- end }}
{{- with .Values.postgres.connection }}
---
apiVersion: v1
kind: Secret
metadata:
  name: {{ include "rung.postgresSecret" $ }}
  labels: {{- include "rung.labels" $ | nindent 4 }}
data:
  {{ quote $.Values.postgres.secretKey }}: {{ b64enc . }}
{{- end }}
