"""What makes a test set unfit to measure, and what a reader must know about one that is fit."""

from collections import Counter
from collections.abc import Collection, Mapping, Sequence
from pathlib import Path

from facetool.errors import FacetoolError, FileError
from facetool.intake.manifest import TablePath, read_manifest
from facetool.intake.record import Failure, Record

MAX_TEST_PHOTOS = 20_000
_MOST_FALSE_MATCHES = 5_000_000  # Each is held in memory, with a margin.
_NAMES_SHOWN = 3


def check_far(far: float | None) -> None:
    """Refuse a false accept rate that is not a fraction. None leaves the choice to the data."""
    if far is not None and not 0 < far < 1:
        raise FacetoolError("The false accept rate is a fraction above 0 and below 1, like 0.001.")


def read_test_records(table: TablePath, far: float | None, is_split: bool) -> list[Record]:
    """Read a test manifest, refusing one that is too large or has no genuine pair.

    A bad row is refused too: as a failure to enrol, it would be blamed on the matcher.
    """
    records, manifest = read_manifest(table), Path(table)
    for record in records:
        if record.problem:
            raise FileError(manifest, record.problem.removeprefix(f"{manifest.name}, "))
        if not record.subject:
            raise FileError(manifest, f"the row of {record.path.name} has no subject")
    tested = len(records) // 2 if is_split else len(records)
    if tested > MAX_TEST_PHOTOS:
        raise FileError(manifest, f"an evaluation tests at most {MAX_TEST_PHOTOS:,} photos")
    if far and far * tested**2 > _MOST_FALSE_MATCHES:
        raise FileError(manifest, "with so many photos, choose a false accept rate of 0.01 or less")
    if len({record.subject for record in records}) == len(records):
        raise FileError(manifest, "no subject has two photos, so there is no true match to measure")
    return records


def refuse_unmeasurable(
    manifest: Path, enrolled: Sequence[Record], failed: Sequence[Failure]
) -> None:
    """Refuse a test whose usable photos give no genuine pair or no impostor pair."""
    photos = Counter(record.subject for record in enrolled)
    if len(photos) < 2 or max(photos.values()) < 2:
        cause = f". Could not use {failed[0].path}: {failed[0].reason}" if failed else ""
        need = "a test needs usable photos of two people, and two photos of one of them"
        raise FileError(manifest, need + cause)


def refuse_overlap(
    manifest: Path, family: str, subjects: Collection[str], photos: Collection[str]
) -> None:
    """Refuse a test if the family was trained on any of it: these `subjects` or `photos`."""
    overlaps = [
        f"{len(names):,} of its {kind} ({_some(names)})"
        for kind, names in (("subject IDs", subjects), ("photos", photos))
        if names
    ]
    if overlaps:
        raise FileError(
            manifest,
            f"{family} was trained on {' and '.join(overlaps)}, and that overlap would flatter it. "
            f"Test on other people, or use --split --features {family} to train on one half of "
            "these and test on the other",
        )


def data_notes(
    records: Sequence[Record], hashes: Mapping[int, str], failed: Sequence[Failure]
) -> list[str]:
    """List what a reader must know of the data: doubtful rows, failures and repeated files."""
    notes = [f"{note}." for record in records for note in record.notes]
    if failed:
        reason, count = Counter(failure.reason for failure in failed).most_common(1)[0]
        notes.append(
            f"{len(failed):,} of {len(records):,} photos failed to enrol. Their same-person pairs "
            f"count as misses, and the others are left out. The reason for {count:,}: {reason}."
        )
    copies = Counter(hashes.values())
    if repeats := [records[p].path.name for p, sha256 in hashes.items() if copies[sha256] > 1]:
        notes.append(
            f"{len(repeats):,} rows hold the same file as another row ({_some(repeats)}). Such a "
            "pair is a perfect match, which distorts the rates."
        )
    return notes


def _some(names: Collection[str]) -> str:
    return ", ".join(sorted(names)[:_NAMES_SHOWN]) + (", ..." if len(names) > _NAMES_SHOWN else "")
