"""The five training points of each LFW photo. All are model-labelled, by dlib and by YuNet."""

import csv
from dataclasses import dataclass
from pathlib import Path

import cv2
import numpy as np

from facetool.imaging.decode import read_photo
from facetool.imaging.views import to_grey

MIRRORED_ORDER = [1, 0, 2, 4, 3]


@dataclass(frozen=True)
class LabelledPhoto:
    subject: str
    grey: np.ndarray
    points: np.ndarray
    yunet_points: np.ndarray
    bystanders: np.ndarray
    """(n, 3) centre and width of whatever else YuNet takes for a face, however unsure it is."""


def read_rows(path: Path) -> list[dict[str, str]]:
    with path.open(newline="", encoding="utf-8") as file:
        return list(csv.DictReader(file))


def read_eyes(path: Path) -> dict[str, np.ndarray]:
    """Each photo's (2, 2) eyes, which are the first points in both data sets' landmarks.csv."""
    rows = read_rows(path)
    return {row["path"]: np.array(list(row.values())[1:5], float).reshape(2, 2) for row in rows}


def label_photos(lfw: Path, yunet_file: Path) -> list[LabelledPhoto]:
    """Label train.csv, without the photos on which the two models disagree about the face."""
    yunet = cv2.FaceDetectorYN.create(str(yunet_file), "", (250, 250), score_threshold=0.4)
    all_eyes = read_eyes(lfw / "landmarks.csv")
    photos = []
    for row in read_rows(lfw / "train.csv"):
        pixels, eyes = read_photo(lfw / row["path"]).pixels, all_eyes[row["path"]]
        bgr = cv2.cvtColor(pixels, cv2.COLOR_RGB2BGR)
        found, mirrored = yunet.detect(bgr)[1], yunet.detect(cv2.flip(bgr, 1))[1]
        if found is None or mirrored is None:
            continue
        plain_points = found[:, 4:14].reshape(-1, 5, 2)
        mirrored_points = mirrored[:, 4:14].reshape(-1, 5, 2)[:, MIRRORED_ORDER]
        mirrored_points[..., 0] = pixels.shape[1] - 1 - mirrored_points[..., 0]
        subject = _nearest(plain_points, eyes)
        # The mean of the two views is steadier than either.
        points = (plain_points[subject] + mirrored_points[_nearest(mirrored_points, eyes)]) / 2
        if np.linalg.norm(points[:2] - eyes, axis=1).max() > 0.4 * np.linalg.norm(
            eyes[1] - eyes[0]
        ):
            continue
        points[:2] = eyes
        boxes = np.delete(found[:, :4], subject, axis=0)
        bystanders = np.column_stack([boxes[:, :2] + boxes[:, 2:] / 2, boxes[:, 2]])
        photos.append(
            LabelledPhoto(
                row["subject"], to_grey(pixels), points, plain_points[subject], bystanders
            )
        )
    return photos


def _nearest(faces: np.ndarray, eyes: np.ndarray) -> int:
    return int(np.linalg.norm(faces[:, :2] - eyes, axis=2).sum(axis=1).argmin())
