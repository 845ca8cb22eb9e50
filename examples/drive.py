#!/usr/bin/env python3
"""Submits a run to a Weft server, breaks a spine, waits, and reads the tables."""
import csv
import json
import os
import time
import urllib.error
import urllib.request
import uuid

SERVER = os.environ.get("WEFT_SERVER", "http://127.0.0.1:8080")
SCENARIO = """
cluster  { preset = superpod-h100, gpus = 64, radix = 16, rails = 1, tiers = 2 }
workload { type = collective, op = all-to-all, size = 8MiB, repeat = 4 }
recovery { detection = 50us, convergence = 100us, timeout = 200us }
engine.pace = 1000000  # so slow that the fault below is in time
"""


def call(route, body=None):
    """GETs a route, or POSTs a body. The key lets a POST be sent again without acting twice."""
    headers = {"Idempotency-Key": str(uuid.uuid4())}
    if "WEFT_TOKEN" in os.environ:
        headers["Authorization"] = "Bearer " + os.environ["WEFT_TOKEN"]
    data = None if body is None else body.encode()
    for _ in range(30):
        try:
            request = urllib.request.Request(f"{SERVER}/api/{route}", data, headers)
            with urllib.request.urlopen(request, timeout=60) as answer:
                return answer.read().decode()
        except urllib.error.HTTPError as refusal:
            if refusal.code != 503:
                raise SystemExit(json.load(refusal)["error"]) from None
        except OSError:
            pass  # The server may be starting again.
        time.sleep(1)
    raise SystemExit(f"{SERVER} does not answer")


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
