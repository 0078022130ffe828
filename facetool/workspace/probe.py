"""A photo under examination, with the faces found in it."""

from dataclasses import asdict, dataclass, replace
from functools import cached_property
from typing import Any, Self

from facetool.imaging.align import transform_points
from facetool.imaging.decode import Photo
from facetool.imaging.edit import Edit
from facetool.imaging.face import Face, FaceChoice, choose_face
from facetool.imaging.quality import Quality, assess


@dataclass(frozen=True)
class Probe:
    photo: Photo
    """As edited. Its bytes and hash are always the original's."""

    faces: tuple[Face, ...]
    """Those that the finder located, from left to right."""

    face: Face | None
    """The one to score. None until the analyst chooses among several, or marks the eyes."""

    original: Photo
    edit: Edit

    @classmethod
    def of(cls, photo: Photo, face: Face) -> Self:
        """An unedited photo whose face is already known."""
        return cls(photo, (face,), face, photo, Edit())

    def choose(self, choice: FaceChoice) -> Self:
        return replace(self, face=choose_face(self.faces, choice, self.photo))

    def required_face(self) -> Face:
        return self.face or choose_face(self.faces, None, self.photo)

    def face_in_original(self) -> Face:
        face = self.required_face()
        return replace(
            face, points=transform_points(self.edit.to_original(self.original), face.points)
        )

    @cached_property
    def quality(self) -> Quality:
        return assess(self.photo.pixels, self.required_face())

    def describe(self) -> str:
        if self.face:
            return "Eyes placed by hand. " * self.face.manual + self.quality.summary
        if self.faces:
            return f"{len(self.faces)} faces were found. Click the one to use."
        return "No face was found. If there is one, mark its eyes."

    def to_dict(self) -> dict[str, Any]:
        """Points are in the original's pixels, whatever the edit."""
        face = self.face_in_original()
        return {
            "path": self.photo.name,
            "sha256": self.photo.sha256,
            "edit": asdict(self.edit),
            "eyes": face.eyes.astype(float).round(2).tolist(),
            "eyes_marked_by_hand": face.manual,
            "face": face.to_dict(),
            "quality": self.quality.to_dict(),
        }
