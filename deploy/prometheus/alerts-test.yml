# promtool test rules alerts-test.yml
# Run 1 crosses each threshold, run 2 stays just inside it, and run 3 crosses it but is over.
rule_files: [alerts.yml]
evaluation_interval: 5s

tests:
  - interval: 5s
    input_series:
      - {series: 'weft_run_status{run="1",status="running"}', values: 1x24}
      - {series: 'weft_run_status{run="2",status="running"}', values: 1x24}
      - {series: 'weft_run_status{run="3",status="running"}', values: 0x24}
      - {series: 'weft_run_status{run="4",status="running"}', values: 1x24}
      - {series: 'weft_collective_seconds{run="1",op="all-reduce"}', values: 0.000051x24}
      - {series: 'weft_collective_seconds{run="2",op="all-reduce"}', values: 0.000049x24}
      - {series: 'weft_collective_seconds{run="4",op="all-reduce"}', values: 0.004x24}
      - {series: 'weft_collective_size_bytes{run="1",op="all-reduce"}', values: 1024x24}
      - {series: 'weft_collective_size_bytes{run="2",op="all-reduce"}', values: 1024x24}
      - {series: 'weft_collective_size_bytes{run="4",op="all-reduce"}', values: 1073741824x24}
      - {series: 'weft_link_utilisation_peak_ratio{run="1",tier="leaf-spine"}', values: 0.81x24}
      - {series: 'weft_link_utilisation_peak_ratio{run="2",tier="leaf-spine"}', values: 0.79x24}
      - {series: 'weft_link_utilisation_peak_ratio{run="3",tier="leaf-spine"}', values: 1x24}
      - {series: 'weft_gpu_busy_ratio{run="1"}', values: 0.84x24}
      - {series: 'weft_gpu_busy_ratio{run="2"}', values: 0.86x24}
      - {series: 'weft_gpu_busy_ratio{run="3"}', values: 0.1x24}
      - {series: 'weft_temperature_celsius{run="1"}', values: 91x24}
      - {series: 'weft_temperature_celsius{run="2"}', values: 89x24}
      - {series: 'weft_stopped_ports{run="1",tier="gpu-leaf"}', values: 3x24}
      - {series: 'weft_stopped_ports{run="1",tier="leaf-spine"}', values: 9x24}
      - {series: 'weft_stopped_ports{run="2",tier="gpu-leaf"}', values: 0x11 5 0x11}
    alert_rule_test:
      - {alertname: SmallAllReduceSlow, eval_time: 10s, exp_alerts: []}
      - alertname: SmallAllReduceSlow
        eval_time: 1m
        exp_alerts:
          - exp_labels: {run: "1", op: all-reduce, severity: warning}
            exp_annotations: {summary: "Run 1: an all-reduce of at most 64 KiB takes over 50 us"}
      - alertname: LinksSaturated
        eval_time: 1m
        exp_alerts:
          - exp_labels: {run: "1", tier: leaf-spine, severity: warning}
            exp_annotations: {summary: "Run 1: a leaf-spine link is over 80% utilised"}
      - alertname: GpusUnderused
        eval_time: 1m
        exp_alerts:
          - exp_labels: {run: "1", severity: info}
            exp_annotations: {summary: "Run 1: the GPUs are under 85% busy"}
      - alertname: GpusOverheated
        eval_time: 1m
        exp_alerts:
          - exp_labels: {run: "1", severity: critical}
            exp_annotations: {summary: "Run 1: a rack is over 90 degrees Celsius"}
      - alertname: PauseStorm
        eval_time: 1m
        exp_alerts:
          - exp_labels: {run: "1", severity: critical}
            exp_annotations: {summary: "Run 1: 12 ports are held back for good"}

  - interval: 1m
    input_series:
      - {series: 'weft_workers_lost_total{instance="head"}', values: 0 0 1x10}
      - {series: 'up{job="weft-server",instance="head"}', values: 1x8 0x3}
    alert_rule_test:
      - {alertname: WorkerLost, eval_time: 1m, exp_alerts: []}
      - alertname: WorkerLost
        eval_time: 3m
        exp_alerts:
          - exp_labels: {instance: head, severity: warning}
            exp_annotations: {summary: The server at head has lost a worker}
      - {alertname: WorkerLost, eval_time: 9m, exp_alerts: []}
      - {alertname: ServerDown, eval_time: 8m, exp_alerts: []}
      - alertname: ServerDown
        eval_time: 10m
        exp_alerts:
          - exp_labels: {job: weft-server, instance: head, severity: critical}
            exp_annotations: {summary: The server at head does not answer}
