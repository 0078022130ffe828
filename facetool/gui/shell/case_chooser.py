"""The examiner, and the case that their work goes into."""

from PySide6.QtCore import Qt
from PySide6.QtWidgets import QWidget

from facetool.gui.session import Session
from facetool.gui.widgets.controls import combo, label
from facetool.gui.widgets.layouts import row
from facetool.wording import qualified

_NO_CASE = "No case: quick search"
_WIDTH, _ARROW_WIDTH = 280, 34


class CaseChooser(QWidget):
    """The examiner's name and the open case, which decides where a search is recorded."""

    def __init__(self, session: Session) -> None:
        super().__init__()
        self._session, self.examiner = session, label(role="muted", wrap=False)
        self.box = combo("Case", "The case that searches and decisions go into", [(_NO_CASE, None)])
        self._names: list[str] = []
        self._marked = 0
        self.box.setFixedWidth(_WIDTH)
        self.examiner.setToolTip("Change the name under Cases")
        self.box.activated.connect(
            lambda at: session.open_case(self._names[at - 1] if at else None)
        )
        layout = row(self.examiner, self.box)
        layout.setContentsMargins(0, 0, 10, 2)
        self.setLayout(layout)
        session.case_changed.connect(self._show)

    def _show(self) -> None:
        session, case = self._session, self._session.case
        self.examiner.setText(f"Examiner: {self._session.workspace.audit.examiner[:24]}")
        if self._names != session.case_names:  # There may be thousands.
            self._names = session.case_names
            self.box.clear()
            self.box.addItems([_NO_CASE, *(f"Case {name}" for name in self._names)])
        elif self._marked:
            self.box.setItemText(self._marked, f"Case {self._names[self._marked - 1]}")
        name = session.case_name
        self._marked = self._names.index(name) + 1 if name in self._names else 0
        self.box.setCurrentIndex(self._marked)
        if self._marked:
            states = {"blind": case and case.is_blind, "refused": session.case_problem}
            # A long name gives way, so that "blind" is never cut off.
            metrics = self.box.fontMetrics()
            room = _WIDTH - _ARROW_WIDTH - metrics.horizontalAdvance(qualified("Case ", states))
            short = metrics.elidedText(str(name), Qt.TextElideMode.ElideRight, room)
            self.box.setItemText(self._marked, qualified(f"Case {short}", states))
