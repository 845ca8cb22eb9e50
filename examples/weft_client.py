"""Calls the Weft server at WEFT_SERVER, with the token in WEFT_TOKEN."""
import json
import os
import time
import urllib.error
import urllib.request
import uuid

SERVER = os.environ.get("WEFT_SERVER", "http://127.0.0.1:8080")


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
