"""One file for a worker to read."""

from dataclasses import dataclass, field
from functools import cached_property
from pathlib import Path

from facetool.errors import FileError
from facetool.imaging.decode import Photo, decode_photo, read_photo
from facetool.imaging.edit import NO_EDIT, Edit
from facetool.imaging.face import Face, FaceChoice
from facetool.imaging.pages import Pages
from facetool.intake.record import Eyes


@dataclass(frozen=True)
class Request:
    """A photo to read, and which of its faces is wanted."""

    path: Path
    choice: FaceChoice = None
    eyes: Eyes | None = None
    sha256: str | None = None
    """The hash that the file must still have, for a photo that is already enrolled."""

    known_face: Face | None = None
    known_by: str | None = None
    """The key of the detector that gave `known_face`."""

    data: bytes | None = field(default=None, repr=False)
    """The content, where it is only part of `path`, or the worker is on another machine."""

    edit: Edit = NO_EDIT
    """`known_face` lies in the edited picture, and `eyes`, as a manifest's do, in the original."""

    def pages(self) -> Pages:
        """Open a file that is new to the workspace, and may hold several pictures."""
        return Pages.read(self.path) if self.data is None else Pages(self.data, str(self.path))

    def photo(self) -> Photo:
        """Decode the photo and apply the edit."""
        return self.edit.apply(self.original())

    def original(self) -> Photo:
        """Decode the photo, and refuse it if its hash is no longer `sha256`."""
        name = str(self.path)
        photo = read_photo(self.path) if self.data is None else decode_photo(self.data, name)
        if self.sha256 not in (None, photo.sha256):
            raise FileError(self.path, "the file has changed since it was added")
        return photo

    @cached_property
    def size(self) -> int:
        """The content's length in bytes, or 0 if the file cannot be reached."""
        try:
            return self.path.stat().st_size if self.data is None else len(self.data)
        except OSError:
            return 0  # Reading it will give the reason.
