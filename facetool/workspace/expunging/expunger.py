"""Planning an expunge and carrying it out, in a workspace and in those that restores set aside."""

import sqlite3
from collections.abc import Collection, Iterator
from contextlib import ExitStack, closing, contextmanager
from dataclasses import dataclass, field, replace
from pathlib import Path

from facetool.audit.entry import MISSHAPEN, entries_of, now
from facetool.audit.events.cases import CaseSearched, Unblinded
from facetool.audit.events.searches import Listing
from facetool.audit.log import AuditLog
from facetool.cases.blinding import case_for
from facetool.cases.unblinding import REMOVAL_PREVIEW, record_unblinding
from facetool.errors import FacetoolError, FileError
from facetool.files import DATABASE_NAME
from facetool.gallery.records import Gallery
from facetool.models.registry import Models
from facetool.workspace.expunging.overtaking import is_overtaken
from facetool.workspace.expunging.plan import Expunction, Holding, Passage
from facetool.workspace.expunging.remains import remains, remains_outside
from facetool.workspace.expunging.removal import remove_traces
from facetool.workspace.expunging.traces import Traces, find_traces
from facetool.workspace.opening import open_database
from facetool.workspace.upkeep.erasure import erase_now, finish_erasures
from facetool.workspace.upkeep.restore import SET_ASIDE

# A workspace is often set aside because it is damaged, in any way at all.
_DAMAGE = (*MISSHAPEN, OSError, sqlite3.Error)
_READINGS_WITHOUT_THE_LOCK = 2


@dataclass(frozen=True)
class _Found:
    """A subject's traces in one workspace."""

    gallery: Gallery
    models: Models
    traces: Traces


@dataclass
class _SetAside:
    """The subject in the workspaces that restores set aside, and a line on each that keeps them."""

    found: list[_Found] = field(default_factory=list)
    remains: list[str] = field(default_factory=list)


class Expunger:
    """Find a subject in the gallery, the log, the cases and the models, and remove them."""

    def __init__(self, audit: AuditLog, gallery: Gallery, models: Models) -> None:
        self._audit, self._gallery, self._models = audit, gallery, models

    def plan(self, subject: str) -> Expunction:
        """Find what an expunge would touch. For a blind case, asking is an unblinding."""
        with self._search(subject) as (here, aside):
            self._record_unblindings(here.traces)
            return _plan(here, aside, None)

    def expunge(self, subject: str, redact: Collection[Passage] | None) -> Expunction:
        """Remove the subject, and the passages to `redact`: by default, whole names and IDs."""
        finish_erasures(self._gallery)
        with self._search(subject) as (here, aside):
            self._record_unblindings(here.traces)  # A refusal names the cases too.
            _refuse_if_blocked(plan := _plan(here, aside, redact))
            # This workspace goes last, so that after a kill it still knows whom to look for.
            for found in aside.found:
                try:
                    _remove(found, plan, is_live=False)
                except _DAMAGE as error:
                    folder = found.gallery.folder
                    cleaned = [it for it in plan.set_aside if it != folder.name]
                    left = [*plan.out_of_reach, _not_cleaned(folder, error)]
                    plan = replace(plan, set_aside=cleaned, out_of_reach=left)
            _remove(here, plan, is_live=True)
        return plan

    @contextmanager
    def _search(self, subject: str) -> Iterator[tuple[_Found, _SetAside]]:
        here, aside = _find(self._gallery, self._models, subject, None), _SetAside()
        with ExitStack() as opened:
            for folder in sorted(self._gallery.folder.glob(f"{SET_ASIDE}*/")):
                try:
                    self._look_aside(folder, here.traces, aside, opened)
                except _DAMAGE as error:
                    aside.remains.append(_not_cleaned(folder, error))
            if not (here.traces.is_known or any(it.traces.is_known for it in aside.found)):
                subject = here.traces.person.subject
                unknown = f"There is no subject '{subject}' in the gallery or in any case."
                raise FacetoolError(" ".join([unknown, *aside.remains]))
            yield here, aside

    def _look_aside(self, folder: Path, ours: Traces, aside: _SetAside, opened: ExitStack) -> None:
        examiner = self._audit.examiner
        database = opened.enter_context(closing(open_database(folder / DATABASE_NAME, examiner)))
        gallery, audit = Gallery(database, folder), AuditLog(database, examiner)
        finish_erasures(gallery)
        models = Models(audit, folder / "models")
        # A copy from before a merge has a record under each of their IDs.
        owners = {it: gallery.particulars(it) for it in sorted(ours.person.ids)}
        for subject in dict.fromkeys(
            found.subject if found else it for it, found in owners.items()
        ):
            self._set_aside(_find(gallery, models, subject, ours), ours, aside)

    def _set_aside(self, found: _Found, ours: Traces, aside: _SetAside) -> None:
        theirs, gallery, folder = found.traces, found.gallery, found.gallery.folder
        if ours.is_known and theirs.is_known and not _is_one_person(ours, theirs):
            aside.remains.append(
                f"{folder} has another name and photos under this ID, and keeps them."
            )
        elif held := _blocking(theirs, is_live=False):
            aside.remains.append(
                f"{folder} keeps them, since case {held[0]} is on legal hold there."
            )
        elif theirs.is_known or theirs.parts:
            aside.remains += [
                f"In {folder.name}: {it}" for it in remains(gallery, found.models, theirs)
            ]
            aside.found.append(found)

    def _record_unblindings(self, traces: Traces) -> None:
        """That a blind list holds this subject is a name given away."""
        audit = self._audit
        for case in (part.case for part in traces.parts if part.case and part.holds_them):
            listing = {
                search.event.probe_id
                for search in entries_of(case.entries, CaseSearched)
                if any(isinstance(it, Listing) for it in traces.person.likenesses_in(search))
            }
            for probe in case_for(case.entries, audit.author).probes:
                known = {(it.event.cause, it.author) for it in probe.unblindings}
                if (
                    probe.is_masked
                    and probe.id in listing
                    and (REMOVAL_PREVIEW, audit.author) not in known
                ):
                    event = Unblinded(
                        probe_id=probe.id,
                        cause=REMOVAL_PREVIEW,
                        cause_by=audit.examiner,
                        cause_at=now(),
                    )
                    record_unblinding(audit, case.id, event)


def _find(gallery: Gallery, models: Models, subject: str, elsewhere: Traces | None) -> _Found:
    return _Found(gallery, models, find_traces(models.sets.audit, gallery, subject, elsewhere))


def _not_cleaned(folder: Path, error: Exception) -> str:
    # The rest of a refusal is advice for a workspace that is in use.
    reason = error.reason.partition(". ")[0] if isinstance(error, FileError) else str(error)
    return (
        f"The copy in {folder} may hold them, and cannot be cleaned ({reason.rstrip('.')}). "
        "Delete it once it is no longer needed."
    )


def _is_one_person(one: Traces, other: Traces) -> bool:
    names = [{name.casefold() for name in it.person.names} - {""} for it in (one, other)]
    photos = [{*it.person.photos, *(photo.sha256 for photo in it.photos)} for it in (one, other)]
    return bool(not all(names) or names[0] & names[1] or photos[0] & photos[1])


def _blocking(traces: Traces, is_live: bool) -> list[str]:
    """Name the cases that block a removal. One that is open in a stale copy does not."""
    cases = (part.case for part in traces.parts if part.case and part.holds_them)
    return [it.name for it in cases if it.is_on_hold or (is_live and not it.is_closed)]


def _plan(here: _Found, aside: _SetAside, redact: Collection[Passage] | None) -> Expunction:
    traces, blocking = here.traces, _blocking(here.traces, is_live=True)
    cases = (part.case for part in traces.parts if part.case and part.holds_them)
    parts = (part for it in (here, *aside.found) for part in it.traces.parts if not part.is_on_hold)
    passages = list(dict.fromkeys(it for part in parts for it in part.passages))
    return Expunction(
        traces.person.subject,
        len(traces.photos),
        [Holding(it.name, it.status, it.name in blocking) for it in cases],
        traces.waiting,
        passages,
        _confirmed(passages, redact),
        list(dict.fromkeys(it.gallery.folder.name for it in aside.found)),
        [
            *remains(here.gallery, here.models, traces),
            *aside.remains,
            *remains_outside(here.gallery, traces),
        ],
        _known_as(here),
    )


def _known_as(found: _Found) -> list[str]:
    it = found.gallery.particulars(found.traces.person.subject)
    return (
        [*sorted(it.names), *sorted(it.identifiers)]
        if it and (it.aliases or it.identifiers)
        else []
    )


def _confirmed(passages: list[Passage], redact: Collection[Passage] | None) -> set[Passage]:
    return (
        {it for it in passages if it.is_default} if redact is None else set(passages) & set(redact)
    )


def _refuse_if_blocked(plan: Expunction) -> None:
    if plan.is_blocked:
        raise FacetoolError(" ".join([f"{plan.subject} cannot be expunged.", *plan.describe()[1:]]))


@contextmanager
def _locked_and_current(found: _Found) -> Iterator[Traces]:
    """Take the write lock, and yield the traces as they are now.

    Finding them reads the whole log, so others wait for that only if they keep changing them.
    """
    gallery, audit, traces = found.gallery, found.models.sets.audit, found.traces
    for _ in range(_READINGS_WITHOUT_THE_LOCK):
        with gallery.database.writing():
            if not is_overtaken(audit, traces):
                yield traces
                return
        traces = find_traces(audit, gallery, traces.person.subject, traces)
    with gallery.database.writing():
        yield find_traces(audit, gallery, traces.person.subject, traces)


def _remove(found: _Found, plan: Expunction, is_live: bool) -> None:
    """The records go in one transaction, and the files after it."""
    gallery, models = found.gallery, found.models
    with _locked_and_current(found) as traces:
        if blocking := _blocking(traces, is_live):
            raise FacetoolError(
                f"{plan.subject} cannot be expunged: case {blocking[0]} now blocks it."
            )
        known = set(plan.passages)
        since = {it for part in traces.parts for it in part.passages if it.is_default} - known
        if traces.is_known or traces.parts:
            remove_traces(gallery, models, traces, {*plan.redacted, *since})
    erase_now(gallery, plan.subject)
