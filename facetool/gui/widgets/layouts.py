"""Rows, columns and the containers that screens are built from."""

from collections.abc import Sequence

from PySide6.QtCore import QSize, Qt
from PySide6.QtWidgets import (
    QBoxLayout,
    QFrame,
    QHBoxLayout,
    QLabel,
    QLayout,
    QPushButton,
    QScrollArea,
    QSizePolicy,
    QSplitter,
    QStackedWidget,
    QTabWidget,
    QVBoxLayout,
    QWidget,
)

from facetool.gui.widgets.controls import label, named

_GAP = 8

Part = QWidget | QLayout | tuple[QWidget | QLayout, int] | None
"""What a row or column holds. A pair comes from `grow`, and None is a stretch."""


def grow(part: QWidget | QLayout, share: int = 1) -> Part:
    """Give a part the spare room of its row or column, or a share of it."""
    return part, share


def captioned(text: str, field: QWidget) -> QBoxLayout:
    """Put a caption before a field."""
    return row(label(text, wrap=False), field)


def _filled(layout: QBoxLayout, parts: Sequence[Part], margin: int, gap: int) -> QBoxLayout:
    layout.setContentsMargins(margin, margin, margin, margin)
    layout.setSpacing(gap)
    for each in parts:
        part, share = each if isinstance(each, tuple) else (each, 0)
        if part is None:
            layout.addStretch(1)
        elif isinstance(part, QLayout):
            layout.addLayout(part, share)
        else:
            layout.addWidget(part, share)
    return layout


def row(*parts: Part, margin: int = 0) -> QBoxLayout:
    """Lay parts out from left to right. The margin is in pixels."""
    return _filled(QHBoxLayout(), parts, margin, _GAP)


def column(*parts: Part, margin: int = 0, gap: int = _GAP) -> QBoxLayout:
    """Lay parts out from top to bottom. The margin and gap are in pixels."""
    return _filled(QVBoxLayout(), parts, margin, gap)


def frame(layout: QLayout, role: str = "") -> QFrame:
    """Make a widget of a layout. The role picks its background."""
    widget = QFrame()
    widget.setProperty("role", role)
    widget.setLayout(layout)
    return widget


def panel(*parts: Part, margin: int = 10) -> QFrame:
    """Stack parts on a bordered background."""
    return frame(column(*parts, margin=margin), "panel")


def banner(role: str, text: QLabel, *buttons: QWidget) -> QFrame:
    """Put a text and its buttons on a strip, coloured as `caution` or `error`."""
    return frame(row(grow(text), *buttons, margin=6), role)


def inner_tabs(name: str, pages: dict[str, QWidget]) -> QTabWidget:
    """Make the tabs within a screen, from each page's title."""
    tabs = QTabWidget()
    tabs.setProperty("role", "inner")
    tabs.tabBar().setAccessibleName(name)
    for title, page in pages.items():
        tabs.addTab(page, title)
    return tabs


class _TallArea(QScrollArea):
    def minimumSizeHint(self) -> QSize:
        """Ask for the content's whole width, since the area scrolls only up and down."""
        content = self.widget()
        width = content.minimumSizeHint().width() if content else 0
        edges = self.verticalScrollBar().sizeHint().width() + 2 * self.frameWidth()
        return QSize(width + edges, super().minimumSizeHint().height())


def scrolling(layout: QLayout, name: str = "Details") -> QScrollArea:
    """Put a layout in an area that scrolls, so that long text cannot enlarge the window."""
    area = named(_TallArea(widgetResizable=True), name)
    area.setFrameShape(QFrame.Shape.NoFrame)
    area.setHorizontalScrollBarPolicy(Qt.ScrollBarPolicy.ScrollBarAlwaysOff)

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


def splitter(name: str, parts: dict[QWidget, int]) -> QSplitter:
    """Put panes side by side at their first widths. The window remembers them by `name`."""
    widget = QSplitter(childrenCollapsible=False, handleWidth=10)
    widget.setObjectName(name)

    for position, (part, size) in enumerate(parts.items()):
        widget.addWidget(part)
        widget.setStretchFactor(position, size // 50)
    widget.setSizes(list(parts.values()))
    return widget


class OrEmpty(QStackedWidget):
    """A widget, or in its place a few words and buttons on what to do next."""

    def __init__(self, content: QWidget, *actions: QPushButton) -> None:
        super().__init__()
        self.title, self.advice = label(role="title"), label(role="muted")
        for text in (self.title, self.advice):
            text.setAlignment(Qt.AlignmentFlag.AlignCenter)
        self.advice.setMaximumWidth(80 * self.fontMetrics().averageCharWidth())
        self._actions = frame(row(None, *actions, None))
        advice = row(None, grow(self.advice, 100), None)
        words = column(None, self.title, advice, self._actions, None, margin=24)
        self.addWidget(frame(words, "panel"))
        self.addWidget(content)
        self.setSizePolicy(QSizePolicy.Policy.Expanding, QSizePolicy.Policy.Expanding)

    def show_empty(self, title: str, advice: str = "", has_actions: bool = True) -> None:
        """Show the words in place of the content."""
        self._actions.setVisible(has_actions)
        self.title.setText(title)
        self.advice.setText(advice)
        self.setCurrentIndex(0)

    def show_busy(self, title: str) -> None:
        """Show that the content is on its way."""
        self.show_empty(title, "Progress is shown at the bottom right.", has_actions=False)

    def show_content(self) -> None:
        """Show the content."""
        self.setCurrentIndex(1)

    @property
    def is_empty(self) -> bool:
        return self.currentIndex() == 0
