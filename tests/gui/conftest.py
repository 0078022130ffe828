import os
import shutil

import pytest

from tests.faces import FACES


class _WithoutQt(pytest.Module):
    def collect(self):
        pytest.skip(
            "Qt's system libraries are missing; `facetool` prints the line that installs them"
        )


def pytest_pycollect_makemodule(module_path, parent):
    if not parent.config.pluginmanager.has_plugin("pytestqt.plugin") and not os.environ.get("CI"):
        return _WithoutQt.from_parent(parent, path=module_path)
    return None


@pytest.fixture
def open_window(qtbot, tmp_path, monkeypatch):
    from facetool.gui.shell.main_window import MainWindow

    # Showing Models measures every family on a sample, whose size no test of the window needs.
    monkeypatch.setattr("facetool.models.on_gallery._MOST_SUBJECTS", 60)

    def make(workspace, examples=()):
        window = MainWindow(workspace, tmp_path / "window.ini", examples)
        qtbot.addWidget(window)
        window.settle = lambda: qtbot.waitUntil(
            lambda: not (window.session.tasks.busy_lanes or window.tabs.is_switching),
            timeout=120_000,
        )
        window.showNormal()
        window.resize(1366, 700)
        window.settle()
        return window

    yield make
    log = tmp_path / "faults.log"
    assert not log.exists(), log.read_text("utf-8")


@pytest.fixture
def window(enrolled, open_window):
    return open_window(enrolled)


@pytest.fixture
def small(workspace, manifest_of, tmp_path):
    """A workspace of three named subjects, which is quick to check, copy and restore."""
    names = ("Mark Brown", "Ann Lee", "Bo Chan")
    rows = [
        {
            "path": shutil.copy(FACES / f"gallery/D-00{n}.jpg", tmp_path),
            "subject": f"S-{n}",
            "name": name,
        }
        for n, name in enumerate(names, 1)
    ]
    assert workspace.enroll(manifest_of(rows, "small.csv")).enrolled == 3
    return workspace


@pytest.fixture
def click(qtbot):
    from PySide6.QtCore import QPoint, Qt

    return lambda widget, at=None: qtbot.mouseClick(
        widget, Qt.MouseButton.LeftButton, pos=at or QPoint()
    )


@pytest.fixture
def pick():
    def choose(box, text):
        assert box.findText(text) >= 0
        box.setCurrentText(text)
        box.activated.emit(box.currentIndex())

    return choose


@pytest.fixture
def dialog_gives(monkeypatch):
    from PySide6.QtWidgets import QFileDialog

    def answer(path):
        monkeypatch.setattr(QFileDialog, "getOpenFileName", lambda *_, **__: (str(path), ""))
        monkeypatch.setattr(QFileDialog, "getOpenFileNames", lambda *_, **__: ([str(path)], ""))
        monkeypatch.setattr(QFileDialog, "getExistingDirectory", lambda *_, **__: str(path))

    return answer


@pytest.fixture
def use_manifest(window, dialog_gives, pick):
    """With a subject column, the second, whose header nobody could know."""
    from PySide6.QtWidgets import QPushButton

    from facetool.gui.widgets.mapping_preview import MappingPreview

    def use(screen, button_text, path):
        dialog_gives(path)
        next(it for it in screen.findChildren(QPushButton) if it.text() == button_text).click()
        window.settle()
        preview = window.findChild(MappingPreview)
        assert not preview.go.isEnabled()
        preview.columns.selectRow(1)
        pick(preview.meaning, "Subject ID")
        window.settle()
        preview.go.click()
        window.settle()

    return use


@pytest.fixture
def searched(window, photos, click):
    from tests.gui.acting import drop

    drop(window, photos["probe"])
    click(window.search.go)
    window.settle()
    return window
