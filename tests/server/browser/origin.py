"""A shop's site on an origin of its own, with one page that a test writes."""

from contextlib import contextmanager
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer
from threading import Thread


class _Handler(BaseHTTPRequestHandler):
    def do_GET(self):
        if self.path.endswith(".svg"):
            kind, body = "image/svg+xml", '<svg xmlns="http://www.w3.org/2000/svg"/>'
        else:
            kind, body = (
                "text/html; charset=utf-8",
                self.server.page if self.path == "/" else "Elsewhere",
            )
        self.send_response(200)
        self.send_header("Content-Type", kind)
        self.end_headers()
        self.wfile.write(body.encode())

    def log_message(self, *_):
        pass


@contextmanager
def served_site():
    with ThreadingHTTPServer(("127.0.0.1", 0), _Handler) as server:
        server.url, server.page = f"http://127.0.0.1:{server.server_port}", ""
        Thread(target=server.serve_forever, daemon=True).start()
        yield server
        server.shutdown()
