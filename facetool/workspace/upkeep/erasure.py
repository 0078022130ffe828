"""The second half of an expunge: once its records have gone, the files follow.

What is left to do commits with the records, so whoever comes next can finish it.
"""

import json
import secrets
from collections.abc import Collection
from pathlib import Path

from facetool.errors import FacetoolError, FileError
from facetool.files import delete, within
from facetool.gallery.records import Gallery
from facetool.gallery.store_files import ERASING, all_stores, drop_stale_templates
from facetool.store.database import Database
from facetool.store.locks import WAIT_SECONDS, erasing
from facetool.workspace.upkeep.contents import MATCHERS, sets_in_use
from facetool.workspace.upkeep.leftovers import Leftovers


def promise_erasure(
    database: Database, subject_id: int, hashes: Collection[str], sets: Collection[Path]
) -> None:
    """Record which files an expunge must erase. Call in the expunge's transaction.

    `subject_id` is 0 for someone who is only in cases.
    """
    to_do = {"subject": subject_id, "hashes": sorted(hashes), "sets": [it.name for it in sets]}
    database.set_setting(f"{ERASING}{secrets.token_hex(8)}", json.dumps(to_do))


def is_erasing(database: Database) -> bool:
    """Return whether an expunge has yet to finish erasing."""
    return bool(database.settings(ERASING))


def finish_erasures(gallery: Gallery, wait: float = WAIT_SECONDS) -> None:
    """Erase the promised files, and leave no copy of a deleted row in the database.

    If someone else is doing so, `wait` that many seconds for them. They take on later promises too.
    """
    database = gallery.database
    while is_erasing(database):
        database.require_writable()
        with erasing(database.path, wait):
            if not is_erasing(database):
                return
            keys = erase_files(gallery)
            database.erase_deleted()
            with database.writing():
                for key in keys:
                    database.forget_settings(key)


def erase_now(gallery: Gallery, removed: str) -> None:
    """Finish erasing what has just left the records, or refuse and say what is left to do."""
    try:
        finish_erasures(gallery)
    except FileError as error:
        raise FacetoolError(
            f"{removed} has left the records, but is not yet erased from the disk: {error}. "
            "Once that is put right, `facetool gallery check` finishes it."
        ) from None


def erase_files(gallery: Gallery) -> list[str]:
    """Erase the promised files, and return the keys of the promises.

    Each promise stays, emptied of its hashes, until the database has been scrubbed.
    """
    database = gallery.database
    with database.writing():
        drop_stale_templates(database, gallery.templates)
        promises = database.settings(ERASING)
    if due := {key: to_do for key, text in promises.items() if (to_do := json.loads(text))}:
        leftovers = Leftovers(gallery)  # An interrupted enrolment or training may have left some.
        with database.writing():
            for key, to_do in due.items():
                _erase(gallery, leftovers, **to_do)
                database.set_setting(key, "{}")
    return list(promises)


def _erase(
    gallery: Gallery, leftovers: Leftovers, subject: int, hashes: list[str], sets: list[str]
) -> None:
    """Erase one expunge's files, but for any that someone's new work has put back in use."""
    if subject:
        for store in all_stores(gallery.database, gallery.templates):
            store.erase_subject(subject)
    for name in set(sets) - sets_in_use(gallery.database):
        delete(within(gallery.folder / MATCHERS, name))
    leftovers.remove(first=set(hashes))
