"""The record of every search, so that trying matchers until one gives the wanted answer shows."""

import json
from dataclasses import dataclass
from typing import Any

from facetool.gallery.database import Database


@dataclass(frozen=True)
class LoggedSearch:
    id: int
    searched_at: str
    all_ranks_viewed: bool
    result: dict[str, Any]


class SearchLog:
    def __init__(self, database: Database) -> None:
        self._database = database

    def add(self, probe_sha256: str, result: dict[str, Any]) -> int:
        return self._database.value(
            "INSERT INTO searches (probe_sha256, result) VALUES (?, ?) RETURNING id",
            probe_sha256,
            json.dumps(result),
        )

    def mark_all_ranks_viewed(self, search: int) -> None:
        self._database.rows("UPDATE searches SET all_ranks_viewed = 1 WHERE id = ?", search)

    def history(self, probe_sha256: str) -> list[LoggedSearch]:
        """A probe's searches, oldest first. The first is its primary search."""
        rows = self._database.rows(
            """SELECT id, searched_at, all_ranks_viewed, result FROM searches
               WHERE probe_sha256 = ? ORDER BY id""",
            probe_sha256,
        )
        return [LoggedSearch(n, at, bool(viewed), json.loads(it)) for n, at, viewed, it in rows]
