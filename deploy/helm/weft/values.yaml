# Build it from deploy/Dockerfile, and push it where your cluster can pull it.
image: weft:0.1.0

# A Secret whose key "token" holds the token. If empty, the chart makes one and keeps it on upgrades.
tokenSecret: ""

server:
  storage: 10Gi
  storageClass: ""
  maxGpus: 1048576
  resources:
    requests: {cpu: "1", memory: 2Gi}
    limits: {memory: 2Gi}

workers:
  replicas: 2
  # No run starts until this many are up.
  minimum: 1
  threads: 4
  memory: 8Gi

# Opens the cluster port to this release's pods alone. Members also check each other over TLS.
networkPolicy: true

# Needs the Prometheus Operator.
podMonitor: false
