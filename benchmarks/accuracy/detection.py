"""Faces that each detector misses in poor stills and tight crops, and faces that it imagines."""

import time
from collections.abc import Iterable, Iterator, Sequence

import numpy as np

from benchmarks.accuracy.bench import GENDERS, MOBILEFACENET, SHIPPED, Bench
from benchmarks.accuracy.figures import table
from benchmarks.accuracy.hard_photos import (
    Picture,
    cameras,
    cropped,
    faceless,
    filmed,
    in_frames,
    labelled,
)
from facetool.extraction.pipeline import Detector
from facetool.imaging.decode import read_photo
from facetool.imaging.face import Face

_FACELESS = 1000
_RACES = ("white", "black", "asian")
_COLUMNS = ["Count", "No face", "Wrong face", "Missed", "Worst gender", "Worst race"]


def tables(bench: Bench) -> Iterator[str]:
    detectors = {}
    for label, setup in (("Built-in", SHIPPED), ("YuNet", MOBILEFACENET)):
        with bench.workspace(setup) as workspace:
            detectors[label] = workspace.models.pipeline().detector
    rows = []
    for name, each in photo_sets(bench, "lfw/test.csv"):
        pictures = list(each)
        rows += [[name, label, *_misses(it, pictures)] for label, it in detectors.items()]
    header = ["Photos", "Detector", *_COLUMNS, "Several faces", "Eye error", "Mean time"]
    yield table("Subjects missed", header, rows)

    things = list(faceless(_FACELESS, list(cameras(bench.data).values())))
    rows = []
    for label, detector in detectors.items():
        found, took = _timed(detector, things)
        rows.append([label, len(things), sum(map(bool, found)), took])
    yield table("Pictures of things", ["Detector", "Count", "With a face", "Mean time"], rows)


def photo_sets(bench: Bench, manifest: str) -> Iterator[tuple[str, Iterable[Picture]]]:
    lfw, people = bench.data / "lfw", bench.people(manifest)
    everyone = [record for own in people for record in own]
    # The CCTV trial's probes: all photos but the one that it enrols.
    probes = [
        record
        for number, own in enumerate(people)
        for record in (own if len(own) == 1 and number % 5 < 2 else own[1:])
    ]
    yield "LFW", labelled(everyone, lfw)
    for name, camera in cameras(bench.data).items():
        yield name, filmed(probes, lfw, camera)
    yield "CCTV, in a frame", in_frames(filmed(probes[::4], lfw, cameras(bench.data)["CCTV"]))
    yield "LFW, tight crops", cropped(everyone, lfw)
    for view in ("frontal", "profile"):
        paths = sorted((bench.data / "cfp" / "images").glob(f"*_{view}_*"))
        yield f"CFP {view}", (Picture(read_photo(path).pixels) for path in paths)


def eye_error(picture: Picture, faces: Sequence[Face]) -> float:
    """The central face's, in eye distances: infinite for no face, and over 0.5 for a wrong one.

    Where the eyes are not known, it is NaN for a face that is large and near the middle.
    """
    if not faces:
        return np.inf
    size = np.array(picture.pixels.shape[1::-1])
    middle = (size - 1) / 2 if picture.middle is None else picture.middle
    face = min(faces, key=lambda it: float(np.linalg.norm(it.centre - middle)))
    if picture.eyes is None:
        is_near = np.linalg.norm(face.centre - middle) < 0.75 * face.size
        return np.nan if is_near and face.size > 0.25 * size.min() else 1
    miss = np.linalg.norm(face.eyes - picture.eyes, axis=1).mean()
    return float(miss / np.linalg.norm(picture.eyes[1] - picture.eyes[0]))


def _misses(detector: Detector, pictures: Sequence[Picture]) -> list[object]:
    found, took = _timed(detector, pictures)
    errors = np.array([eye_error(*pair) for pair in zip(pictures, found, strict=True)])
    is_missed, none = errors > 0.5, int(np.isinf(errors).sum())
    placed = errors[errors <= 0.5]
    return [
        len(pictures),
        none,
        is_missed.sum() - none,
        f"{is_missed.mean():.1%}",
        _worst(is_missed, [it.tags.gender for it in pictures], GENDERS.values()),
        _worst(is_missed, [it.tags.race for it in pictures], _RACES),
        sum(len(faces) > 1 for faces in found),
        f"{np.median(placed):.1%}, {np.quantile(placed, 0.95):.1%}" if len(placed) else "",
        took,
    ]


def _timed(detector: Detector, pictures: Sequence[Picture]) -> tuple[list[list[Face]], str]:
    start = time.process_time()
    found = [detector.find(it.pixels) for it in pictures]
    return found, f"{1000 * (time.process_time() - start) / len(pictures):.1f} ms"


def _worst(is_missed: np.ndarray, labels: Sequence[str | None], names: Iterable[str]) -> str:
    cohorts = {it: is_missed[np.array(labels) == it] for it in names if it in labels}
    if not cohorts:
        return ""
    name = max(cohorts, key=lambda it: cohorts[it].mean())
    return f"{cohorts[name].sum()} of {len(cohorts[name])}, {name}"
