"""Small building blocks. Every one shows users' text as text, never as HTML."""

import html
from collections.abc import Callable, Sequence

from PySide6.QtCore import QSize, Qt
from PySide6.QtGui import QPixmap
from PySide6.QtWidgets import (
    QBoxLayout,
    QComboBox,
    QFrame,
    QHBoxLayout,
    QLabel,
    QLayout,
    QLineEdit,
    QPushButton,
    QScrollArea,
    QSizePolicy,
    QSplitter,
    QStackedWidget,
    QVBoxLayout,
    QWidget,
)

Part = QWidget | QLayout | None
"""None is a stretch."""


def label(text: str = "", role: str = "", wrap: bool = True) -> QLabel:
    widget = QLabel(text, textFormat=Qt.TextFormat.PlainText, wordWrap=wrap)
    widget.setProperty("role", role)
    widget.setTextInteractionFlags(Qt.TextInteractionFlag.TextSelectableByMouse)
    if wrap:
        widget.setMinimumWidth(1)  # A long path must not widen the window.
    return widget


def caption(text: str) -> QLabel:
    """A form's label. They share one width, so that the fields of several forms line up."""
    widget = label(text, wrap=False)
    widget.setMinimumWidth(widget.fontMetrics().horizontalAdvance("Birth date "))
    return widget


def plain_tip(text: str) -> str:
    return f"<p>{html.escape(text).replace(chr(10), '<br>')}</p>"


def button(text: str, tip: str, on_click: Callable[[], object], role: str = "") -> QPushButton:
    widget = QPushButton(text)
    widget.setToolTip(plain_tip(tip))
    widget.setProperty("role", role)
    widget.clicked.connect(lambda: on_click())
    return widget


def combo(name: str, tip: str, choices: Sequence[tuple[str, object]] = ()) -> QComboBox:
    widget = QComboBox()
    widget.setAccessibleName(name)
    widget.setToolTip(plain_tip(tip))
    for text, value in choices:
        widget.addItem(text, value)
    return widget


def text_field(placeholder: str) -> QLineEdit:
    field = QLineEdit(placeholderText=placeholder)
    field.setAccessibleName(placeholder)
    return field


def captioned(text: str, field: QWidget) -> QBoxLayout:
    return row(label(text, wrap=False), field)


def face_choice_combo() -> QComboBox:
    choices = [("Refuse the photo", None), ("Take the central face", "central")]
    choices.append(("Take the largest face", "largest"))
    return combo("Several faces", "What to do with a photo that shows several faces", choices)


def _filled(layout: QBoxLayout, parts: Sequence[Part], grow: Part, margin: int) -> QBoxLayout:
    layout.setContentsMargins(margin, margin, margin, margin)
    layout.setSpacing(8)
    for part in parts:
        if part is None:
            layout.addStretch(1)
        elif isinstance(part, QLayout):
            layout.addLayout(part, int(part is grow))
        else:
            layout.addWidget(part, int(part is grow))
    return layout


def row(*parts: Part, grow: Part = None, margin: int = 0) -> QBoxLayout:
    return _filled(QHBoxLayout(), parts, grow, margin)


def column(*parts: Part, grow: Part = None, margin: int = 0) -> QBoxLayout:
    return _filled(QVBoxLayout(), parts, grow, margin)


def frame(layout: QLayout, role: str = "") -> QFrame:
    widget = QFrame()
    widget.setProperty("role", role)
    widget.setLayout(layout)
    return widget


class _TallArea(QScrollArea):
    def minimumSizeHint(self) -> QSize:
        """It scrolls only up and down, so it must be as wide as what it holds."""
        content = self.widget()
        width = content.minimumSizeHint().width() if content else 0
        edges = self.verticalScrollBar().sizeHint().width() + 2 * self.frameWidth()
        return QSize(width + edges, super().minimumSizeHint().height())


def scrolling(layout: QLayout, name: str = "Details") -> QScrollArea:
    """For text of any length, which must never push the window beyond a small screen."""
    area = _TallArea(widgetResizable=True)
    area.setFrameShape(QFrame.Shape.NoFrame)
    area.setHorizontalScrollBarPolicy(Qt.ScrollBarPolicy.ScrollBarAlwaysOff)
    area.setAccessibleName(name)
    area.setFocusPolicy(Qt.FocusPolicy.NoFocus)
    # The Tab key stops here only while there is something to scroll to.
    area.verticalScrollBar().rangeChanged.connect(
        lambda _, most: area.setFocusPolicy(
            Qt.FocusPolicy.TabFocus if most else Qt.FocusPolicy.NoFocus
        )
    )
    content = frame(layout)
    area.setWidget(content)
    for widget in (content, area.viewport()):
        widget.setAutoFillBackground(False)
    return area


def set_role(widget: QWidget, role: str) -> None:
    widget.setProperty("role", role)
    widget.style().polish(widget)


def splitter(name: str, parts: dict[QWidget, int], is_vertical: bool = False) -> QSplitter:
    """`parts` gives each pane's first size. The window remembers it by `name` after that."""
    widget = QSplitter(Qt.Orientation.Vertical if is_vertical else Qt.Orientation.Horizontal)
    widget.setObjectName(name)
    widget.setChildrenCollapsible(False)
    widget.setHandleWidth(10)
    for position, (part, size) in enumerate(parts.items()):
        widget.addWidget(part)
        widget.setStretchFactor(position, size // 50)
    widget.setSizes(list(parts.values()))
    return widget


def pixmap_of(jpeg: bytes) -> QPixmap:
    pixmap = QPixmap()
    pixmap.loadFromData(jpeg)
    return pixmap


class OrEmpty(QStackedWidget):
    """Its content, or in its place a few words on what to do next."""

    def __init__(self, content: QWidget, *actions: QPushButton) -> None:
        super().__init__()
        self.title, self.advice = label(role="title"), label(role="muted")
        for text in (self.title, self.advice):
            text.setAlignment(Qt.AlignmentFlag.AlignCenter)
        self.advice.setMaximumWidth(80 * self.fontMetrics().averageCharWidth())
        advice, self._actions = row(None, self.advice, None), frame(row(None, *actions, None))
        advice.setStretch(1, 100)
        words = column(None, self.title, advice, self._actions, None, margin=24)
        self.addWidget(frame(words, "panel"))
        self.addWidget(content)
        self.setSizePolicy(QSizePolicy.Policy.Expanding, QSizePolicy.Policy.Expanding)

    def show_empty(self, title: str, advice: str = "", has_actions: bool = True) -> None:
        self._actions.setVisible(has_actions)
        self.title.setText(title)
        self.advice.setText(advice)
        self.setCurrentIndex(0)

    def show_busy(self, title: str) -> None:
        self.show_empty(title, "Progress is shown at the bottom right.", has_actions=False)

    def show_content(self) -> None:
        self.setCurrentIndex(1)

    @property
    def is_empty(self) -> bool:
        return self.currentIndex() == 0
