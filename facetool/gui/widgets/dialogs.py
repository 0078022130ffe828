"""Asking the user: for files, or for a yes."""

from collections.abc import Callable, Iterable
from pathlib import Path

from PySide6.QtCore import QMimeData, QSize, Qt
from PySide6.QtWidgets import (
    QApplication,
    QBoxLayout,
    QDialog,
    QFileDialog,
    QMessageBox,
    QPushButton,
    QWidget,
)

from facetool.gui.widgets.controls import button, set_role
from facetool.gui.widgets.layouts import row
from facetool.imaging.pages import PICTURE_EXTENSIONS
from facetool.intake.manifest import MANIFEST_EXTENSIONS
from facetool.intake.transaction import TRANSACTION_EXTENSIONS

OnPath = Callable[[Path], object]


def file_filter(name: str, extensions: Iterable[str]) -> str:
    """Return a file dialog's filter for these extensions, with All files as a fallback."""
    return f"{name} ({' '.join(f'*{e}' for e in sorted(extensions))});;All files (*)"


_PHOTOS = PICTURE_EXTENSIONS | TRANSACTION_EXTENSIONS
PHOTO_FILTER = file_filter("Photos and ANSI/NIST records", _PHOTOS)
TABLE_FILTER = file_filter("Tables", MANIFEST_EXTENSIONS)
SOURCE_FILTER = file_filter("Photos, records and manifests", _PHOTOS | MANIFEST_EXTENSIONS)


class Dialog(QDialog):
    """A dialog that is deleted when it closes."""

    def __init__(self, parent: QWidget, title: str) -> None:
        super().__init__(parent)
        self.setWindowTitle(title)
        self.setAttribute(Qt.WidgetAttribute.WA_DeleteOnClose)


def message_box(parent: QWidget | None, title: str, text: str) -> QMessageBox:
    """Make a message box, not yet shown, whose text is never read as HTML."""
    box = QMessageBox(parent, text=text, textFormat=Qt.TextFormat.PlainText)
    box.setWindowTitle(title)
    return box


def confirm(
    parent: QWidget,
    question: str,
    verb: str,
    on_yes: Callable[[], object],
    is_default: bool = False,
) -> None:
    """Ask a question, and call `on_yes` if the user presses the `verb` button."""
    box = message_box(parent, verb, question)
    box.setAttribute(Qt.WidgetAttribute.WA_DeleteOnClose)
    yes = box.addButton(verb, QMessageBox.ButtonRole.AcceptRole)
    no = box.addButton(QMessageBox.StandardButton.Cancel)
    box.setDefaultButton(yes if is_default else no)
    set_role(yes if is_default else no, "primary")  # Return presses it.
    yes.clicked.connect(lambda: on_yes())
    box.open()


def answer_row(dialog: QDialog, verb: str) -> tuple[QPushButton, QBoxLayout]:
    """Return the button that accepts a dialog, and the row that holds it beside Cancel."""
    yes = button(verb, "Return", dialog.accept, "primary")
    yes.setDefault(True)
    return yes, row(None, button("Cancel", "Escape", dialog.reject), yes)


def make_default(dialog: QDialog, default: QPushButton) -> None:
    """Make Return press this button, even while another has the focus."""
    for each in dialog.findChildren(QPushButton):
        each.setAutoDefault(False)
    default.setDefault(True)


def fit_on_screen(dialog: QDialog, width: int, height: int) -> None:
    """Give a dialog this size, or what there is room for. It is never less than its parts need."""
    parent = dialog.parentWidget()
    room = parent.window().size() if parent else dialog.screen().availableSize()
    size, centre = QSize(width, height).boundedTo(room - QSize(40, 40)), dialog.geometry().center()
    if layout := dialog.layout():
        layout.activate()
    dialog.resize(size)
    if dialog.isVisible():  # Growing from its corner would take it off the screen.
        place, screen = dialog.geometry(), dialog.screen().availableGeometry()
        place.moveCenter(centre)
        place.moveTop(max(place.top(), screen.top() + 30))
        dialog.setGeometry(place)


def can_be_seen() -> bool:
    """Whether Qt draws on a display, where someone could answer a question."""
    return QApplication.platformName() not in ("offscreen", "minimal")


def announce(title: str, text: str) -> None:
    """Show an error and wait until it is read, unless Qt draws where nobody can see."""
    if can_be_seen():
        box = message_box(None, title, text)
        box.setIcon(QMessageBox.Icon.Critical)
        box.exec()


def ask_for_file(parent: QWidget, title: str, name_filter: str, then: OnPath) -> None:
    """Ask for a file to open, and pass it on unless the user cancels."""
    if name := QFileDialog.getOpenFileName(parent, title, filter=name_filter)[0]:
        then(Path(name))


def ask_for_folder(parent: QWidget, title: str, then: OnPath) -> None:
    """Ask for a folder, and pass it on unless the user cancels."""
    if name := QFileDialog.getExistingDirectory(parent, title):
        then(Path(name))


def ask_for_files(parent: QWidget, title: str, name_filter: str) -> list[Path]:
    """Ask for several files to open. Cancelling gives none."""
    return [Path(it) for it in QFileDialog.getOpenFileNames(parent, title, filter=name_filter)[0]]


def ask_to_save(parent: QWidget, title: str, name: str, write: OnPath) -> None:
    """Ask where to save, suggesting `name`, and call `write` with a path of that suffix."""
    suffix = Path(name).suffix
    if not (chosen := QFileDialog.getSaveFileName(parent, title, name, f"*{suffix}")[0]):
        return
    out = Path(chosen if chosen.lower().endswith(suffix) else chosen + suffix)
    if out != Path(chosen) and out.exists():  # Qt asked only about the name as it was typed.
        confirm(parent, f"{out} already exists. Replace it?", "Replace", lambda: write(out))
    else:
        write(out)


def local_paths(mime: QMimeData) -> list[Path]:
    """Return the files of a drop or paste. A web address is never fetched."""
    return [Path(url.toLocalFile()) for url in mime.urls() if url.isLocalFile()]
