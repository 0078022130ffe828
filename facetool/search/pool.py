"""The further faces that join a probe in one search: other stills, or the rest of a group."""

import hashlib
from collections.abc import Callable, Iterable, Iterator, Sequence
from dataclasses import asdict, dataclass, field
from functools import partial
from pathlib import Path
from typing import Self

from facetool.audit.events.photos import EditRecord, EvidencePhoto, FaceRecord, Frame
from facetool.audit.events.searches import PoolRecord
from facetool.errors import FacetoolError
from facetool.extraction.pipeline import Pipeline
from facetool.extraction.probe import Probe, ProbeSource, open_probe
from facetool.imaging.decode import Photo, decode_photo
from facetool.imaging.edit import Edit
from facetool.imaging.face import Face, FaceChoice, is_same_place
from facetool.job import Job
from facetool.store.originals import store_original

# A case keeps a copy of each, and a mean gains little from more.
MOST_POOLED = 32
TOO_MANY = f"A search takes at most {MOST_POOLED} photos of one person."

Stills = ProbeSource | Sequence[ProbeSource]
"""One photo, or several of one person."""


@dataclass(frozen=True, eq=False)
class PooledFace:
    """A face with its file's bytes. The pixels of a whole group could be gigabytes."""

    name: str
    read: Callable[[], bytes] = field(repr=False)
    sha256: str
    extension: str
    face: Face
    """In the pixels of the original, whatever the edit."""

    video: Frame | None
    edit: Edit

    @classmethod
    def of(cls, photo: Photo, face: Face, video: Frame | None, edit: Edit) -> Self:
        """Keep a face of an original photo, without its pixels."""
        read = partial(bytes, photo.data)
        return cls(photo.name, read, photo.sha256, photo.extension, face, video, edit)

    @classmethod
    def of_probe(cls, probe: Probe) -> Self:
        """Keep a probe's chosen face, without its pixels."""
        return cls.of(probe.original, probe.face_in_original(), probe.video, probe.edit)

    def open(self) -> Probe:
        """Decode it again."""
        return Probe.of(decode_photo(self.read(), self.name), self.face, self.edit, self.video)

    def store(self, originals: Path) -> str:
        """Keep its file, and return the address."""
        return store_original(originals, self.read(), self.sha256, self.extension)


@dataclass(frozen=True)
class Pool:
    """The faces beside the probe itself. With it they are `size`, or fewer of a large group."""

    group: int | None
    """None for stills that the analyst gave."""

    size: int
    others: list[PooledFace]
    caution: str | None = None
    """Why the faces may not all be one person's."""

    def to_record(self, shares: Iterable[float], originals: Path | None = None) -> PoolRecord:
        """Describe it for the audit log. A case passes `originals`, where each photo is stored."""
        photos = [
            EvidencePhoto(
                sha256=it.sha256,
                original=it.store(originals) if originals else None,
                face=FaceRecord(**it.face.to_dict()),
                edit=EditRecord(**asdict(it.edit)),
                file_name=Path(it.name).name,
                video=it.video,
            )
            for it in self.others
        ]
        members = sorted(f"{it.sha256} {it.face.centre.round()}" for it in self.others)
        return PoolRecord(
            group=self.group,
            size=self.size,
            members=hashlib.sha256(" ".join(members).encode()).hexdigest()[:12],
            caution=self.caution,
            photos=photos,
            shares=list(shares),
        )


def mixed_caution(doubt: str) -> str:
    """Follow a reason to doubt that a pool is one person with what that would mean."""
    return f"{doubt}. If they show more than one person, the top candidate may be any of them."


def open_stills(
    pipeline: Pipeline, stills: Stills, face: FaceChoice, job: Job
) -> tuple[Probe, Pool | None]:
    """Open the first still as the probe, and pool any others."""
    if isinstance(stills, str | bytes) or not isinstance(stills, Sequence):
        return open_probe(pipeline, stills, face), None
    opened = distinct(
        open_probe(pipeline, it, choice_for_others(face) if place else face)
        for place, it in enumerate(job.each("Finding faces", stills))
    )
    if (probe := next(opened, None)) is None:
        raise FacetoolError("Give at least one photo to search with.")
    others = [PooledFace.of_probe(it) for it in opened]
    if not others:
        return probe, None
    size = 1 + len(others)
    if len({probe.photo.sha256, *(it.sha256 for it in others)}) < size:
        doubt = "Two of the faces are in sight at once, in one photo"
    else:
        doubt = "facetool does not check that these photos are of one person"
    return probe, Pool(None, size, others, mixed_caution(doubt))


def choice_for_others(face: FaceChoice) -> FaceChoice:
    """A rule such as `largest` suits every still, but a face's number only the first."""
    return None if isinstance(face, int) else face


def distinct(stills: Iterable[Probe]) -> Iterator[Probe]:
    """Yield each face of each file once. Refuse a still with no face chosen, and too many."""
    seen: list[tuple[str, Face]] = []
    for still in stills:
        sha256, face = still.photo.sha256, still.face_in_original()
        if not any(sha256 == known and is_same_place(face, place) for known, place in seen):
            if len(seen) == MOST_POOLED:
                raise FacetoolError(TOO_MANY)
            seen.append((sha256, face))
            yield still
