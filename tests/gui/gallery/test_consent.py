from PySide6.QtCore import Qt

from facetool.gui.gallery.changes_dialog import ChangesDialog
from facetool.gui.gallery.expunge_dialog import ExpungeDialog
from facetool.intake.record import Record


def on_gallery(window):
    window.tabs.setCurrentWidget(window.gallery)
    window.settle()
    return window.gallery


def test_an_expunge_redacts_what_is_ticked_and_says_what_remains(small, open_window, photos, qtbot):
    small.cases.create("14")
    for note in ("Spoke to Mark Brown.", "Brown eyes.", "The file says S-1."):
        small.cases.add_note("14", note)
    small.cases.search("14", photos["probe"])
    small.cases.set_closed("14", True)
    window = open_window(small)
    on_gallery(window).expunge.click()
    window.settle()
    dialog = window.findChild(ExpungeDialog)
    table = dialog.passages.table
    ticks = {
        cells[1]: table.model().index(n, 0).data(Qt.CheckStateRole) == Qt.Checked
        for n, cells in enumerate(table.rows)
    }
    assert ticks == {
        "Spoke to «Mark Brown».": True,
        "«Brown» eyes.": False,
        "The file says «S-1».": True,
    }
    assert "keeps 1 passage" in dialog.remains.text()
    table.setCurrentIndex(table.model().index(2, 1))
    qtbot.keyClick(table, Qt.Key_Space)
    assert "keeps 2 passages" in dialog.remains.text() and not dialog.go.isDefault()

    dialog.go.click()
    window.settle()
    assert dialog.isVisible() and dialog.heading.text() == "S-1 is expunged"
    assert "keeps 2 passages" in dialog.remains.text() and not table.rows
    notes = [it.event.text for it in small.cases.get("14").notes]
    assert notes == ["Spoke to [expunged].", "Brown eyes.", "The file says S-1."]
    assert not small.gallery.has_subject("S-1")


def test_changes_to_records_are_previewed_and_only_the_button_applies_them(
    small, open_window, photos, qtbot
):
    def names():
        return [small.gallery.photos_of(f"S-{n}")[0].name for n in (1, 2, 3)]

    window = open_window(small)
    gallery, before = on_gallery(window), names()
    slipped = [
        Record(small.gallery.photos_of(f"S-{n}")[0].source, f"S-{n}", name=before[n])
        for n in (1, 2)
    ]
    gallery.enrol(*slipped, photos["blank"])
    window.settle()
    dialog = window.findChild(ChangesDialog)
    assert len(dialog.changes.table.rows) == 2
    assert all(name in dialog.changes.text.toPlainText() for name in before[:2])
    dialog.go.setFocus()
    qtbot.keyClick(dialog.go, Qt.Key_Return)
    window.settle()
    assert names() == before

    panel = gallery.enrolling
    panel.preview.click()
    next(it for it in window.findChildren(ChangesDialog) if it.isVisible()).go.click()
    window.settle()
    assert names() == ["Ann Lee", "Bo Chan", "Bo Chan"] and not panel.preview.isVisible()
    assert sorted(cells[0] for cells in panel.problems) == ["Changed", "Changed", "Failed"]
