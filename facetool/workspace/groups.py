"""`Workspace.groups`: a collection of photos and videos grouped by person (the paper's scenario 4)."""

from collections.abc import Iterable, Iterator

from facetool.audit.log import Details
from facetool.cases.api import CaseSearchResult
from facetool.cases.case import Case, CaseProbe
from facetool.cases.pool import MOST_POOLED, Pool, PooledFace
from facetool.errors import FacetoolError
from facetool.extraction.probe import Probe
from facetool.groups.collection import CollectedFace, Group, MediaCollection
from facetool.groups.deciding import GroupDeciding
from facetool.groups.intake import check_unchanged, photo_of
from facetool.groups.together import faces_together
from facetool.imaging.decode import Photo
from facetool.imaging.face import Face
from facetool.job import Job
from facetool.models.registry import AUTO
from facetool.search.gallery_search import DEFAULT_TOP


class Groups(GroupDeciding):
    """A collection is named by its case, a group by its number, and a face by its ID."""

    def open_face(self, face: CollectedFace, job: Job | None = None) -> Probe:
        """The whole photo, or the exact frame, with its file's stretch and this face chosen."""
        photo = photo_of(face.file, face.moment, job or Job())
        return Probe.of(photo, self._located(face, photo), face.file.edit)

    def use_as_probe(self, name: str, face: int, job: Job | None = None) -> CaseProbe:
        """The case keeps its own copy of the photo or frame.

        A known probe is left as it is, unless its file has been stretched and it has not.
        """
        case, job = self._open(name), job or Job()
        (pooled,) = self._read([self._collection(case).face(face)], job)
        known = case.probe_showing(pooled.sha256, pooled.face)
        if known and not _is_still_squeezed(known, pooled):
            return known
        return self._cases.add_probe(name, pooled.open(), pooled.video)

    def search(
        self,
        name: str,
        group: int,
        *,
        matcher: str = AUTO,
        top: int = DEFAULT_TOP,
        job: Job | None = None,
    ) -> CaseSearchResult:
        """Search the gallery with a group's faces together, under the group's tags."""
        case, job = self._open(name), job or Job()
        found = (collection := self._collection(case)).group(group)
        members = self._pooled(case, collection, found)
        faces = list(self._read(members, job))
        # It is a search of one of its faces, and of the same one each time, so that trying
        # other tags or members shows in that probe's history.
        known = [(case.probe_showing(it.sha256, it.face), it) for it in faces]
        probes = [(probe, it) for probe, it in known if probe]
        probe, leader = min(probes, key=lambda it: it[0].number, default=(None, faces[0]))
        if probe and not _is_still_squeezed(probe, leader):
            opened = self._cases.open_probe(probe)
        else:
            opened = leader.open()
        return self._cases.search(
            name,
            opened,
            found.tags,
            matcher=matcher,
            top=top,
            job=job,
            pool=Pool(
                group,
                len(found.faces),
                [it for it in faces if it is not leader],
                _caution(collection, group, members),
            ),
            video=leader.video,
        )

    def _pooled(self, case: Case, collection: MediaCollection, group: Group) -> list[CollectedFace]:
        """The surest first, but one of each photo or track before a second of any."""
        surest = group.faces[::-1].tolist()
        seen: dict[object, int] = {}
        turns = []
        for it in collection.appearances(collection.rows(surest)):
            seen[it.file, it.track] = seen.get((it.file, it.track), 0) + 1
            turns.append(seen[it.file, it.track])
        ordered = [face for _, face in sorted(zip(turns, surest, strict=True), key=lambda p: p[0])]
        if len(ordered) > MOST_POOLED:
            searched = {_source_hash(it) for it in case.probes}
            # A face that is a probe already stays in, so that the search joins its history.
            files = {file.id for file in collection.all_files() if file.sha256 in searched}
            in_files = set(
                collection.ids[[file in files for file in collection.files.tolist()]].tolist()
            )
            ordered.sort(key=lambda face: face not in in_files)
        return [collection.face(face) for face in ordered[:MOST_POOLED]]

    def _read(self, faces: Iterable[CollectedFace], job: Job) -> Iterator[PooledFace]:
        faces, checked = list(faces), set()
        for done, face in enumerate(faces):
            job.report("Reading the faces", done, len(faces))
            video: Details | None = None
            if face.moment:
                if face.file not in checked:  # Its hash is about to go on record.
                    check_unchanged(face.file, job)
                    checked.add(face.file)
                video = {"sha256": face.file.sha256, "timestamp": face.moment.timestamp}
            photo = photo_of(face.file, face.moment, job)
            yield PooledFace.of(
                photo, self._located(face, photo, afresh=True), video, face.file.edit
            )

    def _located(self, face: CollectedFace, original: Photo, *, afresh: bool = False) -> Face:
        """In the original's pixels. `afresh` has it as today's detector places it."""
        stored = next((it for it in self._store.faces_in(face.file.id) if it.id == face.id), None)
        if stored is None:
            raise FacetoolError(f"Face {face.id} is no longer in the collection.")
        edit, found = face.file.edit, stored.face
        if afresh:
            found = self._models.pipeline().face_again(edit.apply(original), found, stored.detector)
        return found.moved(edit.to_original(original))


def _is_still_squeezed(probe: CaseProbe, pooled: PooledFace) -> bool:
    """It became a probe before its file was stretched."""
    return bool(probe.photo and probe.photo.edit.stretch == 1 and pooled.edit.stretch != 1)


def _caution(collection: MediaCollection, group: int, members: list[CollectedFace]) -> str | None:
    if faces_together(collection, group, group):
        doubt = f"Two faces of group {group} are in sight at once"
    elif len(members) > 1 and (unchecked := sum(not face.is_confirmed for face in members)):
        doubt = f"Nobody has confirmed {unchecked} of the {len(members)} faces by eye"
    else:
        return None
    return f"{doubt}. If they show more than one person, the top candidate may be any of them."


def _source_hash(probe: CaseProbe) -> str | None:
    return probe.video["sha256"] if probe.video else probe.photo.sha256 if probe.photo else None
