"""The examiner, and the case that their work goes into."""

from PySide6.QtWidgets import QWidget

from facetool.gui.session import Session
from facetool.gui.widgets.controls import combo, label
from facetool.gui.widgets.layouts import row
from facetool.wording import qualified


class CaseChooser(QWidget):
    """The examiner's name and the open case, which decides where a search is recorded."""

    def __init__(self, session: Session) -> None:
        super().__init__()
        self._session, self.examiner = session, label(role="muted", wrap=False)
        self.box = combo("Case", "The case that searches and decisions go into")
        self.box.setFixedWidth(190)
        self.examiner.setToolTip("Change the name under Cases")
        self.box.activated.connect(lambda: session.open_case(self.box.currentData()))
        layout = row(self.examiner, self.box)
        layout.setContentsMargins(0, 0, 10, 2)
        self.setLayout(layout)
        session.case_changed.connect(self._show)

    def _show(self) -> None:
        session, case = self._session, self._session.case
        self.examiner.setText(f"Examiner: {self._session.workspace.audit.examiner[:24]}")
        self.box.clear()
        self.box.addItem("No case: quick search", None)
        for name in self._session.case_names:
            states = {"blind": case and case.is_blind, "refused": session.case_problem}
            is_open = name == session.case_name
            self.box.addItem(qualified(f"Case {name}", states if is_open else {}), name)
        self.box.setCurrentIndex(max(self.box.findData(session.case_name), 0))
