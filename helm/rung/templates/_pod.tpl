{{- define "rung.args" -}}
- --listen=0.0.0.0:7400
- --metrics-listen=0.0.0.0:7401
{{- if .Values.redis.enabled }}
- --resp-listen=0.0.0.0:6379
{{- end }}
- --data-dir=/var/lib/rung/{{ .Values.persistence.folder }}
- --token-file=/etc/rung/auth/tokens
{{- if .Values.tls.secretName }}
- --tls-cert=/etc/rung/tls/tls.crt
- --tls-key=/etc/rung/tls/tls.key
{{- end }}
{{- if .Values.tls.requireClientCertificate }}
{{- if not .Values.tls.secretName }}
{{- fail "tls.requireClientCertificate needs tls.secretName, a Secret with tls.crt, tls.key and ca.crt" }}
{{- end }}
- --tls-client-ca=/etc/rung/tls/ca.crt
{{- end }}
- --log-format={{ .Values.log.format }}
- --log-level={{ .Values.log.level }}
{{- range .Values.extraArgs }}
- {{ quote . }}
{{- end }}
{{- end }}

{{- define "rung.container" -}}
name: rungd
image: {{ print .Values.image.repository ":" (.Values.image.tag | default .Chart.AppVersion) | quote }}
imagePullPolicy: {{ .Values.image.pullPolicy }}
args: {{- include "rung.args" . | nindent 2 }}
ports:
  - {name: grpc, containerPort: 7400}
  - {name: metrics, containerPort: 7401}
  {{- if .Values.redis.enabled }}
  - {name: redis, containerPort: 6379}
  {{- end }}
{{- /* The kubelet's gRPC probe cannot speak TLS. The metrics port opens once the data is loaded. */}}
startupProbe:
  httpGet: {path: /healthz, port: metrics}
  periodSeconds: 2
  timeoutSeconds: 2
  failureThreshold: {{ div .Values.recoverySeconds 2 }}
readinessProbe:
  httpGet: {path: /healthz, port: metrics}
  periodSeconds: 10
  timeoutSeconds: 10
{{- /* Patient, because a union of huge sets holds the engine, and a restart costs a recovery. */}}
livenessProbe:
  httpGet: {path: /healthz, port: metrics}
  periodSeconds: 20
  timeoutSeconds: 10
  failureThreshold: 6
terminationMessagePolicy: FallbackToLogsOnError
resources: {{- toYaml .Values.resources | nindent 2 }}
securityContext:
  allowPrivilegeEscalation: false
  readOnlyRootFilesystem: true
  capabilities: {drop: [ALL]}
{{- /* Whole Secrets, with no subPath, so that changes reach the running server. */}}
volumeMounts:
  - {name: data, mountPath: /var/lib/rung}
  - {name: auth, mountPath: /etc/rung/auth, readOnly: true}
  {{- if .Values.tls.secretName }}
  - {name: tls, mountPath: /etc/rung/tls, readOnly: true}
  {{- end }}
  {{- range .Values.extraVolumeMounts }}
  - {{ toJson . }}
  {{- end }}
{{- end }}

{{- define "rung.pod" -}}
metadata:
  labels: {{- merge (include "rung.labels" . | fromYaml) .Values.podLabels | toYaml | nindent 4 }}
  {{- with .Values.podAnnotations }}
  annotations: {{- toYaml . | nindent 4 }}
  {{- end }}
spec:
  automountServiceAccountToken: false
  {{- /* They would be named RUNG_..., as the server's own settings are. */}}
  enableServiceLinks: false
  securityContext: {{- toYaml .Values.podSecurityContext | nindent 4 }}
  containers:
    - {{ include "rung.container" . | indent 6 | trim }}
  volumes:
    - name: auth
      secret: {secretName: {{ include "rung.tokenSecret" . | quote }}, defaultMode: 288}  # 0440
    {{- with .Values.tls.secretName }}
    - name: tls
      secret: {secretName: {{ quote . }}, defaultMode: 288}
    {{- end }}
    {{- range .Values.extraVolumes }}
    - {{ toJson . }}
    {{- end }}
  {{- with .Values.image.pullSecrets }}
  imagePullSecrets:
    {{- range . }}
    - name: {{ quote . }}
    {{- end }}
  {{- end }}
  {{- range $field, $value := pick .Values "priorityClassName" "nodeSelector" "tolerations" "affinity" }}
  {{- if $value }}
  {{ $field }}: {{ toJson $value }}
  {{- end }}
  {{- end }}
{{- end }}
