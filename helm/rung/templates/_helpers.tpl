{{/* Short enough for the suffixes that this chart and a StatefulSet add. */}}
{{- define "rung.name" -}}
{{- contains "rung" .Release.Name | ternary .Release.Name (print .Release.Name "-rung") | trunc 52 | trimSuffix "-" }}
{{- end }}

{{- define "rung.selector" -}}
app.kubernetes.io/name: rung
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
