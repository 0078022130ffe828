from PySide6.QtCore import Qt
from PySide6.QtWidgets import QLabel

from facetool.gui.compare.dialogs import CaseDialog, SubjectDialog
from tests.faces import FACES
from tests.gui.acting import answer, drop

REFERENCE = FACES / "gallery/D-016.jpg"


def actions(window):
    return window.session.workspace.gallery.database.column("SELECT action FROM audit")


def test_two_files_in_a_blind_case_are_scored_only_there(window, compare_in, photos, qtbot):
    compare = compare_in(blind=True)
    bench = compare.workbench
    drop(window, photos["probe"], REFERENCE)
    window.session.models_changed.emit()
    window.settle()
    assert compare.right.content.is_empty and not compare.left.content.is_empty
    compare.pairing.record.click()
    window.settle()
    assert window.session.case_probe.is_examination and compare.right.probe is None
    qtbot.keyClicks(bench.features, "Broad smile")
    bench.show_candidates.click()
    window.settle()
    assert compare.right.title.text().startswith("Reference") and bench.figures.text() == ""
    assert not compare.right.content.is_empty
    bench.model.change(conclusion=2, note="Same ears")
    bench.commit.click()
    answer(window, "Commit")
    window.settle()
    assert window.session.case_probe.lead.own_decision.was_blind
    assert compare.right.title.text() == "D-016.jpg" and bench.figures.text().startswith("Score")
    window.session.open_case(None)
    window.settle()
    assert "verify" not in actions(window)


def test_a_pair_that_was_chosen_in_a_case_is_not_scored_on_leaving_it(window, compare_in, photos):
    compare = compare_in(blind=True)
    drop(window, photos["probe"], REFERENCE)
    window.session.open_case(None)
    window.settle()
    assert "verify" not in actions(window) and compare.left.is_empty


def test_a_closed_or_unreadable_case_scores_nothing(window, compare_in, photos):
    cases = window.session.workspace.cases
    cases.create("Shut")
    cases.set_closed("Shut", True)
    for name in ("Shut", "No such case"):
        compare = compare_in(name)
        drop(window, photos["probe"], REFERENCE)
        assert compare.right.probe and not compare.pairing.record.isEnabled()
    assert "verify" not in actions(window)


def test_a_subject_is_found_by_name_beside_a_search(window, compare_in, photos, qtbot, manifest_of):
    row = {"path": "train/T-001_1.jpg", "subject": "B-7", "name": "Ann Lee", "offence": "arson"}
    window.session.workspace.enroll(manifest_of([row]))
    compare = compare_in(blind=False, search=True)
    compare.workbench.new_pair.click()
    compare.left.open(photos["probe"])
    compare.right.subject.click()
    dialog = window.findChild(SubjectDialog)
    qtbot.keyClicks(dialog.words, "nobody")
    window.settle()
    assert not dialog.use.isEnabled()
    dialog.words.setText("lee")
    window.settle()
    qtbot.keyClick(dialog.words, Qt.Key.Key_Return)
    window.settle()
    compare.pairing.record.click()
    window.settle()
    bench, (searched, examined) = compare.workbench, window.session.case.probes
    assert [it.subject for it in bench.model.candidates] == ["B-7"]
    assert compare.left.title.text() == examined.title and compare.right.probe
    bench.probes.setCurrentIndex(0)
    bench.probes.activated.emit(0)
    window.settle()
    assert bench.candidates.rowCount() == 5 and compare.left.title.text() == searched.title


def test_a_quick_score_is_recorded_in_a_new_case(window, compare_in, photos, qtbot):
    compare = compare_in(None)
    drop(window, photos["probe"], REFERENCE)
    score = compare.result.score
    compare.pairing.record.click()
    dialog = window.findChild(CaseDialog)
    assert not dialog.record.isEnabled()
    qtbot.keyClicks(dialog.name, "2027/15")
    dialog.record.click()
    window.settle()
    assert window.session.case.name == "2027/15" and compare.workbench.is_active
    assert f"Score {score:.2f}" in compare.workbench.figures.text()
    assert actions(window).count("verify") == 1


def test_the_advice_follows_the_steps_of_a_blind_examination(window, compare_in, photos):
    compare = compare_in(blind=True)
    advice = compare.pairing.evidence.advice
    assert advice.text().startswith("Open the questioned photo")
    drop(window, photos["probe"], REFERENCE)
    assert advice.text().startswith("Both photos are ready")
    compare.pairing.record.click()
    window.settle()
    words = [it.text() for it in compare.right.findChildren(QLabel) if it.isVisible()]
    assert "Note the probe's own features first." in words
