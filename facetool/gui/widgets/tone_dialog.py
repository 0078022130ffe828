"""The dialog that sets a probe's brightness, contrast and gamma."""

from collections.abc import Callable
from dataclasses import replace

from PySide6.QtWidgets import QDoubleSpinBox, QFormLayout, QWidget

from facetool.gui.widgets.controls import button, caption, label, named
from facetool.gui.widgets.dialogs import Dialog, answer_row, make_default
from facetool.gui.widgets.layouts import column
from facetool.imaging.edit import TONES, Edit

_ADVICE = (
    "A gamma above 1 lightens the shadows. The file is untouched, and the values go on record. "
    "Tones add no detail, so a badly exposed face still counts as one."
)


class ToneDialog(Dialog):
    """A dialog that holds `edit` with its tones as they are set, and passes it to `on_change`."""

    def __init__(self, parent: QWidget, edit: Edit, on_change: Callable[[Edit], object]) -> None:
        super().__init__(parent, "Brightness, contrast and gamma")
        self.edit, self._on_change = edit, on_change
        self.fields: dict[str, QDoubleSpinBox] = {}
        form = QFormLayout()
        for name, (least, neutral, most) in reversed(TONES.items()):
            step, decimals = (0.1, 2) if neutral else (5, 0)
            field = QDoubleSpinBox(decimals=decimals, minimum=least, maximum=most, singleStep=step)
            field.setValue(getattr(edit, name))
            field.valueChanged.connect(self._read)
            self.fields[name] = named(field, name.title())
            form.addRow(caption(name.title()), field)
        apply, buttons = answer_row(self, "Apply")
        buttons.insertWidget(0, button("Reset", "Back to the original's tones", self._reset))
        self.setLayout(column(form, label(_ADVICE, "muted"), buttons, margin=12))
        make_default(self, apply)
        self.setMinimumWidth(55 * self.fontMetrics().averageCharWidth())
        on_change(edit)

    def _read(self) -> None:
        values = (self.fields[name].value() for name in ("gamma", "contrast", "brightness"))
        gamma, contrast, brightness = values
        self.edit = replace(self.edit, gamma=gamma, contrast=contrast, brightness=brightness)
        self._on_change(self.edit)

    def _reset(self) -> None:
        for name, field in self.fields.items():
            field.setValue(TONES[name].neutral)
