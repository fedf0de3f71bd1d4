{{/* Short enough for the suffixes that this chart and a StatefulSet add. */}}
{{- define "rung.name" -}}
{{- contains "rung" .Release.Name | ternary .Release.Name (print .Release.Name "-rung") | trunc 52 | trimSuffix "-" }}
{{- end }}

{{- define "rung.selector" -}}
app.kubernetes.io/name: rung
app.kubernetes.io/instance: {{ .Release.Name | quote }}
{{- end }}

{{/* Not the server's labels, or the Service would send calls to a backup's pod. */}}
{{- define "rung.backupSelector" -}}
app.kubernetes.io/name: rung-backup
app.kubernetes.io/instance: {{ .Release.Name | quote }}
{{- end }}

{{- define "rung.labels" -}}
{{ include "rung.selector" . }}
app.kubernetes.io/version: {{ .Chart.AppVersion | quote }}
app.kubernetes.io/managed-by: {{ .Release.Service }}
{{- end }}

{{- define "rung.tokenSecret" -}}
{{- .Values.auth.existingSecret | default (print (include "rung.name" .) "-tokens") }}
{{- end }}

{{/* The Secret with the connection string. Empty on the embedded log, so it also tells the mode. */}}
{{- define "rung.postgresSecret" -}}
{{- with .Values.postgres }}
{{- if and .existingSecret .connection }}
{{- fail "set postgres.existingSecret or postgres.connection, not both" }}
{{- else if .connection }}
{{- include "rung.name" $ }}-postgres
{{- else if .existingSecret }}
{{- .existingSecret }}
{{- else if or .caSecret .allowDataLoss }}
{{- fail "the other postgres values need postgres.existingSecret or postgres.connection" }}
{{- end }}
{{- end }}
{{- end }}

{{- define "rung.replicas" -}}
{{- if kindIs "invalid" .Values.replicas }}
{{- include "rung.postgresSecret" . | empty | ternary 1 3 }}
{{- else }}
{{- .Values.replicas }}
{{- end }}
{{- end }}

{{- define "rung.serviceHost" -}}
{{ include "rung.name" . }}.{{ .Release.Namespace }}.svc
{{- end }}
