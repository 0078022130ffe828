"""Make the demo's people, who do not exist, from the Face Research Lab London Set.

python -m tools.make_demo_faces LONDON_DIR
"""

import argparse
import csv
from collections.abc import Sequence
from functools import cache
from pathlib import Path

import cv2
import numpy as np
from cv2.data import haarcascades

from tools.demo_blending import blend_neutral, blend_smiling
from tools.demo_casting import Cast, Composite, cast_composites, read_people
from tools.demo_degrading import decode_jpeg, degrade, encode_jpeg
from tools.demo_portraits import Sitting, load_sittings

SEED = 2012
PHOTO_SIZE = (320, 400)
# The gallery is what people look at, so it gets the largest share of the 9 MB.
GALLERY_QUALITY, TRAIN_QUALITY, STILL_QUALITY = 88, 65, 55
WORST_PROBE = 1.35  # Ranks can move only where some true matches miss rank 1.
STILL_ATTEMPTS = 40
DEMO_FOLDER = Path(__file__).resolve().parents[1] / "resources" / "demo"


def photograph(composite: Composite, sittings: dict[str, Sitting]) -> dict[str, bytes]:
    """One subject's JPEG files, by their paths in the demo folder."""
    subject = composite.subject
    rng = np.random.default_rng([SEED, *subject.encode()])
    sources = [sittings[person.london_id] for person in composite.sources]
    neutral, smiling = (
        cv2.resize(blend(sources, composite.weights), PHOTO_SIZE, interpolation=cv2.INTER_AREA)
        for blend in (blend_neutral, blend_smiling)
    )
    if rng.random() < 0.5:  # several composites borrow the same hair: mirroring varies it
        neutral, smiling = cv2.flip(neutral, 1), cv2.flip(smiling, 1)
    if subject.startswith("T"):
        return {
            f"train/{subject}_1.jpg": encode_jpeg(neutral, TRAIN_QUALITY),
            f"train/{subject}_2.jpg": _still(smiling, rng),
            f"train/{subject}_3.jpg": _still(smiling if rng.random() < 0.5 else neutral, rng),
        }
    photos = {f"probes/{subject}.jpg": _still(smiling, rng, WORST_PROBE)}
    if subject.startswith("D"):
        photos[f"gallery/{subject}.jpg"] = encode_jpeg(neutral, GALLERY_QUALITY)
    return photos


def _still(photo: np.ndarray, rng: np.random.Generator, worst: float = 1) -> bytes:
    """A degraded photo, drawn again and a little milder until its face can be found."""
    severity = rng.uniform(0.1, worst)
    for attempt in range(STILL_ATTEMPTS):
        jpeg = encode_jpeg(degrade(photo, severity * 0.95**attempt, rng), STILL_QUALITY)
        if _shows_one_face(jpeg):
            return jpeg
    raise RuntimeError("no degraded photo showed a detectable face")


def _shows_one_face(jpeg: bytes) -> bool:
    gray = cv2.cvtColor(decode_jpeg(jpeg), cv2.COLOR_BGR2GRAY)
    # More neighbours than a detector usually asks for, to leave a margin.
    boxes = _cascade().detectMultiScale(gray, scaleFactor=1.15, minNeighbors=6, minSize=(60, 60))
    return len(boxes) == 1 and boxes[0][2] > PHOTO_SIZE[0] * 0.4


@cache
def _cascade() -> cv2.CascadeClassifier:
    return cv2.CascadeClassifier(str(Path(haarcascades) / "haarcascade_frontalface_alt2.xml"))


def write_demo(cast: Cast, sittings: dict[str, Sitting], out: Path) -> None:
    manifests: dict[str, list[dict[str, str]]] = {"train": [], "gallery": [], "probes": []}
    for folder in manifests:
        (out / folder).mkdir(parents=True, exist_ok=True)
    sources = []
    for half, composites in (("train", cast.train), ("search", cast.gallery + cast.no_mate)):
        for composite in composites:
            for path, jpeg in photograph(composite, sittings).items():
                (out / path).write_bytes(jpeg)
                row = {"path": path, "subject": composite.subject, **composite.tags()}
                manifests[Path(path).parent.name].append(row)
            sources.append(
                {
                    "subject": composite.subject,
                    "half": half,
                    "london_ids": " ".join(person.london_id for person in composite.sources),
                    "weights": " ".join(f"{weight:.2f}" for weight in composite.weights),
                }
            )
    for name, rows in {**manifests, "sources": sources}.items():
        _write_csv(out / f"{name}.csv", rows)


def _write_csv(path: Path, rows: Sequence[dict[str, str]]) -> None:
    with path.open("w", newline="", encoding="utf-8") as file:
        writer = csv.DictWriter(file, list(rows[0]), lineterminator="\n")
        writer.writeheader()
        writer.writerows(rows)


def main() -> None:
    parser = argparse.ArgumentParser(description="Make the demo's composite faces.")
    parser.add_argument("london", type=Path, help="holds frontal.csv, landmarks.csv and images/")
    parser.add_argument("--out", type=Path, default=DEMO_FOLDER)
    arguments = parser.parse_args()
    if not (arguments.london / "landmarks.csv").is_file():
        parser.error(f"{arguments.london} has no landmarks.csv")
    cv2.setNumThreads(1)  # about a minute on one core
    cast = cast_composites(read_people(arguments.london), np.random.default_rng(SEED))
    write_demo(cast, load_sittings(arguments.london), arguments.out)


if __name__ == "__main__":
    main()
