"""Searching newly enrolled photos against the unsolved probes."""

from collections import defaultdict
from collections.abc import Iterator, Sequence
from contextlib import suppress
from dataclasses import dataclass, field
from functools import lru_cache
from typing import Any

import numpy as np

from facetool.audit.chain import AlteredRecordError
from facetool.audit.entry import entries_of
from facetool.audit.events.watching import LeadRaised, Screened
from facetool.cases import unsolved
from facetool.cases.case import Case, CaseProbe, CaseSearch
from facetool.cases.folding import build_case
from facetool.cases.searching import CaseSearcher
from facetool.cases.unblinding import record_unblindings
from facetool.cases.unsolved import Reading, UnsolvedProbe
from facetool.enrolment.alerts import NewLead
from facetool.errors import CancelledError, FacetoolError
from facetool.gallery.records import GalleryPhoto
from facetool.imaging.conditions import CONDITIONS, Capture
from facetool.intake.record import Failure
from facetool.job import Job
from facetool.matching.selection import AUTO, MatcherChoice
from facetool.search.faces import Faces
from facetool.search.later_photos import StoredProbe, standing_out_since
from facetool.search.preparation import Prepared, Preparer
from facetool.search.rating import many_searches
from facetool.tags import Tags

_SCREENED_TO = "screening/photo"


@dataclass
class Screening:
    """The leads that one screening raised, and the cases or probes that it could not read."""

    leads: list[NewLead] = field(default_factory=list)
    failed: list[Failure] = field(default_factory=list)


class Screener:
    """`Workspace.unsolved`."""

    def __init__(self, searcher: CaseSearcher) -> None:
        self._searcher, self._store = searcher, searcher.store
        self._database, self._gallery = searcher.store.database, searcher.store.gallery

    def new_leads(self, job: Job | None = None) -> list[NewLead]:
        """List the leads whose probes have not been searched since, the newest first.

        It first finishes any screening that an enrolment left undone.
        """
        self.screen(job or Job())
        names = self._database.column(
            f"""SELECT CAST(name AS TEXT) FROM cases CROSS JOIN audit AS lead ON case_id = cases.id
                WHERE action = ? AND {unsolved.IS_OPEN} AND NOT EXISTS (
                    SELECT 1 FROM audit WHERE case_id = cases.id AND action = 'search'
                    AND number > lead.number
                    AND json_extract(facts, '$.probe') = json_extract(lead.facts, '$.probe'))
                GROUP BY cases.id ORDER BY max(number) DESC""",
            LeadRaised.action,
        )
        leads: list[NewLead] = []
        for name in names:
            with suppress(AlteredRecordError):  # The list of cases shows it as damaged.
                for probe in unsolved.unsolved_in(case := self._whole(name)):
                    leads += (_lead(case, probe, it) for it in self._unseen(case, probe))
        return list(dict.fromkeys(leads))

    def screen(self, job: Job) -> Screening:
        """Search the photos that each unsolved probe has not met. A stopped run loses nothing."""
        database, screening = self._database, Screening()
        last = self._gallery.last_photo()
        if (
            database.is_read_only
            or not database.value("SELECT 1 FROM cases LIMIT 1")
            or database.setting(_SCREENED_TO) == str(last)
        ):
            return screening
        for name, error in unsolved.follow_cases(self._store, job):
            screening.failed.append(_failure(name, error))
        matchers, groups = _Matchers(self._searcher.preparer, job), defaultdict(list)
        case_named = lru_cache(1)(self._whole)
        for probe in job.each("Reading the unsolved probes", unsolved.due_probes(database, last)):
            if not (prepared := matchers.that_fits(probe.reading)):
                try:
                    search, faces = self._open(case_named(probe.case).probe(probe.probe_id), job)
                except CancelledError:
                    raise
                except FacetoolError as error:
                    screening.failed.append(_failure(probe.case, error))
                    continue
                prepared = self._read(probe, search, faces, matchers, job)
            groups[prepared].append(probe)
        for prepared, probes in groups.items():
            if many_searches(prepared):  # Otherwise they wait until the gallery is large enough.
                screening.leads += self._screen(prepared, probes, last, job)
        with database.writing():
            database.set_setting(_SCREENED_TO, str(last))
        screening.leads = list(dict.fromkeys(screening.leads))
        return screening

    def _whole(self, name: str) -> Case:
        return build_case(self._store.entries(name))

    def _open(self, probe: CaseProbe, job: Job) -> tuple[CaseSearch, Faces]:
        last = probe.searches[-1]
        return last, Faces.assess(self._store.open_probe(probe), self._searcher.pool_of(last), job)

    def _read(
        self,
        probe: UnsolvedProbe,
        search: CaseSearch,
        faces: Faces,
        matchers: "_Matchers",
        job: Job,
    ) -> Prepared:
        """Choose a probe's matcher, and make and keep its templates for that."""
        asked = (search.matcher_choice, search.query.tags.to_dict(), faces.best.condition.name)
        prepared = matchers.choose(*asked)
        probe.reading = Reading(*asked, faces.flaws, faces.weights.tolist(), _made_by(prepared))
        probe.templates = faces.templates(prepared.families, job)
        unsolved.keep_reading(self._database, probe)
        return prepared

    def _screen(
        self, prepared: Prepared, probes: Sequence[UnsolvedProbe], last: int, job: Job
    ) -> list[NewLead]:
        """The leads, the record and each probe's progress are committed together."""
        assert prepared.rates
        found = list(standing_out_since(prepared, [*_stored(probes)], last, job))
        audit, matcher, leads = self._store.audit, prepared.matcher, []
        event = Screened(
            first_photo=min(it.screened_to for it in probes) + 1,
            last_photo=last,
            probes=len(probes),
            matcher_version=matcher.version,
            gallery_rates_version=prepared.rates.version,
        )
        with self._database.writing():
            audit.record(event)
            for number, hit in found:
                row, photos = probes[number], self._gallery.photos([hit.photo])
                if not self._database.value("SELECT 1 FROM cases WHERE id = ?", row.case_id):
                    continue
                case = self._whole(row.case)
                probe = case.probe(row.probe_id)
                if photos and self._is_news(case, probe, photos[0]):
                    raised = LeadRaised(
                        probe_id=probe.id,
                        probe_number=probe.number,
                        photo=hit.photo,
                        score=hit.score,
                        matcher=matcher.name,
                        matcher_version=matcher.version,
                    )
                    entry = audit.record(raised, case.id)
                    if probe.photo and not case.is_blind:  # A blind case may hold the same photo.
                        record_unblindings(audit, entry, [probe.photo.sha256])
                    leads.append(_lead(case, probe, photos[0]))
            unsolved.mark_screened(self._database, probes, last)
        return leads

    def _is_news(self, case: Case, probe: CaseProbe, photo: GalleryPhoto) -> bool:
        """The case may have moved on during the scan, and another process may have screened it."""
        listed = {(it.subject, own.sha256) for it in probe.candidates for own in it.photos}
        return (
            probe.id in [it.id for it in unsolved.unsolved_in(case)]
            and (photo.subject, photo.sha256) not in listed
            and photo.subject not in [it.subject for it in self._unseen(case, probe)]
        )

    def _unseen(self, case: Case, probe: CaseProbe) -> list[GalleryPhoto]:
        """Return the photos that have stood out since a probe's last search, and are still held."""
        since = [it.uid for it in case.entries].index(probe.searches[-1].entry.uid)
        raised = (it for it in entries_of(case.entries[since:], LeadRaised) if not it.is_imported)
        photos = [it.event.photo for it in raised if it.event.probe_id == probe.id]
        return self._gallery.photos(photos)


class _Matchers:
    """Prepares each matcher once, however many probes' tags lead to it."""

    def __init__(self, preparer: Preparer, job: Job) -> None:
        self._preparer, self._job = preparer, job
        self._chosen: dict[tuple[str, str, str], Prepared] = {}
        self._by_version: dict[str, Prepared] = {}

    def that_fits(self, reading: Reading | None) -> Prepared | None:
        """Return the matcher of a probe that has been read, if it takes the probe's templates."""
        if reading is None:
            return None
        prepared = self.choose(reading.matcher, reading.tags, reading.condition)
        return prepared if reading.made_by == _made_by(prepared) else None

    def choose(self, matcher: str, tags: dict[str, Any], condition: str) -> Prepared:
        """Return what a new search would use. If that matcher has gone, it is `auto`."""
        key = matcher, str(tags), condition
        if key not in self._chosen:
            probe = Tags(**tags), Capture(CONDITIONS[condition], "", 0)
            try:
                it = self._preparer.for_search(MatcherChoice.parse(matcher), *probe, self._job)
            except CancelledError:
                raise
            except FacetoolError:
                it = self._preparer.for_search(MatcherChoice.parse(AUTO), *probe, self._job)
            self._chosen[key] = self._by_version.setdefault(it.matcher.version, it)
        return self._chosen[key]


def _stored(probes: Sequence[UnsolvedProbe]) -> Iterator[StoredProbe]:
    for it in probes:
        assert it.reading and it.templates is not None
        faces = it.templates, np.array(it.reading.weights), it.reading.flaws
        yield StoredProbe(*faces, it.first_searched_to, it.screened_to)


def _made_by(prepared: Prepared) -> str:
    return " ".join(f"{pipeline.key}/{condition.name}" for pipeline, condition in prepared.families)


def _lead(case: Case, probe: CaseProbe, photo: GalleryPhoto) -> NewLead:
    return NewLead(case.name, probe.number, None if case.is_blind else photo.subject)


def _failure(case: str, error: FacetoolError) -> Failure:
    return Failure(f"case {case}", f"a probe was not searched with the new photos: {error}")
