"""An examiner's work on a case's candidates: looking, drafting and committing."""

import json

from facetool.cases.case import Case, CaseProbe, is_same_examiner
from facetool.cases.opinion import Opinion
from facetool.cases.store import CaseBook, required_note
from facetool.cases.unblinding import record_unblindings
from facetool.errors import FacetoolError
from facetool.extraction.probe import Probe


class CaseAdjudicating(CaseBook):
    def note_features(self, name: str, probe: str | int, text: str) -> None:
        """The probe's own features, which a blind case needs before it shows any candidate."""
        case = self.open_for_change(name)
        self._audit.record(
            "note-features", {"probe": case.probe(probe).id}, {"text": required_note(text)}, case.id
        )

    def view_candidate(self, name: str, key: str, photo: int = 0) -> Probe:
        """One of a candidate's photos. Looking is recorded."""
        case = self.get(name)
        probe, candidate = case.candidate(key)
        if not 0 <= photo < len(candidate.photos):
            raise FacetoolError(f"{candidate.title} has no photo to show.")
        opened = self.open_photo(candidate.photos[photo], candidate.title)
        self._audit.record(
            "view", {"probe": probe.id, "candidate": candidate.key, "photo": photo}, case_id=case.id
        )
        return opened

    def save_draft(self, name: str, key: str, opinion: Opinion | None) -> None:
        """Drafts are the examiner's own, and can change until `commit`. None discards one."""
        with self._database.writing():
            case = self.open_for_change(name)
            if (candidate := case.candidate(key)[1]).is_expunged:
                raise FacetoolError("This candidate has been expunged.")
            self._put_draft(case, candidate.key, opinion)

    def commit(self, name: str, probe: str | int | None = None) -> int:
        """Make a decision of each draft with a conclusion, on one probe or on all of them."""
        with self._database.writing():
            case = self.open_for_change(name)
            return sum(
                self._commit(case, it)
                for it in (case.probes if probe is None else [case.probe(probe)])
            )

    def _commit(self, case: Case, probe: CaseProbe) -> int:
        examiner = self._audit.examiner
        has_revealed = any(
            e.action == "reveal" and is_same_examiner(e.examiner, examiner) for e in case.entries
        )
        is_blind = probe.is_masked and not (probe.unblindings or has_revealed)
        drafted = [
            (it, it.draft)
            for it in probe.candidates
            if it.draft and it.draft.conclusion is not None
        ]
        # In rank order, the log would show the ranks to an examiner who is still blind.
        for candidate, draft in sorted(drafted, key=lambda pair: pair[0].key):
            # Between two decisions on one candidate, the examiner may have seen everything.
            facts = {
                "probe": probe.id,
                "candidate": candidate.key,
                "blind": is_blind and not candidate.decision_of(examiner),
            }
            self._audit.record("decide", facts, {"opinion": draft.to_dict()}, case.id)
            self._put_draft(case, candidate.key, None)
        if probe.is_masked and not (now := self.get(case.name).probe(probe.id)).is_masked:
            # Its scores show from now on: those of the face, and of each group searched with it.
            for search in {it.pool and it.pool["members"]: it for it in now.searches}.values():
                record_unblindings(self._audit, search.entry, ())
        return len(drafted)

    def _put_draft(self, case: Case, key: str, opinion: Opinion | None) -> None:
        place = (case.id, self._audit.examiner.casefold(), key)
        self._database.rows(
            "DELETE FROM drafts WHERE (case_id, examiner, candidate) = (?, ?, ?)", *place
        )
        if opinion is not None:
            self._database.rows(
                "INSERT INTO drafts VALUES (?, ?, ?, ?)", *place, json.dumps(opinion.to_dict())
            )
