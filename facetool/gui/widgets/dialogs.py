"""Asking the user: for files, or for a yes."""

from collections.abc import Callable, Iterable
from pathlib import Path

from PySide6.QtCore import QMimeData, Qt
from PySide6.QtWidgets import (
    QApplication,
    QBoxLayout,
    QDialog,
    QFileDialog,
    QMessageBox,
    QPushButton,
    QWidget,
)

from facetool.gui.widgets.controls import button, row, set_role
from facetool.imaging.decode import IMAGE_EXTENSIONS
from facetool.intake.manifest import MANIFEST_EXTENSIONS
from facetool.intake.transaction import TRANSACTION_EXTENSIONS


def file_filter(name: str, extensions: Iterable[str]) -> str:
    return f"{name} ({' '.join(f'*{e}' for e in sorted(extensions))});;All files (*)"


_PHOTO_EXTENSIONS = IMAGE_EXTENSIONS | TRANSACTION_EXTENSIONS
PHOTO_FILTER = file_filter("Photos and ANSI/NIST records", _PHOTO_EXTENSIONS)
TABLE_FILTER = file_filter("Tables", MANIFEST_EXTENSIONS)
SOURCE_FILTER = file_filter(
    "Photos, records and manifests", _PHOTO_EXTENSIONS | MANIFEST_EXTENSIONS
)


def confirm(
    parent: QWidget,
    question: str,
    verb: str,
    on_yes: Callable[[], object],
    is_default: bool = False,
) -> None:
    box = QMessageBox(parent, text=question, textFormat=Qt.TextFormat.PlainText)
    box.setWindowTitle(verb)
    box.setAttribute(Qt.WidgetAttribute.WA_DeleteOnClose)
    yes, no = (
        box.addButton(verb, QMessageBox.ButtonRole.AcceptRole),
        box.addButton(QMessageBox.StandardButton.Cancel),
    )
    box.setDefaultButton(yes if is_default else no)
    set_role(yes if is_default else no, "primary")  # Return presses it.
    yes.clicked.connect(lambda: on_yes())
    box.open()


def answer_row(dialog: QDialog, verb: str) -> tuple[QPushButton, QBoxLayout]:
    """The button that accepts the dialog, and the row that holds it beside Cancel."""
    yes = button(verb, "Return", dialog.accept, "primary")
    yes.setDefault(True)
    return yes, row(None, button("Cancel", "Escape", dialog.reject), yes)


def announce(title: str, text: str) -> None:
    """Blocks until it is read, unless Qt draws where nobody can see."""
    if QApplication.platformName() not in ("offscreen", "minimal"):
        box = QMessageBox(QMessageBox.Icon.Critical, title, text)
        box.setTextFormat(Qt.TextFormat.PlainText)
        box.exec()


def ask_for_file(parent: QWidget, title: str, name_filter: str) -> Path | None:
    name = QFileDialog.getOpenFileName(parent, title, filter=name_filter)[0]
    return Path(name) if name else None


def ask_for_folder(parent: QWidget, title: str) -> Path | None:
    name = QFileDialog.getExistingDirectory(parent, title)
    return Path(name) if name else None


def ask_for_files(parent: QWidget, title: str, name_filter: str) -> list[Path]:
    return [Path(it) for it in QFileDialog.getOpenFileNames(parent, title, filter=name_filter)[0]]


def ask_to_save(parent: QWidget, title: str, name: str, write: Callable[[Path], object]) -> None:
    """The file gets the suffix of `name`, which is the one suggested."""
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
