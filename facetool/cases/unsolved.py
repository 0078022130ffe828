"""The unsolved probes: those of open cases that have been searched and have no lead.

The table only saves reading each case and photo again. It follows the log, and a lost row is made
anew from the case.
"""

import json
from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from typing import Any

import numpy as np

from facetool.audit.events.cases import Closed, Reopened
from facetool.audit.events.gallery import Enrolled
from facetool.cases.case import Case, CaseProbe, CaseSearch
from facetool.cases.folding import build_case
from facetool.cases.store import CaseStore
from facetool.errors import FacetoolError
from facetool.imaging.quality import Flaws
from facetool.job import Job
from facetool.store.database import Database

IS_OPEN = f"""coalesce((SELECT action FROM audit AS step WHERE step.case_id = cases.id
    AND action IN ('{Closed.action}', '{Reopened.action}') ORDER BY number DESC LIMIT 1), '')
    != '{Closed.action}'"""
"""A condition on a row of `cases`."""

_FOLLOWED_TO = "screening/entry"
_CRC = "crc32(CAST(coalesce(reading, '') || hex(templates) AS BLOB))"
_CASES_A_COMMIT = 50


@dataclass(frozen=True)
class Reading:
    """What screening needs of a probe's photos, and of its latest search."""

    matcher: str
    tags: dict[str, Any]
    condition: str
    flaws: Flaws
    weights: list[float]
    """Each face's share of a score."""

    made_by: str
    """The pipelines and conditions of its templates."""


@dataclass
class UnsolvedProbe:
    """A row of the table. Photos are named by their numbers, which follow their enrolment."""

    case: str
    case_id: str
    probe_id: str
    search: str
    """The `uid` of its latest search."""

    first_searched_to: int
    screened_to: int
    reading: Reading | None = None
    templates: np.ndarray | None = None
    """(faces, dimensions) int8. Both are None until it is first screened."""


def unsolved_in(case: Case) -> list[CaseProbe]:
    """Return a case's unsolved probes. It must be folded with nothing hidden."""
    if case.is_closed or case.is_review_copy:
        return []
    return [
        it for it in case.probes if it.photo and it.searches and not (it.is_examination or it.lead)
    ]


def follow_cases(store: CaseStore, job: Job) -> Iterator[tuple[str, FacetoolError]]:
    """Bring the table up to date with the log. Yields each case that could not be read."""
    database, end = store.database, store.audit.count()
    changed = database.rows(
        f"""SELECT id, CAST(name AS TEXT), {IS_OPEN} FROM cases
            WHERE id IN (SELECT case_id FROM audit WHERE number > ?)""",
        int(database.setting(_FOLLOWED_TO) or 0),
    )
    failed = []
    for start in range(0, len(changed), _CASES_A_COMMIT):
        job.report("Finding the unsolved probes", start, len(changed))
        with database.writing():
            for case_id, name, is_open in changed[start : start + _CASES_A_COMMIT]:
                try:
                    probes = unsolved_in(build_case(store.entries(name))) if is_open else []
                except FacetoolError as error:
                    failed.append((name, error))
                    probes = []
                _replace_rows(database, case_id, probes)
    with database.writing():
        database.set_setting(_FOLLOWED_TO, str(end))
    yield from failed


def due_probes(database: Database, last_photo: int) -> list[UnsolvedProbe]:
    """Return the probes that have not met every photo up to this one."""
    probes = []
    for *plain, reading, templates, is_sound in database.rows(
        f"""SELECT CAST(name AS TEXT), case_id, probe_id, search, first_searched_to, screened_to,
                   reading, templates, crc = {_CRC}
            FROM unsolved_probes JOIN cases ON id = case_id WHERE screened_to < ?""",
        last_photo,
    ):
        probes.append(probe := UnsolvedProbe(*plain))
        if is_sound:
            probe.reading = Reading(**json.loads(reading))
            faces = len(probe.reading.weights)
            probe.templates = np.frombuffer(templates, np.int8).reshape(faces, -1)
    return probes


def keep_reading(database: Database, probe: UnsolvedProbe) -> None:
    """Store a probe's reading and templates, unless it has been searched or expunged since."""
    assert probe.reading and probe.templates is not None
    kept = (json.dumps(vars(probe.reading)), probe.templates.tobytes(), probe.search)
    with database.writing():
        database.rows(
            "UPDATE unsolved_probes SET reading = ?, templates = ? WHERE search = ?", *kept
        )
        database.rows(f"UPDATE unsolved_probes SET crc = {_CRC} WHERE search = ?", probe.search)


def mark_screened(database: Database, probes: Sequence[UnsolvedProbe], last_photo: int) -> None:
    """Note that these probes have met every photo up to this one."""
    database.rows(
        """UPDATE unsolved_probes SET screened_to = max(screened_to, ?)
           WHERE search IN (SELECT value FROM json_each(?))""",
        last_photo,
        json.dumps([it.search for it in probes]),
    )


def forget_probes(database: Database, case_id: str) -> None:
    """Delete a case's templates. The next entry in the case brings back the rows that it needs."""
    database.rows("DELETE FROM unsolved_probes WHERE case_id = ?", case_id)


def damaged_readings(database: Database, repair: bool) -> int:
    """Count the kept templates that fail their checksums, and with `repair` drop them."""
    damaged = f"coalesce(reading, templates, crc) NOT NULL AND crc IS NOT {_CRC}"
    count = database.value(f"SELECT count(*) FROM unsolved_probes WHERE {damaged}")
    if count and repair:
        with database.writing():
            cleared = "reading = NULL, templates = NULL, crc = NULL"
            database.rows(f"UPDATE unsolved_probes SET {cleared} WHERE {damaged}")
    return count


def _replace_rows(database: Database, case_id: str, probes: Sequence[CaseProbe]) -> None:
    latest = {it.searches[-1].entry.uid: it for it in probes}
    database.rows(
        """DELETE FROM unsolved_probes
           WHERE case_id = ? AND search NOT IN (SELECT value FROM json_each(?))""",
        *(case_id, json.dumps(list(latest))),
    )
    known = set(database.column("SELECT search FROM unsolved_probes WHERE case_id = ?", case_id))
    for search, it in latest.items():
        if search not in known:
            covered = (_searched_to(database, it.searches[at]) for at in (0, -1))
            row = "INSERT INTO unsolved_probes VALUES (?, ?, ?, ?, ?, NULL, NULL, NULL)"
            database.rows(row, search, case_id, it.id, *covered)


def _searched_to(database: Database, search: CaseSearch) -> int:
    """Return the number of the last photo that was enrolled when a search ran, or was imported."""
    before_entry = database.value(
        """SELECT coalesce(
               (SELECT json_extract(facts, '$.first_photo') - 1 FROM audit
                WHERE case_id IS NULL AND action = ?
                  AND number > (SELECT number FROM audit WHERE uid = ?) ORDER BY number LIMIT 1),
               (SELECT max(id) FROM photos), 0)""",
        *(Enrolled.action, search.entry.uid),
    )
    # An enrolment may have come between its scan and its entry.
    is_local = not search.entry.is_imported
    return min(before_entry, search.query.gallery.rows) if is_local else before_entry
