"""A real Dask scheduler and two worker processes on loopback, over TLS as the manual sets it up."""

import json
import shutil
import socket
import subprocess
import sys
from types import SimpleNamespace

import dask
import distributed
import numpy as np
import pytest

from facetool import FacetoolError, Job, Workspace
from facetool.evaluation.options import StudyOptions
from facetool.extraction.index import Index
from tests.faces import FACES
from tests.groups.media import write_photos, write_video
from tests.intake.transactions import face, transaction


@pytest.fixture(scope="module")
def cluster(tmp_path_factory, unavailable):
    if not shutil.which("openssl"):
        unavailable("needs openssl")
    folder = tmp_path_factory.mktemp("cluster")
    key, certificate, about = (str(folder / name) for name in ("key", "certificate", "about.json"))
    request = "openssl req -x509 -newkey rsa:2048 -nodes -subj /CN=facetool-test"
    subprocess.run([*request.split(), "-keyout", key, "-out", certificate], check=True)
    files = ["--tls-ca-file", certificate, "--tls-cert", certificate, "--tls-key", key]
    common = [*files, "--host", "127.0.0.1", "--protocol", "tls", "--scheduler-file", about]
    common += ["--no-dashboard", "--dashboard-address", "127.0.0.1:0"]
    worker = ["worker", "--nthreads", "1", "--no-nanny", "--local-directory", str(folder)]
    processes = [
        subprocess.Popen([sys.executable, "-m", "dask", *command, *common], cwd=folder)
        for command in (["scheduler", "--port", "0"], worker, worker)
    ]
    tls = {"ca-file": certificate, "client": {"cert": certificate, "key": key}}
    try:
        with dask.config.set(
            {"distributed.comm.tls": dask.config.get("distributed.comm.tls") | tls}
        ):
            with distributed.Client(scheduler_file=about, timeout=120) as client:
                client.wait_for_workers(2, timeout=120)
            address = json.loads((folder / "about.json").read_text())["address"]
            yield SimpleNamespace(address=address, workers=processes[1:])
    finally:
        for process in processes:
            process.kill()
            process.wait()


def contents(workspace):
    snapshot = Index(workspace.gallery, workspace.models.pipeline()).store.snapshot()
    photos = workspace.gallery.photos(snapshot.photos)
    return snapshot.templates.tobytes(), [
        (it.subject, it.sha256, it.tags, it.face.to_dict(), workspace.gallery.thumbnail(it.id))
        for it in photos
    ]


def test_enrolment_equals_the_local_one_though_a_worker_is_killed(
    cluster, enrolled, tmp_path, photos
):
    def kill_one(stage, done, _):
        if (stage, done) == ("Reading photos", 9):
            cluster.workers[0].kill()

    bad = [photos[name] for name in ("blank", "damaged", "missing")]
    with Workspace(tmp_path / "remote", scheduler=cluster.address) as remote:
        result = remote.enroll(FACES / "gallery.csv", *bad, job=Job(kill_one))
        assert cluster.workers[0].wait(10) != 0
        assert contents(remote) == contents(enrolled)
        assert list(result.failed) == list(enrolled.enroll(*bad).failed)
        assert len(result.failed) == 3


def test_workers_are_sent_the_models_and_the_files(
    cluster, tmp_path, dlib_folder, yunet_file, manifest_of, demo_rows, monkeypatch
):
    rows = demo_rows("train")[:12]
    manifest, options = manifest_of(rows), StudyOptions(far=0.1, matchers=["dlib"])
    with Workspace(tmp_path / "w") as local:
        local.models.add(dlib_folder)
        local.models.add(yunet_file)
        scores, study = local.matrix(manifest).scores, local.evaluate(manifest, options)
    monkeypatch.setattr("facetool.extraction.request.Request.photo", None)  # Only in this process.
    with Workspace(tmp_path / "w", scheduler=cluster.address) as remote:
        np.testing.assert_array_equal(remote.matrix(manifest).scores, scores)
        assert remote.evaluate(manifest, options).summary == study.summary


def test_training_reads_its_photos_on_the_cluster(
    cluster, workspace, tmp_path, manifest_of, demo_rows, monkeypatch
):
    manifest = manifest_of(demo_rows("train")[:150])
    here = workspace.train(manifest, features="4sf").matchers
    monkeypatch.setattr("facetool.extraction.request.Request.photo", None)  # Only in this process.
    with Workspace(tmp_path / "remote", scheduler=cluster.address) as remote:
        there = remote.train(manifest, features="4sf").matchers
    assert [it.version for it in there] == [it.version for it in here] != []


def test_videos_and_transactions_are_grouped_as_they_are_here(cluster, tmp_path, monkeypatch):
    pytest.importorskip("av")
    collection = write_photos(tmp_path / "collection", "a1", "b1")
    write_video(collection / "clip.mp4", "ab")
    (collection / "cut.mp4").write_bytes((collection / "clip.mp4").read_bytes()[:200])
    (collection / "booking.an2").write_bytes(
        transaction(face((collection / "b1.jpg").read_bytes()))
    )
    with Workspace(tmp_path / "w") as local:
        here = local.groups.cluster(collection)
    assert (here.group_count, len(here.failed)) == (2, 1)
    monkeypatch.setattr("facetool.extraction.request.Request.photo", None)  # Only in this process.
    with Workspace(tmp_path / "w", scheduler=cluster.address) as remote:
        assert remote.groups.cluster(collection).to_dict() == here.to_dict()


def test_a_batch_of_probes_is_read_there_and_scores_as_it_does_here(
    cluster, enrolled, photos, monkeypatch
):
    files = [photos["probe"], FACES / "probes/D-002.jpg", photos["pair"], photos["damaged"]]

    def outcomes(workspace):
        searches = workspace.probes.search_all(*files).searches
        return [(it.path, it.error or [c.score for c in it.result.candidates]) for it in searches]

    here = outcomes(enrolled)
    for reader in ("read_ahead.decode_photo", "read_ahead.open_probe", "faces.probe_template"):
        monkeypatch.setattr(f"facetool.search.{reader}", None)  # Only in this process.
    with Workspace(enrolled.folder, scheduler=cluster.address) as remote:
        assert outcomes(remote) == here


@pytest.mark.parametrize(
    ("address", "cause"),
    [
        ("tcp://cluster.invalid:8786", "unencrypted"),
        ("cluster.invalid:8786", "unencrypted"),
        ("http://localhost:8786", "not an address"),
        ("localhost", "not an address"),
        ("localhost:port", "not an address"),
    ],
)
def test_an_unsafe_or_malformed_address_is_refused_before_any_connection(
    tmp_path, photos, monkeypatch, address, cause
):
    monkeypatch.setattr("distributed.Client", lambda *_, **__: pytest.fail("it connected"))
    with (
        Workspace(tmp_path, scheduler=address) as remote,
        pytest.raises(FacetoolError, match=cause),
    ):
        remote.enroll(photos["probe"])


def test_a_scheduler_that_does_not_answer_is_named(tmp_path, photos, monkeypatch):
    monkeypatch.setattr("facetool.extraction.dask_workers.CONNECT_SECONDS", 0.2)
    with socket.socket() as held:
        held.bind(("127.0.0.1", 0))
        address = f"tcp://127.0.0.1:{held.getsockname()[1]}"
        with Workspace(tmp_path, scheduler=address) as remote:
            with pytest.raises(FacetoolError, match=f"{address} could not be reached"):
                remote.enroll(photos["probe"])
            assert remote.gallery.is_empty()
