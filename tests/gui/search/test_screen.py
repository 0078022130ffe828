import numpy as np
import pytest
from PySide6.QtCore import QPointF, Qt
from PySide6.QtGui import QImage
from PySide6.QtWidgets import QApplication

from facetool import Tags
from tests.faces import FACES
from tests.gui.acting import drop, listed


def test_selecting_in_the_list_or_the_histogram_selects_in_the_other(searched, click):
    search, candidates = searched.search, searched.session.result.candidates
    click(search.grid.viewport(), search.grid.visualRect(search.grid.cards.index(2)).center())
    assert search.plot.pointer.value() == pytest.approx(candidates[2].score)
    mark = search.plot.plotItem.vb.mapViewToScene(search.plot.marks.points()[0].pos())
    click(search.plot.viewport(), search.plot.mapFromScene(mark))
    assert search.grid.currentIndex().row() == 0


def test_several_faces_wait_for_a_click(window, photos, click):
    drop(window, photos["pair"])
    view = window.search.picker.view
    assert not window.search.go.isEnabled()
    assert "2 faces" in window.search.results.advice.text()
    click(view.viewport(), view.mapFromScene(*view.probe.faces[1].centre.tolist()))
    click(window.search.go)
    window.settle()
    assert listed(window)[0] == "D-005"


def test_eyes_can_be_clicked_and_dragged(searched, click, qtbot):
    picker = searched.search.picker
    view, found = picker.view, searched.session.probe.face.eyes
    click(picker.mark)
    for eye in found.tolist():
        click(view.viewport(), view.mapFromScene(*eye))
    searched.settle()
    assert searched.session.result.probe.face.manual
    np.testing.assert_allclose(searched.session.probe.face.eyes, found, atol=2)

    start, end = (
        view.mapFromScene(*found[0].tolist()),
        view.mapFromScene(*(found[0] - [9, 0]).tolist()),
    )
    qtbot.mousePress(view.viewport(), Qt.MouseButton.LeftButton, pos=start)
    qtbot.mouseMove(view.viewport(), end)
    qtbot.mouseRelease(view.viewport(), Qt.MouseButton.LeftButton, pos=end)
    searched.settle()
    np.testing.assert_allclose(
        searched.session.result.probe.face.eyes[0], found[0] - [9, 0], atol=2
    )


def test_a_pasted_probe_starts_with_no_tags_and_no_old_result(searched, pick):
    pick(searched.search.form.labels["gender"], "Female")
    pick(searched.search.form.matcher, "4sf/female")
    QApplication.clipboard().setImage(QImage(str(FACES / "gallery/D-002.jpg")))
    searched.search.paste()
    searched.settle()
    session = searched.session
    assert (session.probe.photo.name, session.setup.tags, session.setup.matcher) == (
        "Pasted image",
        Tags(),
        "auto",
    )
    assert searched.search.results.is_empty and listed(searched) == []


def test_a_damaged_probe_replaces_the_old_result_with_the_cause(searched, photos):
    drop(searched, photos["damaged"])
    assert searched.session.result is None
    assert "damaged.jpg: the image is damaged" in searched.search.results.advice.text()


def test_the_top_score_stays_in_sight_in_a_narrow_plot(searched, qtbot):
    plot = searched.search.plot
    plot.setFixedWidth(210)
    QApplication.processEvents()
    top = QPointF(searched.session.result.candidates[0].score, 0)
    assert plot.rect().contains(plot.mapFromScene(plot.plotItem.vb.mapViewToScene(top)))


def test_a_transaction_fills_in_the_tags_and_waits_for_the_search(window, shared):
    drop(window, shared / "data/ansi_nist/S001-01-t10_01.eft")
    assert window.session.setup.tags == Tags(age=68) and window.search.form.age.value() == 68
    assert window.session.result is None
