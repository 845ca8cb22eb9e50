apiVersion: 1
providers:
  - name: Weft
    folder: Weft
    type: file
    options:
      path: ${WEFT_DASHBOARDS}
