"""Taking faces from a case's collection into the case: one as a probe, or a group to search."""

from collections import Counter
from collections.abc import Iterator, Sequence
from dataclasses import replace

from facetool.audit.events.photos import Frame
from facetool.cases.case import Case, CaseProbe
from facetool.cases.searching import CaseSearcher, CaseSearchResult
from facetool.groups.collecting import Collections
from facetool.groups.collection import CollectedFace, Group, MediaCollection
from facetool.groups.intake import check_file_unchanged
from facetool.groups.together import faces_together
from facetool.job import Job
from facetool.search.pool import MOST_POOLED, Pool, PooledFace, mixed_caution
from facetool.search.query import Query


def add_face(
    searcher: CaseSearcher, collections: Collections, name: str, face: int, job: Job
) -> CaseProbe:
    """Make a face a probe. A known one is left alone, unless its file has since been stretched."""
    _, collection = collections.open(name)
    (pooled,) = _read(collections, [collection.face(face)], job)
    known = searcher.store.get(name).probe_showing(pooled.sha256, pooled.face)
    if known and not _is_still_squeezed(known, pooled):
        return known
    return searcher.add_probe(name, pooled.open())


def search_group(
    searcher: CaseSearcher, collections: Collections, name: str, number: int, query: Query, job: Job
) -> CaseSearchResult:
    """Search with a group's faces together, under the group's tags."""
    (_, collection), case = collections.open(name), searcher.store.get(name)
    members = _members(case, collection, group := collection.group(number))
    faces = list(_read(collections, members, job))
    # It is a search of one of its faces, and of the same one each time, so that trying other tags
    # or members shows in that probe's history.
    known = [(case.probe_showing(it.sha256, it.face), it) for it in faces]
    probes = [(probe, it) for probe, it in known if probe]
    probe, leader = min(probes, key=lambda it: it[0].number, default=(None, faces[0]))
    if probe and not _is_still_squeezed(probe, leader):
        opened = searcher.store.open_probe(probe)
    else:
        opened = leader.open()
    others = [it for it in faces if it is not leader]
    pool = Pool(number, len(group.faces), others, _doubt(collection, number, members))
    return searcher.search(name, opened, replace(query, tags=group.tags), job, pool)


def _members(case: Case, collection: MediaCollection, group: Group) -> list[CollectedFace]:
    """Take the surest faces first, but one of each photo or tracklet before a second of any."""
    surest = group.faces[::-1].tolist()
    places = dict(zip(surest, collection.appearances(collection.rows(surest)), strict=True))
    seen, turn = Counter[object](), {}
    for face, it in places.items():
        seen[it.file, it.track] += 1
        turn[face] = seen[it.file, it.track]
    ordered = sorted(surest, key=turn.__getitem__)
    if len(ordered) > MOST_POOLED:
        # A face that is a probe already stays in, so that the search joins its history.
        searched = {(it.video or it.photo).sha256 for it in case.probes if it.photo}
        files = {file.id for file in collection.all_files() if file.sha256 in searched}
        ordered.sort(key=lambda face: places[face].file not in files)
    return [collection.face(face) for face in ordered[:MOST_POOLED]]


def _read(
    collections: Collections, faces: Sequence[CollectedFace], job: Job
) -> Iterator[PooledFace]:
    checked = set()
    for face in job.each("Reading the faces", faces):
        video = None
        if face.moment and face.file.sha256:
            if face.file not in checked:  # Its hash is about to go on record.
                check_file_unchanged(face.file, job)
                checked.add(face.file)
            video = Frame(sha256=face.file.sha256, timestamp=face.moment.timestamp)
        photo, located = collections.read_face(face, job, afresh=True)
        yield PooledFace.of(photo, located, video, face.file.edit.suiting(photo))


def _is_still_squeezed(probe: CaseProbe, pooled: PooledFace) -> bool:
    """Whether it became a probe before its file was stretched."""
    return bool(probe.photo and probe.photo.edit.stretch == 1 and pooled.edit.stretch != 1)


def _doubt(collection: MediaCollection, group: int, members: list[CollectedFace]) -> str | None:
    if faces_together(collection, group, group):
        doubt = f"Two faces of group {group} are in sight at once"
    elif len(members) > 1 and (unchecked := sum(not face.is_confirmed for face in members)):
        doubt = f"Nobody has confirmed {unchecked} of the {len(members)} faces by eye"
    else:
        return None
    return mixed_caution(doubt)
