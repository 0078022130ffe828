"""Which of a workspace's files its records name."""

import re

from facetool.store.database import Database

MATCHERS, RATES, PACKS = "models/matchers", "models/rates", "models/packs"
ADDRESS = re.compile(r"[0-9a-f]{2}/([0-9a-f]{64})\.\w+")
_ORIGINAL_IN_DETAILS = re.compile(rf'"original": "({ADDRESS.pattern})"')


def originals_in_use(database: Database) -> set[str]:
    """Return the addresses under `originals/` that the gallery or a case needs."""
    enrolled = database.column("SELECT original FROM photos WHERE typeof(original) = 'text'")
    return set(enrolled) | originals_of_cases(database)


def originals_of_cases(database: Database) -> set[str]:
    """Return the addresses under `originals/` that cases' audit entries name."""
    query = """SELECT CAST(details AS TEXT) FROM audit JOIN audit_details USING (number)
               WHERE case_id = ?"""
    return {
        found[1]
        for case_id in database.column("SELECT DISTINCT case_id FROM audit WHERE case_id NOT NULL")
        for details in database.column(query, case_id)
        for found in _ORIGINAL_IN_DETAILS.finditer(details)
    }


def originals_of_cases_since(database: Database, count: int) -> set[str]:
    """Return those that cases have named since the log held `count` entries."""
    query = """SELECT CAST(details AS TEXT) FROM audit_details CROSS JOIN audit USING (number)
               WHERE audit_details.number > ? AND case_id NOT NULL"""
    texts = database.column(query, count)
    return {found[1] for details in texts for found in _ORIGINAL_IN_DETAILS.finditer(details)}


def sets_in_use(database: Database) -> set[str]:
    """Return the folder names of the matcher sets in use."""
    return {name for name in database.settings("matchers/").values() if name}


def rates_in_use(database: Database) -> dict[str, str]:
    """Return the name of each file of frozen rates, by the setting that points to it."""
    settings = database.settings("rates/")
    return {key: name for key, name in settings.items() if not key.endswith("/checked")}


def recorded_versions(database: Database) -> set[str]:
    """Return the version of every matcher and set of rates that has ever been put in use."""
    versions = database.column(
        """SELECT atom FROM audit, json_tree(facts) WHERE case_id IS NULL
           AND action IN ('train', 'replace-matchers', 'freeze-rates') AND json_valid(facts)"""
    )
    return set(versions)


def row_files(database: Database) -> set[str]:
    """Return the names of the files under `templates/` that hold committed rows."""
    return set(database.column("SELECT name FROM row_files"))
