"""Measure the embedded face detector on LFW and London.

python -m tools.landmark_report DATA_FOLDER
"""

import argparse
import time
from collections.abc import Mapping, Sequence
from pathlib import Path

import cv2
import numpy as np
from threadpoolctl import threadpool_limits

from facetool.imaging.decode import read_photo
from facetool.imaging.detector import EmbeddedDetector
from facetool.imaging.face import choose_face
from tools.landmark_labels import read_eyes, read_rows


def measure(
    detector: EmbeddedDetector,
    folder: Path,
    rows: Sequence[Mapping[str, str]],
    true_eyes: Mapping[str, np.ndarray],
) -> dict[str, float]:
    """Counts of photos by outcome, and the central face's eye error in true eye distances."""
    counts, errors = [], []
    for row in rows:
        photo = read_photo(folder / row["path"])
        faces = detector.find(photo.pixels)
        counts.append(len(faces))
        if faces and (eyes := true_eyes.get(row["path"])) is not None:
            misses = np.linalg.norm(choose_face(faces, "central", photo).eyes - eyes, axis=1)
            errors.append(misses / np.linalg.norm(eyes[1] - eyes[0]))
    figures: dict[str, float] = {
        "photos": len(rows),
        "no_face": counts.count(0),
        "several_faces": sum(count > 1 for count in counts),
    }
    if errors:
        mean_errors = np.mean(errors, axis=1)
        figures |= {
            "wrong_face": int((mean_errors > 0.5).sum()),
            "median_eye_error": round(float(np.median(mean_errors)), 4),
            "p95_eye_error": round(float(np.quantile(mean_errors, 0.95)), 4),
            "median_worse_eye_error": round(float(np.median(np.max(errors, axis=1))), 4),
        }
    return figures


def milliseconds(detector: EmbeddedDetector, paths: Sequence[Path]) -> np.ndarray:
    times = []
    for path in paths:
        pixels = read_photo(path).pixels
        start = time.process_time()
        detector.find(pixels)
        times.append(time.process_time() - start)
    return np.array(times) * 1000


def report(detector: EmbeddedDetector, manifest: Path) -> None:
    folder, rows = manifest.parent, read_rows(manifest)
    eyes = read_eyes(folder / "landmarks.csv")
    times = milliseconds(detector, [folder / row["path"] for row in rows[:500]])
    print(f"{manifest}: median {np.median(times):.1f} ms, mean {times.mean():.1f} ms")
    print("  all", measure(detector, folder, rows, eyes))
    for column, value in (("gender", "female"), ("gender", "male"), ("race", "black")):
        if cohort := [row for row in rows if row[column].lower() == value]:
            print(f"  {value}", measure(detector, folder, cohort, eyes))


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("data", type=Path, help="the folder that holds lfw/ and london/")
    data = parser.parse_args().data
    cv2.setNumThreads(1)
    with threadpool_limits(1):
        for manifest in ("lfw/test.csv", "london/frontal.csv", "london/three_quarter.csv"):
            report(EmbeddedDetector(), data / manifest)


if __name__ == "__main__":
    main()
