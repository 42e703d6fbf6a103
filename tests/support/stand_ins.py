"""A small HTTP server on loopback that stands in for a webhook's receiver, or for a device."""

import json
import threading
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer


class StandIn:
    def __init__(self):
        self.requests, stand_in = [], self

        class Handler(BaseHTTPRequestHandler):
            def do_POST(self):
                body = self.rfile.read(int(self.headers.get("content-length", 0)))
                stand_in.requests.append((self.path, dict(self.headers), body))
                status, content, headers = stand_in.answer(self.path, self.headers, body)
                self.send_response_only(status)
                for name, values in {**headers, "Content-Length": str(len(content))}.items():
                    for value in values if isinstance(values, list) else [values]:
                        self.send_header(name, value)
                self.end_headers()
                self.wfile.write(content)

            do_GET = do_POST

            def log_message(self, *_):
                pass

        self._server = ThreadingHTTPServer(("127.0.0.1", 0), Handler)
        self.port = self._server.server_port
        self.url = f"http://127.0.0.1:{self.port}"

    def answer(self, path, headers, body):
        return 200, b"", {}

    def documents(self, path):
        return [json.loads(body) for own, _, body in self.requests if own == path]

    def __enter__(self):
        threading.Thread(target=self._server.serve_forever, args=(0.01,), daemon=True).start()
        return self

    def __exit__(self, *_):
        self._server.shutdown()
        self._server.server_close()
