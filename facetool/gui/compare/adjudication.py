"""The examiner's place in a candidate list, and their drafts, with undo."""

from collections.abc import Callable
from dataclasses import replace
from typing import Any

from PySide6.QtCore import QObject, Signal

from facetool.audit.events.opinion import Opinion
from facetool.cases.case import CaseCandidate
from facetool.cases.opinions import why_not_settle
from facetool.errors import FacetoolError
from facetool.gui.session import Session


class Adjudication(QObject):
    """The state of an examiner's work through the candidates of a case's probe."""

    changed = Signal()

    def __init__(self, session: Session) -> None:
        super().__init__(session)
        self._session = session
        self.candidates: list[CaseCandidate] = []
        self.position = 0
        self.scope: object = None
        """The examiner and the probe, to whom all that is not yet saved belongs."""

        self._undo: list[tuple[str, Opinion | None, str]] = []
        session.case_changed.connect(self._follow_case)
        self._follow_case()

    @property
    def candidate(self) -> CaseCandidate | None:
        return self.candidates[self.position] if self.candidates else None

    @property
    def opinion(self) -> Opinion:
        return self.opinion_of(self.candidate)

    @property
    def can_edit(self) -> bool:
        case, candidate = self._session.case, self.candidate
        return bool(case and not case.is_closed and candidate and not candidate.is_expunged)

    @property
    def can_undo(self) -> bool:
        return bool(self._undo)

    @property
    def may_settle(self) -> bool:
        """Whether the examiner is a third party to a disagreement on this candidate."""
        case, candidate = self._session.case, self.candidate
        return bool(self.can_edit and case and candidate and not why_not_settle(case, candidate))

    @property
    def concluded_drafts(self) -> list[Opinion]:
        """Those that `commit` would make decisions of."""
        drafts = filter(None, map(self.draft_of, self.candidates))
        return [draft for draft in drafts if draft.conclusion is not None]

    @property
    def unsaved(self) -> int:
        """How many drafts the workspace has refused."""
        session, case = self._session, self._session.case
        return session.drafts.unsaved_in(case) if case and not session.is_saving else 0

    def draft_of(self, candidate: CaseCandidate) -> Opinion | None:
        """Return the examiner's draft on a candidate, if there is one."""
        case = self._session.case
        return self._session.drafts.get(case, candidate) if case else None

    def opinion_of(self, candidate: CaseCandidate | None) -> Opinion:
        """Return the examiner's draft, or else their decision, from which a new draft starts."""
        if candidate is None or self._session.case is None:
            return Opinion()
        decision = candidate.own_decision
        return self.draft_of(candidate) or (decision.opinion if decision else Opinion())

    def go_to(self, position: int) -> None:
        """Move to the candidate at this position, if there is one."""
        if 0 <= position < len(self.candidates) and position != self.position:
            self.position = position
            self.changed.emit()

    def change(self, typing_in: str = "", **fields: Any) -> None:
        """Change fields of the draft. A run of changes with one `typing_in` is undone as one."""
        if not (self.can_edit and (candidate := self.candidate)):
            return
        try:
            opinion = replace(self.opinion, **fields)
        except FacetoolError as error:
            self._session.refuse(str(error))
            return
        if not (typing_in and self._undo and self._undo[-1][::2] == (candidate.key, typing_in)):
            self._undo.append((candidate.key, self.draft_of(candidate), typing_in))
        self._save(candidate.key, opinion)

    def conclude(self, conclusion: int) -> None:
        """Draft a conclusion, and move to the next candidate."""
        self.change(conclusion=conclusion)
        self.go_to(self.position + 1)

    def undo(self) -> None:
        """Take back the last change, and return to its candidate."""
        if self._undo:
            key, before, _ = self._undo.pop()
            self._save(key, before)
            self.go_to([candidate.key for candidate in self.candidates].index(key))

    def commit(self) -> None:
        """Save the drafts, and make decisions of those on this probe."""
        cases = self._session.workspace.cases
        if probe := self._session.case_probe:
            self._undo.clear()
            self.after_saving(lambda name: cases.commit(name, probe.id))

    def settle(self) -> None:
        """Commit the opinion on show as the one that ends the disagreement on this candidate."""
        cases = self._session.workspace.cases
        if candidate := self.candidate:
            self._undo = [it for it in self._undo if it[0] != candidate.key]
            self.after_saving(lambda name: cases.settle(name, candidate.key))

    def after_saving(
        self, change: Callable[[str], object], then: Callable[[], object] = lambda: None
    ) -> None:
        """Queue `change(case name)`, which must not find an older draft than the one on show."""
        if case := self._session.case:
            write_drafts = self._session.drafts.writer(case)
            self._session.change_case(lambda name: (write_drafts(name), change(name)), then)

    def _save(self, key: str, opinion: Opinion | None) -> None:
        assert self._session.case
        self._session.drafts.put(self._session.case, key, opinion)
        self._session.save_drafts()
        self.changed.emit()

    def _follow_case(self) -> None:
        """The case is reloaded only once every pending change is in it."""
        case, probe, before = self._session.case, self._session.case_probe, self.candidate
        scope = case and probe and (case.viewer, probe.id)
        if scope != self.scope:
            self.scope, self._undo = scope, []
        self.candidates = probe.candidates if probe else []
        keys = [candidate.key for candidate in self.candidates]
        self.position = keys.index(before.key) if before and before.key in keys else 0
        self.changed.emit()
