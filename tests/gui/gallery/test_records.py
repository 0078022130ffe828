from facetool.gui.gallery.record_dialogs import CorrectionDialog, OtherRecordDialog
from facetool.gui.gallery.screen import GalleryScreen
from facetool.gui.widgets.mapping_preview import preview_manifest
from facetool.intake.manifest import MappedManifest
from facetool.intake.table import TableMapping
from tests.gui.acting import answer, choose


def test_a_record_is_corrected_merged_and_parted_on_the_screen(small, open_window, qtbot):
    window = open_window(small)
    window.tabs.open("Gallery")
    window.settle()
    screen = window.findChild(GalleryScreen)

    def ask(text, kind):
        choose(window, text)
        return next(it for it in window.findChildren(kind) if it.isVisible())

    def press(button):
        qtbot.waitUntil(button.isEnabled)
        button.click()
        window.settle()

    form = ask("Correct, or add an alias…", CorrectionDialog)
    form.fields["Also known as"].setText("<b>Marco</b>; BROWN, M")
    form.fields["Date of birth"].setText("01/02/1990")
    press(form.go)
    assert "more than one day" in form.problem.text()
    form.fields["Date of birth"].setText("1990-02-01")
    press(form.go)
    assert screen.record.particulars.text().splitlines() == [
        "Also known as: <b>Marco</b>; BROWN, M",
        "Date of birth: 1990-02-01",
    ]

    merging = ask("Merge another record into it…", OtherRecordDialog)
    assert "Type its ID" in merging.found.text()
    merging.other.setText("S-2")
    press(merging.go)
    assert (len(screen.photos.cards.cards), small.gallery.counts()) == (2, (2, 3))
    choose(window, "Undo the last merge…")
    answer(screen, "Undo the merge")
    window.settle()
    assert small.records.get("S-2").name == "Ann Lee"

    choose(window, "Correct its eyes…")
    window.settle()
    screen.record.face_dialog.picker.view.eyes_placed.emit([(122.0, 190.0), (196.0, 192.0)])
    window.settle()
    press(screen.record.face_dialog.use)
    assert small.records.get("S-1").photos[0].face.eyes.tolist() == [[122, 190], [196, 192]]


def test_the_preview_starts_from_the_remembered_mapping(small, open_window, manifest_of):
    table = manifest_of([{"path": "gallery/D-009.jpg", "Ref": "R9"}])
    small.enroll(MappedManifest(table, TableMapping({2: "subject"})))
    window = open_window(small)
    preview = preview_manifest(window, window.session, "Enrol", print, table)
    window.settle()
    assert preview.columns.item(1, 1).text() == "Subject ID"
    assert preview.go.isEnabled()
