"""S3 as it is under a policy that denies some deletes: the request succeeds and lists errors."""

import http.client
import threading
from contextlib import closing, contextmanager
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer
from urllib.parse import urlsplit
from xml.etree import ElementTree

import boto3


@contextmanager
def refusing_s3(endpoint):
    """Yields a server in front of `endpoint`, which keeps each key for which `refuses` is true."""
    direct = boto3.Session().client("s3", endpoint_url=endpoint)

    class Handler(BaseHTTPRequestHandler):
        protocol_version = "HTTP/1.1"

        def answer(self):
            body = self.rfile.read(int(self.headers.get("Content-Length", 0)))
            address = urlsplit(self.path)
            if self.command == "POST" and address.query.startswith("delete"):
                status, headers, content = 200, {}, self.delete(address.path.strip("/"), body)
            else:
                with closing(http.client.HTTPConnection(urlsplit(endpoint).netloc)) as behind:
                    behind.request(self.command, self.path, body, dict(self.headers))
                    reply = behind.getresponse()
                    status, headers, content = reply.status, dict(reply.headers), reply.read()
            headers.pop("Transfer-Encoding", None)
            self.send_response_only(status)
            for name, value in {"Content-Length": len(content), **headers}.items():
                self.send_header(name, value)
            self.end_headers()
            self.wfile.write(content)

        do_GET = do_HEAD = do_PUT = do_POST = answer

        def delete(self, bucket, body):
            errors = ""
            for key in (found.text for found in ElementTree.fromstring(body).iterfind(".//{*}Key")):
                if server.refuses(key):
                    errors += f"<Error><Key>{key}</Key><Code>AccessDenied</Code></Error>"
                else:
                    direct.delete_object(Bucket=bucket, Key=key)
            return f"<DeleteResult>{errors}</DeleteResult>".encode()

    with ThreadingHTTPServer(("127.0.0.1", 0), Handler) as server:
        server.refuses, server.url = lambda key: False, f"http://127.0.0.1:{server.server_port}"
        threading.Thread(target=server.serve_forever, daemon=True).start()
        try:
            yield server
        finally:
            server.shutdown()
