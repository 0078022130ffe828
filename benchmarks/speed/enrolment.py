"""Enrolling JPEG files to disk, as whole processes, beside pipelines that only encode them."""

import shutil
import sys
import tempfile
from functools import partial
from pathlib import Path

from PIL import Image, ImageOps

from benchmarks import peer_opencv
from benchmarks.peer_face_recognition import models_folder
from benchmarks.speed.timing import compare, process
from facetool import Workspace
from facetool.models.packs.catalogue import YUNET

DLIB_FOLDER = models_folder()
# Each set's name, files and size, and the rounds that it is timed for.
SETS = (
    ("news", "lfw/images/*", 200, 5),
    ("news", "lfw/images/*", 2000, 1),
    ("480x600", "london/images/*", 400, 1),
)

# The peer gets a process on every core, and only encodes: it stores nothing.
_PEER = """
import multiprocessing, os, pathlib, sys
os.environ.update(OMP_NUM_THREADS="1", OPENBLAS_NUM_THREADS="1")
from benchmarks import peer_face_recognition as peer
peer.MODELS = pathlib.Path(sys.argv[2])
paths, cores = sorted(pathlib.Path(sys.argv[1]).iterdir()), os.cpu_count()
with multiprocessing.get_context("fork").Pool(cores) as pool:
    pool.map(peer.encode, [paths[core::cores] for core in range(cores)])
"""


def run(data: Path, yunet: Path, network: Path, peer_python: Path, scratch: Path) -> None:
    """`network` is an ArcFace model's ONNX file, with its descriptor beside it."""
    yunet = yunet / YUNET.file_name if yunet.is_dir() else yunet
    models = {"4sf": (), "dlib": (DLIB_FOLDER, yunet), network.stem: (network, yunet)}
    for family, sources in models.items():
        with Workspace(scratch / family) as blank:
            for source in sources:
                blank.models.add(source)
    for name, pattern, count, rounds in SETS:
        photos = scratch / f"{name}-{count}"
        photos.mkdir()
        for path in sorted(data.glob(pattern))[-count:]:
            if name == "news":
                shutil.copy(path, photos)
            else:
                ImageOps.fit(Image.open(path), (480, 600)).save(photos / path.name, quality=90)
        dlib = {"face_recognition": process(peer_python, "-c", _PEER, photos, DLIB_FOLDER)}
        loop = (sys.executable, "-m", peer_opencv.__name__, photos, yunet, network)
        loops = {f"YuNet and {it}": process(*loop, it) for it in peer_opencv.RUNTIMES}
        for family, peers in zip(models, (dlib, dlib, loops), strict=True):
            ours = partial(_enrol, scratch / family, photos)
            compare(f"`enroll` {count:,} {name} photos, `{family}`", ours, peers, rounds)


def _enrol(blank: Path, photos: Path) -> None:
    workspace = shutil.copytree(blank, Path(tempfile.mkdtemp(dir=blank.parent), "workspace"))
    command = ("-m", "facetool", "--workspace", workspace, "enroll", photos, "--face", "central")
    process(sys.executable, *command, accepted=(0, 1))()  # A photo with no face gives 1.
