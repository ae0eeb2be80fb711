"""What the replay stands on, all on loopback: a blog with a feed, a webhook, and an S3 server."""

import hashlib
import json
import os
import subprocess
import threading
import time
from html import escape
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer
from pathlib import Path
from queue import Queue
from shutil import which
from typing import Any
from urllib.parse import quote, unquote

import httpx
from seaweedfs import seaweedfs_command


class Blog(ThreadingHTTPServer):
    """Its feed lists every post so far. What is posted to it arrives in `outcomes`."""

    def __init__(self, port: int = 0) -> None:
        super().__init__(("127.0.0.1", port), _Handler)
        self.url = f"http://127.0.0.1:{self.server_port}"
        self.posts: dict[str, tuple[str, bytes]] = {}  # by path: the date and the file
        self.outcomes: Queue[dict[str, Any]] = Queue()
        threading.Thread(target=self.serve_forever, daemon=True).start()

    def feed(self) -> bytes:
        entries = "".join(
            f"<entry><id>{escape(path)}</id><title>{escape(Path(path).stem)}</title>"
            f'<link href="{self.url}/{quote(path)}"/>'
            f"<published>{date}T00:00:00Z</published></entry>"
            for path, (date, _) in self.posts.items()
        )
        return f'<feed xmlns="http://www.w3.org/2005/Atom">{entries}</feed>'.encode()


class _Handler(BaseHTTPRequestHandler):
    server: Blog

    def do_GET(self) -> None:
        path = unquote(self.path[1:])
        body = self.server.feed() if path == "feed" else self.server.posts.get(path, ("", b""))[1]
        tag = f'"{hashlib.sha256(body).hexdigest()}"'
        same = self.headers["If-None-Match"] == tag
        self.send_response_only(304 if same else 200 if body else 404)
        self.send_header("ETag", tag)
        self.end_headers()
        self.wfile.write(b"" if same else body)

    def do_POST(self) -> None:
        told = json.loads(self.rfile.read(int(self.headers["Content-Length"])))
        self.server.outcomes.put({**told, "received": time.time()})
        self.send_response_only(204)
        self.end_headers()


class S3:
    """SeaweedFS, which can be killed and started again on the same data."""

    def __init__(self, home: Path) -> None:
        home.mkdir(parents=True)
        self._home = home
        self._command, self._endpoint = seaweedfs_command(which("weed") or "weed", home)
        os.environ.update(
            AWS_EC2_METADATA_DISABLED="true",
            AWS_ENDPOINT_URL=self._endpoint,
            AWS_ACCESS_KEY_ID="replay",
            AWS_SECRET_ACCESS_KEY="made-up-for-the-replay",
            AWS_DEFAULT_REGION="us-east-1",
        )

    def start(self) -> None:
        with (self._home / "log").open("ab") as log:
            self._process = subprocess.Popen(self._command, stdout=log, stderr=log)
        while not self._answers():
            if self._process.poll() is not None:
                raise SystemExit(f"SeaweedFS stopped; see {self._home / 'log'}")
            time.sleep(0.5)

    def kill(self) -> None:
        self._process.kill()
        self._process.wait()

    def _answers(self) -> bool:
        try:
            return httpx.get(f"{self._endpoint}/healthz", trust_env=False).is_success
        except httpx.TransportError:
            return False
