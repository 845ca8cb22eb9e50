apiVersion: apps/v1
kind: Deployment
metadata:
  name: {{ include "weft.name" . }}-worker
  labels: {{- include "weft.labels" . | nindent 4 }}
spec:
  replicas: {{ int .Values.workers.replicas }}
  selector:
    matchLabels: {{- include "weft.labels" . | nindent 6 }}
      app.kubernetes.io/component: worker
  template:
    metadata:
      labels: {{- include "weft.labels" . | nindent 8 }}
        app.kubernetes.io/component: worker
    spec:
      serviceAccountName: {{ include "weft.name" . }}
      {{- include "weft.podSecurity" . | nindent 6 }}
      containers:
        - name: worker
          {{- include "weft.container" . | nindent 10 }}
          args:
            - worker
            - --join=kubernetes:{{ .Release.Name }}
            - --threads={{ int .Values.workers.threads }}
            {{- include "weft.listen" . | nindent 12 }}
          resources:
            requests: {cpu: {{ .Values.workers.threads | quote }}, memory: {{ .Values.workers.memory }}}
            limits: {memory: {{ .Values.workers.memory }}}
