"""A unit's week in the window, from an empty workspace to a lead and a disclosure."""

import shutil

from pypdf import PdfReader
from PySide6.QtWidgets import QFileDialog

from facetool.gui.cases.dialogs import DeletionDialog, DetailsDialog
from facetool.gui.compare.dialogs import SubjectDialog
from facetool.gui.gallery.record_dialogs import CorrectionDialog
from tests.faces import FACES
from tests.groups.media import write_passers_by
from tests.gui.acting import answer, choose, drop, listed

REASONS = "The same notch in the left eyebrow.\nThe ears and the chin agree."


class Unit:
    """What the examiners do, each step to its end. `look` is called on each thing they see."""

    def __init__(self, window, look=lambda name: None):
        self.window, self.session, self.look = window, window.session, look

    def on(self, title):
        screen = self.window.tabs.open(title)
        self.window.settle()
        return screen

    def press(self, button, verb=None):
        assert button.isEnabled(), button.text()
        button.click()
        if verb:
            answer(self.window, verb)
        self.window.settle()

    def dialog(self, kind):
        return next(it for it in self.window.findChildren(kind) if it.isVisible())

    def open_case(self, name, blind=False):
        cases = self.on("Cases")
        cases.name.setText(name)
        cases.blind.setChecked(blind)
        self.press(cases.new)

    def go_to_case(self, name):
        listing = self.on("Cases").listing
        listing.names.setCurrentRow(listing.shown.index(name))
        self.window.settle()

    def sign_in(self, name):
        field = self.on("Cases").examiner
        field.setText(name)
        field.editingFinished.emit()
        self.window.settle()

    def conclude(self, examiner, conclusion):
        self.sign_in(examiner)
        bench = self.on("Compare").workbench
        if self.session.case_probe.needs_features:
            bench.features.setPlainText("A notch in the left eyebrow")
            self.press(bench.show_candidates)
        bench.model.change(conclusion=conclusion, note=REASONS)
        self.window.settle()
        self.look(f"bench-{examiner.split()[0]}")
        self.press(bench.commit, "Commit")
        return bench

    def states(self):
        return self.on("Cases").listing.names.currentItem().text().split("\n")[1]


def text_of(pdf):
    return [" ".join(page.extract_text().split()) for page in PdfReader(pdf).pages]


def work_the_week(unit, folder, booking, monkeypatch):
    window, session = unit.window, unit.session
    monkeypatch.setattr(QFileDialog, "getSaveFileName", lambda *it: (str(folder / it[2]), ""))

    # The bookings arrive.
    window.first_step.hide()
    gallery = unit.on("Gallery")
    gallery.enrol(*sorted((FACES / "gallery").glob("*.jpg")))
    window.settle()
    unit.sign_in("First examiner")

    # A burglary brings a folder of stills, one of them unreadable, and a video.
    unit.open_case("Burglary")
    (stills := folder / "stills").mkdir()
    shutil.copy(FACES / "probes/D-016.jpg", stills / "till.jpg")
    shutil.copy(FACES / "train/T-004_1.jpg", stills / "unknown.jpg")
    (stills / "empty.jpg").touch()
    search = unit.on("Search")
    drop(window, stills)
    unit.press(search.go)
    unit.look("batch")
    assert [it[0] for it in search.batch.table.rows][2] == "empty.jpg"
    assert {it.file_name for it in session.case.probes} == {"till.jpg", "unknown.jpg"}
    drop(window, write_passers_by(folder / "door.mp4"))
    search.video.slider.setValue(2)
    window.settle()
    unit.press(search.go)
    unit.press(search.video.whole_track)
    unit.look("video")
    assert session.case_probe.video and session.case_probe.searches[-1].pooled and listed(window)

    # The unknown person is booked, and so is someone who has a record already.
    unit.on("Gallery").enrol(
        booking("N-1", "train/T-004_1.jpg"), booking("N-2", "gallery/D-007.jpg")
    )
    window.settle()
    unit.look("alerts")
    unit.press(gallery.enrolling.alerts.to_duplicates)
    unit.look("duplicates")
    unit.press(gallery.duplicates_dialog.same, "Merge")
    gallery.duplicates_dialog.reject()
    assert session.workspace.gallery.counts() == (161, 162)
    new_leads = unit.on("Cases").new_leads
    unit.look("new-leads")
    assert new_leads.table.item(0, 2).text() == "N-1"
    unit.press(new_leads.open)
    assert session.case_probe.candidates[0].subject == "N-1" and not new_leads.panel.isVisible()

    # A fraud brings a 1:1. Two blind examiners differ, and a third settles it.
    unit.open_case("Fraud", blind=True)
    cases = unit.on("Cases")
    unit.press(cases.edit)
    form = unit.dialog(DetailsDialog)
    form.fields["reference"].setText("F-118")
    form.fields["authority"].setText("Warrant 42")
    unit.press(form.go)
    compare = unit.on("Compare")
    compare.left.open(FACES / "probes/D-001.jpg")
    compare.right.subject.click()
    unit.dialog(SubjectDialog).words.setText("D-001")
    window.settle()
    unit.press(unit.dialog(SubjectDialog).use)
    unit.look("pair")
    unit.press(compare.pairing.record)
    unit.conclude("First examiner", 2)
    assert unit.states() == "open, awaiting second review, blind"
    unit.conclude("Second examiner", 0)
    assert unit.states() == "open, disputed, blind" and not cases.lead.isEnabled()
    bench = unit.conclude("Third examiner", 1)
    unit.press(bench.settle, "Settle")
    unit.look("settled")

    # The record gains a name after the search, and both reports say so.
    unit.on("Gallery")
    choose(window, "Correct, or add an alias…")
    form = unit.dialog(CorrectionDialog)
    form.fields["Name"].setText("DOE, JANE")
    form.fields["Date of birth"].setText("1990-02-01")
    unit.press(form.go)
    unit.look("record")
    unit.press(unit.on("Cases").lead)
    assert unit.states() == "open, lead issued, blind"
    unit.press(cases.report)
    unit.look("issued")
    (page,) = text_of(folder / "fraud-lead.pdf")
    for words in ("DOE, JANE", "F-118", "corrected after", "never an identification", "settled"):
        assert words in page
    whole = " ".join(text_of(folder / "fraud.pdf"))
    assert all(f"{it} examiner" in whole for it in ("First", "Second", "Third"))

    # The burglary is disclosed, closed, and at last deleted.
    unit.go_to_case("Burglary")
    unit.press(cases.report)
    unit.press(cases.closed)
    choose(window, "Delete this closed case…")
    unit.dialog(DeletionDialog).reason.setText("Retention period over")
    unit.press(unit.dialog(DeletionDialog).go)
    assert cases.listing.shown == ["Fraud"] and session.workspace.check().findings == []


def test_a_week_from_an_empty_workspace(workspace, open_window, tmp_path, booking, monkeypatch):
    work_the_week(Unit(open_window(workspace)), tmp_path, booking, monkeypatch)
