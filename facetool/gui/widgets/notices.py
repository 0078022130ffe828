"""A few lines that must be seen, however long they turn out to be."""

import math
from collections.abc import Iterable

from PySide6.QtCore import Qt
from PySide6.QtGui import QResizeEvent, QTextDocument
from PySide6.QtWidgets import QTextEdit

from facetool.gui.widgets.controls import set_role

_MARGIN = 5


class Notices(QTextEdit):
    """A strip as tall as its text, which scrolls beyond `most_lines`. With no text, it hides."""

    def __init__(self, name: str, most_lines: int = 3) -> None:
        super().__init__(readOnly=True, tabChangesFocus=True)
        self._most_lines = most_lines
        self.setAccessibleName(name)
        self.document().setDocumentMargin(_MARGIN)
        self.hide()

    def text(self) -> str:
        """Return the lines on show."""
        return self.toPlainText()

    def show_lines(self, lines: Iterable[str], role: str = "caution") -> None:
        """Show these lines in place of the last. The role picks the background."""
        if (text := "\n".join(lines)) != self.text():  # Or it would scroll back as it is read.
            self.setPlainText(text)
        if role != self.property("role"):
            set_role(self, role)
        self.setVisible(bool(text))
        self._fit()

    def resizeEvent(self, event: QResizeEvent) -> None:
        super().resizeEvent(event)
        self._fit()

    def _fit(self) -> None:
        """Measure a copy, since the text on show is narrower while it has a scroll bar."""
        edges, copy = 2 * self.frameWidth(), QTextDocument(self.text())
        copy.setDefaultFont(self.font())
        copy.setDefaultTextOption(self.document().defaultTextOption())
        copy.setDocumentMargin(_MARGIN)
        copy.setTextWidth(self.width() - edges)
        needed = math.ceil(copy.size().height())
        most = self._most_lines * (self.fontMetrics().lineSpacing() + 1) + 2 * _MARGIN
        bar = Qt.ScrollBarPolicy
        self.setVerticalScrollBarPolicy(
            bar.ScrollBarAlwaysOn if needed > most else bar.ScrollBarAlwaysOff
        )
        self.setFixedHeight(min(needed, most) + edges)
