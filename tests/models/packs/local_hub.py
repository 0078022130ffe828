"""A hub on the loopback address, which serves a small model as SFace and can misbehave."""

import hashlib
import threading
from contextlib import contextmanager, suppress
from dataclasses import replace
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer

from facetool.models.packs import catalogue, hub
from facetool.models.packs.catalogue import DOWNLOADS, Download
from tests.models.packs.small_models import small_model

YUNET_PATH = "/opencv/face_detection_yunet/resolve/main/face_detection_yunet_2023mar.onnx"
SFACE_PATH = "/opencv/face_recognition_sface/resolve/main/face_recognition_sface_2021dec.onnx"
MODEL = small_model().SerializeToString()


class Handler(BaseHTTPRequestHandler):
    """Each request for SFace takes the next of `server.troubles`.

    That is ("status", code), ("drop", bytes sent first) or ("stall", bytes sent first).
    """

    def do_GET(self):
        self.server.requests.append((self.path, self.headers))
        path = self.path.removeprefix("/storage")
        if path not in self.server.files:
            self.send_error(403)
        elif path == self.path:  # The real hub redirects large files too.
            self.send_response(302)
            self.send_header("Location", f"/storage{path}")
            self.end_headers()
        else:
            troubles = self.server.troubles if path == SFACE_PATH else []
            with suppress(ConnectionError):
                self._send(self.server.files[path], *(troubles.pop(0) if troubles else ("", None)))

    def _send(self, content, trouble, number):
        if trouble == "status":
            self.send_error(number)
            return
        start = _start(self.headers) if self.server.knows_ranges else 0
        self.send_response(206 if start else 200)
        if start:
            self.send_header("Content-Range", f"bytes {start}-{len(content) - 1}/{len(content)}")
        if self.server.states_length:
            self.send_header("Content-Length", len(content) - start)
        self.end_headers()
        self.wfile.write(content[start:][:number])
        if trouble == "stall":
            self.server.is_over.wait(30)

    def log_message(self, *_):
        pass


def _start(headers):
    return int(headers.get("Range", "0").removeprefix("bytes=").rstrip("-"))


def starts(server):
    """The byte from which each request asked for SFace."""
    return [_start(headers) for path, headers in server.requests if path == f"/storage{SFACE_PATH}"]


def publish(monkeypatch, server, model):
    pinned = replace(catalogue.SFACE, sha256=hashlib.sha256(model).hexdigest(), size=len(model))
    monkeypatch.setitem(DOWNLOADS, "sface", Download(pinned))
    server.files[SFACE_PATH] = model


@contextmanager
def serving(monkeypatch, yunet_file, home):
    with ThreadingHTTPServer(("127.0.0.1", 0), Handler) as server:
        server.requests, server.troubles, server.is_over = [], [], threading.Event()
        server.knows_ranges = server.states_length = True
        server.files, server.cache = {YUNET_PATH: yunet_file.read_bytes()}, home / "cache"
        publish(monkeypatch, server, MODEL)
        monkeypatch.setattr(hub, "PAUSES", tuple(pause / 100 for pause in hub.PAUSES))
        monkeypatch.setattr(hub.platformdirs, "user_cache_path", lambda *_: server.cache)
        monkeypatch.setenv("HF_ENDPOINT", f"http://127.0.0.1:{server.server_port}/")
        monkeypatch.setenv("HF_HOME", str(home / "hub-home"))
        monkeypatch.setenv("HF_TOKEN", "hf_made_up")
        monkeypatch.setenv("no_proxy", "127.0.0.1")
        threading.Thread(target=server.serve_forever, args=(0.01,), daemon=True).start()
        yield server
        server.is_over.set()
        server.shutdown()
