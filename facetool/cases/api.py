"""`Workspace.cases`: keep cases, search within them, and give opinions on their candidates."""

import uuid
from collections.abc import Callable
from datetime import date

import numpy as np

from facetool.audit.events import cases as events
from facetool.audit.events.opinion import Opinion, checked_text
from facetool.audit.events.photos import CasePhoto
from facetool.cases.case import Case, CaseProbe
from facetool.cases.details import changed
from facetool.cases.examining import examine
from facetool.cases.listing import CaseSummary, parse_state, summaries
from facetool.cases.opinions import commit_drafts, reveal, settle
from facetool.cases.searching import CaseSearcher, CaseSearchResult
from facetool.cases.thumbnails import thumbnail
from facetool.cases.unblinding import record_deferred_unblindings
from facetool.errors import FacetoolError
from facetool.extraction.probe import Probe, ProbeSource, open_probe
from facetool.imaging.face import FaceChoice
from facetool.job import Job
from facetool.matching.selection import AUTO, MatcherChoice
from facetool.search.one_to_one import Reference
from facetool.search.pool import Stills, open_stills
from facetool.search.query import DEFAULT_TOP, Query
from facetool.search.results import Verification
from facetool.tags import Tags


class Cases:
    """A case is named by its name, and a probe by its number. Every view is the examiner's own.

    Each call verifies the case's entries, and refuses if one is not as it was written.
    """

    def __init__(self, searcher: CaseSearcher, after_release: Callable[[], object]) -> None:
        self._searcher, self._store, self._audit = searcher, searcher.store, searcher.store.audit
        self._after_release = after_release

    def summary(self, name: str) -> CaseSummary:
        """Give a case's states, which show no score. One that fails to verify is `damaged`."""
        return summaries(self._store, [name], Job())[0]

    def summaries(self, state: str | None = None, job: Job | None = None) -> list[CaseSummary]:
        """Sum up every case, the newest first, or only those in a state such as `disputed`."""
        wanted = parse_state(state) if state else None
        rows = summaries(self._store, self.names(), job or Job())
        return [it for it in rows if it.fits(wanted)]

    def names(self) -> list[str]:
        """Name every case, the newest first."""
        return self._store.names()

    def create(self, name: str, *, blind: bool = False, **details: str | date | None) -> Case:
        """Open a case. A blind one hides names and scores until each candidate has a decision.

        `details` are those of `describe`.
        """
        case_id = uuid.uuid4().hex
        with self._audit.database.writing():
            name = self._store.register(case_id, name)
            self._audit.record(events.CaseOpened(name=name, blind=bool(blind)), case_id)
            return self.describe(name, **details)

    def describe(self, name: str, **details: str | date | None) -> Case:
        """Set the `reference`, `requester`, `authority`, `assignee` or `review_by` date.

        An empty text clears one. Earlier values stay in the case's record.
        """
        with self._audit.database.writing():
            case = self._store.get(name)
            if (now := changed(case.details, details)) != case.details:
                self._audit.record(
                    events.Described(details=now), self._store.open_for_change(name).id
                )
        return self.get(name)

    def get(self, name: str) -> Case:
        """Return the case as the examiner may see it, with their drafts."""
        return self._store.show(name)

    def add_note(self, name: str, text: str) -> None:
        """Add a note to the case, for good."""
        self._audit.record(events.Noted(text=_note(text)), self._store.open_for_change(name).id)

    def set_closed(self, name: str, is_closed: bool) -> int:
        """Close or reopen a case. A closed one can be read and exported, but not added to.

        Returns its number of drafts. They stay until it is reopened, and its record counts them.
        """
        with self._audit.database.writing():
            case = self._store.get(name)
            drafts = self._store.draft_count(case)
            if case.is_closed != is_closed:
                event = events.Closed(drafts=drafts) if is_closed else events.Reopened()
                self._audit.record(event, case.id)
        return drafts

    def draft_count(self, name: str) -> int:
        """Count the drafts, of any examiner, that closing the case would leave uncommitted."""
        return self._store.draft_count(self._store.get(name))

    def set_hold(self, name: str, is_on_hold: bool) -> None:
        """Place or lift a legal hold, which keeps the people and the models that the case cites."""
        if (case := self._store.get(name)).is_on_hold != is_on_hold:
            self._audit.record(events.Held() if is_on_hold else events.Released(), case.id)
            if not is_on_hold:
                self._after_release()

    def reveal(self, name: str) -> None:
        """See the whole case without giving an opinion, as a supervisor would. It is recorded."""
        reveal(self._store, name)

    def add_probe(self, name: str, probe: ProbeSource, *, face: FaceChoice = None) -> CaseProbe:
        """Add a probe without searching, or record a change to its edit or eyes."""
        added = self._searcher.add_probe(name, self._opened(probe, face))
        return self.get(name).probe(added.id)

    def open_probe(self, probe: CaseProbe) -> Probe:
        """Open a case's probe with its crop, turn, stretch and eyes as they were left."""
        return self._store.open_probe(probe)

    def open_stills(self, probe: CaseProbe) -> list[Probe]:
        """Open the further stills of a probe's latest search. A group's search has none."""
        stills = (it for last in probe.searches[-1:] if last.query.stills for it in last.pooled)
        return [self._store.open_photo(it, it.file_name) for it in stills]

    def search(
        self,
        name: str,
        probe: Stills,
        tags: Tags | None = None,
        *,
        matcher: str = AUTO,
        top: int = DEFAULT_TOP,
        face: FaceChoice = None,
        job: Job | None = None,
    ) -> CaseSearchResult:
        """Search as `Workspace.search` does, and keep the photos and the candidates in the case."""
        query, job = Query(tags, MatcherChoice.parse(matcher), top), job or Job()
        first, pool = open_stills(self._searcher.preparer.models.pipeline(), probe, face, job)
        return self._searcher.search(name, first, query, job, pool)

    def examine(
        self,
        name: str,
        questioned: ProbeSource,
        reference: ProbeSource | None = None,
        tags: Tags | None = None,
        *,
        subject: str | None = None,
        matcher: str = AUTO,
        face: FaceChoice = None,
        job: Job | None = None,
    ) -> CaseSearchResult[Verification]:
        """Add a 1:1 examination against a `reference` photo, or a gallery `subject`'s latest.

        It becomes a probe whose only candidate is the reference. The tags describe `questioned`.
        """
        if subject is not None and reference is None:
            known = Reference.of_subject(self._searcher.preparer, subject)
        elif reference is not None and subject is None:
            known = Reference(self._opened(reference, face))
        else:
            raise FacetoolError("An examination takes either a reference photo or a subject.")
        first, choice = self._opened(questioned, face), MatcherChoice.parse(matcher)
        return examine(self._searcher, name, first, known, tags or first.tags, choice, job or Job())

    def search_again(self, name: str, probe: str | int, job: Job | None = None) -> CaseSearchResult:
        """Repeat a probe's latest search on the gallery as it is now; see its `new_keys`."""
        return self._searcher.search_again(name, probe, job or Job())

    def note_features(self, name: str, probe: str | int, text: str) -> None:
        """Describe the probe's own features. A blind case shows no candidate before that."""
        with self._audit.database.writing():
            case = self._store.open_for_change(name)
            noted = case.probe(probe)
            self._audit.record(events.FeaturesNoted(probe_id=noted.id, text=_note(text)), case.id)
            record_deferred_unblindings(self._audit, case, noted)

    def view_candidate(self, name: str, key: str, photo: int = 0) -> Probe:
        """Open one of a candidate's photos. Looking is recorded."""
        case = self.get(name)
        probe, candidate = case.candidate(key)
        if not 0 <= photo < len(candidate.photos):
            raise FacetoolError(f"{candidate.title} has no photo to show.")
        opened = self._store.open_photo(candidate.photos[photo], candidate.title)
        event = events.CandidateViewed(probe_id=probe.id, candidate=candidate.key, photo=photo)
        self._audit.record(event, case.id)
        return opened

    def thumbnail(self, photo: CasePhoto, side: int) -> np.ndarray | None:
        """Return a small RGB square of a case's photo, if it can be read. It counts as no view."""
        return thumbnail(self._store, photo, side)

    def save_draft(self, name: str, key: str, opinion: Opinion | None) -> None:
        """Keep an opinion that can change until `commit`. None discards the draft."""
        with self._audit.database.writing():
            case = self._store.open_for_change(name)
            if (candidate := case.candidate(key)[1]).is_expunged:
                raise FacetoolError("This candidate has been expunged.")
            self._store.put_draft(case, candidate.key, opinion)

    def commit(self, name: str, probe: str | int | None = None) -> int:
        """Make a decision of each draft with a conclusion, on one probe or all, and count them."""
        with self._audit.database.writing():
            case = self._store.open_for_change(name)
            probes = case.probes if probe is None else [case.probe(probe)]
            return sum(commit_drafts(self._store, case, it) for it in probes)

    def settle(self, name: str, key: str, opinion: Opinion | None = None) -> None:
        """As a third examiner, end a disagreement. `opinion` defaults to your draft or decision."""
        with self._audit.database.writing():
            settle(self._store, self._store.open_for_change(name), key, opinion)

    def _opened(self, probe: ProbeSource, face: FaceChoice) -> Probe:
        return open_probe(self._searcher.preparer.models.pipeline(), probe, face)


def _note(text: str) -> str:
    if not checked_text(text):
        raise FacetoolError("The note is empty.")
    return text.strip()
