"""The faces of a group that join a probe in one search."""

import hashlib
from dataclasses import asdict, dataclass, field
from pathlib import Path
from typing import Self

from facetool.audit.log import Details
from facetool.extraction.probe import Probe
from facetool.imaging.decode import Photo, decode_photo
from facetool.imaging.edit import NO_EDIT, Edit
from facetool.imaging.face import Face
from facetool.store.originals import store_original

# The case keeps a copy of each, and a mean gains little from more.
MOST_POOLED = 32


@dataclass(frozen=True, eq=False)
class PooledFace:
    """It holds the file's bytes and not its pixels, which for 32 photos could be gigabytes."""

    name: str
    data: bytes = field(repr=False)
    sha256: str
    extension: str
    face: Face
    """In the pixels of the original, whatever the edit."""

    video: Details | None
    """For a frame: its video's `sha256`, and its `timestamp`."""

    edit: Edit

    @classmethod
    def of(cls, photo: Photo, face: Face, video: Details | None, edit: Edit = NO_EDIT) -> Self:
        return cls(photo.name, photo.data, photo.sha256, photo.extension, face, video, edit)

    def open(self) -> Probe:
        return Probe.of(decode_photo(self.data, self.name), self.face, self.edit)


@dataclass(frozen=True)
class Pool:
    group: int
    size: int
    """Of the whole group, which may have more faces than are pooled."""

    others: list[PooledFace]
    """Those beside the probe itself."""

    caution: str | None = None
    """Why the faces may not all be one person's."""

    def keep(self, originals: Path) -> Details:
        """Store each photo, and return the record of them."""
        photos = [
            {
                "sha256": it.sha256,
                "original": store_original(originals, it.data, it.sha256, it.extension),
                "face": it.face.to_dict(),
                "edit": asdict(it.edit),
                "file_name": Path(it.name).name,
                "video": it.video,
            }
            for it in self.others
        ]
        members = sorted(f"{it.sha256} {it.face.centre.round()}" for it in self.others)
        digest = hashlib.sha256(" ".join(members).encode()).hexdigest()[:12]
        return {
            "group": self.group,
            "size": self.size,
            "members": digest,
            "caution": self.caution,
            "photos": photos,
        }
