# "for" is on the wall clock. A run's alerts are silent unless it is running.
groups:
  - name: weft-cluster
    rules:
      - record: weft:running
        expr: max by (instance, run) (weft_run_status{status="running"}) == 1

      - alert: SmallAllReduceSlow
        expr: >
          weft_collective_seconds{op="all-reduce"} > 50e-6
          and weft_collective_size_bytes <= 65536
          and on (instance, run) weft:running
        for: 15s
        labels: {severity: warning}
        annotations:
          summary: "Run {{ $labels.run }}: an all-reduce of at most 64 KiB takes over 50 us"

      - alert: LinksSaturated
        expr: weft_link_utilisation_peak_ratio > 0.8 and on (instance, run) weft:running
        for: 15s
        labels: {severity: warning}
        annotations:
          summary: "Run {{ $labels.run }}: a {{ $labels.tier }} link is over 80% utilised"

      - alert: GpusUnderused
        expr: weft_gpu_busy_ratio < 0.85 and on (instance, run) weft:running
        for: 30s
        labels: {severity: info}
        annotations:
          summary: "Run {{ $labels.run }}: the GPUs are under 85% busy"

      - alert: GpusOverheated
        expr: weft_temperature_celsius > 90 and on (instance, run) weft:running
        labels: {severity: critical}
        annotations:
          summary: "Run {{ $labels.run }}: a rack is over 90 degrees Celsius"

      # Healthy congestion pauses a port for microseconds. A storm or deadlock never lets it go.
      - alert: PauseStorm
        expr: sum by (instance, run) (weft_stopped_ports) > 0 and on (instance, run) weft:running
        for: 10s
        labels: {severity: critical}
        annotations:
          summary: "Run {{ $labels.run }}: {{ $value }} ports are held back for good"

  - name: weft-engine
    rules:
      - alert: WorkerLost
        expr: increase(weft_workers_lost_total[5m]) > 0
        labels: {severity: warning}
        annotations:
          summary: "The server at {{ $labels.instance }} has lost a worker"

      - alert: ServerDown
        expr: up{job="weft-server"} == 0
        for: 30s
        labels: {severity: critical}
        annotations:
          summary: "The server at {{ $labels.instance }} does not answer"
