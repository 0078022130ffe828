"""What a user does to the window, and sees in it."""

from PySide6.QtCore import QMimeData, QPointF, Qt, QUrl
from PySide6.QtGui import QDropEvent
from PySide6.QtWidgets import QMenu, QMessageBox


def drop(window, *paths):
    mime = QMimeData()
    mime.setUrls([QUrl.fromLocalFile(str(path)) for path in paths])
    buttons = Qt.MouseButton.LeftButton, Qt.KeyboardModifier.NoModifier
    window.dropEvent(QDropEvent(QPointF(), Qt.DropAction.CopyAction, mime, *buttons))
    window.settle()


def choose(window, text):
    actions = (it for menu in window.findChildren(QMenu) for it in menu.actions())
    next(it for it in actions if it.text().replace("&", "") == text).trigger()


def answer(parent, verb):
    """Press a button of the message box on show, and return the box's text."""
    (box,) = (it for it in parent.findChildren(QMessageBox) if it.isVisible())
    text = box.text()
    next(it for it in box.buttons() if it.text().replace("&", "") == verb).click()
    return text


def listed(window):
    return [card.photo.subject for card in window.search.grid.cards.cards]
