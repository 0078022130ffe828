"""Measure how often coverings, compression and squeezing are noticed, and how often imagined.

python -m tools.measure_flaws DATA_FOLDER [--yunet FILE] [--stills CSV] [--tuning]
"""

import argparse
from collections import defaultdict
from collections.abc import Callable, Iterable, Iterator, Sequence
from dataclasses import dataclass, replace
from functools import partial
from pathlib import Path

import cv2
import numpy as np

from facetool.imaging.decode import read_photo
from facetool.imaging.detector import EmbeddedDetector
from facetool.imaging.face import Face, is_same_place
from facetool.imaging.quality import assess
from facetool.imaging.yunet import YuNetDetector
from tests.faces import FACES
from tools import check_coverings
from tools.compression import through_h264, through_jpeg
from tools.flaw_examples import ALREADY_COVERED, Detector
from tools.landmark_labels import read_rows
from tools.train_landmarks import is_held_out

ASPECTS = ("mouth", "eyes", "compression", "shape", "exposure", "sharpness")
RACES = ("asian", "black", "white")
CHANGED_OF_EACH_RACE = 120

Change = Callable[[np.ndarray, Face], np.ndarray]


@dataclass(frozen=True)
class Sample:
    """`rows` are the rows of the report that count it."""

    rows: tuple[str, ...]
    pixels: np.ndarray
    face: Face


def central(detector: Detector, path: Path, *rows: str) -> list[Sample]:
    """The face in the middle of the photo, if it is found."""
    pixels = read_photo(path).pixels
    middle = np.array(pixels.shape[1::-1]) / 2
    faces = sorted(detector.find(pixels), key=lambda it: float(np.linalg.norm(it.centre - middle)))
    return [
        Sample(rows, pixels, it) for it in faces[:1] if np.linalg.norm(it.centre - middle) < it.size
    ]


def read_races(lfw: Path) -> dict[str, str]:
    return {row["subject"]: row["race"] for row in read_rows(lfw / "race_model_labelled.csv")}


def cctv_stills(detector: Detector, manifest: Path, lfw: Path) -> Iterator[Sample]:
    races = read_races(lfw)
    for row in read_rows(manifest):
        names = "CCTV", f"CCTV, {races.get(row['subject'], 'unlabelled')}"
        yield from central(detector, manifest.parent / row["path"], *names)


def news_photos(detector: Detector, lfw: Path, tuning: bool) -> Iterator[Sample]:
    races = read_races(lfw)
    covered = {row["path"]: row for row in read_rows(ALREADY_COVERED)}
    for row in read_rows(lfw / ("train.csv" if tuning else "test.csv")):
        if tuning and not is_held_out(row["subject"]):
            continue
        if labels := covered.get(row["path"]):
            names = [f"real: {part} covered" for part in ("mouth", "eyes") if labels[part] == "1"]
        else:
            cohorts = filter(None, (races.get(row["subject"]), row["gender"]))
            names = ["LFW", *(f"LFW, {cohort}" for cohort in cohorts)]
        yield from central(detector, lfw / row["path"], *names)


def studio_photos(detector: Detector, london: Path) -> Iterator[Sample]:
    for view in ("frontal", "three_quarter"):
        for row in read_rows(london / f"{view}.csv"):
            names = f"London {view}", f"London, {row['race']}"
            yield from central(detector, london / row["path"], *names)


def other_photos(detector: Detector, data: Path) -> Iterator[Sample]:
    for name, paths in {
        "CFP frontal": (data / "cfp").glob("*/*frontal*"),
        "CFP profile": (data / "cfp").glob("*/*profile*"),
        "composite gallery": (FACES / "gallery").iterdir(),
        "composite probes": (FACES / "probes").iterdir(),
    }.items():
        for path in sorted(paths):
            yield from central(detector, path, name)


def resized(pixels: np.ndarray, across: float, down: float) -> np.ndarray:
    how = cv2.INTER_AREA if across * down < 1 else cv2.INTER_CUBIC
    return cv2.resize(pixels, None, fx=across, fy=down, interpolation=how)


def changes(rng: np.random.Generator) -> dict[str, Change]:
    def at_eye_distance(distance: int, pixels: np.ndarray, face: Face) -> np.ndarray:
        return resized(pixels, distance / face.eye_distance, distance / face.eye_distance)

    def covered(
        sprites: Sequence[check_coverings.Sprite], pixels: np.ndarray, face: Face
    ) -> np.ndarray:
        sprite = sprites[int(rng.integers(len(sprites)))]
        return through_jpeg(check_coverings.wearing(sprite, pixels, face, rng), 85)

    def still(pixels: np.ndarray, face: Face) -> np.ndarray:
        grey = cv2.cvtColor(at_eye_distance(16, pixels, face), cv2.COLOR_RGB2GRAY)
        return through_jpeg(cv2.cvtColor(grey, cv2.COLOR_GRAY2RGB), 60)

    def jpeg(distance: int, quality: int) -> Change:
        return lambda pixels, face: through_jpeg(at_eye_distance(distance, pixels, face), quality)

    def h264(distance: int, quantiser: int) -> Change:
        return lambda pixels, face: through_h264(at_eye_distance(distance, pixels, face), quantiser)

    def widened(factor: float) -> Change:
        return lambda pixels, _: resized(pixels, factor, 1)

    mouth, eyes = partial(covered, check_coverings.MOUTH), partial(covered, check_coverings.EYES)
    return {
        "grey": lambda it, _: cv2.cvtColor(
            cv2.cvtColor(it, cv2.COLOR_RGB2GRAY), cv2.COLOR_GRAY2RGB
        ),
        "mouth covered": mouth,
        "mouth covered, small and grey": lambda pixels, face: still(mouth(pixels, face), face),
        "eyes covered": eyes,
        "eyes covered, small and grey": lambda pixels, face: still(eyes(pixels, face), face),
        "JPEG 5, eyes 40 apart": jpeg(40, 5),
        "JPEG 10, eyes 40 apart": jpeg(40, 10),
        "JPEG 30, eyes 40 apart": jpeg(40, 30),
        "JPEG 10, eyes 20 apart": jpeg(20, 10),
        "the same, enlarged": lambda pixels, face: resized(jpeg(20, 10)(pixels, face), 2.5, 2.5),
        "H.264 at 42, eyes 24 apart": h264(24, 42),
        **{f"width x {factor}": widened(factor) for factor in (0.5, 0.67, 0.75, 1.33, 1.5, 2)},
    }


def changed(detector: Detector, samples: Sequence[Sample]) -> Iterator[Sample]:
    """Each change to some of the samples, with the face found afresh. A lost face is left out."""
    rng = np.random.default_rng(0)
    by_race: dict[str, list[Sample]] = {race: [] for race in RACES}
    for number in rng.permutation(len(samples)):
        for race in RACES:
            if any(row.endswith(race) for row in samples[number].rows):
                by_race[race].append(samples[number])
    chosen = [(race, it) for race in RACES for it in by_race[race][:CHANGED_OF_EACH_RACE]]
    for name, change in changes(rng).items():
        for race, sample in chosen:
            pixels = change(sample.pixels, sample.face)
            zooms = np.divide(pixels.shape[1::-1], sample.pixels.shape[1::-1])
            place = replace(sample.face, points=sample.face.points * zooms)
            found = [face for face in detector.find(pixels) if is_same_place(face, place)]
            yield from (Sample((name, f"{name}, {race}"), pixels, face) for face in found[:1])


def report(samples: Iterable[Sample]) -> None:
    qualities = defaultdict(list)
    for sample in samples:
        quality = assess(sample.pixels, sample.face)
        for row in sample.rows:
            qualities[row].append(quality)
    print(f"{'% at least fair, % poor':36} faces", *(f"{it:>11}" for it in ASPECTS), " stretch")
    for row, found in sorted(qualities.items()):
        cells = []
        for aspect in ASPECTS:
            levels = np.array([quality.flaws.get(aspect, "good") for quality in found])
            cells += [f"{100 * np.mean(it):5.1f}" for it in (levels != "good", levels == "poor")]
        if row.startswith("width") and (stretches := [it.stretch for it in found if it.stretch]):
            cells += [f" {np.percentile(stretches, (10, 50, 90)).round(2)}"]
        print(f"{row:36} {len(found):5}", *cells, flush=True)


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("data", type=Path, help="the folder that holds lfw/, london/ and cfp/")
    parser.add_argument("--yunet", type=Path, help="find faces with this model")
    parser.add_argument("--stills", type=Path, help="a manifest of CCTV stills made from LFW")
    parser.add_argument(
        "--tuning",
        action="store_true",
        help="use only train.csv's held-out subjects, to set levels",
    )
    arguments = parser.parse_args()
    detector = YuNetDetector(arguments.yunet) if arguments.yunet else EmbeddedDetector()
    samples = list(news_photos(detector, arguments.data / "lfw", arguments.tuning))
    if not arguments.tuning:
        samples += studio_photos(detector, arguments.data / "london")
        report(other_photos(detector, arguments.data))
    report(samples)
    if arguments.stills:
        report(cctv_stills(detector, arguments.stills, arguments.data / "lfw"))
    report(changed(detector, [it for it in samples if {"LFW", "London frontal"} & set(it.rows)]))


if __name__ == "__main__":
    main()
