#!/usr/bin/env python3
"""Submits a run to a Weft server, breaks a spine, waits, and reads the tables."""
import csv
import json
import time

from weft_client import call

SCENARIO = """
cluster  { preset = superpod-h100, gpus = 64, radix = 16, rails = 1, tiers = 2 }
workload { type = collective, op = all-to-all, size = 8MiB, repeat = 4 }
recovery { detection = 50us, convergence = 100us, timeout = 200us }
engine.pace = 1000000  # so slow that the fault below is in time
"""


def wait_while(run, *statuses):
    while json.loads(call(run))["status"] in statuses:
        time.sleep(0.1)


run = "runs/" + json.loads(call("runs?name=from-python", SCENARIO))["id"]
call(f"{run}/faults", "at = 300us, type = switch-down, target = spine/0")
wait_while(run, "queued")
call(f"{run}/pace?to=0", "")
wait_while(run, "running", "paused")

result = json.loads(call(f"{run}/result"))
print(f"{result['status']} after {result['time_us']:.0f} us")
ports = csv.DictReader(call(f"{run}/files/ports.csv").splitlines())
busiest = max(ports, key=lambda port: int(port["wire_bytes"]))
print(f"{busiest['device']} sent most: {busiest['wire_bytes']} bytes to {busiest['peer']}")
