import threading

import numpy as np
import pytest
from PySide6.QtCore import QMimeData, QPoint, QPointF, Qt, QUrl
from PySide6.QtGui import QDropEvent, QImage
from PySide6.QtWidgets import QApplication

from facetool import Tags
from facetool.shipped import DEMO


def drop(window, *paths):
    mime = QMimeData()
    mime.setUrls([QUrl.fromLocalFile(str(path)) for path in paths])
    buttons = Qt.MouseButton.LeftButton, Qt.KeyboardModifier.NoModifier
    window.dropEvent(QDropEvent(QPointF(), Qt.DropAction.CopyAction, mime, *buttons))
    window.settle()


def listed(window):
    return [card.photo.subject for card in window.search.grid.cards.cards]


@pytest.fixture
def searched(window, photos, click):
    drop(window, photos["probe"])
    click(window.search.go)
    window.settle()
    return window


def test_load_tag_search_switch_matcher_and_compare(
    window, photos, dialog_gives, click, pick, qtbot
):
    search, workspace = window.search, window.session.workspace
    dialog_gives(photos["probe"])
    search.ask_for_probe()
    window.settle()
    pick(search.form.labels["gender"], "Male")
    pick(search.form.labels["race"], "Black")
    search.form.age.selectAll()
    qtbot.keyClicks(search.form.age, "34")
    assert "trained for black" in search.form.hint.text()
    assert workspace.search_history(photos["probe"]) == []  # Tagging comes before the first search.

    click(search.go)
    window.settle()
    assert window.session.result.tags == Tags("male", "black", 34)
    assert listed(window)[0] == "D-016"
    assert search.reason.text().startswith("4sf/male is the most specific")

    pick(search.form.matcher, "4sf/female")
    window.settle()
    assert window.session.result.matcher.name == "4sf/female"
    assert "search 2 of this probe" in search.record.text()
    assert not any(it.all_ranks_viewed for it in workspace.search_history(photos["probe"]))

    window.tabs.setCurrentWidget(window.ranks)
    window.settle()
    assert workspace.search_history(photos["probe"])[-1].all_ranks_viewed
    balanced = {
        c.subject: c.rank
        for c in workspace.search(photos["probe"], matcher="4sf", top=160).candidates
    }
    shown = [[window.ranks.table.item(n, c).text() for c in range(4)] for n in range(20)]
    for rank, (subject, chosen, other, movement) in enumerate(shown, 1):
        assert (int(chosen), int(other)) == (rank, balanced[subject])
        assert ("up" in movement, "down" in movement) == (int(other) > rank, int(other) < rank)

    window.tabs.setCurrentWidget(search)
    click(search.compare)
    window.settle()
    assert window.tabs.currentWidget() is window.compare
    assert window.compare.result.score == pytest.approx(window.session.candidate.score, abs=1e-3)
    assert "unrelated people score this high" in window.compare.details.text()


def test_selecting_in_the_list_or_the_histogram_selects_in_the_other(searched, click):
    search, candidates = searched.search, searched.session.result.candidates
    click(search.grid.viewport(), search.grid.visualRect(search.grid.cards.index(2)).center())
    assert search.plot.pointer.value() == pytest.approx(candidates[2].score)
    mark = search.plot.plotItem.vb.mapViewToScene(search.plot.marks.points()[0].pos())
    click(search.plot.viewport(), search.plot.mapFromScene(mark))
    assert search.grid.currentIndex().row() == 0


def test_compare_puts_the_eyes_level_at_one_scale_and_links_zoom_and_pan(window, photos, qtbot):
    compare = window.compare
    window.tabs.setCurrentWidget(compare)
    drop(window, photos["probe"], DEMO / "gallery/D-016.jpg")

    def eyes_on_screen(side):
        points = (side.view.picture.mapToScene(*eye) for eye in side.probe.face.eyes.tolist())
        return np.array([side.view.mapFromScene(point).toTuple() for point in points])

    before = eyes_on_screen(compare.left)
    assert abs(before[0, 1] - before[1, 1]) <= 1
    np.testing.assert_allclose(eyes_on_screen(compare.right), before, atol=2)
    qtbot.keyClicks(compare.right.view, "+++")
    port = compare.right.view.viewport()
    qtbot.mousePress(port, Qt.MouseButton.LeftButton, pos=QPoint(100, 100))
    qtbot.mouseMove(port, QPoint(160, 190))
    qtbot.mouseRelease(port, Qt.MouseButton.LeftButton, pos=QPoint(160, 190))
    after = eyes_on_screen(compare.left)
    assert np.ptp(after[:, 0]) == pytest.approx(np.ptp(before[:, 0]) * 1.25**3, abs=3)
    assert after[:, 0].mean() == pytest.approx(before[:, 0].mean() + 60, abs=3)
    np.testing.assert_allclose(eyes_on_screen(compare.right), after, atol=3)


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
    QApplication.clipboard().setImage(QImage(str(DEMO / "gallery/D-002.jpg")))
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


def test_work_runs_off_the_ui_thread_and_a_stale_result_never_lands(window):
    lane, started, release, landed = (
        window.session.tasks.lane(),
        threading.Event(),
        threading.Event(),
        [],
    )
    lane.start("Old", lambda _: (started.set(), release.wait(10)), landed.append)
    assert started.wait(10)
    lane.start(
        "New",
        lambda _: threading.current_thread(),
        lambda it: landed.append((it, threading.current_thread())),
    )
    release.set()
    window.settle()
    ((worker, receiver),) = landed
    assert worker is not receiver is threading.main_thread()


def test_a_click_on_a_line_of_the_rank_chart_selects_its_candidate(searched, click):
    searched.tabs.setCurrentWidget(searched.ranks)
    searched.settle()
    chart, third = searched.ranks.chart, searched.session.result.candidates[2]
    place = chart.plotItem.vb.mapViewToScene(QPointF(0, np.log10(3)))
    click(chart.viewport(), chart.mapFromScene(place))
    QApplication.processEvents()
    assert searched.session.selected == third.subject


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
