{{- define "rung.args" -}}
{{- $any := .Values.ipv6 | ternary "[::]" "0.0.0.0" -}}
- --listen={{ $any }}:7400
- --metrics-listen={{ $any }}:7401
{{- if .Values.http.enabled }}
- --http-listen={{ $any }}:7402
{{- with .Values.http.hosts }}
- {{ join "," . | print "--http-hosts=" | quote }}
{{- end }}
{{- end }}
{{- if .Values.redis.enabled }}
- --resp-listen={{ $any }}:6379
{{- end }}
{{- if include "rung.postgresSecret" . }}
{{ include "rung.clusterArgs" . }}
{{- else }}
- --data-dir=/var/lib/rung/{{ .Values.persistence.folder }}
{{- end }}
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
{{- $cluster := include "rung.postgresSecret" . -}}
name: rungd
image: {{ print .Values.image.repository ":" (.Values.image.tag | default .Chart.AppVersion) | quote }}
imagePullPolicy: {{ .Values.image.pullPolicy }}
args: {{- include "rung.args" . | nindent 2 }}
{{- if $cluster }}
env: {{- include "rung.clusterEnv" . | nindent 2 }}
{{- /* Keeps serving until the Service has stopped sending it new connections. */}}
lifecycle:
  preStop:
    exec: {command: [sleep, "5"]}
{{- end }}
ports:
  - {name: grpc, containerPort: 7400}
  - {name: metrics, containerPort: 7401}
  {{- if .Values.http.enabled }}
  - {name: http, containerPort: 7402}
  {{- end }}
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
  {{- if not $cluster }}
  - {name: data, mountPath: /var/lib/rung}
  {{- end }}
  {{- if .Values.postgres.caSecret }}
  - {name: postgres-ca, mountPath: /etc/rung/postgres, readOnly: true}
  {{- end }}
  - {name: auth, mountPath: /etc/rung/auth, readOnly: true}
  {{- if .Values.tls.secretName }}
  - {name: tls, mountPath: /etc/rung/tls, readOnly: true}
  {{- end }}
  {{- range .Values.extraVolumeMounts }}
  - {{ toJson . }}
  {{- end }}
{{- end }}

{{- define "rung.pod" -}}
{{- $annotations := deepCopy (.Values.podAnnotations | default dict) }}
{{- with .Values.postgres.connection }}
{{- $_ := set $annotations "checksum/postgres" (sha256sum .) }}
{{- end }}
{{- $placement := pick .Values "priorityClassName" "nodeSelector" "tolerations" "affinity" | deepCopy }}
{{- if include "rung.postgresSecret" . }}
{{- $_ := set $placement "affinity" (include "rung.clusterAffinity" . | fromYaml) }}
{{- end -}}
metadata:
  labels: {{- merge (include "rung.labels" . | fromYaml) .Values.podLabels | toYaml | nindent 4 }}
  {{- with $annotations }}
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
    {{- with .Values.postgres.caSecret }}
    - name: postgres-ca
      secret: {secretName: {{ quote . }}, items: [{key: ca.crt, path: ca.crt}]}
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
  {{- range $field, $value := $placement }}
  {{- if $value }}
  {{ $field }}: {{ toJson $value }}
  {{- end }}
  {{- end }}
{{- end }}
