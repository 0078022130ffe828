"""Measure how misses grow as each quality measure worsens, to set the levels in `SCALES`.

python -m tools.measure_quality ../shared/data [--yunet FILE] [--only MEASURE ...]

tools/measure_flaws.py measures the levels of the coverings and of the shape.
"""

import argparse
import tempfile
from collections import Counter, defaultdict
from collections.abc import Callable, Iterable
from dataclasses import dataclass
from importlib.metadata import distribution
from pathlib import Path

import cv2
import numpy as np

from facetool import Workspace
from facetool.imaging.decode import read_photo
from facetool.imaging.face import Face, is_same_place
from facetool.imaging.quality import SCALES, Scale, assess, measure
from facetool.intake.manifest import read_manifest
from tools.compression import through_jpeg

FALSE_MATCH_RATE = 0.001
FAIR_MISSES_TIMES, POOR_MISSES = 2, 0.25
_WINDOW, _WINDOW_STEP = 150, 10

Degradation = Callable[[np.ndarray, Face, float], np.ndarray]
"""The last argument is a strength from 0 to 1."""


def shrunk(pixels: np.ndarray, face: Face, strength: float) -> np.ndarray:
    zoom = min(28 * 0.22**strength / face.eye_distance, 1)
    return cv2.resize(pixels, None, fx=zoom, fy=zoom, interpolation=cv2.INTER_AREA)


def enlarged(pixels: np.ndarray, face: Face, strength: float) -> np.ndarray:
    small = shrunk(pixels, face, strength)
    return cv2.resize(small, pixels.shape[1::-1], interpolation=cv2.INTER_CUBIC)


def blurred(pixels: np.ndarray, face: Face, strength: float) -> np.ndarray:
    return cv2.GaussianBlur(pixels, (0, 0), face.eye_distance * (0.01 + 0.1 * strength))


def dimmed(pixels: np.ndarray, face: Face, strength: float) -> np.ndarray:
    return cv2.convertScaleAbs(pixels, alpha=0.6 * 0.1**strength)


def overexposed(pixels: np.ndarray, face: Face, strength: float) -> np.ndarray:
    return cv2.convertScaleAbs(pixels, alpha=1.2 + 1.3 * strength)


def crushed(pixels: np.ndarray, face: Face, strength: float) -> np.ndarray:
    return np.clip(pixels - (30 + 110 * strength), 0, 255).astype(np.uint8)


def compressed(pixels: np.ndarray, face: Face, strength: float) -> np.ndarray:
    zoom = min(28 / face.eye_distance, 1)
    small = cv2.resize(pixels, None, fx=zoom, fy=zoom, interpolation=cv2.INTER_AREA)
    return through_jpeg(small, round(40 * 0.1**strength))


DEGRADATIONS: dict[str, tuple[Degradation, ...]] = {
    "eye distance": (shrunk,),
    "sharpness": (blurred, enlarged),
    "light": (dimmed,),
    "contrast": (dimmed,),
    "highlights": (overexposed,),
    "shadows": (crushed,),
    "turn": (),
    "compression": (compressed,),
}


@dataclass(frozen=True)
class Trial:
    measures: dict[str, float]
    is_warned_of: bool
    genuine: float
    impostors: np.ndarray


class Study:
    """Each subject's first photo is the reference, and the later ones are probes."""

    def __init__(self, workspace: Workspace, *manifests: Path) -> None:
        pipeline = workspace.models.pipeline("dlib")
        self._detector, self._extractor = pipeline.detector, pipeline.extractor
        self._scorer = workspace.models.matchers("dlib")[0].scorer
        records = [record for manifest in manifests for record in read_manifest(manifest)]
        photos_of = Counter(record.subject for record in records)
        references: dict[str, np.ndarray] = {}
        self.probes: list[tuple[str, np.ndarray, Face]] = []
        for record in (record for record in records if photos_of[record.subject] > 1):
            opened = workspace.open_probe(record.path)
            if not opened.faces:
                continue
            pixels, face = opened.photo.pixels, opened.choose("central").required_face()
            if record.subject in references:
                self.probes.append((record.subject, pixels, face))
            else:
                references[record.subject] = self._extractor.template(pixels, face)
        self.subjects, self._references = list(references), np.array(list(references.values()))
        self._terms = self._scorer.terms(self._references)

    def trial(self, subject: str, pixels: np.ndarray, face: Face) -> Trial:
        template = self._extractor.template(pixels, face)[None]
        scores = self._scorer.scores(template, self._references, self._terms)[0]
        mate, is_warned_of = self.subjects.index(subject), bool(assess(pixels, face).warning)
        return Trial(measure(pixels, face), is_warned_of, scores[mate], np.delete(scores, mate))

    def natural(self) -> list[Trial]:
        return [self.trial(*probe) for probe in self.probes]

    def degraded(self, degrade: Degradation, count: int) -> list[Trial]:
        """A face that is no longer found is refused, never assessed, so it gives no trial."""
        random, trials = np.random.default_rng(0), []
        for number in random.permutation(len(self.probes))[:count]:
            subject, original, face = self.probes[number]
            changed = degrade(original, face, random.random())
            # A camera adds its noise and compression last, and they swamp a weak signal.
            noisy = changed + random.normal(0, 1.5, (*changed.shape[:2], 1))
            stored = cv2.imencode(".jpg", noisy.clip(0, 255).round().astype(np.uint8))[1]
            pixels = np.asarray(cv2.imdecode(stored, cv2.IMREAD_COLOR))
            place = Face(face.points * len(pixels) / len(original), 1)
            found = [it for it in self._detector.find(pixels) if is_same_place(it, place)]
            trials += [self.trial(subject, pixels, it) for it in found[:1]]
        return trials


def miss_rate(trials: list[Trial]) -> float:
    """At the threshold that gives these probes the fixed false match rate."""
    threshold = np.quantile([trial.impostors for trial in trials], 1 - FALSE_MATCH_RATE)
    return float(np.mean([trial.genuine <= threshold for trial in trials]))


def first_lasting(name: str, scale: Scale, trials: list[Trial], misses: float) -> str:
    """The value from which every window of neighbouring probes has this many misses."""
    ordered = sorted(trials, key=lambda trial: -scale.worsens * trial.measures[name])
    level, size = "not reached", min(_WINDOW, len(trials) // 6)
    for start in range(0, len(ordered) - size, _WINDOW_STEP):
        window = ordered[start : start + size]
        if miss_rate(window) < misses:
            break
        level = f"{window[size // 2].measures[name]:.3g}"
    return level


def misses_by(groups: Iterable[tuple[str, Trial]]) -> str:
    grouped = defaultdict(list)
    for name, trial in groups:
        grouped[name].append(trial)
    return ", ".join(f"{n} {miss_rate(it):.1%} of {len(it)}" for n, it in sorted(grouped.items()))


def report_levels(study: Study, turned: Study, names: Iterable[str], count: int) -> None:
    """`turned` adds poses beyond those of news photos."""
    natural = study.natural()
    baseline = miss_rate(natural)
    print(f"{len(study.subjects)} subjects, {len(natural)} probes: {baseline:.1%} missed")
    print("  ", misses_by(("warned" if it.is_warned_of else "others", it) for it in natural))
    for name in names:
        scale = SCALES[name]
        print(f"{name}: set to fair from {scale.fair}, poor from {scale.poor}")
        sets = {it.__name__: study.degraded(it, count) for it in DEGRADATIONS[name]}
        for kind, trials in (sets or {"LFW": natural, "London": turned.natural()}).items():
            limits = FAIR_MISSES_TIMES * baseline, POOR_MISSES
            fair, poor = (first_lasting(name, scale, trials, limit) for limit in limits)
            levels = ((scale.judge(trial.measures[name]).level, trial) for trial in trials)
            print(f"   {kind}, {len(trials)} found: fair from {fair}, poor from {poor}")
            print(f"      missed: {misses_by(levels)}", flush=True)


def report_studio(workspace: Workspace, manifest: Path) -> None:
    """These photos are all well exposed, so any fault of exposure is the measure's."""
    counts: dict[str, Counter[str]] = defaultdict(Counter)
    contrasts = defaultdict(list)
    for record in read_manifest(manifest):
        photo, race = read_photo(record.path), record.tags.race or "unknown"
        if (opened := workspace.open_probe(photo)).faces:
            chosen = opened.choose("central")
            counts[race].update(it.words for it in chosen.quality.findings if it.level != "good")
            contrasts[race].append(measure(photo.pixels, chosen.required_face())["contrast"])
    print(manifest.name)
    for race, values in sorted(contrasts.items()):
        print(f"   {race}: {len(values)} photos, least contrast {min(values):.0f}, {counts[race]}")


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("data", type=Path, help="the folder that holds lfw/ and london/")
    parser.add_argument("--yunet", type=Path, help="find faces with this model")
    parser.add_argument("--probes", type=int, default=1200, help="for each degradation")
    parser.add_argument("--only", nargs="+", choices=DEGRADATIONS, default=list(DEGRADATIONS))
    arguments = parser.parse_args()
    weights = distribution("face_recognition_models").locate_file("face_recognition_models/models")
    with tempfile.TemporaryDirectory() as folder, Workspace(folder) as workspace:
        for source in filter(None, (str(weights), arguments.yunet)):
            workspace.models.add(source)
        london = [arguments.data / "london" / f"{it}.csv" for it in ("frontal", "three_quarter")]
        news = Study(workspace, arguments.data / "lfw" / "train.csv")
        report_levels(news, Study(workspace, *london), arguments.only, arguments.probes)
        for manifest in london:
            report_studio(workspace, manifest)


if __name__ == "__main__":
    main()
