"""A photo under examination, with the faces found in it."""

from dataclasses import dataclass, replace
from typing import Any, Self

from facetool.imaging.decode import Photo
from facetool.imaging.face import Face, FaceChoice, choose_face


@dataclass(frozen=True)
class Probe:
    photo: Photo
    faces: tuple[Face, ...]
    """Those that the finder located, from left to right."""

    face: Face | None
    """The one to score. None until the analyst chooses among several, or marks the eyes."""

    def choose(self, choice: FaceChoice) -> Self:
        return replace(self, face=choose_face(self.faces, choice, self.photo))

    def required_face(self) -> Face:
        return self.face or choose_face(self.faces, None, self.photo)

    def describe(self) -> str:
        if self.face:
            source = "Eyes placed by hand" if self.face.manual else "Eyes found"
            return f"{source}, {self.face.eye_distance:.0f} pixels apart."
        if self.faces:
            return f"{len(self.faces)} faces were found. Click the one to use."
        return "No face was found. If there is one, mark its eyes."

    def to_dict(self) -> dict[str, Any]:
        face = self.required_face()
        return {
            "path": self.photo.name,
            "sha256": self.photo.sha256,
            "eyes": face.eyes.astype(float).round(2).tolist(),
            "eyes_marked_by_hand": face.manual,
        }
