"""Train resources/models/landmarks: the regression stages, then the face verifier.

python -m tools.train_landmarks DATA_FOLDER YUNET_FILE
"""

import argparse
import zlib
from collections.abc import Iterator, Sequence
from dataclasses import replace
from pathlib import Path

import cv2
import numpy as np
from threadpoolctl import threadpool_limits

from facetool.imaging.align import similarity_transform, transform_points
from facetool.imaging.cascade import Scan, propose
from facetool.imaging.detector import EmbeddedDetector
from facetool.imaging.landmarks import (
    MODEL_KIND,
    MODEL_STEM,
    STAGE_VIEWS,
    VERIFIER_VIEW,
    LandmarkModel,
    Network,
    run_stages,
)
from facetool.imaging.views import MEAN_SHAPE, cut_chip
from facetool.modelfile import save_model
from tools.landmark_fitting import fit_classifier, fit_regressor
from tools.landmark_labels import MIRRORED_ORDER, LabelledPhoto, label_photos, read_eyes, read_rows
from tools.landmark_report import measure
from tools.landmark_variation import rough_start, texture, varied

SEED = 0
STAGE_COPIES = 8
VERIFIER_COPIES = 2
EPOCHS = 8
CREDIT = (
    "Labeled Faces in the Wild (Huang, Ramesh, Berg and Learned-Miller, 2007), train.csv. Points "
    "are model-labelled: eyes by dlib's five-point predictor, nose and mouth by YuNet (MIT)."
)


def is_held_out(subject: str) -> bool:
    return zlib.crc32(subject.encode()) % 8 == 0


def with_turned_heads_repeated(photos: Sequence[LabelledPhoto]) -> list[LabelledPhoto]:
    """LFW is mostly frontal, so a photo counts more the further its nose lies off the midline."""
    repeated = []
    for photo in photos:
        to_frame = similarity_transform(np.delete(photo.points, 2, 0), np.delete(MEAN_SHAPE, 2, 0))
        nose_offset = abs(transform_points(to_frame, photo.points[2])[0])
        repeated += [photo] * min(1 + int((nose_offset / 0.2) ** 2), 8)
    return repeated


def train_stages(photos: Sequence[LabelledPhoto], copies: int) -> list[Network]:
    rng = np.random.default_rng([SEED, 0])
    stages: list[Network] = []
    for view in STAGE_VIEWS:
        # Each stage gets new variations: on their own samples, the earlier ones look too good.
        features, offsets = [], []
        for photo in (varied(photo, rng) for photo in list(photos) * copies):
            start = rough_start(photo, rng)
            chip, to_chip = cut_chip(photo.grey, start)
            points = run_stages(stages, chip, transform_points(to_chip, start))
            sight = view.look(chip, points + rng.normal(0, 0.7, (5, 2)))
            features.append(sight.features)
            offsets.append(sight.offsets_to(transform_points(to_chip, photo.points)))
        stages.append(fit_regressor(np.array(features), np.array(offsets), EPOCHS, rng))
        print(f"stage {len(stages)} of {len(STAGE_VIEWS)} trained", flush=True)
    return stages


def verifier_samples(
    photos: Sequence[LabelledPhoto], stages: Sequence[Network], rng: np.random.Generator
) -> Iterator[tuple[np.ndarray, bool]]:
    """What the stages make of good starts, and of the cascade's proposals at every angle."""

    def settle(grey: np.ndarray, start: np.ndarray) -> tuple[np.ndarray, list[np.ndarray]]:
        chip, to_chip = cut_chip(grey, start)
        points = run_stages(stages, chip, transform_points(to_chip, start))
        mirrored = (points * (-1, 1) + (len(chip) - 1, 0))[MIRRORED_ORDER]
        sights = VERIFIER_VIEW.look(chip, points), VERIFIER_VIEW.look(cv2.flip(chip, 1), mirrored)
        in_photo = transform_points(cv2.invertAffineTransform(to_chip), points)
        return in_photo, [sight.features for sight in sights]

    for original in photos:
        for degrees in (rng.normal(0, 25), rng.uniform(60, 300)):
            photo = varied(original, rng)
            scan = Scan(max(len(photo.grey) / 6, 20), degrees=degrees, equalised=rng.random() < 0.3)
            if rng.random() < 0.25:
                scan = replace(scan, facing="left" if rng.random() < 0.5 else "right")
            anywhere = MEAN_SHAPE * rng.uniform(10, 50) + rng.uniform(0, len(photo.grey), 2)
            for start in [rough_start(photo, rng), anywhere, *propose(photo.grey, scan)]:
                points, features = settle(photo.grey, start)
                label = _is_on_face(photo, points)
                if label is not None:
                    yield from ((row, label) for row in features)
        if rng.random() < 0.25:
            grey = texture(rng)
            for start in propose(grey, Scan(26)):
                yield from ((row, False) for row in settle(grey, start)[1])


def _is_on_face(photo: LabelledPhoto, points: np.ndarray) -> bool | None:
    """None where it is unclear: a near miss, or a bystander, whose points are not labelled."""
    size = np.linalg.norm(photo.points - photo.points.mean(axis=0), axis=1).mean()
    error = np.linalg.norm(points - photo.points, axis=1).mean() / size
    if error < 0.25:
        return True
    distances = np.linalg.norm(photo.bystanders[:, :2] - points.mean(axis=0), axis=1)
    return None if error < 0.5 or (distances < 0.6 * photo.bystanders[:, 2]).any() else False


def train_verifier(
    photos: Sequence[LabelledPhoto], stages: Sequence[Network], copies: int
) -> Network:
    rng = np.random.default_rng([SEED, 1])
    features, labels = zip(*verifier_samples(list(photos) * copies, stages, rng), strict=True)
    print(f"verifier: {sum(labels)} faces among {len(labels)} samples", flush=True)
    return fit_classifier(np.array(features), np.array(labels, np.float32), EPOCHS // 2, rng)


def save(stem: Path, model: LandmarkModel, photos: Sequence[LabelledPhoto], lfw: Path) -> None:
    arrays = model.to_arrays()
    detector = EmbeddedDetector(LandmarkModel.from_arrays(arrays))
    held_out = [row for row in read_rows(lfw / "train.csv") if is_held_out(row["subject"])]
    card = {
        "description": "Five-point cascaded regressor and face verifier on gradient histograms",
        "training_data": CREDIT,
        "training_images": len(photos),
        "training_subjects": len({photo.subject for photo in photos}),
        "seed": SEED,
        "held_out_method": "The central face, on the eighth of train.csv's subjects not trained on",
        "held_out": measure(detector, lfw, held_out, read_eyes(lfw / "landmarks.csv")),
    }
    print(save_model(stem, MODEL_KIND, arrays, card).card)


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("data", type=Path, help="the folder that holds lfw/")
    parser.add_argument("yunet", type=Path, help="face_detection_yunet_2023mar.onnx")
    parser.add_argument("--out", type=Path, default=MODEL_STEM, help="the path without a suffix")
    arguments = parser.parse_args()
    lfw = arguments.data / "lfw"
    # Sums split over threads round differently, and the model would not be reproduced.
    cv2.setNumThreads(1)
    with threadpool_limits(1):
        photos = [p for p in label_photos(lfw, arguments.yunet) if not is_held_out(p.subject)]
        weighted = with_turned_heads_repeated(photos)
        stages = train_stages(weighted, STAGE_COPIES)
        model = LandmarkModel(stages, train_verifier(weighted, stages, VERIFIER_COPIES))
        save(arguments.out, model, photos, lfw)


if __name__ == "__main__":
    main()
