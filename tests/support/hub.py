"""A model hub on localhost that serves the tiny checkpoints, and can misbehave."""

import hashlib
import threading
from contextlib import contextmanager
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer
from pathlib import Path

from huggingface_hub import constants

CHECKPOINTS = Path(__file__).parents[1] / "data" / "checkpoints"


class Handler(BaseHTTPRequestHandler):
    def do_HEAD(self):
        hub, file = self.server, CHECKPOINTS / self.server.family / self.path.rpartition("/")[2]
        if "/resolve/" in self.path:
            hub.asked.append((self.command, file.name))
        data = file.read_bytes() if file.is_file() else b""
        self.send_response(hub.status or (200 if data else 404))
        self.send_header("X-Repo-Commit", "a" * 40)
        if not data and not hub.status:
            self.send_header("X-Error-Code", "EntryNotFound")
        self.send_header("ETag", f'"{hashlib.sha1(data).hexdigest()}"')
        self.send_header("Content-Length", str(len(data)))
        self.end_headers()
        return data

    def do_GET(self):
        data = self.do_HEAD()
        self.server.open.wait()
        self.wfile.write(data)

    def log_message(self, *_):
        pass


@contextmanager
def local_hub(monkeypatch, cache):
    hub = ThreadingHTTPServer(("127.0.0.1", 0), Handler)
    hub.family, hub.status, hub.asked, hub.open = "gpt2", None, [], threading.Event()
    hub.open.set()
    url = f"http://127.0.0.1:{hub.server_port}"
    template = url + "/{repo_id}/resolve/{revision}/{filename}"
    changes = {"ENDPOINT": url, "HUGGINGFACE_CO_URL_TEMPLATE": template, "HF_HUB_CACHE": str(cache)}
    for name, value in changes.items():
        monkeypatch.setattr(constants, name, value)
    threading.Thread(target=hub.serve_forever, args=(0.05,), daemon=True).start()
    with hub:
        yield hub
        hub.shutdown()
