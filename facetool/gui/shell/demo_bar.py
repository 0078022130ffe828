"""The demo's other probes, one click away."""

from collections.abc import Sequence
from functools import partial

from PySide6.QtCore import QSize
from PySide6.QtGui import QIcon
from PySide6.QtWidgets import QButtonGroup, QFrame

from facetool.demo import DEMO_NOTICE, Example
from facetool.gui.session import Session
from facetool.gui.widgets.controls import button, label, plain_tip
from facetool.gui.widgets.layouts import grow, row

_NOTICE = "Demo: these people do not exist, and it is no evidence of accuracy."


class DemoBar(QFrame):
    """The demo's notice, and a button that searches with each example."""

    def __init__(self, session: Session, examples: Sequence[Example]) -> None:
        super().__init__()
        self.buttons = QButtonGroup(self)
        for example in examples:
            tip = f"Search with this probe ({example.tags})"
            search = partial(session.open_probe, example.path, example.tags, example.mate)
            probe = button(example.title, tip, search)
            probe.setIcon(QIcon(str(example.path)))
            probe.setIconSize(QSize(26, 32))
            probe.setCheckable(True)
            self.buttons.addButton(probe)
        notice = label(_NOTICE, "muted")
        notice.setToolTip(plain_tip(DEMO_NOTICE))
        layout = row(grow(notice), *self.buttons.buttons())
        layout.setContentsMargins(12, 4, 10, 0)
        self.setLayout(layout)
