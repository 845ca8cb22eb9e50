apiVersion: 1
datasources:
  - name: Prometheus
    uid: weft-prometheus
    type: prometheus
    access: proxy
    url: ${WEFT_PROMETHEUS}
    isDefault: true
    jsonData:
      timeInterval: 1s
