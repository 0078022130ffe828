"""Draft opinions on their way into a case. One that cannot be written is kept until it can."""

from collections.abc import Callable
from dataclasses import dataclass

from facetool.audit.entry import Examiner
from facetool.audit.events.opinion import Opinion
from facetool.cases.api import Cases
from facetool.cases.case import Case, CaseCandidate


@dataclass
class _Draft:
    opinion: Opinion | None
    is_saved: bool = False


class Drafts:
    """The drafts that each examiner has made in each case, until the case is read back."""

    def __init__(self, cases: Cases) -> None:
        self._cases = cases
        self._held: dict[tuple[str, Examiner | None], dict[str, _Draft]] = {}

    @property
    def unsaved(self) -> int:
        return sum(not it.is_saved for held in self._held.values() for it in held.values())

    def unsaved_in(self, case: Case) -> int:
        """Count the unsaved drafts of the case's viewer."""
        return sum(not it.is_saved for it in self._of(case).values())

    def get(self, case: Case, candidate: CaseCandidate) -> Opinion | None:
        """Return the viewer's latest draft on a candidate, saved or not."""
        held = self._of(case).get(candidate.key)
        return held.opinion if held else candidate.draft

    def put(self, case: Case, key: str, opinion: Opinion | None) -> None:
        """Hold a draft on the candidate with this key. None withdraws the draft."""
        self._of(case)[key] = _Draft(opinion)

    def writer(self, case: Case) -> Callable[[str], None]:
        """Return a change for `Session.change_case` that saves the viewer's drafts so far."""
        held = dict(self._of(case))

        def write(name: str) -> None:
            for key, draft in held.items():
                if not draft.is_saved:
                    self._cases.save_draft(name, key, draft.opinion)
                    draft.is_saved = True

        return write

    def catch_up(self, case: Case) -> None:
        """Drop the drafts that a freshly read case holds, and those on expunged candidates."""
        held = self._of(case)
        gone = {it.key for probe in case.probes for it in probe.candidates if it.is_expunged}
        for key in [key for key, draft in held.items() if draft.is_saved or key in gone]:
            del held[key]

    def _of(self, case: Case) -> dict[str, _Draft]:
        return self._held.setdefault((case.id, case.viewer), {})
