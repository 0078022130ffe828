"""Make the demo's people, who do not exist, from the Face Research Lab London Set.

python -m tools.make_demo_faces LONDON_DIR
"""

import argparse
import csv
import tempfile
from collections.abc import Sequence
from dataclasses import dataclass
from pathlib import Path

import cv2
import numpy as np

from facetool import Workspace
from facetool.imaging.decode import decode_photo
from facetool.shipped import DEMO
from tools.demo_blending import blend_neutral, blend_smiling, character
from tools.demo_casting import Composite, Person, cast_composites, read_people
from tools.demo_degrading import degrade, encode_jpeg
from tools.demo_portraits import Sitting, load_sittings

SEED = 2012
PHOTO_SIZE = (320, 400)
GALLERY_QUALITY = 90
ATTEMPTS = 40


@dataclass(frozen=True)
class Camera:
    """The ranges of a probe's severity and of its scale, and its JPEG quality."""

    severity: tuple[float, float]
    scale: tuple[float, float]
    quality: int


CAMERAS = {
    "probes": Camera((0, 0.3), (0.8, 1), 80),
    "stills": Camera((1, 1.6), (0.15, 0.21), 30),  # 12 to 16 pixels between the eyes.
}


def photograph(
    composite: Composite, sittings: dict[Person, Sitting], workspace: Workspace
) -> dict[str, bytes]:
    """One subject's JPEG files, by their folders."""
    rng = np.random.default_rng([SEED, *composite.subject.encode()])
    sources, weights = [sittings[person] for person in composite.sources], composite.weights
    kinds = {(person.race, person.gender) for person in composite.sources}
    peers = [it for person, it in sittings.items() if (person.race, person.gender) in kinds]
    offsets = character(sources, weights, peers)
    neutral, smiling = (
        cv2.resize(blend(sources, weights, offsets), PHOTO_SIZE, interpolation=cv2.INTER_AREA)
        for blend in (blend_neutral, blend_smiling)
    )
    photos = {folder: _probe(smiling, it, workspace, rng) for folder, it in CAMERAS.items()}
    if composite.subject.startswith("D"):
        photos["gallery"] = encode_jpeg(neutral, GALLERY_QUALITY)
    return photos


def _probe(
    photo: np.ndarray, camera: Camera, workspace: Workspace, rng: np.random.Generator
) -> bytes:
    """A degraded photo, drawn again until facetool finds its face."""
    for _ in range(ATTEMPTS):
        severity, scale = rng.uniform(*camera.severity), rng.uniform(*camera.scale)
        jpeg = encode_jpeg(degrade(photo, severity, scale, rng), camera.quality)
        if workspace.open_probe(decode_photo(jpeg, "probe")).face:
            return jpeg
    raise RuntimeError("no degraded photo showed a detectable face")


def write_demo(people: list[Person], sittings: dict[str, Sitting], out: Path) -> None:
    """Write the photos, a manifest of each folder, and one of them all."""
    cast = cast_composites(people, np.random.default_rng(SEED))
    by_person = {person: sittings[person.london_id] for person in people}
    manifests: dict[str, list[dict[str, str]]] = {it: [] for it in ("gallery", *CAMERAS)}
    for folder in manifests:
        (out / folder).mkdir(parents=True, exist_ok=True)
    sources = []
    with tempfile.TemporaryDirectory() as scratch, Workspace(scratch) as workspace:
        for composite in cast.gallery + cast.no_mate:
            for folder, jpeg in photograph(composite, by_person, workspace).items():
                path = f"{folder}/{composite.subject}.jpg"
                (out / path).write_bytes(jpeg)
                row = {"path": path, "subject": composite.subject, **composite.tags()}
                manifests[folder].append(row)
            sources.append(
                {
                    "subject": composite.subject,
                    "london_ids": " ".join(person.london_id for person in composite.sources),
                    "weights": " ".join(f"{weight:.2f}" for weight in composite.weights),
                }
            )
    study = [row for rows in manifests.values() for row in rows]
    for name, rows in {**manifests, "study": study, "sources": sources}.items():
        write_csv(out / f"{name}.csv", rows)


def write_csv(path: Path, rows: Sequence[dict[str, str]]) -> None:
    with path.open("w", newline="", encoding="utf-8") as file:
        writer = csv.DictWriter(file, list(rows[0]), lineterminator="\n")
        writer.writeheader()
        writer.writerows(rows)


def main() -> None:
    parser = argparse.ArgumentParser(description="Make the demo's composite faces.")
    parser.add_argument("london", type=Path, help="holds frontal.csv, landmarks.csv and images/")
    parser.add_argument("--out", type=Path, default=DEMO)
    arguments = parser.parse_args()
    if not (arguments.london / "landmarks.csv").is_file():
        parser.error(f"{arguments.london} has no landmarks.csv")
    cv2.setNumThreads(1)  # about a minute on one core
    write_demo(read_people(arguments.london), load_sittings(arguments.london), arguments.out)


if __name__ == "__main__":
    main()
