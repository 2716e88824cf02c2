"""Small servers on origins of their own: a shop's site, and a proxy."""

from contextlib import contextmanager
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer
from threading import Thread


class _Handler(BaseHTTPRequestHandler):
    def reply(self, status, headers, body):
        self.send_response(status)
        for name, value in headers.items():
            self.send_header(name, value)
        self.end_headers()
        self.wfile.write(body)

    def log_message(self, *_):
        pass


class ShopPage(_Handler):
    """Serves the server's `page` at the root, and blank pages and pictures elsewhere."""

    def do_GET(self):
        kind, body = "text/html; charset=utf-8", self.server.page if self.path == "/" else ""
        if self.path.endswith(".svg"):
            kind, body = "image/svg+xml", '<svg xmlns="http://www.w3.org/2000/svg"/>'
        self.reply(200, {"Content-Type": kind}, body.encode())


class Proxy(_Handler):
    """Passes requests to the server's `target` client, which a test can replace."""

    def do_GET(self):
        body = self.rfile.read(int(self.headers.get("Content-Length", 0)))
        sent = {"Content-Type": "application/json"}
        answer = self.server.target.request(self.command, self.path, headers=sent, content=body)
        kept = {
            n: answer.headers[n] for n in ("Content-Type", "Whyrec-Model") if n in answer.headers
        }
        self.reply(answer.status_code, kept, answer.content)

    def do_POST(self):
        self.do_GET()


@contextmanager
def served(handler):
    with ThreadingHTTPServer(("127.0.0.1", 0), handler) as server:
        server.url = f"http://127.0.0.1:{server.server_port}"
        Thread(target=server.serve_forever, daemon=True).start()
        yield server
        server.shutdown()
