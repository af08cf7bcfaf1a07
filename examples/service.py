"""A drift check over HTTP. Run it, then post a batch of rows as JSON:

python examples/service.py
curl localhost:8000 --data '[[0.1, 2.5], [0.3, 2.9], [-0.2, 3.1]]'
"""

import json
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer

import numpy as np
import twosample as ts

REFERENCE = np.random.default_rng(0).normal(size=(2000, 2))
MOST_BYTES = 10_000_000


class Check(BaseHTTPRequestHandler):
    def do_POST(self):
        try:
            length = int(self.headers.get("Content-Length", 0))
            if not 0 <= length <= MOST_BYTES:
                raise ValueError(f"the body must have at most {MOST_BYTES} bytes")
            batch = json.loads(self.rfile.read(length))
            result = ts.compare(REFERENCE, batch, alpha=0.01, workers=2, timeout=30, progress=False)
            status, body = 200, result.to_dict()
        except (ValueError, TypeError) as error:
            status, body = 422, {"error": str(error)}
        except TimeoutError as error:
            status, body = 503, {"error": str(error)}
        self.send_response(status)
        self.send_header("Content-Type", "application/json")
        self.end_headers()
        self.wfile.write(json.dumps(body, allow_nan=False).encode())


if __name__ == "__main__":
    ThreadingHTTPServer(("127.0.0.1", 8000), Check).serve_forever()
