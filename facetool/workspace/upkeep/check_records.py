"""Checking the database itself."""

import os
import sqlite3
from collections.abc import Iterator
from contextlib import suppress
from dataclasses import replace

from facetool.audit.verification import AuditCheck, verify_chain
from facetool.cases.archive.signing import own_fingerprint
from facetool.errors import FileError
from facetool.gallery.seals import altered_records
from facetool.store.database import Database
from facetool.store.locks import BusyError
from facetool.store.schema import TALLY_BLOCK
from facetool.workspace.upkeep.findings import FROM_BACKUP, Finding, derivable

_CONTRADICTIONS = {
    "a record refers to one that is gone": "SELECT 1 FROM pragma_foreign_key_check",
    "a subject has no photo": "SELECT 1 FROM subjects WHERE id NOT IN (SELECT subject FROM photos)",
    "a photo's record cannot be read": """SELECT 1 FROM photos
        WHERE NOT (json_valid(tags) AND json_valid(face) AND json_valid(coalesce(flaws, 0)))""",
    "a collection's face cannot be read": """SELECT 1 FROM collection_faces
        WHERE NOT json_valid(coalesce(flaws, 0))""",
    "a draft cannot be read": "SELECT 1 FROM drafts WHERE NOT json_valid(opinion)",
    "a waiting photo's record cannot be read": """SELECT 1 FROM review_queue
        WHERE NOT json_valid(record)""",
    "a case has no entries": """SELECT 1 FROM cases
        WHERE NOT EXISTS (SELECT 1 FROM audit WHERE case_id = cases.id)""",
}
_TRUE_TALLIES = f"""SELECT subject / {TALLY_BLOCK}, count(DISTINCT subject), count(*)
                    FROM photos GROUP BY 1"""


def check_database(database: Database, repair: bool) -> Iterator[Finding]:
    """Find corruption or contradictions in the records, and with `repair` try reindexing."""
    if problem := _problem(database):
        if repair and _is_cured_by_reindexing(database):
            yield derivable("database", database.path, problem, "The indexes were rebuilt", True)
        else:
            yield Finding("database", str(database.path), problem, FROM_BACKUP)


def verify_record(database: Database, head: str | None = None) -> AuditCheck:
    """Verify the audit chain, and then that the gallery and the cases' names are as it says."""
    with database.reading():
        check = verify_chain(database, head)
        problem = check.problem or next(altered_records(database), None) or _misnamed_case(database)
    return replace(check, problem=problem)


def check_key(database: Database) -> Iterator[Finding]:
    """Find a signing key that is lost or is no key, without which no case can be exported."""
    try:
        own_fingerprint(database)
    except FileError:
        yield Finding("database", str(database.path), "its signing key is damaged", FROM_BACKUP)


def check_tallies(database: Database, repair: bool) -> Iterator[Finding]:
    """Find wrong stored counts of subjects and photos, and with `repair` count again."""
    with database.reading():
        kept = database.rows("SELECT * FROM tallies WHERE subjects OR photos ORDER BY block")
        if kept == database.rows(f"{_TRUE_TALLIES} ORDER BY 1"):
            return
    if repair:
        with database.writing():
            database.rows("DELETE FROM tallies")
            database.rows(f"INSERT INTO tallies {_TRUE_TALLIES}")
    problem = "the counts of subjects and photos are wrong"
    yield derivable("database", database.path, problem, "They were counted again", repair)


def check_collections(database: Database) -> Iterator[Finding]:
    """Find collected faces whose template is missing, or not of their model's usual length."""
    sources = database.column(
        """WITH faces AS MATERIALIZED (
               SELECT file, pipeline, length(template) AS size
               FROM collection_faces LEFT JOIN collection_readings USING (id)),
           sizes AS (SELECT pipeline, size, count(*) AS n FROM faces GROUP BY 1, 2),
           usual AS (SELECT pipeline, size, max(n) FROM sizes WHERE size GROUP BY 1)
           SELECT DISTINCT source FROM faces LEFT JOIN usual USING (pipeline)
           JOIN collection_files ON id = file WHERE coalesce(faces.size != usual.size, 1)"""
    )
    for source in sources:
        problem = "a face of this file in a case's collection has lost its template"
        remedy = "Remove the file from the collection and add it again, or restore a backup"
        yield Finding("templates", os.fsdecode(source), problem, remedy)


def _misnamed_case(database: Database) -> str | None:
    for number, opened_as, name in database.rows(
        """SELECT number, json_extract(details, '$.name'), coalesce(name, '')
           FROM audit JOIN audit_details USING (number) LEFT JOIN cases ON id = case_id
           WHERE action = 'open-case'"""
    ):
        if opened_as.split() != str(name).split():
            return f"The case that entry {number} opened has been renamed or deleted."
    return None


def _problem(database: Database) -> str | None:
    try:
        if (verdict := database.value("PRAGMA integrity_check(1)")) != "ok":
            return f"SQLite finds it damaged ({verdict.splitlines()[-1]})"
        return next(
            (it for it, query in _CONTRADICTIONS.items() if database.value(f"{query} LIMIT 1")),
            None,
        )
    except BusyError:
        raise
    except FileError:
        return "SQLite cannot read all of it"


def _is_cured_by_reindexing(database: Database) -> bool:
    """Rebuild the indexes, and commit that only if it cures the damage."""
    with suppress(FileError, sqlite3.IntegrityError), database.writing():
        database.rows("REINDEX")
        if problem := _problem(database):
            raise FileError(database.path, problem)
        return True
    return False
