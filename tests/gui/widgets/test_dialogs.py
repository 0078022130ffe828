from PySide6.QtWidgets import QFileDialog, QLabel, QMessageBox

from facetool.gui.widgets.dialogs import ask_to_save


def test_a_name_typed_without_its_suffix_replaces_no_file_unasked(qtbot, tmp_path, monkeypatch):
    qtbot.addWidget(parent := QLabel())
    monkeypatch.setattr(QFileDialog, "getSaveFileName", lambda *_: (str(tmp_path / "old"), ""))
    (tmp_path / "old.pdf").touch()
    written = []
    ask_to_save(parent, "Save", "report.pdf", written.append)
    assert written == []
    next(it for it in parent.findChild(QMessageBox).buttons() if it.text() == "Replace").click()
    assert written == [tmp_path / "old.pdf"]
