#!/usr/bin/env python3
"""A remediation script in the loop: it finds a lossy link from the ports' counters, and drains it."""
import json

from weft_client import call

SCENARIO = """
cluster  { preset = superpod-h100, gpus = 64, radix = 16, rails = 1, tiers = 2 }
workload { type = collective, op = all-to-all, size = 8MiB, repeat = 12 }
recovery.timeout = 200us
faults = [{ at = 400us, type = link-errors, rate = 0.01, target { tier = leaf-spine, count = 1 } }]
"""
POLL = "250us"
MOST_ERRORS_IN_A_POLL = 5


def ports(run):
    """Every port between switches, page by page."""
    offset = 0
    while offset is not None:
        page = json.loads(call(f"{run}/ports?tier=leaf-spine&offset={offset}"))
        yield from page["ports"]
        offset = page.get("next")


run = "runs/" + json.loads(call("runs?name=controller&paused=true", SCENARIO))["id"]
seen = {}
drained = set()
while (now := json.loads(call(f"{run}/advance", json.dumps({"by": POLL}))))["status"] == "paused":
    for port in ports(run):
        end = port["device"], port["port"]
        errors = port["errors"] - seen.get(end, 0)
        seen[end] = port["errors"]
        if errors > MOST_ERRORS_IN_A_POLL and port["link"] not in drained:
            print(f"at {now['time_us']:.0f} us: {errors} errors on {port['link']}, so it is drained")
            call(f"{run}/faults", json.dumps({"type": "drain", "target": port["link"]}))
            drained.add(port["link"])

print(f"{now['status']} after {now['time_us']:.0f} us, digest {now['digest']}")
