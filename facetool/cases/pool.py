"""The faces of a group that join a probe in one search."""

import hashlib
from dataclasses import asdict, dataclass, field
from pathlib import Path
from typing import Self

from facetool.audit.events.cases import PoolRecord
from facetool.audit.events.photos import EditRecord, EvidencePhoto, FaceRecord, Frame
from facetool.extraction.probe import Probe
from facetool.imaging.decode import Photo, decode_photo
from facetool.imaging.edit import Edit
from facetool.imaging.face import Face
from facetool.store.originals import store_original


@dataclass(frozen=True, eq=False)
class PooledFace:
    """A face with its file's bytes. The pixels of a whole group could be gigabytes."""

    name: str
    data: bytes = field(repr=False)
    sha256: str
    extension: str
    face: Face
    """In the pixels of the original, whatever the edit."""

    video: Frame | None
    edit: Edit

    @classmethod
    def of(cls, photo: Photo, face: Face, video: Frame | None, edit: Edit) -> Self:
        """Keep a face of an original photo, without its pixels."""
        return cls(photo.name, photo.data, photo.sha256, photo.extension, face, video, edit)

    def open(self) -> Probe:
        """Decode it again."""
        return Probe.of(decode_photo(self.data, self.name), self.face, self.edit)


@dataclass(frozen=True)
class Pool:
    """A group's faces beside the probe itself. The whole group has `size`, which may be more."""

    group: int
    size: int
    others: list[PooledFace]
    caution: str | None = None
    """Why the faces may not all be one person's."""

    def keep(self, originals: Path) -> PoolRecord:
        """Store each photo, and return the record of them."""
        photos = [
            EvidencePhoto(
                sha256=it.sha256,
                original=store_original(originals, it.data, it.sha256, it.extension),
                face=FaceRecord(**it.face.to_dict()),
                edit=EditRecord(**asdict(it.edit)),
                file_name=Path(it.name).name,
                video=it.video,
            )
            for it in self.others
        ]
        members = sorted(f"{it.sha256} {it.face.centre.round()}" for it in self.others)
        name = hashlib.sha256(" ".join(members).encode()).hexdigest()[:12]
        return PoolRecord(
            group=self.group, size=self.size, members=name, caution=self.caution, photos=photos
        )
