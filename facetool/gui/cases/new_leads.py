"""The new enrolments that stand out for unsolved probes, until someone has looked."""

from PySide6.QtGui import QShowEvent
from PySide6.QtWidgets import QFrame, QWidget

from facetool.cases.searching import CaseSearchResult
from facetool.enrolment.alerts import NewLead
from facetool.gui.session import Session
from facetool.gui.widgets.controls import button, label
from facetool.gui.widgets.layouts import column, grow, panel, row
from facetool.gui.widgets.tables import TextTable
from facetool.wording import counted

_MOST_ROWS_IN_VIEW = 3
_WITHHELD = "Withheld: the case is blind"


class NewLeads(QWidget):
    """A list that takes no room while it is empty. Opening a lead searches its probe again."""

    def __init__(self, session: Session) -> None:
        super().__init__()
        self._session, self._workspace = session, session.workspace
        self._reading, self._opening = session.tasks.lane(), session.tasks.lane()
        self._leads: list[NewLead] = []
        self.heading, self.table = label(role="heading", wrap=False), TextTable("New leads")
        tip = "Search this probe again, and show its candidates"
        self.open = button("Open the lead", tip, self._open, "primary")
        self.table.activated.connect(self._open)
        header = row(grow(self.heading), self.open)
        self.panel: QFrame = panel(header, self.table)
        self.panel.hide()
        self.setLayout(column(self.panel))
        for signal in (session.case_changed, session.gallery_changed):
            signal.connect(self._reload)

    def showEvent(self, event: QShowEvent) -> None:
        self._reload()  # A command may have enrolled since it was last in view.

    def _reload(self) -> None:
        if self.isVisible():
            self._reading.start("Looking for leads", self._workspace.unsolved.new_leads, self._show)

    def _show(self, leads: list[NewLead]) -> None:
        if leads != self._leads:
            self._leads = leads
            rows = [(it.case, it.probe, it.subject or _WITHHELD) for it in leads]
            self.table.fill(("Case", "Probe", "Newly enrolled subject"), rows)
            self.table.fit_height(_MOST_ROWS_IN_VIEW)
            self.table.selectRow(0)
            self.heading.setText(counted(len(leads), "new lead"))
        self.panel.setVisible(bool(leads))

    def _open(self) -> None:
        if (position := self.table.selected_row()) is None or self._opening.is_busy:
            return
        lead, search = self._leads[position], self._workspace.cases.search_again

        def show(found: CaseSearchResult) -> None:
            self._session.open_case(found.case.name)
            self._session.choose_case_probe(found.probe.id)

        self._opening.start("Searching", lambda job: search(lead.case, lead.probe, job), show)
