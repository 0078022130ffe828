"""Which groups appear together: in one photo, or at one time in a video."""

from collections import defaultdict
from collections.abc import Iterator
from dataclasses import dataclass

import numpy as np

from facetool.audit.events.groups import NO_GROUP
from facetool.groups.collection import MediaCollection
from facetool.intake.video import Track
from facetool.wording import counted

MOST_PAIRS = 1000


@dataclass(frozen=True)
class Together:
    """Two groups, and the number of files that show both at once."""

    one: int
    other: int
    files: int

    def __str__(self) -> str:
        return f"Groups {self.one} and {self.other}, in {counted(self.files, 'file')}"


def groups_together(collection: MediaCollection, group: int | None = None) -> list[Together]:
    """List the commonest `MOST_PAIRS` pairs, of all groups or of those with `group`."""
    size, codes = int(collection.labels.max(initial=0)) + 1, [np.empty(0, np.int64)]
    for one, other in _meetings(collection, collection.labels != NO_GROUP):
        low, high = np.sort([collection.labels[one], collection.labels[other]], axis=0)
        is_wanted = (low != high) & (group is None or (low == group) | (high == group))
        codes.append(np.unique((low * size + high)[is_wanted]))
    pairs, counts = np.unique(np.concatenate(codes), return_counts=True)
    order = np.argsort(-counts, kind="stable")[:MOST_PAIRS]
    return [Together(*divmod(int(pairs[n]), size), int(counts[n])) for n in order]


def faces_together(collection: MediaCollection, one: int, other: int) -> list[int]:
    """List the faces by which two groups meet. Given one group twice, list its own clashes."""
    found: list[int] = []
    for first, second in _meetings(collection, np.isin(collection.labels, (one, other))):
        is_wanted = (collection.labels[first] != collection.labels[second]) | (one == other)
        rows = np.unique([first[is_wanted], second[is_wanted]])
        found += collection.ids[rows[np.argsort(collection.labels[rows], kind="stable")]].tolist()
    return found


def _meetings(
    collection: MediaCollection, is_wanted: np.ndarray
) -> Iterator[tuple[np.ndarray, np.ndarray]]:
    """For each file, the pairs of rows that are in sight at once."""
    rows = np.flatnonzero(is_wanted)
    rows = rows[np.bincount(collection.files[rows])[collection.files[rows]] > 1]
    by_file: dict[object, dict[object, int]] = defaultdict(dict)
    for row, seen in zip(rows.tolist(), collection.appearances(rows), strict=True):
        by_file[seen.picture].setdefault(
            (seen.track, collection.labels[row]) if seen.track else row, row
        )
    for sightings in by_file.values():
        members = np.array(list(sightings.values()))
        tracks = [key[0] for key in sightings if isinstance(key, tuple)]
        first, second = _overlapping(tracks) if tracks else np.triu_indices(len(members), 1)
        yield members[first], members[second]


def _overlapping(tracks: list[Track]) -> np.ndarray:
    """(2, pairs) positions. A sweep, since a long video has thousands of tracks."""
    pairs, in_sight = [], list[int]()
    for n in sorted(range(len(tracks)), key=lambda n: tracks[n].first_frame):
        in_sight = [earlier for earlier in in_sight if tracks[earlier].overlaps(tracks[n])]
        pairs += [(earlier, n) for earlier in in_sight if tracks[earlier] != tracks[n]]
        in_sight.append(n)
    return np.array(pairs, np.int64).reshape(-1, 2).T
