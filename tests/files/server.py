"""A loopback web server that serves files and can misbehave."""

import hashlib
import re
import socket
import threading
from contextlib import contextmanager
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer
from urllib.parse import unquote


class Server(ThreadingHTTPServer):
    def __init__(self):
        super().__init__(("127.0.0.1", 0), Handler)
        self.url = f"http://127.0.0.1:{self.server_port}"
        # By the last part of the path, or by the hub's ORG/REPO/PATH.
        self.files = {}
        self.headers = {}
        self.status = None
        self.cut_after = None
        self.serves_ranges = True
        self.states_length = True
        # The file name and first byte of each GET.
        self.gets = []


class Handler(BaseHTTPRequestHandler):
    def do_HEAD(self):
        server, name = self.server, unquote(re.sub(r"/resolve/[^/]+", "", self.path)[1:])
        name = name if name in server.files else self.path.rpartition("/")[2]
        body = server.files.get(name, b"")
        tag, start = f'"{hashlib.sha256(body).hexdigest()}"', 0
        status, headers = 200, {"ETag": tag, **server.headers}
        if server.status or name not in server.files:
            status, headers["X-Error-Code"] = server.status or 404, headers.get("X-Error-Code", "EntryNotFound")
        elif server.serves_ranges and "Range" in self.headers and self.headers.get("If-Range", tag) == tag:
            first, _, last = self.headers["Range"].removeprefix("bytes=").partition("-")
            start, size, body = int(first), len(body), body[: int(last) + 1] if last else body
            status = 206 if start < len(body) else 416
            headers["Content-Range"] = f"bytes {start}-{len(body) - 1}/{size}"
        if server.states_length:
            headers["Content-Length"] = len(body[start:])
        self.send_response(status)
        for header in headers.items():
            self.send_header(*header)
        self.end_headers()
        if self.command == "GET":
            server.gets.append((name, start))
            self.wfile.write(body[start : server.cut_after])

    do_GET = do_HEAD

    def log_message(self, *_):
        pass


@contextmanager
def serving():
    with Server() as server:
        threading.Thread(target=server.serve_forever, args=(0.01,), daemon=True).start()
        try:
            yield server
        finally:
            server.shutdown()


@contextmanager
def dead_address():
    """A loopback port that the test holds but does not listen on."""
    with socket.socket() as held:
        held.bind(("127.0.0.1", 0))
        yield f"http://127.0.0.1:{held.getsockname()[1]}"
