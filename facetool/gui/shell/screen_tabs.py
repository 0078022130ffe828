"""Tabs whose screens are built on first use, so that the window opens at once."""

import importlib
from typing import Any

from PySide6.QtCore import QSize, Qt, Signal
from PySide6.QtGui import QColor, QKeySequence, QPainter, QPaintEvent, QShortcut
from PySide6.QtWidgets import QScrollArea, QStackedWidget, QTabBar, QWidget

from facetool.gui.session import Session
from facetool.gui.tasks import timer
from facetool.gui.widgets.controls import named
from facetool.gui.widgets.layouts import column, grow, row
from facetool.gui.widgets.theme import colours

SCREENS = {
    "Search": "search",
    "Rank changes": "ranks",
    "Compare": "compare",
    "Cases": "cases",
    "Gallery": "gallery",
    "Groups": "groups",
    "Documents": "documents",
    "Models": "models",
    "Evaluate": "evaluate",
}
"""Each tab's title, and its folder in `facetool.gui`.

The folder `ranks` has a `screen.py` whose `RanksScreen(session)` is a widget. It is imported and
built on first use, so it must start from the session as it then is. A screen may have `take(mime)`
for dropped files, and a `notice` of its own for the status bar.
"""

_SECTIONS = {"Search": "THE DAY'S WORK", "Gallery": "ITS MATERIAL", "Models": "THE MATCHERS"}


class _Bar(QTabBar):
    """Has a caption over each section's first tab, and a line before it."""

    def paintEvent(self, event: QPaintEvent) -> None:
        super().paintEvent(event)
        with QPainter(self) as painter:
            font = painter.font()
            font.setPointSizeF(font.pointSizeF() * 0.72)
            painter.setFont(font)
            for title, caption in _SECTIONS.items():
                tab = self.tabRect(list(SCREENS).index(title))
                painter.setPen(QColor(colours().muted))
                painter.drawText(tab.left() + 12, painter.fontMetrics().ascent() + 2, caption)
                if tab.left() > 0:
                    painter.setPen(QColor(colours().bars))
                    painter.drawLine(tab.left(), 4, tab.left(), tab.bottom() - 4)


class _Stack(QStackedWidget):
    """Asks for no more room than the screen on show cannot do without."""

    def minimumSizeHint(self) -> QSize:
        screen = self.currentWidget()
        return screen.minimumSizeHint() if screen else QSize()

    def heightForWidth(self, width: int) -> int:
        return self.minimumSizeHint().height()


class ScreenTabs(QWidget):
    """The tab bar, and the screen that is on show."""

    chosen = Signal(str)
    """A screen's title, before it is built and `switched` to."""

    switched = Signal()
    built = Signal(QWidget)

    def __init__(self, session: Session, corner: QWidget) -> None:
        super().__init__()
        self._session, self.titles = session, list(SCREENS)
        self._screens: dict[str, QWidget] = {}
        self.bar, self._stack = named(_Bar(drawBase=False, expanding=False), "Screens"), _Stack()
        self.bar.setProperty("role", "screens")
        for title in SCREENS:
            self.bar.addTab(title)
        # On a very small or much enlarged display, a screen scrolls rather than being cut off.
        self.area = named(QScrollArea(widgetResizable=True), "Screen")
        self.area.setFocusPolicy(Qt.FocusPolicy.NoFocus)
        self.area.setWidget(self._stack)
        self._stack.currentChanged.connect(lambda: self._stack.updateGeometry())
        self._stack.currentChanged.connect(self.switched)
        self.setLayout(column(row(self.bar, None, corner), grow(self.area), gap=0))
        # Building a screen and laying it out in one turn would make one long stall.
        self._pause = timer(self, 1, self._show)
        self.bar.currentChanged.connect(lambda index: self.chosen.emit(self.titles[index]))
        self.bar.currentChanged.connect(self._show)
        QShortcut(QKeySequence.StandardKey.NextChild, self, lambda: self._step(1))
        QShortcut(QKeySequence.StandardKey.PreviousChild, self, lambda: self._step(-1))

    @property
    def is_switching(self) -> bool:
        return self._pause.isActive()

    def screen_titled(self, title: str) -> Any:
        """Return a screen, building it if this is its first use."""
        if title not in self._screens:
            folder = SCREENS[title]
            module = importlib.import_module(f"facetool.gui.{folder}.screen")
            screen = self._screens[title] = getattr(module, f"{folder.title()}Screen")(
                self._session
            )
            self._stack.addWidget(screen)
            self._pause.start()
            self.built.emit(screen)
        return self._screens[title]

    def open(self, title: str) -> Any:
        """Switch to a screen, and return it."""
        self.bar.setCurrentIndex(self.titles.index(title))
        return self.screen_titled(title)

    def currentWidget(self) -> QWidget | None:
        return self._stack.currentWidget()

    def setCurrentWidget(self, screen: QWidget) -> None:
        """Switch at once to a screen that is built."""
        self.open(next(title for title, it in self._screens.items() if it is screen))
        self._stack.setCurrentWidget(screen)

    def _show(self) -> None:
        screen = self.screen_titled(self.titles[self.bar.currentIndex()])
        if not self.is_switching:
            self._stack.setCurrentWidget(screen)

    def _step(self, by: int) -> None:
        self.bar.setCurrentIndex((self.bar.currentIndex() + by) % len(self.titles))
