"""Strangers who share a covering or a degradation: searched for, grouped, and checked."""

import functools
import tempfile
from collections.abc import Callable, Iterator
from contextlib import suppress
from dataclasses import replace
from pathlib import Path

import cv2
import numpy as np
from PIL import Image

from benchmarks.accuracy.bench import Bench, Person
from benchmarks.accuracy.figures import table
from facetool import FacetoolError, Workspace
from facetool.imaging.face import Face
from facetool.intake.record import Record
from tools import check_coverings
from tools.compression import through_jpeg

Change = Callable[[np.ndarray, Face], np.ndarray]
_CLEAR, _CHANGED = 70, 3
_COLUMNS = ["Searches", "One of the three is first", "Anyone stands out", "Groups", "No match"]


def tables(bench: Bench) -> Iterator[str]:
    people, rows = bench.people("london/frontal.csv"), []
    for setup in bench.setups:
        for name, changes in _changes().items():
            counts = np.zeros(len(_COLUMNS), int)
            for change in changes:
                with bench.workspace(setup) as workspace:
                    counts += _count(bench, workspace, people, change)
            rows.append([setup.label, name, *counts.tolist()])
    title = f"{_CHANGED} changed photos among {_CLEAR} clear ones, and strangers changed alike"
    yield table(title, ["Family", "Change", *_COLUMNS], rows)


def _changes() -> dict[str, list[Change]]:
    def worn(
        seed: int, sprite: check_coverings.Sprite, pixels: np.ndarray, face: Face
    ) -> np.ndarray:
        return check_coverings.wearing(sprite, pixels, face, np.random.default_rng(seed))

    def compressed(pixels: np.ndarray, face: Face) -> np.ndarray:
        small = cv2.resize(pixels, None, fx=0.3, fy=0.3, interpolation=cv2.INTER_AREA)
        return through_jpeg(small, 10)

    def squeezed(share: float, pixels: np.ndarray, face: Face) -> np.ndarray:
        return cv2.resize(pixels, None, fx=share, fy=1, interpolation=cv2.INTER_AREA)

    sprites = {"Mouth covered": check_coverings.MOUTH, "Eyes covered": check_coverings.EYES}
    return {
        **{k: [functools.partial(worn, *it) for it in enumerate(v)] for k, v in sprites.items()},
        "Compressed": [compressed],
        "Squeezed": [functools.partial(squeezed, share) for share in (0.5, 0.67, 0.75)],
    }


def _count(bench: Bench, workspace: Workspace, people: list[Person], change: Change) -> list[int]:
    """One for each of `_COLUMNS`. Each document check is of a true pair."""
    folder = Path(tempfile.mkdtemp(dir=bench.scratch))

    def changed(record: Record) -> Record:
        probe, path = bench.probe(workspace, record), folder / f"{record.subject}.png"
        assert probe
        Image.fromarray(change(probe.photo.pixels, probe.required_face())).save(path)
        return replace(record, path=path)

    others = people[_CLEAR:]
    photos = [changed(own[1]) for own in others]
    gallery = [*(own[0] for own in people[:_CLEAR]), *photos[:_CHANGED]]
    workspace.enroll(bench.manifest(gallery), face="central")
    results, outcomes = [], []
    for own, photo in zip(others[_CHANGED:], photos[_CHANGED:], strict=True):
        with suppress(FacetoolError):  # No face was found.
            results.append(workspace.search(photo.path, face="central"))
            outcomes.append(
                workspace.check_document(photo.path, own[0].path, face="central").outcome
            )
    changed_subjects = {record.subject for record in photos[:_CHANGED]}
    return [
        len(results),
        sum(it.candidates[0].subject in changed_subjects for it in results),
        sum(it.stands_out for it in results),
        workspace.groups.cluster(folder, face="central").group_count,
        outcomes.count("no match"),
    ]
