{{- define "weft.name" -}}
{{ .Release.Name | trunc 40 | trimSuffix "-" }}-weft
{{- end }}

{{- define "weft.labels" -}}
app.kubernetes.io/name: weft
app.kubernetes.io/instance: {{ .Release.Name | quote }}
{{- end }}

{{- define "weft.secret" -}}
{{ .Values.tokenSecret | default (include "weft.name" .) }}
{{- end }}

{{- define "weft.podSecurity" -}}
securityContext: {runAsNonRoot: true, runAsUser: 10001, fsGroup: 10001}
{{- end }}

{{/* What the server's container and a worker's have in common. */}}
{{- define "weft.container" -}}
image: {{ .Values.image | quote }}
env:
  - name: POD_IP
    valueFrom: {fieldRef: {fieldPath: status.podIP}}
  - name: WEFT_TOKEN
    valueFrom: {secretKeyRef: {name: {{ include "weft.secret" . }}, key: token}}
ports:
  - {name: http, containerPort: 8080}
  - {name: cluster, containerPort: 7355}
readinessProbe:
  httpGet: {path: /healthz, port: http}
securityContext:
  allowPrivilegeEscalation: false
  capabilities: {drop: [ALL]}
{{- end }}

{{- define "weft.listen" -}}
- --host=0.0.0.0
- --advertise=$(POD_IP)
- --port=8080
- --cluster-port=7355
{{- end }}
