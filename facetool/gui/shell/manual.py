"""The manual, read in the window from the files that ship with it."""

import re

from PySide6.QtCore import Qt, QUrl
from PySide6.QtGui import QImage, QTextCursor
from PySide6.QtWidgets import QListWidget, QTextBrowser, QWidget

from facetool.gui.widgets.controls import label, named, text_field
from facetool.gui.widgets.dialogs import Dialog, fit_on_screen
from facetool.gui.widgets.layouts import column, grow, row
from facetool.shipped import MANUAL

_FIRST = (
    "guide.md", "cases.md", "reports.md", "galleries.md", "watching.md", "groups.md",
    "evaluation.md", "responsible-use.md",
)  # fmt: skip
_PICTURE_WIDTH = 720


class _Page(QTextBrowser):
    def loadResource(self, kind: int, name: QUrl | str) -> QImage:
        """Fit a screenshot to the page."""
        picture = QImage(str(MANUAL / QUrl(name).fileName()))
        return picture.scaledToWidth(_PICTURE_WIDTH, Qt.TransformationMode.SmoothTransformation)


class Manual(Dialog):
    """A list of pages beside the one that is open. It follows no link out of the manual."""

    def __init__(self, parent: QWidget) -> None:
        super().__init__(parent, "facetool manual")
        self._names = list(dict.fromkeys([*_FIRST, *sorted(it.name for it in MANUAL.glob("*.md"))]))
        self.pages = named(QListWidget(), "Pages")
        self.pages.ensurePolished()  # Its rows take their height from the style.
        for name in self._names:
            self.pages.addItem(_source(name).partition("\n")[0].lstrip("# "))
        self.pages.setFixedWidth(200)
        self.text = named(_Page(openLinks=False), "The page")
        self.text.document().setDocumentMargin(14)
        self.words, self.outside = text_field("Find on this page"), label(role="muted")
        self.pages.currentRowChanged.connect(self._show_page)
        self.text.anchorClicked.connect(self.follow)
        self.words.returnPressed.connect(self._find)
        sides = row(column(self.words, grow(self.pages)), grow(self.text))
        self.setLayout(column(grow(sides), self.outside, margin=10))
        fit_on_screen(self, 1060, 800)

    def follow(self, link: QUrl) -> None:
        """Open a page at a heading, or else show the address for the reader to copy."""
        name = link.path() or self._names[self.pages.currentRow()]
        self.outside.clear()
        if not link.isRelative() or name not in self._names:
            self.outside.setText(f"Outside the manual: {link.toString()}")
            return
        self.pages.setCurrentRow(self._names.index(name))
        block = self.text.document().begin()
        while link.hasFragment() and block.isValid():
            if block.blockFormat().headingLevel() and _anchor(block.text()) == link.fragment():
                self.text.moveCursor(QTextCursor.MoveOperation.End)  # So it lands at the top.
                self.text.setTextCursor(QTextCursor(block))
                return
            block = block.next()

    def _show_page(self, number: int) -> None:
        self.text.setMarkdown(_source(self._names[number]))

    def _find(self) -> None:
        if not self.text.find(self.words.text()):
            self.text.moveCursor(QTextCursor.MoveOperation.Start)
            self.text.find(self.words.text())


def _source(name: str) -> str:
    return (MANUAL / name).read_text("utf-8")


def _anchor(heading: str) -> str:
    return re.sub(r"[^\w\- ]", "", heading.lower()).replace(" ", "-")
