{{- if .Values.backup.enabled }}
{{- $backup := .Values.backup }}
{{- $name := print (include "rung.name" . | trunc 45 | trimSuffix "-") "-backup" }}
apiVersion: batch/v1
kind: CronJob
metadata:
  name: {{ $name }}
  labels: {{- include "rung.labels" . | nindent 4 }}
spec:
  schedule: {{ quote $backup.schedule }}
  concurrencyPolicy: Forbid
  jobTemplate:
    spec:
      backoffLimit: 3
      # A job that hangs would keep every later one from starting.
      activeDeadlineSeconds: 21600
      template:
        metadata:
          labels: {{- include "rung.backupSelector" . | nindent 12 }}
        spec:
          restartPolicy: Never
          automountServiceAccountToken: false
          enableServiceLinks: false
          securityContext: {{- toYaml .Values.podSecurityContext | nindent 12 }}
          containers:
            - name: backup
              image: {{ print .Values.image.repository ":" (.Values.image.tag | default .Chart.AppVersion) | quote }}
              imagePullPolicy: {{ .Values.image.pullPolicy }}
              command: [rung]
              args:
                - --server={{ include "rung.serviceHost" . }}:7400
                - --token-file=/etc/rung/auth/token
                {{- if .Values.tls.secretName }}
                - --tls-ca=/etc/rung/tls/ca.crt
                - --tls-server-name={{ .Values.tls.peerName | default (include "rung.serviceHost" .) }}
                {{- end }}
                {{- if .Values.tls.requireClientCertificate }}
                - --tls-cert=/etc/rung/tls/tls.crt
                - --tls-key=/etc/rung/tls/tls.key
                {{- end }}
                - backup
                - /backups
                - --keep={{ int $backup.keep }}
                - --every={{ $backup.every }}
              terminationMessagePolicy: FallbackToLogsOnError
              resources:
                requests: {cpu: 100m, memory: 64Mi}
                limits: {memory: 256Mi}
              securityContext:
                allowPrivilegeEscalation: false
                readOnlyRootFilesystem: true
                capabilities: {drop: [ALL]}
              volumeMounts:
                - {name: backups, mountPath: /backups}
                - {name: auth, mountPath: /etc/rung/auth, readOnly: true}
                {{- if .Values.tls.secretName }}
                - {name: tls, mountPath: /etc/rung/tls, readOnly: true}
                {{- end }}
          volumes:
            - name: backups
              persistentVolumeClaim: {claimName: {{ $backup.existingClaim | default $name | quote }}}
            - name: auth
              secret:
                secretName: {{ include "rung.tokenSecret" . | quote }}
                items: [{key: {{ quote $backup.tokenKey }}, path: token}]
                defaultMode: 288  # 0440
            {{- if .Values.tls.secretName }}
            - name: tls
              secret:
                secretName: {{ $backup.tlsSecret | default .Values.tls.secretName | quote }}
                {{- if not .Values.tls.requireClientCertificate }}
                items: [{key: ca.crt, path: ca.crt}]
                {{- end }}
                defaultMode: 288
            {{- end }}
          {{- with .Values.image.pullSecrets }}
          imagePullSecrets:
            {{- range . }}
            - name: {{ quote . }}
            {{- end }}
          {{- end }}
          {{- range $field, $value := pick .Values "nodeSelector" "tolerations" }}
          {{- if $value }}
          {{ $field }}: {{ toJson $value }}
          {{- end }}
          {{- end }}
{{- if not $backup.existingClaim }}
---
apiVersion: v1
kind: PersistentVolumeClaim
metadata:
  name: {{ $name }}
  labels: {{- include "rung.labels" . | nindent 4 }}
  annotations:
    helm.sh/resource-policy: keep
spec:
  accessModes: [ReadWriteOnce]
  {{- with $backup.storageClass }}
  storageClassName: {{ quote . }}
  {{- end }}
  resources:
    requests: {storage: {{ quote $backup.size }}}
{{- end }}
{{- end }}
