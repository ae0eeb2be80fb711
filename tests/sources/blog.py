"""A blog on loopback, and a workspace that follows it."""

import hashlib
import json
import threading
from contextlib import contextmanager, suppress
from html import escape
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer

from sqlmodel import select

from outlinevec.sources.catalog import CatalogVersion, open_catalog
from outlinevec.sources.manifest import read_manifest
from outlinevec.sources.store import RawStore
from outlinevec_flows.config.params import read_params
from outlinevec_flows.updates import intake
from outlinevec_flows.workspace.creation import create_workspace

PROSE = "The loader writes a library to disk and starts it through a scheduled task. " * 4


def article(text="First.", head=""):
    return (
        f"<!doctype html><html><head><title>A loader</title>{head}</head>"
        f"<body><h1>A loader</h1><p>{text}</p><p>{PROSE}</p></body></html>"
    )


def item(link, summary="A teaser.", content=None, title="A loader", more=""):
    whole = f"<content:encoded>{escape(content)}</content:encoded>" if content else ""
    return (
        f"<item><title>{title}</title><link>{escape(link)}</link>"
        f"<description>{escape(summary)}</description>{whole}{more}</item>"
    )


def rss(*items):
    body = "".join(one if one.startswith("<item>") else item(one) for one in items)
    return (
        '<?xml version="1.0"?><rss version="2.0" '
        'xmlns:content="http://purl.org/rss/1.0/modules/content/">'
        f"<channel><title>Blog</title>{body}</channel></rss>"
    )


def opml(*feeds):
    rows = "".join(f'<outline type="rss" xmlUrl="{feed}"/>' for feed in feeds)
    return f'<opml version="2.0"><body><outline text="Blogs">{rows}</outline></body></opml>'


def answer(status, body=b"", **headers):
    def respond(handler):
        handler.send_response(status)
        for name, value in headers.items():
            handler.send_header(name.replace("_", "-"), value)
        handler.end_headers()
        handler.wfile.write(body.encode() if isinstance(body, str) else body)

    return respond


class _Handler(BaseHTTPRequestHandler):
    def do_GET(self):
        self.server.requests.append((self.path, self.headers))
        pages = self.server.pages
        page = pages.get(self.path) or pages.get(self.path.partition("?")[0], answer(404))
        if isinstance(page, list):  # answers in turn; the last stays
            page = page.pop(0) if len(page) > 1 else page[0]
        if not callable(page):
            body = page.encode() if isinstance(page, str) else page
            tag = f'"{hashlib.md5(body).hexdigest()}"'
            same = self.headers["If-None-Match"] == tag
            page = answer(304) if same else answer(200, body, ETag=tag)
        with suppress(ConnectionError):  # the client gave up, as some tests want
            page(self)

    def send_response(self, code):
        self.server.statuses.append(code)
        self.send_response_only(code)


class Blog(ThreadingHTTPServer):
    """`pages` maps a path to text (served with an ETag), to an `answer`, or to a list of those."""

    def __init__(self):
        super().__init__(("127.0.0.1", 0), _Handler)
        self.pages, self.requests, self.statuses = {}, [], []
        self.closing = threading.Event()
        self.host = f"127.0.0.1:{self.server_port}"
        self.url = f"http://{self.host}"

    def asked(self):
        """The paths asked for since the last call, robots.txt aside."""
        paths = [path for path, _ in self.requests if path != "/robots.txt"]
        self.requests.clear()
        return paths

    @contextmanager
    def running(self):
        threading.Thread(target=self.serve_forever, args=(0.01,)).start()
        try:
            yield self
        finally:
            self.closing.set()
            self.shutdown()
            self.server_close()


class Follower:
    def __init__(self, folder):
        self.workspace = create_workspace(folder, "own", [])

    def follow(self, *paths, prefix="s", **settings):
        rows = [{"name": f"{prefix}{n}", "path": str(p), **settings} for n, p in enumerate(paths)]
        (self.workspace.configs / "sources.yaml").write_text(json.dumps(rows))
        self.params = read_params(self.workspace)
        return self

    def poll(self):
        return intake.poll(self.workspace, self.params)

    def entries(self):
        return {entry.identity: entry for entry in read_manifest(self.workspace.manifest)}

    def content(self, identity):
        return RawStore(self.workspace.raw).path(self.entries()[identity].content_hash).read_bytes()

    def versions(self):
        with open_catalog(self.workspace.catalog) as session:
            return session.exec(select(CatalogVersion)).all()

    def status(self):
        from outlinevec_flows.workspace.status import read_status

        return read_status(self.workspace)

    def reasons(self):
        return {item.path.rpartition("/")[2]: item.reason for item in self.status().quarantine}
