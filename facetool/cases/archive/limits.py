"""How large a case archive may be. Each limit is tested before the work that it bounds."""

import io
import zipfile
from collections import Counter
from collections.abc import Sequence
from pathlib import Path

from facetool.audit.entry import Entry, entries_of
from facetool.audit.events.cases import CaseQuery, Decided
from facetool.errors import FileError
from facetool.files import MAX_FILE_BYTES

INDEX = "case.json"
MAX_INDEX_BYTES = 100_000_000
MAX_EXPANDED_BYTES = 4_000_000_000
MAX_PHOTO_EXPANSION = 20
"""Times the archive's own size, beyond one photo's worth. facetool stores photos as they are."""

MAX_LISTING_BYTES = 8_000_000
"""The zip's list of members, which holds about 60,000 photos."""

MAX_VALUES = 4_000_000
"""A value that takes two bytes of JSON can take a hundred in memory."""

MAX_ENTRIES = 50_000
# Folding a case takes time in the products of these.
MAX_SEARCHES_A_PROBE, MAX_CANDIDATES_A_PROBE, MAX_DECISIONS_A_CANDIDATE = 500, 2_000, 100


class ListingGuard(io.BufferedReader):
    """A file that refuses a huge list of members, which zipfile would read in one piece."""

    is_listing = True

    def read(self, size: int | None = -1) -> bytes:
        if self.is_listing:
            _require(Path(self.name), size or 0, MAX_LISTING_BYTES, "bytes of file names")
        return super().read(size)


def check_sizes(path: Path, zipped: zipfile.ZipFile) -> None:
    """Limit the sizes that the members state. No member is ever read past its own."""
    sizes = [(member.filename, member.file_size) for member in zipped.infolist()]
    photos = [size for name, size in sizes if name != INDEX]
    index = max((size for name, size in sizes if name == INDEX), default=0)
    _require(path, index, MAX_INDEX_BYTES, "bytes of entries")
    _require(path, max(photos, default=0), MAX_FILE_BYTES, "bytes a photo")
    _require(path, index + sum(photos), MAX_EXPANDED_BYTES, "bytes in all")


def check_expansion(path: Path, zipped: zipfile.ZipFile) -> None:
    """Refuse photos that expand to far more than the archive."""
    photos = sum(member.file_size for member in zipped.infolist() if member.filename != INDEX)
    limit = MAX_FILE_BYTES + MAX_PHOTO_EXPANSION * path.stat().st_size
    _require(path, photos, limit, "bytes of photos for a file of its size")


def check_values(path: Path, index: bytes) -> None:
    """Limit the JSON values, by counting the marks that come before each."""
    _require(path, sum(map(index.count, (b",", b"[", b":"))), MAX_VALUES, "values")


def check_entry_count(path: Path, count: int) -> None:
    """Limit the number of entries."""
    _require(path, count, MAX_ENTRIES, "entries")


def check_work(path: Path, entries: Sequence[Entry]) -> None:
    """Limit the searches, candidates and decisions, which folding a case multiplies."""
    searches = [entry.event for entry in entries_of(entries, CaseQuery)]
    listed = {(search.probe_id, it.key) for search in searches for it in search.candidates}
    decided = (entry.event.candidate for entry in entries_of(entries, Decided))
    for counted, limit, what in (
        ((it.probe_id for it in searches), MAX_SEARCHES_A_PROBE, "searches of one probe"),
        ((probe for probe, _ in listed), MAX_CANDIDATES_A_PROBE, "candidates for one probe"),
        (decided, MAX_DECISIONS_A_CANDIDATE, "decisions on one candidate"),
    ):
        _require(path, max(Counter(counted).values(), default=0), limit, what)


def _require(path: Path, amount: int, limit: int, what: str) -> None:
    if amount > limit:
        raise FileError(path, f"the archive is past the limit of {limit:,} {what}")
