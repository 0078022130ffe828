"""Matchers that hold an expunged face, and that a legal hold keeps until it is lifted."""

import json
from pathlib import Path

import numpy as np

from facetool.audit.entry import Entry
from facetool.audit.events.cases import Imported, Released
from facetool.audit.log import AuditLog
from facetool.audit.redaction import Person
from facetool.cases.holds import cited_versions
from facetool.matching.reference import fingerprints
from facetool.models.registry import Models
from facetool.workspace.upkeep.erasure import promise_erasure

_KEPT = "kept-for-hold/"
"""The settings that name each such set, with its versions."""


def sets_on_hold(
    models: Models, person: Person, cited: dict[str, str] | None = None
) -> dict[str, tuple[str, set[str]]]:
    """Return each set that holds the person and that a held case cites: the case, and versions.

    `cited` is `cited_versions`, if it is at hand: that reads the whole log.
    """
    cited = cited_versions(models.sets.audit) if cited is None else cited
    holding = models.sets.holding(_fingerprints(person)) if cited else {}
    return {
        name: (cited[min(versions & cited.keys())], versions)
        for name, versions in holding.items()
        if versions & cited.keys()
    }


def forget_in_matchers(
    models: Models, person: Person, cited: dict[str, str] | None = None
) -> list[Path]:
    """Replace each set that holds the person, and return the old ones that no hold keeps."""
    database, kept = models.sets.audit.database, sets_on_hold(models, person, cited)
    replaced = [key.removeprefix(_KEPT) for key in database.settings(_KEPT)]
    stale = models.sets.forget(_fingerprints(person), replaced)
    for name, (_, versions) in kept.items():
        database.set_setting(_KEPT + name, json.dumps(sorted(versions)))
    return [folder for folder in stale if folder.name not in kept]


def release_sets(audit: AuditLog, entry: Entry) -> None:
    """Promise the erasure of the sets that no hold needs any more, as one is lifted."""
    if isinstance(entry.event, Released | Imported) and (kept := audit.database.settings(_KEPT)):
        cited = cited_versions(audit)
        for key, versions in kept.items():
            if cited.keys().isdisjoint(json.loads(versions)):
                audit.database.forget_settings(key)
                promise_erasure(audit.database, 0, (), [Path(key)])


def _fingerprints(person: Person) -> np.ndarray:
    return fingerprints([*person.ids, *person.photos])
