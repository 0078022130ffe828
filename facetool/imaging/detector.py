"""Find faces with nothing downloaded: the cascade proposes, and the landmark model decides."""

import hashlib
from collections.abc import Iterable, Sequence
from functools import partial

import numpy as np

from facetool.imaging import cascade
from facetool.imaging.align import similarity_transform, transform_points
from facetool.imaging.cascade import Scan
from facetool.imaging.face import Face, covers_middle, is_among, is_inside
from facetool.imaging.landmarks import LandmarkModel, shipped_model
from facetool.imaging.second_look import second_look
from facetool.imaging.sideways import with_turned_faces
from facetool.imaging.views import MEAN_SHAPE, to_grey

# Raise this with any change that moves a found face's points and that no constant here shows.
SEARCH_VERSION = 1
MIN_CONFIDENCE = 0.9
MIN_EYE_DISTANCE = 8
SMALLEST_FACE = 26
MOST_SCANNED_PIXELS = 4_000_000
TILTS = (-25, 25, -45, 45)
TURNS = (90, -90, 180)
# A face near the smallest size can slip between the usual windows. Only in pictures up to the size
# of a standard video frame is a scan of the sizes in between cheap enough.
IN_BETWEEN = Scan(23, 34)
MOST_RESCANNED_PIXELS = 500_000


class EmbeddedDetector:
    """The face detector that ships with facetool. Safe to share between threads.

    `key` is a hash of everything that decides where the points land.
    """

    def __init__(self, model: LandmarkModel | None = None) -> None:
        self._model = model or shipped_model()
        search = (SEARCH_VERSION, MIN_CONFIDENCE, MIN_EYE_DISTANCE, SMALLEST_FACE, TILTS, TURNS)
        scans = (MOST_SCANNED_PIXELS, cascade.SIZE_STEP, cascade.PADDING)
        digest = hashlib.sha256(repr((search, scans, self._model.version)).encode())
        for file in (cascade.FRONTAL_FILE, cascade.PROFILE_FILE):
            digest.update(file.read_text("utf-8").encode())
        self.key = f"embedded-{digest.hexdigest()[:16]}"

    def find(self, pixels: np.ndarray) -> list[Face]:
        """Detect the faces in a grey or RGB photo, and return them from left to right."""
        grey = to_grey(pixels)
        smallest, finest = _face_size_limits(grey)
        rejects: list[Face] = []
        search = partial(self._search, grey, rejects)
        faces = search([Scan(smallest)], [])

        # Whoever has been found may be a bystander, so try harder for a face in the middle.
        filling_the_frame = Scan(max(0.6 * min(grey.shape), smallest))
        for scans in (
            [filling_the_frame, Scan(smallest, equalised=True)],
            [Scan(smallest, degrees=tilt) for tilt in TILTS],
            [Scan(smallest, facing="left"), Scan(smallest, facing="right")],
        ):
            if not covers_middle(faces, grey):
                faces = search(scans, faces)

        # A face that was nearly too small for the scan suggests a group photo with smaller ones.
        size = smallest
        while size > finest and min((face.size for face in faces), default=0) < 1.5 * size:
            size, largest = max(size / 2, finest), size * cascade.SIZE_STEP
            faces = search([Scan(size, largest)], faces)

        faces = with_turned_faces(
            faces, lambda: search([Scan(smallest, degrees=it) for it in TURNS], [])
        )
        faces = faces or self._search_again(grey, rejects)
        return sorted(faces, key=lambda face: tuple(face.centre))

    def rough_faces(self, pixels: np.ndarray) -> list[Face]:
        """Return nothing, since its cascade gives boxes and no points."""
        return []

    def from_eyes(self, pixels: np.ndarray, eyes: np.ndarray) -> Face:
        """Return the face with exactly these (2, 2) eye centres, given in either order."""
        eyes = _checked_eyes(pixels, eyes)
        upright = self._complete(pixels, eyes)
        if upright.confidence >= MIN_CONFIDENCE:
            return upright
        inverted = self._complete(pixels, eyes[::-1])
        return inverted if inverted.confidence >= MIN_CONFIDENCE else upright

    def _search(
        self, grey: np.ndarray, rejects: list[Face], scans: Iterable[Scan], known: list[Face]
    ) -> list[Face]:
        """Return the `known` faces and the new ones, and add the other proposals to `rejects`."""
        faces = list(known)
        for scan in scans:
            for rough_points in cascade.propose(grey, scan):
                if is_among(Face(rough_points, 0), faces):
                    continue
                found = Face(*self._model.refine(grey, rough_points))
                if found.confidence < MIN_CONFIDENCE or not is_usable(found, grey):
                    rejects.append(found)
                elif not is_among(found, faces):
                    faces.append(found)
        return faces

    def _search_again(self, grey: np.ndarray, rejects: list[Face]) -> list[Face]:
        proposals = cascade.propose(grey, IN_BETWEEN) if grey.size <= MOST_RESCANNED_PIXELS else []
        more = [Face(*self._model.refine(grey, rough_points)) for rough_points in proposals]
        return overlooked_faces(self._model, grey, rejects + more)

    def _complete(self, pixels: np.ndarray, eyes: np.ndarray) -> Face:
        typical = transform_points(similarity_transform(MEAN_SHAPE[:2], eyes), MEAN_SHAPE)
        points, confidence = self._model.refine(pixels, typical)
        drift = np.linalg.norm(points[:2] - eyes, axis=1).max()
        if drift > 0.3 * np.linalg.norm(eyes[1] - eyes[0]):
            confidence = 0.0  # The model settled on something other than what was marked.
        rest = points[2:] if confidence >= MIN_CONFIDENCE else typical[2:]
        return Face(np.vstack([eyes, rest]), confidence, manual=True)


def _face_size_limits(grey: np.ndarray) -> tuple[float, float]:
    """Return the smallest face width, in pixels, of the first scan and of the finest one."""
    short_side, long_side = sorted(grey.shape)
    # The terms in the long side keep the working copies of a long, thin strip small.
    within_budget = cascade.WINDOW * (grey.size / MOST_SCANNED_PIXELS) ** 0.5
    finest = max(SMALLEST_FACE, within_budget, long_side / 1000)
    # A larger photo is searched for relatively smaller faces, at a cost that grows as its side.
    return max(3 * short_side**0.5, long_side / 50, finest), finest


def _checked_eyes(pixels: np.ndarray, eyes: np.ndarray) -> np.ndarray:
    eyes = np.asarray(eyes, float)
    if eyes.shape != (2, 2) or not np.isfinite(eyes).all():
        raise ValueError("the eyes must be two points, each with a finite x and y")
    if not is_inside(eyes, pixels):
        height, width = pixels.shape[:2]
        raise ValueError(f"the eyes must lie inside the photo, which is {width} x {height} pixels")
    if np.linalg.norm(eyes[1] - eyes[0]) < MIN_EYE_DISTANCE:
        raise ValueError(f"the eyes must be at least {MIN_EYE_DISTANCE} pixels apart")
    return np.array(sorted(eyes.tolist()))


def overlooked_faces(
    model: LandmarkModel, pixels: np.ndarray, rejects: Sequence[Face]
) -> list[Face]:
    """Return the faces that a second look finds, in a photo whose scans gave only `rejects`."""
    faces: list[Face] = []
    for found in second_look(model, to_grey(pixels), rejects):
        if is_usable(found, pixels) and not is_among(found, faces):
            faces.append(found)
    return faces


def is_usable(face: Face, pixels: np.ndarray) -> bool:
    """Tell whether a detection is large enough, and has its eyes and nose in the picture."""
    return face.eye_distance >= MIN_EYE_DISTANCE and is_inside(face.points[:3], pixels)
