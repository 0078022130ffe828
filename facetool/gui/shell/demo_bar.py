"""The demo's examples, one click away, and what to notice in the one on show."""

from collections.abc import Sequence
from functools import partial

from PySide6.QtCore import QSize
from PySide6.QtGui import QIcon
from PySide6.QtWidgets import QButtonGroup, QFrame

from facetool.demo.tour import DEMO_NOTICE, STUDY, STUDY_GUIDE, Example, what_to_notice
from facetool.demo.worked_case import CASE_GUIDE, CASE_NAME
from facetool.gui.session import Session
from facetool.gui.widgets.controls import button, label, plain_tip
from facetool.gui.widgets.layouts import column, grow, row
from facetool.matching.selection import AUTO

_NOTICE = "Demo: these people do not exist, and it is no evidence of accuracy."
_STUDY_SCREEN = "Evaluate"


class DemoBar(QFrame):
    """The demo's notice, and a button for each example probe, the worked case and the study."""

    def __init__(self, session: Session, examples: Sequence[Example]) -> None:
        super().__init__()
        self._session, self._is_at_study = session, False
        self._examples = {str(it.path): it for it in examples}
        self.buttons = QButtonGroup(self, exclusive=False)  # None may be on show.
        for example in examples:
            tip = f"Search with this probe ({example.tags})"
            probe = button(example.title, tip, partial(self._search, example))
            probe.setIcon(QIcon(str(example.path)))
            probe.setIconSize(QSize(26, 32))
            probe.setCheckable(True)
            self.buttons.addButton(probe)
        tip = "A search and a 1:1 examination, decided by two examiners and ready to report"
        self.case = button("Worked case", tip, self._open_case)
        self.case.setCheckable(True)
        tip = "Measure how each cohort of these people fares"
        self.study = button("Study", tip, self._open_study)
        self.study.setCheckable(True)
        self.text, notice = label(role="heading"), label(_NOTICE, "muted")
        notice.setToolTip(plain_tip(DEMO_NOTICE))
        words = column(self.text, notice, gap=0)
        layout = row(grow(words), *self.buttons.buttons(), self.case, self.study)
        layout.setContentsMargins(12, 4, 10, 0)
        self.setLayout(layout)
        if examples:
            session.first_study = STUDY
            of_search = (session.probe_changed, session.result_changed, session.movement.changed)
            for signal in (*of_search, session.case_changed):
                signal.connect(self._follow_session)

    def follow_screen(self, title: str) -> None:
        self._is_at_study = title == _STUDY_SCREEN
        self._follow_session()

    def _search(self, example: Example) -> None:
        session = self._session
        session.open_case(None)  # Or the example would become a probe of the open case.
        session.setup.top, session.setup.matcher = example.top, AUTO
        session.open_probe(example.path, example.tags, example.mate)
        session.show_movement()

    def _open_case(self) -> None:
        self._session.open_case(CASE_NAME)
        self._session.go_to("Cases")
        self._follow_session()

    def _open_study(self) -> None:
        self._session.go_to(_STUDY_SCREEN)
        self._follow_session()

    def _follow_session(self) -> None:
        """Mark what is on show, however the user came to it, and say what to notice."""
        session, changes = self._session, self._session.movement.changes
        is_in_case = session.case_name == CASE_NAME and not self._is_at_study
        name = session.probe.photo.name if session.probe and not session.case_name else ""
        example = None if self._is_at_study else self._examples.get(name)
        for probe, each in zip(self.buttons.buttons(), self._examples.values(), strict=True):
            probe.setChecked(each is example)
        self.case.setChecked(is_in_case)
        self.study.setChecked(self._is_at_study)
        if self._is_at_study:
            self.text.setText(STUDY_GUIDE)
        elif example and session.result and changes:
            self.text.setText(what_to_notice(example.mate, session.result, changes))
        else:
            self.text.setText(CASE_GUIDE if is_in_case else "")
