"""A photo under examination, with the faces found in it."""

import copy
from dataclasses import asdict, dataclass, replace
from functools import cached_property
from os import PathLike
from pathlib import Path
from typing import Any, Self

import numpy as np

from facetool.audit.events.photos import (
    EditRecord,
    FaceRecord,
    Frame,
    LocatedFace,
    ProbeRecord,
    QualityRecord,
)
from facetool.errors import FileError
from facetool.extraction.pipeline import Pipeline
from facetool.imaging.conditions import Capture, capture_of
from facetool.imaging.decode import Photo, decode_photo
from facetool.imaging.edit import NO_EDIT, Edit, total_stretch
from facetool.imaging.face import Face, FaceChoice, choose_face, is_same_place
from facetool.imaging.pages import Pages, may_have_pages
from facetool.imaging.quality import Quality, assess
from facetool.intake.record import Eyes
from facetool.intake.transaction import is_transaction, transaction_records
from facetool.intake.video import is_video
from facetool.kinds import start_of
from facetool.tags import NO_TAGS, Tags


@dataclass(frozen=True)
class TransactionImage:
    """Which of a transaction's face images a photo is, and what the record says of the person."""

    number: int
    count: int
    tags: Tags
    notes: tuple[str, ...]

    def __str__(self) -> str:
        which = f"Face image {self.number} of {self.count}" if self.count > 1 else "The face image"
        notes = "".join(f" Note: {note}." for note in self.notes)
        return f"{which} of a transaction, which records {self.tags}.{notes}"


@dataclass(frozen=True)
class Page:
    """Which picture of a TIFF or a PDF a photo is."""

    pages: Pages
    number: int
    is_open: bool
    """Another shows a face too, and nobody has chosen between them."""

    @property
    def refusal(self) -> FileError:
        found = f"more than one of its {len(self.pages)} images may show a face"
        return FileError(self.pages.name, f"{found}. Choose one by its number (--image)")


@dataclass(frozen=True)
class Probe:
    """A photo that has been opened for comparison. `Workspace.open_probe` makes one."""

    photo: Photo
    """As edited. Its bytes and hash are always the original's."""

    faces: tuple[Face, ...]
    """Those that the detector located, from left to right."""

    face: Face | None
    """The one to score. None until the analyst chooses among several, or marks the eyes."""

    original: Photo
    edit: Edit
    transaction: TransactionImage | None = None
    page: Page | None = None
    video: Frame | None = None
    """Where the photo is a video's frame."""

    @property
    def tags(self) -> Tags:
        """Those of its record, to use unless the analyst gives others."""
        return self.transaction.tags if self.transaction else NO_TAGS

    @classmethod
    def of(
        cls, original: Photo, face: Face, edit: Edit = NO_EDIT, video: Frame | None = None
    ) -> Self:
        """Make a probe of a photo whose face is already known, in the pixels of the original."""
        face = face.moved(edit.from_original(original))
        return cls(edit.apply(original), (face,), face, original, edit, video=video)

    def choose(self, choice: FaceChoice) -> Self:
        """Return the probe with one of its faces chosen."""
        return replace(self, face=choose_face(self.faces, choice, self.photo))

    def required_face(self) -> Face:
        """Return the chosen face, or refuse the photo for having none or several."""
        if not self.face and self.page and self.page.is_open:
            raise self.page.refusal
        return self.face or choose_face(self.faces, None, self.photo)

    def face_in_original(self) -> Face:
        """Return the face in the original's pixels. A squeezed face is still squeezed there."""
        return self.required_face().moved_losslessly(self._to_original)

    @cached_property
    def _to_original(self) -> np.ndarray:
        return self.edit.to_original(self.original)

    @cached_property
    def templates(self) -> dict[tuple[str, str], np.ndarray]:
        """Any that a worker has made, by the pipeline's key and the condition's name."""
        return {}

    def with_photos(self, photo: Photo, original: Photo) -> Self:
        """Put stand-ins for its photos in their place, keeping all that was worked out of them."""
        moved = copy.copy(self)
        vars(moved).update(photo=photo, original=original)
        return moved

    @cached_property
    def quality(self) -> Quality:
        """Tones add no detail, so a flaw that they hide still counts."""
        face, untoned = self.required_face(), self.edit.untoned
        quality = assess(self.photo.pixels, face, self.photo.notes)
        if untoned == self.edit:
            return quality
        return quality.no_better_than(assess(untoned.apply(self.original).pixels, face))

    @cached_property
    def capture(self) -> Capture:
        return capture_of(self.photo.pixels, self.required_face(), self.quality.flaws)

    @property
    def needed_stretch(self) -> float | None:
        """If the face looks squeezed, about the `Edit.stretch` that would undo that."""
        needed = self.quality.stretch if self.face else None
        return total_stretch(self.edit.stretch, needed) if needed else None

    def describe(self) -> str:
        """Say what was found in the photo, and how good the chosen face is."""
        look = f"{self.edit.look_text.capitalize()}." if self.edit.look_text else ""
        return " ".join(str(it) for it in (look, self._describe_faces(), self.transaction) if it)

    def _describe_faces(self) -> str:
        if self.face:
            summary = self.quality.summary
            return f"Eyes placed by hand. {summary}" if self.face.manual else summary
        if self.page and self.page.is_open:
            return "More than one image shows a face. Choose the image, or click this face."
        if self.faces:
            return f"{len(self.faces)} faces were found. Click the one to use."
        return "No face was found. If there is one, mark its eyes."

    def to_record(self) -> ProbeRecord:
        """Describe it for the audit log, with points in the original's pixels whatever the edit."""
        face = self.face_in_original()
        return ProbeRecord(
            path=self.photo.name,
            sha256=self.photo.sha256,
            edit=EditRecord(**asdict(self.edit)),
            eyes=face.eyes.astype(float).round(2).tolist(),
            eyes_marked_by_hand=face.manual,
            face=FaceRecord(**face.to_dict()),
            quality=QualityRecord(**self.quality.to_dict()),
            video=self.video,
        )

    def to_dict(self) -> dict[str, Any]:
        """Describe the chosen face, or with none chosen, those that were found."""
        if self.face:
            return self.to_record().model_dump(mode="json")
        faces = [face.to_dict() for face in self.faces]
        return {"path": self.photo.name, "sha256": self.photo.sha256, "faces": faces}


def recorded_face(photo: LocatedFace) -> Face:
    """Return the face of a recorded photo, in the pixels of its original."""
    return Face(**vars(photo.face), unrounded=np.array(photo.face.points))


def recorded_edit(photo: LocatedFace) -> Edit:
    """Return what was done to a recorded photo before it was scored."""
    return Edit(**vars(photo.edit))


ProbeSource = str | PathLike[str] | Photo | Probe


def open_probe(
    pipeline: Pipeline,
    source: ProbeSource,
    face: FaceChoice = None,
    eyes: Eyes | None = None,
    edit: Edit | None = None,
    image: int | None = None,
) -> Probe:
    """Decode a photo, apply the edit and detect its faces. A lone face is chosen."""
    if isinstance(source, Probe) and edit is None and not (image and source.page):
        probe = source
    else:
        page = _page_of(pipeline, source, 1 if eyes is not None and not image else image)
        if page and page.is_open and face is not None:
            raise page.refusal
        if page and not (isinstance(source, Probe) and page is source.page):
            source = page.pages.photo(page.number)
        original, transaction = read_original(source, image)
        edit = edit or Edit()
        edit = edit if isinstance(source, Probe) else edit.suiting(original)
        faces = tuple(pipeline.faces_in(photo := edit.apply(original)))
        lone = faces[0] if len(faces) == 1 and not (page and page.is_open) else None
        probe = Probe(photo, faces, lone, original, edit, transaction, page=page)
        if isinstance(source, Probe):
            probe = replace(probe, face=_kept_face(source, probe), video=source.video)
    if eyes is not None:
        return replace(probe, face=pipeline.face_from_eyes(probe.photo, eyes))
    return probe if face is None else probe.choose(face)


def _kept_face(before: Probe, now: Probe) -> Face | None:
    """A mirror or a change of tone keeps the choice of face, and any eyes placed by hand."""
    framing = now.edit.untoned == replace(before.edit.untoned, mirror=now.edit.mirror)
    if not (before.face and framing and now.edit != before.edit):
        return now.face
    face = before.face_in_original().moved(now.edit.from_original(now.original))
    return face if face.manual else next((it for it in now.faces if is_same_place(it, face)), face)


def _page_of(pipeline: Pipeline, source: ProbeSource, image: int | None) -> Page | None:
    """Choose among a file's pictures: number `image`, or else the first that shows a face."""
    if isinstance(source, Probe):
        return Page(source.page.pages, image, False) if source.page and image else source.page
    if isinstance(source, Photo) or not may_have_pages(start_of(source)):
        return None
    if len(pages := Pages.read(source)) == 1:
        return None
    shown = [image] if image is not None else pipeline.first_with_faces(pages) or [1]
    return Page(pages, shown[0], len(shown) > 1)


def read_original(
    source: ProbeSource, image: int | None = None
) -> tuple[Photo, TransactionImage | None]:
    """Decode a photo. From a transaction, take face image `image`, or else the most frontal."""
    if isinstance(source, Probe):
        return source.original, source.transaction
    if isinstance(source, Photo):
        return source, None
    if is_video(source):
        raise FileError(
            source, "this is a video. Search with it alone, to choose a frame or a track"
        )
    if not is_transaction(source):
        return Pages.read(source).photo(1 if image is None else image), None
    usable = [(record, record.data) for record in transaction_records(Path(source)) if record.data]
    number = 1 if image is None else image
    if not 1 <= number <= len(usable):
        raise FileError(source, f"there is no face image {number}: it holds {len(usable)}")
    record, data = usable[number - 1]
    found = TransactionImage(number, len(usable), record.tags, record.notes)
    return decode_photo(data, str(source)), found
