"""The dialog that asks by how much to stretch a squeezed picture."""

from collections.abc import Callable

from PySide6.QtWidgets import QDoubleSpinBox, QWidget

from facetool.gui.widgets.controls import label, named
from facetool.gui.widgets.dialogs import Dialog, answer_row
from facetool.gui.widgets.layouts import captioned, column
from facetool.imaging.edit import LEAST_STRETCH, MOST_STRETCH

_ADVICE = (
    "Recorders often keep half the width, which 2 undoes. 1 is the picture as it came. "
    "The file is untouched, and the factor goes on record."
)


class StretchDialog(Dialog):
    """A dialog that passes `on_chosen` the factor by which to multiply the width."""

    def __init__(
        self, parent: QWidget, proposed: float, why: str, on_chosen: Callable[[float], object]
    ) -> None:
        super().__init__(parent, "Stretch")
        self.factor = named(
            QDoubleSpinBox(minimum=LEAST_STRETCH, maximum=MOST_STRETCH, singleStep=0.05),
            "Multiply the width by",
        )
        self.factor.setValue(proposed)
        self.factor.selectAll()
        _, buttons = answer_row(self, "Stretch")
        field = captioned("Multiply the width by", self.factor)
        self.setLayout(column(label(why), field, label(_ADVICE, "muted"), buttons, margin=12))
        self.setMinimumWidth(60 * self.fontMetrics().averageCharWidth())
        self.accepted.connect(lambda: on_chosen(self.factor.value()))
