"""Downloads, from a hub on the loopback address that serves a small model as SFace."""

import hashlib
import threading
from dataclasses import replace
from http.server import BaseHTTPRequestHandler, HTTPServer

import pytest

from facetool.errors import CancelledError, FacetoolError
from facetool.job import Job
from facetool.models.packs import catalogue
from facetool.models.packs.catalogue import DOWNLOADS, Download
from tests.models.packs.small_models import small_model, snapshot

YUNET_PATH = "/opencv/face_detection_yunet/resolve/main/face_detection_yunet_2023mar.onnx"
SFACE_PATH = "/opencv/face_recognition_sface/resolve/main/face_recognition_sface_2021dec.onnx"
MODEL = small_model().SerializeToString()


class Handler(BaseHTTPRequestHandler):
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
            content = self.server.files[path]
            self.send_response(200)
            self.send_header("Content-Length", self.server.lengths.get(path, len(content)))
            self.end_headers()
            self.wfile.write(content)

    def log_message(self, *_):
        pass


def publish(monkeypatch, server, model):
    pinned = replace(catalogue.SFACE, sha256=hashlib.sha256(model).hexdigest(), size=len(model))
    monkeypatch.setitem(DOWNLOADS, "sface", Download(pinned))
    server.files[SFACE_PATH] = model


@pytest.fixture
def hub(monkeypatch, yunet_file, tmp_path):
    with HTTPServer(("127.0.0.1", 0), Handler) as server:
        server.requests, server.lengths = [], {}
        server.files = {YUNET_PATH: yunet_file.read_bytes()}
        publish(monkeypatch, server, MODEL)
        monkeypatch.setenv("HF_ENDPOINT", f"http://127.0.0.1:{server.server_port}/")
        monkeypatch.setenv("HF_HOME", str(tmp_path / "hub-home"))
        monkeypatch.setenv("HF_TOKEN", "hf_made_up")
        monkeypatch.setenv("no_proxy", "127.0.0.1")
        threading.Thread(target=server.serve_forever, args=(0.01,), daemon=True).start()
        yield server
        server.shutdown()


def test_a_download_brings_yunet_reports_bytes_and_leaves_nothing_else(
    hub, packs, pack_log, tmp_path
):
    reports = []
    got = packs.get("sface", pack_log, Job(lambda *report: reports.append(report)))
    assert [(p.name, p.role, p.licence, p.dimensions) for p in got] == [
        ("yunet", "detector", "MIT", None),
        ("sface", "embedding", "Apache-2.0", 128),
    ]
    files = {path.name for path in tmp_path.rglob("*") if path.is_file()}
    assert files == {"sface.onnx", "sface.pack.json", "yunet.onnx", "yunet.pack.json"}
    done = [done for stage, done, _ in reports if stage.startswith("Downloading")]
    assert done == sorted(done) and len(set(done)) > 4
    assert done[-1] == reports[0][2] == sum(map(len, hub.files.values())) == DOWNLOADS["sface"].size
    assert not any("hf_made_up" in str(headers) for _, headers in hub.requests)
    assert packs.detector() and packs.extractor("sface").step.shape == (128,)


def test_only_what_is_missing_or_damaged_is_fetched(hub, packs, pack_log):
    packs.get("sface", pack_log, Job())
    hub.requests.clear()
    packs.get("sface", pack_log, Job())
    assert hub.requests == []
    (packs.folder / "sface.onnx").write_bytes(MODEL[:-1])
    packs.get("sface", pack_log, Job())
    assert [path for path, _ in hub.requests] == [SFACE_PATH, f"/storage{SFACE_PATH}"]
    assert (packs.folder / "sface.onnx").read_bytes() == MODEL


@pytest.mark.parametrize(
    ("served", "length", "message"),
    [
        (small_model(seed=1).SerializeToString(), None, "SHA-256"),
        (MODEL[:1000], None, "cut short"),
        (MODEL[:1000], len(MODEL), "cut short"),
        (MODEL + b"0", None, "larger file"),
        (None, None, "refused.*403"),
    ],
    ids=["wrong hash", "short file", "broken transfer", "too long", "refused"],
)
def test_a_bad_download_installs_not_even_yunet(
    hub, packs, pack_log, tmp_path, served, length, message
):
    del hub.files[SFACE_PATH]
    if served:
        hub.files[SFACE_PATH], hub.lengths[SFACE_PATH] = served, length or len(served)
    with pytest.raises(FacetoolError, match=f"sface_2021dec.onnx: .*{message}"):
        packs.get("sface", pack_log, Job())
    assert snapshot(tmp_path) == {}


def test_a_download_of_the_wrong_shape_is_refused(hub, packs, pack_log, tmp_path, monkeypatch):
    publish(monkeypatch, hub, small_model(side=96).SerializeToString())
    with pytest.raises(FacetoolError, match="1 x 3 x 96 x 96"):
        packs.get("sface", pack_log, Job())
    assert snapshot(tmp_path) == {}


def test_an_unreachable_hub_is_a_clear_error(hub, packs, pack_log, tmp_path):
    hub.shutdown()
    hub.server_close()
    with pytest.raises(FacetoolError, match="could not be reached"):
        packs.get("sface", pack_log, Job())
    assert snapshot(tmp_path) == {}


def test_cancelling_midway_leaves_nothing(hub, packs, pack_log, tmp_path):
    job = Job(lambda _, done, total: done > total / 2 and job.cancel())
    with pytest.raises(CancelledError):
        packs.get("sface", pack_log, job)
    assert snapshot(tmp_path) == {}


def test_an_unknown_download_lists_the_known_ones(hub, packs, pack_log):
    with pytest.raises(FacetoolError, match="sface or auraface"):
        packs.get("dlib", pack_log, Job())
    assert hub.requests == []
