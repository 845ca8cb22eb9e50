{{- if .Values.podMonitor }}
apiVersion: monitoring.coreos.com/v1
kind: PodMonitor
metadata:
  name: {{ include "weft.name" . }}
  labels: {{- include "weft.labels" . | nindent 4 }}
spec:
  selector:
    matchLabels: {{- include "weft.labels" . | nindent 6 }}
  podMetricsEndpoints:
    - port: http
      interval: 2s
      authorization:
        credentials: {name: {{ include "weft.secret" . }}, key: token}
      # The alert rules know the server by this job.
      relabelings:
        - {sourceLabels: [__meta_kubernetes_pod_container_name], targetLabel: job, replacement: weft-$1}
{{- end }}
