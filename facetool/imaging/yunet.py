"""Find faces with the YuNet detector, and place their points with the landmark model."""

import hashlib
from collections.abc import Iterable
from functools import cached_property
from pathlib import Path

import cv2
import numpy as np

from facetool.errors import naming_file
from facetool.imaging.align import transform_points, warp
from facetool.imaging.detector import (
    MIN_CONFIDENCE,
    MIN_EYE_DISTANCE,
    EmbeddedDetector,
    is_usable,
    overlooked_faces,
)
from facetool.imaging.face import Face, covers_middle, is_among, is_same_place
from facetool.imaging.landmarks import LandmarkModel, shipped_model
from facetool.imaging.sideways import with_turned_faces
from facetool.imaging.yunet_network import YuNetNetwork

# Raise this with any change that moves a found face's points and that no constant here shows.
SEARCH_VERSION = 1
# YuNet's score for a face that the landmark model confirms, and for one that it does not.
MIN_SCORE = 0.5
MIN_UNCONFIRMED_SCORE = 0.85
MOST_SCANNED_PIXELS = 4_000_000
# In pixels of the reduced copy: a face this small suggests a group with smaller ones.
SMALL_FACE = 20
COARSE_SIDE = 96
CLOSE_UP_SIDE = 96
CLOSE_UP_ANGLES = (0, -35, 35, -70, 70, -110, 110, 180)


class YuNetDetector:
    """A face detector that runs the YuNet model. Safe to share between threads.

    `key` is a hash of everything that decides where the points land.
    """

    def __init__(self, model_path: Path, landmarks: LandmarkModel | None = None) -> None:
        with naming_file(model_path):
            self._weights = Path(model_path).read_bytes()
        self._landmarks = landmarks or shipped_model()
        limits = (MIN_SCORE, MIN_UNCONFIRMED_SCORE, MIN_CONFIDENCE, MIN_EYE_DISTANCE)
        scans = (MOST_SCANNED_PIXELS, SMALL_FACE, COARSE_SIDE, CLOSE_UP_SIDE, CLOSE_UP_ANGLES)
        search = repr((SEARCH_VERSION, limits, scans, self._landmarks.version))
        self.key = f"yunet-{hashlib.sha256(self._weights + search.encode()).hexdigest()[:16]}"

    def find(self, pixels: np.ndarray) -> list[Face]:
        """Detect the faces in a grey or RGB photo, and return them from left to right."""
        height, width = pixels.shape[:2]
        side = (height * width) ** 0.5
        # The term in the long side keeps the copy of a long, thin strip small.
        finest = min(1, MOST_SCANNED_PIXELS**0.5 / side, 8000 / max(height, width))
        # A larger photo is searched for relatively smaller faces, at a cost that grows as its side.
        first = min(10 / side**0.5, finest)
        proposed = self._scan(pixels, first)
        faces = self._settle(pixels, proposed, [])

        # A face that fills the frame needs a small copy with room around it.
        coarse = min(COARSE_SIDE / side, first)
        if not covers_middle(faces, pixels):
            faces = self._settle(pixels, self._scan(pixels, coarse, COARSE_SIDE // 3), faces)

        scale = first
        while scale < finest and min((f.size for f in faces), default=0) * scale < SMALL_FACE:
            scale = min(2 * scale, finest)
            finer = self._scan(pixels, scale)
            faces, proposed = self._settle(pixels, finer, faces), proposed + finer

        faces = with_turned_faces(faces, lambda: self._search_turned(pixels, first))
        faces = faces or overlooked_faces(self._landmarks, pixels, proposed)
        return sorted(faces, key=lambda face: tuple(face.centre))

    def from_eyes(self, pixels: np.ndarray, eyes: np.ndarray) -> Face:
        """Return the face with exactly these (2, 2) eye centres, given in either order."""
        return EmbeddedDetector(self._landmarks).from_eyes(pixels, eyes)

    def rough_faces(self, pixels: np.ndarray) -> list[Face]:
        """Return YuNet's own points in a small picture, with no refining."""
        return self._detect(pixels, np.eye(2, 3))

    def _search_turned(self, pixels: np.ndarray, scale: float) -> list[Face]:
        """Return the faces at the quarter turn where YuNet is surest of one."""
        scans = [self._scan(pixels, scale, turns=turns) for turns in (1, 3, 2)]
        scans.sort(key=lambda scan: -max((face.confidence for face in scan), default=0))
        return next(filter(None, (self._settle(pixels, scan, []) for scan in scans)), [])

    def _settle(self, pixels: np.ndarray, rough: Iterable[Face], known: list[Face]) -> list[Face]:
        """Refine each rough detection, and add those that are new faces to the `known` ones."""
        faces = list(known)
        for candidate in rough:
            if is_among(candidate, faces):
                continue
            found = self._refined(pixels, candidate)
            if not found and (candidate.confidence >= MIN_UNCONFIRMED_SCORE or not faces):
                found = self._looked_at_closely(pixels, candidate)
            if found and is_usable(found, pixels) and not is_among(found, faces):
                faces.append(found)
        return faces

    def _refined(self, pixels: np.ndarray, rough: Face) -> Face | None:
        face = Face(*self._landmarks.refine(pixels, rough.points))
        return face if face.confidence >= MIN_CONFIDENCE and is_same_place(face, rough) else None

    def _looked_at_closely(self, pixels: np.ndarray, rough: Face) -> Face | None:
        """Detect a face again at other angles: YuNet draws upright points on a tilted head.

        A head turned too far for the landmark model keeps YuNet's best points.
        """
        views = []
        for angle in CLOSE_UP_ANGLES:
            zoom = CLOSE_UP_SIDE / (1.8 * rough.size)
            to_copy: np.ndarray = cv2.getRotationMatrix2D(rough.centre.tolist(), angle, zoom)
            to_copy[:, 2] += (CLOSE_UP_SIDE - 1) / 2 - rough.centre
            copy = warp(pixels, to_copy, (CLOSE_UP_SIDE, CLOSE_UP_SIDE))
            seen = self._detect(copy, cv2.invertAffineTransform(to_copy))
            views += [face for face in seen if is_same_place(face, rough)]
        views.sort(key=lambda face: -face.confidence)
        for view in views[:3]:
            if face := self._refined(pixels, view):
                return face
        best = max([rough, *views], key=lambda face: face.confidence)
        return best if best.confidence >= MIN_UNCONFIRMED_SCORE else None

    def _scan(
        self, pixels: np.ndarray, scale: float, margin: int = 0, turns: int = 0
    ) -> list[Face]:
        """Detect on a reduced copy, given a margin and some quarter turns."""
        size = np.array(pixels.shape[1::-1])
        reduced_size = np.maximum(np.rint(size * scale), 1).astype(int)
        copy = cv2.resize(pixels, reduced_size.tolist(), interpolation=cv2.INTER_AREA)
        copy = cv2.copyMakeBorder(copy, margin, margin, margin, margin, cv2.BORDER_CONSTANT)
        step = size / reduced_size
        to_photo = np.column_stack([np.diag(step), (step - 1) / 2 - margin * step])
        for _ in range(turns):
            to_photo = to_photo @ np.array([[0, 1, 0], [-1, 0, len(copy) - 1], [0, 0, 1]])
            copy = cv2.rotate(copy, cv2.ROTATE_90_CLOCKWISE)
        return self._detect(copy, to_photo)

    def _detect(self, copy: np.ndarray, to_photo: np.ndarray) -> list[Face]:
        """Return YuNet's own points and scores, the likeliest face first."""
        found = self._network.detect(copy, MIN_SCORE)
        return [Face(transform_points(to_photo, points), score) for points, score in found]

    @cached_property
    def _network(self) -> YuNetNetwork:
        return YuNetNetwork(self._weights)
