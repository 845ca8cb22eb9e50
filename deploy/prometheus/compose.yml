# Prometheus beside a server that has a token. The server lists its workers.
global:
  scrape_interval: 1s
  evaluation_interval: 5s

rule_files: [alerts.yml]

scrape_configs:
  - job_name: weft-server
    authorization: &token
      credentials_file: /run/secrets/token
    static_configs:
      - targets: ["server:8080"]
  - job_name: weft-workers
    authorization: *token
    http_sd_configs:
      - url: http://server:8080/api/targets
        refresh_interval: 5s
        authorization: *token
