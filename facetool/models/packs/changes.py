"""Adding or removing a model and recording it, as one step that a kill cannot split."""

import json
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path

from facetool.audit.events.base import Event
from facetool.audit.log import AuditLog
from facetool.models.packs.moves import Moves, make_moves
from facetool.store.database import Database

_SETTING = "pack-moves"


@contextmanager
def recorded_change(audit: AuditLog, folder: Path, event: Event) -> Iterator[Moves]:
    """The moves commit with the entry and are made after it: now, or by whoever comes next."""
    database, moves = audit.database, Moves()
    with database.writing():
        finish_pack_changes(database, folder)
        yield moves
        database.set_setting(_SETTING, json.dumps(moves))
        audit.record(event)
    finish_pack_changes(database, folder)


def finish_pack_changes(database: Database, folder: Path) -> None:
    if database.setting(_SETTING):
        with database.writing():
            make_moves(folder, json.loads(database.setting(_SETTING) or "[]"))
            database.forget_settings(_SETTING)
