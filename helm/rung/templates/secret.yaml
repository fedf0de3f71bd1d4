{{- if not .Values.auth.existingSecret }}
{{- $name := include "rung.tokenSecret" . }}
apiVersion: v1
kind: Secret
metadata:
  name: {{ $name }}
  labels: {{- include "rung.labels" . | nindent 4 }}
  annotations:
    # It outlives the release, as the data does.
    helm.sh/resource-policy: keep
data:
  {{- with lookup "v1" "Secret" .Release.Namespace $name }}
  {{- toYaml .data | nindent 2 }}
  {{- else }}
  {{- $file := "" }}
  {{- range $role := list "read" "write" "operator" "admin" }}
  {{- $secret := randAlphaNum 40 }}
  {{- $file = printf "%s%s %s %s\n" $file $role $role $secret }}
  {{ $role }}: {{ b64enc $secret }}
  {{- end }}
  tokens: {{ b64enc $file }}
  {{- end }}
{{- end }}
