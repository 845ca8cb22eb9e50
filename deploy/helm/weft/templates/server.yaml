apiVersion: apps/v1
kind: StatefulSet
metadata:
  name: {{ include "weft.name" . }}-server
  labels: {{- include "weft.labels" . | nindent 4 }}
spec:
  serviceName: {{ include "weft.name" . }}
  replicas: 1
  selector:
    matchLabels: {{- include "weft.labels" . | nindent 6 }}
      app.kubernetes.io/component: server
  template:
    metadata:
      labels: {{- include "weft.labels" . | nindent 8 }}
        app.kubernetes.io/component: server
    spec:
      automountServiceAccountToken: false
      {{- include "weft.podSecurity" . | nindent 6 }}
      containers:
        - name: server
          {{- include "weft.container" . | nindent 10 }}
          args:
            - serve
            - --data=/data
            - --min-workers={{ int .Values.workers.minimum }}
            - --max-gpus={{ int .Values.server.maxGpus }}
            {{- include "weft.listen" . | nindent 12 }}
          resources: {{- toYaml .Values.server.resources | nindent 12 }}
          volumeMounts:
            - {name: data, mountPath: /data}
  volumeClaimTemplates:
    - metadata:
        name: data
      spec:
        accessModes: [ReadWriteOnce]
        {{- with .Values.server.storageClass }}
        storageClassName: {{ . | quote }}
        {{- end }}
        resources:
          requests:
            storage: {{ .Values.server.storage }}
---
apiVersion: v1
kind: Service
metadata:
  name: {{ include "weft.name" . }}
  labels: {{- include "weft.labels" . | nindent 4 }}
spec:
  selector: {{- include "weft.labels" . | nindent 4 }}
    app.kubernetes.io/component: server
  ports:
    - {name: http, port: 8080, targetPort: http}
