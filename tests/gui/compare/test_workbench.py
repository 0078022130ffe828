import shutil

import numpy as np
from PIL import Image
from PySide6.QtWidgets import QApplication, QFileDialog, QLabel, QWidget

from facetool import Tags
from facetool.audit.events.opinion import Opinion
from facetool.gui.widgets.notices import Notices
from tests.faces import FACES
from tests.gui.acting import answer


def rows(bench):
    return [bench.candidates.item(n, 0).text() for n in range(bench.candidates.rowCount())]


def press(qtbot, *keys):
    for key in keys:
        qtbot.keySequence(QApplication.focusWidget(), key)


def test_a_blind_list_has_thumbnails_and_only_the_pair_counts_as_viewed(window, compare_in):
    bench, cases = compare_in(blind=True, search=True).workbench, window.session.workspace.cases
    window.session.change_case(lambda name: cases.note_features(name, 1, "Smile"))
    window.settle()
    images = [bench.candidates.thumbnail(n).pixmap(56).toImage() for n in range(5)]
    assert len({bytes(it.constBits()) for it in images}) == 5
    expected = cases.thumbnail(bench.model.candidates[3].photos[0], 56)[28, 28]
    assert images[3].pixelColor(28, 28).getRgb()[:3] == tuple(expected)
    assert [it.action for it in cases.get("14").entries].count("view") == 1
    window.session.set_examiner("Second examiner")
    window.settle()
    assert bench.candidates.thumbnail(0) is None


def test_a_mark_on_one_side_is_placed_by_keyboard_and_undone(window, compare_in, qtbot):
    compare = compare_in(blind=False, search=True)
    bench = compare.workbench
    bench.tabs.setCurrentWidget(bench.marks)
    bench.marks.add.click()
    press(qtbot, "Left", "Space", "Esc")
    assert not (compare.left.view.marks or compare.right.view.is_aiming)
    press(qtbot, "Alt+C")
    qtbot.waitUntil(compare.right.view.hasFocus)
    press(qtbot, "Left", "Space")
    window.settle()
    (mark,) = window.session.workspace.cases.get("14").probes[0].candidates[0].draft.marks
    aimed = compare.right.view.picture.mapFromScene(compare.right.view.centre).toTuple()
    np.testing.assert_allclose(mark.on_candidate, aimed, atol=0.1)
    assert mark.on_probe is None and not compare.left.view.marks and compare.right.view.marks
    press(qtbot, "Esc", "Ctrl+Z")
    assert not (bench.model.opinion.marks or compare.right.view.marks)


def test_a_conclusion_without_reasons_is_shown_to_make_no_lead(window, compare_in, qtbot):
    bench = compare_in(blind=False, search=True).workbench
    press(qtbot, "5", "3", "P")
    assert not bench.conclusion.no_reason.isVisible()
    press(qtbot, "P", "Ctrl+K")
    assert bench.conclusion.no_reason.isVisible()
    assert ["no lead" in it for it in rows(bench)[:2]] == [True, False]
    assert "No reason is given in 1 draft" in answer(window, "Commit")
    window.settle()
    assert window.session.case_probe.lead is None and "no lead" in rows(bench)[0]
    window.activateWindow()
    qtbot.waitUntil(bench.candidates.hasFocus)
    press(qtbot, "R", "N", "1", "Return", "P", "Ctrl+K")
    assert "No reason" not in answer(window, "Commit")
    window.settle()
    assert window.session.case_probe.lead.own_decision.opinion.note == "n1\np"
    assert rows(bench)[0].endswith("Same++, lead")


def test_only_a_third_examiner_is_offered_to_settle(window, compare_in, first, second, start_case):
    key = start_case(first).probe.candidates[0].key
    for workspace, conclusion in ((first, 2), (second, -1)):
        workspace.cases.save_draft("C-1", key, Opinion(conclusion, note="Ears"))
        workspace.cases.commit("C-1")
    window.session.set_examiner("First examiner")
    bench = compare_in("C-1").workbench
    assert bench.dispute.isVisible() and not bench.settle.isVisible()
    window.session.set_examiner("Third examiner")
    window.settle()
    bench.conclusion.choices[1].click()
    assert bench.settle.isVisible() and not bench.settle.isEnabled()
    bench.conclusion.note.setPlainText("The scar is on both")
    bench.settle.click()
    answer(window, "Settle")
    window.settle()
    assert first.cases.get("C-1").probes[0].lead.settlement.entry.examiner == "Third examiner"
    assert "Settled by Third examiner" in bench.dispute_text.text()
    assert not (bench.settle.isVisible() or bench.model.can_undo)


def test_nothing_from_the_record_shows_before_the_decision(
    workspace, open_window, manifest_of, demo_rows, tmp_path
):
    (folder := tmp_path / "bookings/Lee-arson").mkdir(parents=True)
    shutil.copy(FACES / "train/T-001_1.jpg", folder)
    tagged = [it | {"offence": "arson"} for it in demo_rows("gallery")[:4]]
    workspace.enroll(folder.parent, manifest_of(tagged))
    workspace.cases.create("14")
    workspace.cases.search("14", FACES / "train/T-001_1.jpg", Tags(other={"offence": "arson"}))
    window = open_window(workspace)
    window.session.open_case("14")
    window.tabs.setCurrentWidget(compare := window.compare)
    window.settle()

    def shown():
        texts = [it.text() for kind in (QLabel, Notices) for it in compare.findChildren(kind)]
        tips = [it.toolTip() for it in compare.findChildren(QWidget)]
        return " ".join([*texts, *tips, *rows(compare.workbench)])

    assert "very same file" in shown() and "arson" not in shown()
    compare.workbench.model.change(conclusion=0)
    compare.workbench.model.commit()
    window.settle()
    assert "Lee-arson" in shown()


def test_the_pair_is_exported_with_the_draft_on_show(window, compare_in, monkeypatch, tmp_path):
    bench = compare_in(blind=False, search=True).workbench
    monkeypatch.setattr(QFileDialog, "getSaveFileName", lambda *_: (str(tmp_path / "pair"), ""))
    heights = []
    for note in ("", "One\nTwo\nThree"):
        (tmp_path / "pair.png").unlink(missing_ok=True)
        bench.model.change(note=note)
        bench.export.click()
        window.settle()
        heights.append(Image.open(tmp_path / "pair.png").height)
    assert heights[1] > heights[0] and "pair.png" in bench.exported.text()
