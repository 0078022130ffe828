"""Subjects by their position in a list, so that any page of a million costs what the first does."""

import json

import numpy as np

from facetool.intake.spelling import composed, spellings
from facetool.job import Job
from facetool.store.database import Database
from facetool.store.schema import TALLY_BLOCK

_IDS_A_QUERY = 32_768
# SQLite folds only ASCII, but ten times faster than a call to Python does.
_NAMED = """SELECT group_concat(id) FROM (
    SELECT id, iif(length(text) = length(CAST(text AS BLOB)), lower(text), casefold(text)) AS folded
    FROM (SELECT id, label || ' ' || name AS text FROM subjects WHERE id >= ?1 AND id < ?2)
) WHERE instr(folded, ?3)"""
_KNOWN_AS = """SELECT group_concat(subject) FROM known_as WHERE subject >= ?1 AND subject < ?2
    AND instr(iif(length(text) = length(CAST(text AS BLOB)), lower(text), casefold(text)), ?3)"""
_TAGGED = """SELECT group_concat(subject) FROM photos
             WHERE subject >= ?1 AND subject < ?2 AND instr(tags, ?3)"""


class Everyone:
    """A listing of the whole gallery, which finds a page from the tallies."""

    def __init__(self, database: Database) -> None:
        self._database = database
        tallies = database.rows("SELECT block, subjects FROM tallies WHERE subjects ORDER BY block")
        blocks, counts = np.array(tallies, np.int64).reshape(-1, 2).T
        self._first_ids, self._starts = blocks * TALLY_BLOCK, np.append(0, counts.cumsum())

    def __len__(self) -> int:
        return int(self._starts[-1])

    def ids(self, start: int, count: int) -> list[int]:
        """Return the row IDs of up to `count` subjects from position `start`."""
        if start >= len(self):
            return []
        block = np.searchsorted(self._starts, start, "right") - 1
        return self._database.column(
            "SELECT id FROM subjects WHERE id >= ? ORDER BY id LIMIT ? OFFSET ?",
            int(self._first_ids[block]),
            min(count, len(self) - start),
            int(start - self._starts[block]),
        )

    def position_of(self, subject_id: int) -> int:
        """Return the position that a subject has, or would have."""
        first_id = subject_id - subject_id % TALLY_BLOCK
        query = "SELECT count(*) FROM subjects WHERE id >= ? AND id < ?"
        before = self._starts[np.searchsorted(self._first_ids, first_id)]
        return int(before) + self._database.value(query, first_id, subject_id)


class Matching:
    """A listing of the subjects that match some words, held as four bytes for each."""

    def __init__(self, database: Database, words: list[str], job: Job) -> None:
        self._database = database
        last = database.value("SELECT max(id) FROM subjects") or 0
        found = [np.empty(0, np.int32)]
        for low in range(0, last + 1, _IDS_A_QUERY):
            job.report("Filtering the gallery", low, last)
            fits = np.ones(_IDS_A_QUERY, bool)
            for word in words:
                if fits.any():
                    fits &= self._fitting(word, low)
            found.append(low + np.flatnonzero(fits).astype(np.int32))
        self._ids = np.concatenate(found)

    def __len__(self) -> int:
        return len(self._ids)

    def ids(self, start: int, count: int) -> list[int]:
        """Return the row IDs of up to `count` subjects from position `start`."""
        return self._ids[start : start + count].tolist()

    def position_of(self, subject_id: int) -> int:
        """Return the position that a subject has, or would have."""
        return int(np.searchsorted(self._ids, np.int32(subject_id)))

    def _fitting(self, word: str, low: int) -> np.ndarray:
        # Tags are JSON, and a tag holds no quotation mark, so these find exactly a tag's start.
        tag_starts = [": " + json.dumps(composed(word))[:-1]]
        tag_starts += [f'"age": {word}'] if word.isdecimal() and len(word) <= 3 else []
        searches = [(query, it) for query in (_NAMED, _KNOWN_AS) for it in spellings(word)]
        searches += [(_TAGGED, it) for it in tag_starts]
        fits = np.zeros(_IDS_A_QUERY, bool)
        for query, wanted in searches:
            if ids := self._database.value(query, low, low + _IDS_A_QUERY, wanted):
                fits[np.fromstring(ids, np.int64, sep=",") - low] = True
        return fits


Listing = Everyone | Matching
"""Subjects in the order of enrolment, as the gallery was when the listing was made."""
