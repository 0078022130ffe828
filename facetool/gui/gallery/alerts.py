"""The strip in an enrolment's result that shows its new leads and possible duplicates."""

from PySide6.QtCore import Signal
from PySide6.QtWidgets import QWidget

from facetool.enrolment.outcome import Enrolment
from facetool.gui.session import Session
from facetool.gui.widgets.controls import button, link_to
from facetool.gui.widgets.layouts import grow, row
from facetool.gui.widgets.notices import Notices
from facetool.wording import LEAD_NOTICE

_MOST_LINES = 200


class EnrolmentAlerts(QWidget):
    """It is hidden while the last enrolment found nothing."""

    duplicates_requested = Signal(object)
    """The pairs to decide on."""

    def __init__(self, session: Session) -> None:
        super().__init__()
        self._result = Enrolment()
        self.lines = Notices("New leads and possible duplicates")
        self.to_leads = link_to(session, "Cases", "See the new leads", "They wait under Cases")
        self.to_duplicates = button(
            "Compare the duplicates…",
            "Decide side by side whether each pair is one person",
            lambda: self.duplicates_requested.emit(self._result.duplicates),
        )
        self.setLayout(row(grow(self.lines), self.to_leads, self.to_duplicates))
        self.hide()

    def show_result(self, result: Enrolment) -> None:
        """Show what this enrolment's photos resemble."""
        self._result = result
        lines = [it for it in result.alerts() if it != LEAD_NOTICE]  # The status bar has it.
        if (more := len(lines) - _MOST_LINES) > 0:
            lines[_MOST_LINES:] = [f"And {more:,} more."]
        self.lines.show_lines(lines, "lead")
        self.to_leads.setVisible(bool(result.new_leads))
        self.to_duplicates.setVisible(bool(result.duplicates))
        self.setVisible(bool(lines))
