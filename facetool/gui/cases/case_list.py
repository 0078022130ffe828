"""The list of cases, with their states, and what narrows it."""

from collections.abc import Sequence

from PySide6.QtCore import QSignalBlocker, Qt
from PySide6.QtGui import QShowEvent
from PySide6.QtWidgets import QListWidget, QWidget

from facetool.cases.listing import CaseSummary
from facetool.cases.states import State
from facetool.gui.session import Session
from facetool.gui.widgets.controls import combo, label, named, text_field
from facetool.gui.widgets.layouts import column, grow
from facetool.job import Job
from facetool.wording import counted

_FIRST_PAGE = 30
_STAGE = "Listing the cases"


class CaseList(QWidget):
    """The names show at once, and their states follow when they have been verified."""

    def __init__(self, session: Session) -> None:
        super().__init__()
        self._session, self._cases = session, session.workspace.cases
        self._all, self._one = session.tasks.lane(), session.tasks.lane()
        self._summaries: dict[str, CaseSummary] = {}
        self._texts: list[str] = []
        self.shown: list[str] = []
        states = [("All states", None), *((it.capitalize(), it.value) for it in State)]
        self.state = combo("State", "Show only the cases in one state", states)
        self.words = text_field("Find a name, reference or person")
        self.names = named(QListWidget(), "Cases")
        self.names.setUniformItemSizes(True)
        self.names.setHorizontalScrollBarPolicy(Qt.ScrollBarPolicy.ScrollBarAlwaysOff)
        self.remark = label(role="muted")
        self.setLayout(column(self.words, self.state, self.remark, grow(self.names), gap=4))
        self.state.currentIndexChanged.connect(self._show)
        self.words.textChanged.connect(self._show)
        # Not the current row, which the Tab key sets in passing.
        self.names.itemSelectionChanged.connect(self._open_selected)
        session.case_changed.connect(self._follow_case)
        self._show()

    def showEvent(self, event: QShowEvent) -> None:
        """Thousands take seconds to verify, so those at the top do not wait for the rest."""
        cases = self._cases

        def first_page(job: Job) -> list[CaseSummary]:
            names = cases.names()[:_FIRST_PAGE]
            return [cases.summary(it) for it in job.each(_STAGE, names)]

        def go_on(first: list[CaseSummary]) -> None:
            if len(first) == _FIRST_PAGE:
                self._all.start(_STAGE, lambda job: cases.summaries(job=job), finish)
            self._take(first)

        def finish(summaries: list[CaseSummary]) -> None:
            self._take(summaries)
            self._follow_case()  # The open case may have changed meanwhile.

        self._all.start(_STAGE, first_page, go_on)

    def _follow_case(self) -> None:
        self._show()
        if (case := self._session.case) and self.isVisible():
            self._one.start("Listing", lambda _: [self._cases.summary(case.name)], self._take)

    def _take(self, summaries: Sequence[CaseSummary]) -> None:
        self._summaries |= {it.name: it for it in summaries}
        self._show()

    def _open_selected(self) -> None:
        rows = self.names.selectionModel().selectedRows()
        self._session.open_case(self.shown[rows[0].row()] if rows else None)

    def _show(self) -> None:
        session, state, words = self._session, self.state.currentData(), self.words.text()
        rows = [self._summaries.get(it) or CaseSummary(it) for it in session.case_names]
        rows = [it for it in rows if it.fits(state, words)] if state or words else rows
        self.shown = [it.name for it in rows]
        self.remark.setText(self._remark() if state or words else "")
        self.remark.setVisible(bool(self.remark.text()))
        texts = [f"{it.name}\n{it.states_text}\n{it.details_text}" for it in rows]
        with QSignalBlocker(self.names):
            if texts != self._texts:
                self._texts, place = texts, self.names.verticalScrollBar().value()
                self.names.clear()
                self.names.addItems(texts)
                self.names.verticalScrollBar().setValue(place)
            name = session.case_name
            self.names.setCurrentRow(self.shown.index(name) if name in self.shown else -1)

    def _remark(self) -> str:
        """A narrowed list must not pass for the whole answer while some states are unknown."""
        if unread := sum(it not in self._summaries for it in self._session.case_names):
            return f"More may fit: {counted(unread, 'case')} not read yet."
        return "" if self.shown else "No case fits."
