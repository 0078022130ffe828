"""Make the flaw model's examples: LFW's faces covered, squeezed, filmed, and then found again."""

from collections.abc import Sequence
from dataclasses import dataclass
from pathlib import Path

import cv2
import numpy as np

from facetool.imaging import landmarks
from facetool.imaging.align import similarity_transform, transform_points
from facetool.imaging.decode import read_photo
from facetool.imaging.detector import MIN_CONFIDENCE, EmbeddedDetector
from facetool.imaging.face import Face, is_same_place
from facetool.imaging.flaw_model import detail_crop, head_crop
from facetool.imaging.views import MEAN_SHAPE
from facetool.imaging.yunet import YuNetDetector
from tools import coverings
from tools.compression import damage, through_h264, through_jpeg, through_mpeg4
from tools.head_turning import turned_further
from tools.landmark_labels import MIRRORED_ORDER, read_rows

Detector = EmbeddedDetector | YuNetDetector

ALREADY_COVERED = Path(__file__).with_name("covered_in_lfw.csv")
# About the damage that LFW's own JPEG files have done.
LEAST_DAMAGE = 0.04
# Beyond this there is seldom a face left to find.
_MOST_DAMAGE = 0.55
_MARGIN = 30


@dataclass(frozen=True)
class Source:
    """A face to draw on. `mouth` and `eyes` are 1 if covered, 0 if not, and NaN if unclear."""

    path: str
    subject: str
    pixels: np.ndarray
    points: np.ndarray
    mouth: float
    eyes: float

    @property
    def turn(self) -> float:
        """How far the nose lies off the midline, in typical eye distances."""
        to_frame = similarity_transform(np.delete(self.points, 2, 0), np.delete(MEAN_SHAPE, 2, 0))
        return float(transform_points(to_frame, self.points[2])[0])


@dataclass(frozen=True)
class Example:
    head: np.ndarray
    detail: np.ndarray
    mouth: float
    eyes: float
    log_stretch: float
    log_damage: float


def read_sources(lfw: Path, detector: Detector) -> list[Source]:
    """The central face of each photo in train.csv."""
    covered = {row["path"]: row for row in read_rows(ALREADY_COVERED)}
    sources = []
    for row in read_rows(lfw / "train.csv"):
        pixels = read_photo(lfw / row["path"]).pixels[_MARGIN:-_MARGIN, _MARGIN:-_MARGIN].copy()
        labels = [float(covered.get(row["path"], {}).get(part, 0)) for part in ("mouth", "eyes")]
        central = [it for it in detector.find(pixels) if np.ptp([*it.centre, len(pixels) / 2]) < 35]
        sources += [
            Source(row["path"], row["subject"], pixels, it.points, *labels) for it in central[:1]
        ]
    return sources


def make_examples(
    sources: Sequence[Source], detectors: Sequence[Detector], count: int, rng: np.random.Generator
) -> list[Example]:
    # LFW is short of turned heads and of real coverings, so they are drawn more often.
    weights = np.array(
        [min(1 + (it.turn / 0.22) ** 2, 10) + 3 * (1 in (it.mouth, it.eyes)) for it in sources]
    )
    scenery = [source.pixels for source in sources]
    chosen = rng.choice(len(sources), count, p=weights / weights.sum())
    # Bare eyes are transplanted too, so that the seam is no sign of sunglasses.
    frontal = [source for source in sources if abs(source.turn) < 0.25]
    donors = [it for it in frontal if it.eyes == 1]
    donors += [it for it in frontal if it.eyes == 0][: len(donors)]
    return [_example(sources[number], scenery, donors, detectors, rng) for number in chosen]


def _example(
    source: Source,
    scenery: Sequence[np.ndarray],
    donors: Sequence[Source],
    detectors: Sequence[Detector],
    rng: np.random.Generator,
) -> Example:
    canvas = coverings.Canvas(source.pixels, source.points, scenery, rng)
    mouth, eyes = source.mouth, source.eyes
    if eyes == 0 and rng.random() < 0.09:
        donor = donors[int(rng.integers(len(donors)))]
        coverings.transplant_eyes(canvas, donor.pixels, donor.points)
        eyes = donor.eyes
    for harmless, share in (
        (coverings.add_beard, 0.05),
        (coverings.darken_skin, 0.25),
        (coverings.add_backdrop, 0.15),
        (coverings.add_clothing, 0.12),
        (coverings.add_clear_glasses, 0.07),
    ):
        if rng.random() < share:
            harmless(canvas)
    if rng.random() < 0.24:
        coverings.cover_mouth(canvas)
        mouth = 1
    if rng.random() < 0.18:
        coverings.cover_eyes(canvas)
        eyes = 1

    pixels, points = canvas.pixels, source.points
    is_profile = abs(source.turn) > 0.17 and rng.random() < 0.36
    if is_profile:
        if source.turn < 0:
            pixels = cv2.flip(pixels, 1)
            points = (points * (-1, 1) + (pixels.shape[1] - 1, 0))[MIRRORED_ORDER]
        pixels, points = turned_further(pixels, points, rng)
    is_squeezed = rng.random() < (0.08 if is_profile else 0.25)
    log_stretch = rng.uniform(0.1, 0.85) * rng.choice([1, -1], p=[0.6, 0.4]) if is_squeezed else 0
    clean, points = _filmed(pixels, points, float(np.exp(log_stretch)), rng)
    pixels = _compressed(clean, rng)
    if (harm := damage(clean, pixels, points)) > _MOST_DAMAGE:
        pixels, harm = clean, 0
    log_damage = np.log(np.hypot(harm, LEAST_DAMAGE))
    if len(pixels) < 120 and rng.random() < 0.3:
        pixels, points = _enlarged(pixels, points, rng)
    points = _located(pixels, points, detectors, 0.25 if is_squeezed or is_profile else 0.03, rng)
    crops = head_crop(pixels, points), detail_crop(pixels, points)
    return Example(*crops, mouth, eyes, log_stretch, log_damage)


def _filmed(
    pixels: np.ndarray, points: np.ndarray, stretch: float, rng: np.random.Generator
) -> tuple[np.ndarray, np.ndarray]:
    """Through a camera of any size, focus, exposure and noise, its width divided by `stretch`."""
    if rng.random() < 0.2:
        pixels = cv2.GaussianBlur(pixels, (0, 0), 0.6 * 8 ** rng.random())
    elif rng.random() < 0.08:
        pixels = cv2.blur(pixels, (int(rng.choice([3, 5, 7, 9])), 1))
    if rng.random() < 0.15:  # A tight crop, whose edge the aligner has to repeat.
        left, top, right, bottom = rng.integers(10, 58, 4)
        pixels, points = pixels[top:-bottom, left:-right], points - (left, top)
    zoom = np.exp(rng.uniform(np.log(0.22), 0) if rng.random() < 0.55 else rng.uniform(-0.3, 0.35))
    zoom = max(zoom, 0.22 * max(stretch, 1 / stretch) ** 0.5)
    pixels, points = _resized(
        pixels,
        points,
        zoom * stretch ** np.array([-0.5, 0.5]),
        cv2.INTER_AREA if zoom < 1 else cv2.INTER_CUBIC,
    )
    if rng.random() < 0.25:
        soft, amount = cv2.GaussianBlur(pixels, (0, 0), rng.uniform(0.6, 1.5)), rng.uniform(0.3, 2)
        pixels = cv2.addWeighted(pixels, 1 + amount, soft, -amount, 0)
    gain = 0.12 ** rng.random() if rng.random() < 0.1 else rng.uniform(0.7, 1.25)
    tones = np.linspace(0, 1, 256)[:, None] ** np.exp(rng.normal(0, 0.2)) * rng.normal(1, 0.05, 3)
    pixels = cv2.LUT(pixels, np.clip(tones[:, None] * 255 * gain, 0, 255).astype(np.uint8))
    if rng.random() < 0.45:
        noise = rng.standard_normal((*pixels.shape[:2], rng.choice([1, 3])), np.float32)
        pixels = np.clip(pixels + noise * (8 ** rng.random() * gain**0.5), 0, 255).astype(np.uint8)
    if rng.random() < 0.15:
        pixels = cv2.cvtColor(cv2.cvtColor(pixels, cv2.COLOR_RGB2GRAY), cv2.COLOR_GRAY2RGB)
    return pixels, points


def _compressed(pixels: np.ndarray, rng: np.random.Generator) -> np.ndarray:
    kind = rng.random()
    if kind < 0.15:
        return pixels
    if kind < 0.55:
        return through_jpeg(pixels, int(rng.integers(40, 96)))
    if kind < 0.82:
        return through_jpeg(pixels, round(4 * 10 ** rng.random()))
    if kind < 0.94:
        return through_h264(pixels, int(rng.integers(24, 47)))
    return through_mpeg4(pixels, int(rng.integers(4, 32)))


def _enlarged(
    pixels: np.ndarray, points: np.ndarray, rng: np.random.Generator
) -> tuple[np.ndarray, np.ndarray]:
    how = rng.choice(
        [cv2.INTER_CUBIC, cv2.INTER_LINEAR, cv2.INTER_NEAREST_EXACT], p=[0.6, 0.3, 0.1]
    )
    pixels, points = _resized(pixels, points, np.full(2, rng.uniform(1.3, 3)), int(how))
    return (through_jpeg(pixels, 90) if rng.random() < 0.5 else pixels), points


def _resized(
    pixels: np.ndarray, points: np.ndarray, zooms: np.ndarray, how: int
) -> tuple[np.ndarray, np.ndarray]:
    old_size = np.array(pixels.shape[1::-1])
    size = np.rint(old_size * zooms).astype(int)
    resized = cv2.resize(pixels, size.tolist(), interpolation=how)
    return resized, (points + 0.5) * size / old_size - 0.5


def _located(
    pixels: np.ndarray,
    points: np.ndarray,
    detectors: Sequence[Detector],
    share_found: float,
    rng: np.random.Generator,
) -> np.ndarray:
    """A detector's points some of the time, as finding is slow. Otherwise the true ones, shaken,
    and then perhaps settled by the landmark model as both detectors do."""
    truth = Face(points, 1)
    if rng.random() < share_found:
        for face in detectors[int(rng.integers(len(detectors)))].find(pixels):
            if is_same_place(face, truth):
                return face.points
    if rng.random() < 0.15:  # As when the eyes are marked by hand.
        points = transform_points(similarity_transform(MEAN_SHAPE[:2], points[:2]), MEAN_SHAPE)
    error = truth.size * rng.uniform(0.005, 0.045)
    shaken = points + rng.normal(0, error, (5, 2)) + rng.normal(0, error / 2, 2)
    if rng.random() < 0.5:
        settled = Face(*landmarks.shipped_model().refine(pixels, shaken))
        if settled.confidence >= MIN_CONFIDENCE and is_same_place(settled, truth):
            return settled.points
    return shaken
