"""Searching a gallery through the scan, the API and the command, and adding a photo to it."""

import functools
import itertools
import sys
import tempfile
import uuid
from pathlib import Path

import faiss
import numpy as np

import facetool.gallery.scan
from benchmarks.peer_face_recognition import models_folder
from benchmarks.speed.galleries import MOST_WITH_TEN_MATCHERS, PROBE
from benchmarks.speed.timing import Work, compare, process
from facetool import Job, Workspace
from facetool.extraction.index import Index
from facetool.gallery.scan import scan
from facetool.intake.record import Record

_TOP, _BATCH, _ROUNDS = 50, 50_000, 21
_MOST_PEER_BYTES = 8_000_000_000


def run(folder: Path, what: str) -> None:
    # As in a window that has been searching for a while. The command below starts cold.
    facetool.gallery.scan.COMPILED_AFTER_BYTES = 0
    with Workspace(folder) as workspace:
        _time_in_process(workspace, what)
    command = process(sys.executable, "-m", "facetool", "--workspace", folder, "search", PROBE)
    imports = process(sys.executable, "-c", "import numpy, cv2, onnxruntime")
    compare(f"`facetool search`, {what}", command, {"importing its libraries": imports})


def _time_in_process(workspace: Workspace, what: str) -> None:
    index = Index(workspace.gallery, workspace.models.pipeline())
    probe = workspace.open_probe(PROBE)
    result, snapshot = workspace.search(probe), index.store.snapshot()
    terms = index.store.terms(result.matcher, snapshot, Job())
    templates = result.faces.templates([(index.pipeline, result.matcher.condition)], Job())

    def scan_one() -> None:
        (ranking,) = scan([result.matcher.scorer], [terms], templates, snapshot)
        ranking.top_and_histogram(_TOP)

    def search() -> None:
        workspace.search(probe)

    compare(f"Scan, {what}", scan_one, _faiss(snapshot.templates, templates), _ROUNDS)
    compare(f"`Workspace.search`, {what}", search, {}, _ROUNDS)
    if len(snapshot.photos) <= MOST_WITH_TEN_MATCHERS:
        ranks = functools.partial(workspace.rank_changes, result)
        compare(f"Ranks under ten matchers, {what}", ranks, {"one search": search}, _ROUNDS)
        stored = sum(it.stat().st_size for it in workspace.gallery.templates.rglob("*.*"))
        size = stored / len(snapshot.photos)
        print(f"| Templates and ten matchers' terms, {what} | {size:.0f} B a face | | | | |")

    with tempfile.TemporaryDirectory() as scratch, Workspace(scratch) as empty:
        if workspace.models.packs():
            empty.models.add(models_folder())

        def add_to(target: Workspace) -> Work:
            def add() -> None:
                assert target.enroll(Record(PROBE, uuid.uuid4().hex)).enrolled == 1

            return add

        compare(f"Add one photo, {what}", add_to(workspace), {"a new gallery": add_to(empty)}, 9)


def _faiss(templates: np.ndarray, probe: np.ndarray) -> dict[str, Work]:
    query, peers = probe.astype(np.float32), faiss_indexes(templates)
    return {name: functools.partial(peer.search, query, _TOP) for name, peer in peers.items()}


def faiss_indexes(templates: np.ndarray) -> dict[str, faiss.Index]:
    width = templates.shape[1]
    compact = faiss.IndexScalarQuantizer(
        width, faiss.ScalarQuantizer.QT_8bit, faiss.METRIC_INNER_PRODUCT
    )
    compact.train(templates[:_BATCH].astype(np.float32))
    peers: dict[str, faiss.Index] = {"faiss 8-bit": compact}
    if 4 * templates.size <= _MOST_PEER_BYTES:
        peers["faiss flat"] = faiss.IndexFlatIP(width)
    for peer, start in itertools.product(peers.values(), range(0, len(templates), _BATCH)):
        peer.add(templates[start : start + _BATCH].astype(np.float32))
    return peers
