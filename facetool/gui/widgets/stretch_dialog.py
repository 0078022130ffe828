"""Asks by how much to stretch a squeezed picture."""

from collections.abc import Callable

from PySide6.QtCore import Qt
from PySide6.QtWidgets import QDialog, QDoubleSpinBox, QWidget

from facetool.gui.widgets.controls import captioned, column, label
from facetool.gui.widgets.dialogs import answer_row
from facetool.imaging.edit import LEAST_STRETCH, MOST_STRETCH

_ADVICE = (
    "Recorders often keep half the width, which 2 undoes. 1 is the picture as it came. "
    "The file is untouched, and the factor goes on record."
)


class StretchDialog(QDialog):
    def __init__(
        self, parent: QWidget, proposed: float, why: str, on_chosen: Callable[[float], object]
    ) -> None:
        super().__init__(parent)
        self.setWindowTitle("Stretch")
        self.setAttribute(Qt.WidgetAttribute.WA_DeleteOnClose)
        self.factor = QDoubleSpinBox(minimum=LEAST_STRETCH, maximum=MOST_STRETCH, singleStep=0.05)
        self.factor.setAccessibleName("Multiply the width by")
        self.factor.setValue(proposed)
        self.factor.selectAll()
        _, buttons = answer_row(self, "Stretch")
        field = captioned("Multiply the width by", self.factor)
        self.setLayout(column(label(why), field, label(_ADVICE, "muted"), buttons, margin=12))
        self.setMinimumWidth(60 * self.fontMetrics().averageCharWidth())
        self.accepted.connect(lambda: on_chosen(self.factor.value()))
