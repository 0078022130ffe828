"""Tabs whose screens are built on first use, so that the window opens at once."""

from collections.abc import Callable

from PySide6.QtCore import QSize, Qt, QTimer, Signal
from PySide6.QtGui import QKeySequence, QShortcut
from PySide6.QtWidgets import QScrollArea, QStackedWidget, QTabBar, QWidget

from facetool.gui.widgets.controls import column, row


class _Stack(QStackedWidget):
    """Asks for no more room than the screen on show cannot do without."""

    def minimumSizeHint(self) -> QSize:
        screen = self.currentWidget()
        return screen.minimumSizeHint() if screen else QSize()

    def heightForWidth(self, width: int) -> int:
        return self.minimumSizeHint().height()


class ScreenTabs(QWidget):
    """`screens` gives each title a function that returns the same screen every time."""

    switched = Signal()

    def __init__(self, screens: dict[str, Callable[[], QWidget]], corner: QWidget) -> None:
        super().__init__()
        self.titles, self._screens = list(screens), screens
        self._built: dict[QWidget, int] = {}
        self.bar, self._stack = QTabBar(drawBase=False, expanding=False), _Stack()
        self.bar.setAccessibleName("Screens")
        for title in screens:
            self.bar.addTab(title)
        # On a very small or much enlarged display, a screen scrolls rather than being cut off.
        self.area = QScrollArea(widgetResizable=True)
        self.area.setFocusPolicy(Qt.FocusPolicy.NoFocus)
        self.area.setAccessibleName("Screen")
        self.area.setWidget(self._stack)
        self._stack.currentChanged.connect(lambda: self._stack.updateGeometry())
        self._stack.currentChanged.connect(self.switched)
        layout = column(row(self.bar, None, corner), self.area, grow=self.area)
        layout.setSpacing(0)
        self.setLayout(layout)
        # Building a screen and laying it out in one turn would make one long stall.
        self._pause = QTimer(self, singleShot=True, interval=1)
        self._pause.timeout.connect(self._show)
        self.bar.currentChanged.connect(self._show)
        QShortcut(QKeySequence.StandardKey.NextChild, self, lambda: self._step(1))
        QShortcut(QKeySequence.StandardKey.PreviousChild, self, lambda: self._step(-1))

    @property
    def is_switching(self) -> bool:
        return self._pause.isActive()

    def add(self, title: str, screen: QWidget) -> None:
        self._built[screen] = self.titles.index(title)
        self._stack.addWidget(screen)
        self._pause.start()

    def open(self, title: str) -> None:
        self.bar.setCurrentIndex(self.titles.index(title))

    def currentWidget(self) -> QWidget | None:
        return self._stack.currentWidget()

    def setCurrentWidget(self, screen: QWidget) -> None:
        self.bar.setCurrentIndex(self._built[screen])
        self._stack.setCurrentWidget(screen)

    def _show(self) -> None:
        screen = self._screens[self.titles[self.bar.currentIndex()]]()
        if not self.is_switching:
            self._stack.setCurrentWidget(screen)

    def _step(self, by: int) -> None:
        self.bar.setCurrentIndex((self.bar.currentIndex() + by) % len(self.titles))
