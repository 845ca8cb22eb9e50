# WEFT_TOKEN=a-secret docker compose -f deploy/compose.yaml up --build
name: weft

x-weft: &weft
  image: weft
  pull_policy: never
  restart: unless-stopped
  environment:
    WEFT_TOKEN: ${WEFT_TOKEN:?set WEFT_TOKEN to a secret of your choice}
    JDK_JAVA_OPTIONS: -Xmx${WEFT_HEAP:-4g}

services:
  server:
    <<: *weft
    build:
      context: ..
      dockerfile: deploy/Dockerfile
    command: [serve, --host, 0.0.0.0, --data, /data, --min-workers, "1"]
    ports: ["127.0.0.1:8080:8080"]
    volumes: ["runs:/data"]

  worker:
    <<: *weft
    command: [worker, --join, "server:8080"]
    depends_on: [server]
    deploy:
      replicas: ${WEFT_WORKERS:-2}

  prometheus:
    image: prom/prometheus:v2.53.0
    ports: ["127.0.0.1:9090:9090"]
    # Prometheus runs as nobody.
    secrets: [{ source: token, uid: "65534", gid: "65534", mode: 0440 }]
    volumes:
      - ./prometheus/compose.yml:/etc/prometheus/prometheus.yml:ro
      - ./prometheus/alerts.yml:/etc/prometheus/alerts.yml:ro

  grafana:
    image: grafana/grafana:11.1.0
    ports: ["127.0.0.1:3000:3000"]
    environment:
      GF_AUTH_ANONYMOUS_ENABLED: "true"
      GF_SECURITY_ADMIN_PASSWORD: ${WEFT_TOKEN}
      GF_DASHBOARDS_DEFAULT_HOME_DASHBOARD_PATH: /etc/weft/dashboards/overview.json
      GF_DASHBOARDS_MIN_REFRESH_INTERVAL: 2s
      WEFT_DASHBOARDS: /etc/weft/dashboards
      WEFT_PROMETHEUS: http://prometheus:9090
    volumes:
      - ../grafana/provisioning:/etc/grafana/provisioning:ro
      - ../grafana/dashboards:/etc/weft/dashboards:ro

secrets:
  token:
    environment: WEFT_TOKEN

volumes:
  runs:
