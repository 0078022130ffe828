import re

import numpy as np
import pytest
from PySide6.QtCore import Qt
from PySide6.QtGui import QAccessible
from PySide6.QtWidgets import (
    QAbstractButton,
    QAbstractScrollArea,
    QAbstractSpinBox,
    QApplication,
    QComboBox,
    QDialog,
    QHeaderView,
    QLineEdit,
    QMenu,
    QRadioButton,
    QScrollArea,
    QSlider,
    QTabBar,
    QWidget,
)

from facetool import Tags
from facetool.gui.gallery.changes_dialog import ChangesDialog
from facetool.gui.groups.listing import GroupPicker
from facetool.gui.widgets.plots import Plot
from facetool.intake.record import Failure
from tests.faces import FACES
from tests.groups.media import start_collection

CONTROLS = (
    QAbstractButton
    | QAbstractScrollArea
    | QAbstractSpinBox
    | QComboBox
    | QLineEdit
    | QSlider
    | QTabBar
)


def controls(window):
    """Without the parts that Qt builds into a control, and works through that control."""
    return [
        it
        for it in window.findChildren(QWidget)
        if isinstance(it, CONTROLS)
        and it.window() is window
        and it.isVisible()
        and it.isEnabled()
        and not isinstance(it, QHeaderView)
        and not isinstance(it.parent(), CONTROLS)
    ]


def needs_keys(control):
    if isinstance(control, QScrollArea):
        return control.verticalScrollBar().maximum() > 0
    return not isinstance(control, Plot)


def tab_stops(window, qtbot):
    is_dialog = isinstance(window, QDialog)
    first = QApplication.focusWidget() if is_dialog else window.tabs.bar
    first.setFocus()
    stops = []
    while (focused := QApplication.focusWidget()) not in stops:
        stops.append(focused)
        qtbot.keyClick(focused, Qt.Key.Key_Tab)
    assert focused is first, f"Tab is trapped at {focused}"
    # Arrow keys move among the radio buttons of one group.
    return stops + [b for it in stops if isinstance(it, QRadioButton) for b in it.group().buttons()]


def spoken_name(control):
    return control.accessibleName() or (
        QAccessible.queryAccessibleInterface(control).text(QAccessible.Text.Name)
        if isinstance(control, QAbstractButton)
        else ""
    )


def problems(window, qtbot):
    shown, stops = controls(window), tab_stops(window, qtbot)
    found = [f"no name: {it}" for it in shown if not spoken_name(it)]
    found += [
        f"no Tab stop: {spoken_name(it)}" for it in shown if needs_keys(it) and it not in stops
    ]
    texts = [it.text() for it in shown if isinstance(it, QAbstractButton)]
    if not isinstance(window, QDialog):
        texts += [menu.text() for menu in window.menuBar().actions()]
    letters = re.findall(r"&(\w)", " ".join(texts).lower())
    found += [f"Alt+{it} does two things" for it in set(letters) if letters.count(it) > 1]
    if isinstance(window, QDialog):
        needed, room = window.size(), window.parent().window().size()
    else:
        needed = window.tabs.currentWidget().minimumSizeHint()
        room = window.tabs.area.maximumViewportSize()
    return found + [f"needs {needed} of {room}"] * (needed.boundedTo(room) != needed)


@pytest.fixture
def active(window, qtbot):
    window.activateWindow()
    qtbot.waitUntil(window.isActiveWindow)
    return window


def test_every_control_of_every_screen_has_a_name_and_a_key(active, qtbot, photos):
    window, session, found = active, active.session, {}

    def walk(state):
        for title in window.tabs.titles:
            window.tabs.open(title)
            window.settle()
            QApplication.processEvents()
            found[state, title] = problems(window, qtbot)

    walk("at first")
    assert window.size().toTuple() == (1366, 700)
    session.open_probe(photos["probe"], Tags("male"))
    window.documents.choose("Photo", photos["probe"])
    window.documents.choose("Document", FACES / "gallery/D-016.jpg")
    window.documents.check()
    window.settle()
    window.search.compare.click()
    window.settle()
    walk("after a search")
    session.workspace.cases.create("14")
    session.open_case("14")
    session.search()
    window.settle()
    walk("in a case")
    window.tabs.open("Compare")
    window.settle()
    for page in range((pages := window.compare.workbench.tabs).count()):
        pages.setCurrentIndex(page)
        found["in a case", pages.tabText(page)] = problems(window, qtbot)
    assert {place: it for place, it in found.items() if it} == {}


def test_filled_screens_have_names_and_keys(active, qtbot, photos, tmp_path):
    window, session, found = active, active.session, {}

    def check(state):
        window.settle()
        QApplication.processEvents()
        found[state] = problems(window, qtbot)

    start_collection(session.workspace, tmp_path / "collection")
    session.open_case("C-1")
    window.tabs.setCurrentWidget(window.groups)
    window.settle()
    window.groups.pane.browser.grid.select_rows([0])
    for page in range((pages := window.groups.tabs).count()):
        pages.setCurrentIndex(page)
        check(pages.tabText(page))

    window.tabs.setCurrentWidget(window.gallery)
    window.gallery.enrol(photos["blank"])
    window.settle()
    window.gallery.enrolling.table.selectRow(0)
    check("failures")

    session.workspace.cases.create("Blind", blind=True)
    session.open_case("Blind")
    session.open_probe(photos["probe"], Tags())
    window.settle()
    for title in ("Search", "Cases", "Compare"):
        window.tabs.open(title)
        check(f"blind {title}")
    assert {place: it for place, it in found.items() if it} == {}


def test_dialogs_have_names_and_keys_and_escape_closes_them(
    active, qtbot, photos, tmp_path, manifest_of
):
    window, workspace, found = active, active.session.workspace, {}
    workspace.enroll(photos["pair"])
    start_collection(workspace, tmp_path / "collection")
    collection, gallery = workspace.groups.get("C-1"), window.gallery
    window.tabs.setCurrentWidget(gallery)
    window.settle()
    manifest = manifest_of([{"path": "gallery/D-001.jpg", "subject": "7", "race": "other one"}])
    menus = {it.title(): it for it in window.findChildren(QMenu)}
    for show in (
        lambda: gallery.enrol(manifest),
        gallery.review.click,
        lambda: gallery.enrolling.face_dialog.ask(workspace.open_probe(photos["pair"]), print),
        gallery.expunge.click,
        window.upkeep.check,
        window.upkeep.show_log,
        lambda: ChangesDialog(window, [Failure("a.jpg", "the name")], print).open(),
        lambda: GroupPicker(
            window, "Move to", collection, workspace.groups.thumbnail, print
        ).open(),
        menus["&Help"].actions()[-1].trigger,
    ):
        show()
        window.settle()
        (dialog,) = (it for it in window.findChildren(QDialog) if it.isVisible())
        dialog.activateWindow()
        qtbot.waitUntil(dialog.isActiveWindow)
        found[dialog.windowTitle()] = problems(dialog, qtbot)
        qtbot.keyClick(dialog, Qt.Key.Key_Escape)
        window.settle()
        assert not any(it.isVisible() for it in window.findChildren(QDialog))
    assert len(found) == 9 and {place: it for place, it in found.items() if it} == {}


def aim(view, place, qtbot):
    """Steer the cross to a place in the photo with arrow keys alone, and press Space."""
    assert QApplication.focusWidget() is view
    for _ in range(200):
        gap = view.mapFromScene(view.picture.mapToScene(*place)) - view.mapFromScene(view.centre)
        if gap.manhattanLength() <= 1:
            break
        is_across = abs(gap.x()) > abs(gap.y())
        way = gap.x() if is_across else gap.y()
        key = ("Left", "Right", "Up", "Down")[2 * (not is_across) + (way > 0)]
        qtbot.keySequence(view, key if abs(way) > 10 else f"Shift+{key}")
    qtbot.keyClick(view, Qt.Key.Key_Space)


def test_eyes_crops_and_marks_can_be_placed_with_no_mouse(active, qtbot, photos):
    window, session, picker = active, active.session, active.search.picker
    session.workspace.cases.create("14")
    session.open_case("14")
    session.open_probe(photos["probe"], Tags())
    window.settle()
    eyes = session.probe.face.eyes.tolist()
    picker.mark.click()
    for eye in eyes:
        aim(picker.view, eye, qtbot)
    window.settle()
    assert session.probe.face.manual
    np.testing.assert_allclose(session.probe.face.eyes, eyes, atol=3)

    picker.view.start_crop()
    for corner in ((20, 60), (300, 390)):
        aim(picker.view, corner, qtbot)
    window.settle()
    np.testing.assert_allclose(session.probe.edit.crop, (20, 60, 300, 390), atol=4)

    window.search.compare.click()
    window.settle()
    compare, bench = window.compare, window.compare.workbench
    bench.tabs.setCurrentWidget(bench.marks)
    bench.marks.add.click()
    aim(compare.left.view, (150, 250), qtbot)
    aim(compare.right.view, (170, 230), qtbot)
    (mark,) = bench.model.opinion_of(bench.model.candidate).marks
    np.testing.assert_allclose([mark.on_probe, mark.on_candidate], [(150, 250), (170, 230)], atol=2)


def test_passing_through_the_cases_changes_neither_the_case_nor_the_examiner(active, qtbot):
    window = active
    window.session.workspace.cases.create("14")
    window.search.form.age.setFocus()
    window.tabs.open("Cases")
    window.settle()
    assert QApplication.focusWidget() is window.cases.listing.words
    assert window.cases.listing.names in tab_stops(window, qtbot)
    window.settle()
    assert window.session.case is None
    qtbot.keyClick(window.cases.listing.names, Qt.Key.Key_Space)
    window.settle()
    assert window.session.case.name == "14"
