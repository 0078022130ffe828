"""Labels, buttons and fields. Every one shows users' text as text, never as HTML."""

import html
from collections.abc import Callable, Sequence
from typing import TypeVar

from PySide6.QtCore import Qt
from PySide6.QtGui import QPixmap
from PySide6.QtWidgets import QCheckBox, QComboBox, QLabel, QLineEdit, QPushButton, QWidget

from facetool.gui.session import Session

Widget = TypeVar("Widget", bound=QWidget)


def named(widget: Widget, name: str, tip: str = "") -> Widget:
    """Give a widget the name that a screen reader speaks, and a tooltip."""
    widget.setAccessibleName(name)
    widget.setToolTip(tip)
    return widget


def label(text: str = "", role: str = "", wrap: bool = True) -> QLabel:
    """Make a selectable label. The role picks its style: `muted`, `heading` or `title`."""
    widget = QLabel(text, textFormat=Qt.TextFormat.PlainText, wordWrap=wrap)
    widget.setProperty("role", role)
    widget.setTextInteractionFlags(Qt.TextInteractionFlag.TextSelectableByMouse)
    if wrap:
        widget.setMinimumWidth(1)  # A long path must not widen the window.
    return widget


def caption(text: str) -> QLabel:
    """Make a form's label. All have one width, so that several forms' fields line up."""
    widget = label(text, wrap=False)
    widget.setMinimumWidth(widget.fontMetrics().horizontalAdvance("Birth date "))
    return widget


def plain_tip(text: str) -> str:
    """Escape a text for a tooltip, which Qt would read as HTML."""
    return f"<p>{html.escape(text).replace(chr(10), '<br>')}</p>"


def button(text: str, tip: str, on_click: Callable[[], object], role: str = "") -> QPushButton:
    """Make a button. The role `primary` marks the likely next step."""
    widget = QPushButton(text)
    widget.setToolTip(plain_tip(tip))
    widget.setProperty("role", role)
    widget.clicked.connect(lambda: on_click())
    return widget


def link_to(session: Session, screen: str, text: str, tip: str) -> QPushButton:
    """Make a primary button that goes to the screen with this title."""
    return button(text, tip, lambda: session.go_to(screen), "primary")


def combo(name: str, tip: str, choices: Sequence[tuple[str, object]] = ()) -> QComboBox:
    """Make a drop-down list from (text, value) pairs."""
    widget = named(QComboBox(), name, plain_tip(tip))
    for text, value in choices:
        widget.addItem(text, value)
    return widget


def family_combo(name: str, tip: str) -> QComboBox:
    """Make a drop-down list that is filled later, and then widens to its names."""
    widget = combo(name, tip)
    widget.setSizeAdjustPolicy(QComboBox.SizeAdjustPolicy.AdjustToContents)
    return widget


def check_box(text: str, tip: str) -> QCheckBox:
    """Make a check box with a tooltip."""
    return named(QCheckBox(text), "", tip)


def text_field(placeholder: str) -> QLineEdit:
    """Make a one-line field, named after its placeholder."""
    return named(QLineEdit(placeholderText=placeholder), placeholder)


def face_choice_combo() -> QComboBox:
    """Make the list that says what to do with a photo of several faces."""
    choices = [("Refuse the photo", None), ("Take the central face", "central")]
    choices.append(("Take the largest face", "largest"))
    return combo("Several faces", "What to do with a photo that shows several faces", choices)


def set_role(widget: QWidget, role: str) -> None:
    """Change the role that styles a widget."""
    widget.setProperty("role", role)
    widget.style().polish(widget)


def pixmap_of(jpeg: bytes) -> QPixmap:
    """Decode a thumbnail. Empty or damaged bytes give a null pixmap."""
    pixmap = QPixmap()
    pixmap.loadFromData(jpeg)
    return pixmap
