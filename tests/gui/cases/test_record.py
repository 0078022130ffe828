import threading
from pathlib import Path

import pytest
from PySide6.QtWidgets import QFileDialog, QPushButton

from facetool import Tags, Workspace
from facetool.audit.events.opinion import Opinion
from facetool.wording import spaced
from tests.faces import FACES
from tests.gui.acting import answer, choose

PROBE = FACES / "probes/D-016.jpg"


@pytest.fixture
def on_cases(open_window):
    def show(workspace, name=None):
        window = open_window(workspace)
        window.session.open_case(name)
        window.tabs.setCurrentWidget(window.cases)
        window.settle()
        return window

    return show


def search_in(workspace, name, blind=False):
    workspace.cases.create(name, blind=blind)
    workspace.cases.search(name, PROBE)
    workspace.cases.note_features(name, 1, "A smile")
    return [it.key for it in workspace.cases.get(name).probes[0].candidates]


def decide(workspace, name, keys, conclusion):
    for key in keys:
        workspace.cases.save_draft(name, key, Opinion(conclusion))
    workspace.cases.commit(name)


def test_closing_saves_the_drafts_and_asks_about_them(small, on_cases):
    key = search_in(small, "14")[0]
    window = on_cases(small, "14")
    window.session.drafts.put(window.session.case, key, Opinion(note="not yet written"))
    for verb, is_closed in (("Cancel", False), ("Close the case", True)):
        window.cases.closed.click()
        window.settle()
        assert "1 draft in this case" in answer(window, verb)
        window.settle()
        assert window.cases.closed.isChecked() == small.cases.get("14").is_closed == is_closed
    assert small.cases.get("14").probes[0].candidates[0].draft.note == "not yet written"


def test_archives_name_their_signer_and_namesakes_are_told_apart(
    small, on_cases, tmp_path, monkeypatch, dialog_gives
):
    def import_from(path):
        dialog_gives(path)
        next(it for it in screen.findChildren(QPushButton) if it.text() == "Import…").click()
        window.settle()
        return screen.status.text(), screen.imports.text()

    keys = search_in(small, "14")
    decide(small, "14", keys[:1], -2)
    window, out = on_cases(small, "14"), tmp_path / "out.ftcase"
    screen = window.cases
    monkeypatch.setattr(QFileDialog, "getSaveFileName", lambda *_: (str(out), ""))
    choose(window, "Export for a second examiner…")
    window.settle()
    assert spaced(small.exports.fingerprint()) in screen.status.text()
    with Workspace(tmp_path / "lab") as lab:
        decide(lab, lab.exports.receive(out).name, keys, 2)
        back, signer = lab.exports.archive("14", out), spaced(lab.exports.fingerprint())
    decide(small, "14", keys[1:], -2)
    assert all(signer in text for text in import_from(back))

    screen.candidates.selectRow(0)
    _, ours, theirs = screen.opinions.text().splitlines()
    assert "different" in ours and "same" in theirs and signer[:9] in theirs
    window.tabs.setCurrentWidget(window.compare)
    assert signer[:9] in window.compare.workbench.opinions.text()

    unsigned = Path(__file__).parents[2] / "formats/kept/case-1.ftcase"
    assert all("unsigned" in text for text in import_from(unsigned))


def test_what_a_search_warned_of_is_seen_in_an_open_case_and_a_blind_one(small, on_cases):
    small.cases.create("Blind", blind=True)
    small.cases.create("Open")
    window = on_cases(small)
    for name in ("Blind", "Open"):
        window.session.open_case(name)
        window.session.open_probe(FACES / "gallery/D-001.jpg", Tags())
        window.settle()
        for screen, notes in (
            (window.search, window.search.warnings),
            (window.cases, window.cases.warnings),
            (window.compare, window.compare.workbench.notes),
        ):
            window.tabs.setCurrentWidget(screen)
            window.settle()
            assert notes.isVisible() and "very same file" in notes.text()
            assert name == "Open" or "S-1" not in notes.text()
    ribbons = [card.ribbon for card in window.search.grid.cards.cards]
    assert ribbons == ["probe's own file", "", ""]


def test_an_altered_case_is_refused_and_the_others_still_open(small, on_cases):
    small.cases.create("Sound")
    search_in(small, "14")
    window = on_cases(small, "14")
    screen = window.cases
    small.audit.database.rows("UPDATE audit SET examiner = 'x' WHERE action = 'note-features'")
    screen.again.click()
    window.settle()
    assert window.case_refusal.isVisible() and "altered" in window.case_refusal.text.text()
    assert screen.content.is_empty and screen.candidates.rowCount() == 0
    assert window.case_chooser.box.currentText() == "Case 14 (refused)"
    assert screen.listing.names.currentItem().text().startswith("14\n")

    screen.listing.names.setCurrentRow(1)
    window.settle()
    assert screen.title.text() == "Sound (open)" and not window.case_refusal.isVisible()


def test_a_case_that_is_passed_over_is_not_recorded_as_seen(small, on_cases):
    decide(small, "Blind", search_in(small, "Blind", blind=True), 0)
    small.cases.create("Other")
    window, go_on, count = on_cases(small, "Other"), threading.Event(), small.audit.count()
    window.session.change_case(lambda _: go_on.wait(20))
    for name in ("Blind", "Other"):
        window.session.open_case(name)
    go_on.set()
    window.settle()
    assert small.audit.count() == count
    window.session.open_case("Blind")
    window.settle()
    assert [it.action for it in small.read_log(1)] == ["see-scores"]
