import pytest
from PySide6.QtGui import QColor
from PySide6.QtWidgets import QPlainTextEdit, QPushButton

from facetool.gui.widgets.theme import apply_theme, colours


@pytest.mark.parametrize("theme", ["dark", "light"])
def test_a_text_box_has_an_edge_and_a_pressed_button_a_colour(qtbot, theme):
    apply_theme(theme)
    box, pressed = QPlainTextEdit(), QPushButton("Mark eyes", checkable=True, checked=True)
    for widget in (box, pressed):
        qtbot.addWidget(widget)
        widget.resize(200, 60)
    assert box.grab().toImage().pixelColor(0, 30) == QColor(colours().bars)
    assert pressed.grab().toImage().pixelColor(10, 30) == QColor(colours().selected)
