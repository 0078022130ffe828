import pytest
from PySide6.QtCore import QMimeData, QPointF, Qt, QUrl
from PySide6.QtGui import QDropEvent
from PySide6.QtWidgets import QApplication

from facetool import Tags
from facetool.gui.groups.listing import GroupPicker
from facetool.gui.groups.views import FaceGrid, Tile
from tests.groups.media import PEOPLE, START, face_in, layout, names, start_collection, write_photos
from tests.gui.test_keyboard import problems


@pytest.fixture
def screen(window, qtbot, tmp_path):
    start_collection(window.session.workspace, tmp_path / "collection")
    window.session.open_case("C-1")
    window.tabs.setCurrentWidget(window.groups)
    window.activateWindow()
    window.settle()
    return window.groups


def select(screen, *stems):
    browser = screen.pane.browser
    browser.grid.setFocus()
    browser.grid.select_rows(
        [browser.faces.index(face_in(screen.state.collection, it)) for it in stems]
    )


def test_from_an_empty_case_to_groups_with_the_failures_listed(window, photos, tmp_path):
    screen = window.groups
    window.tabs.setCurrentWidget(screen)
    assert screen.content.title.text() == "No case is open"
    window.session.workspace.cases.create("C-1")
    window.session.open_case("C-1")
    window.settle()
    assert screen.content.title.text() == "This case has no photos to group yet"
    mime = QMimeData()
    dropped = (write_photos(tmp_path / "collection", "a1", "a2", "b1"), photos["damaged"])
    mime.setUrls([QUrl.fromLocalFile(path) for path in dropped])
    screen.take(mime)
    window.settle()
    assert names(screen.state.collection, screen.pane.browser.faces) == ["a1", "a2"]
    assert screen.failed.rows == [(str(photos["damaged"]), "the image is damaged or cut short")]
    assert "1 group, and 1 ungrouped" in screen.summary.text()


def test_a_drop_that_is_refused_says_why(window, screen, photos):
    session, mime = window.session, QMimeData()
    mime.setUrls([QUrl.fromLocalFile(photos["probe"])])

    def refusal():
        screen.take(mime)
        return window.messages.text.text()

    screen.take(mime)
    assert refusal().startswith("Wait for the grouping")
    window.settle()
    session.change_case(lambda name: session.workspace.cases.set_closed(name, True))
    window.settle()
    assert refusal().startswith("The case is closed")
    session.open_case(None)
    assert refusal().startswith("Groups belong to a case")


def test_faces_are_moved_and_restored_from_the_keyboard(window, screen, qtbot):
    grid = screen.pane.browser.grid
    qtbot.waitUntil(window.isActiveWindow)
    select(screen, "a1")
    qtbot.keyClick(grid, Qt.Key.Key_Delete)
    window.settle()
    assert layout(screen.state.collection)[0] == ["a1", "d1"] and grid.selected_rows()
    select(screen, "a2")
    qtbot.keyClick(grid, Qt.Key.Key_N)
    window.settle()
    assert layout(screen.state.collection)[4] == ["a2"]
    for _ in range(2):
        qtbot.keyClick(grid, Qt.Key.Key_Z, Qt.KeyboardModifier.ControlModifier)
        window.settle()
    assert layout(screen.state.collection) == START and not screen.undo.isEnabled()
    assert screen.history.rows[0][0] == "Undid: Took 1 face out of group 1"

    select(screen, "a3")
    qtbot.keyClick(grid, Qt.Key.Key_M)
    picker = screen.findChild(GroupPicker)
    qtbot.keyClicks(picker.groups.number_field, "3")
    qtbot.keyClick(picker.groups.number_field, Qt.Key.Key_Return)
    window.settle()
    assert layout(screen.state.collection)[3] == ["a3", "c1", "c2"]


def test_merging_confirming_and_a_closed_case(window, screen, click):
    pane = screen.pane
    assert not pane.merge.isVisible()
    screen.list.choose([2, 3])
    assert [pane.browser.grid.tile(row).ribbon for row in (0, 4)] == ["group 2", "group 3"]
    click(pane.merge)
    window.settle()
    assert (pane.title.text(), screen.list.chosen()) == ("Group 2", [2])
    click(pane.confirm)
    window.settle()
    assert screen.list.tile(1).lines == ("Group 2", "5 faces", "confirmed")

    window.session.change_case(lambda name: window.session.workspace.cases.set_closed(name, True))
    window.settle()
    select(screen, "c1")
    controls = (pane.split, pane.search, pane.form, screen.undo, screen.add_folder)
    assert not any(it.isEnabled() for it in controls) and len(pane.browser.faces) == 5
    window.session.open_case(None)
    assert pane.browser.faces == [] and screen.content.is_empty


def test_a_dragged_face_is_moved_and_a_tag_brings_the_suggestion_to_split_it(
    window, screen, click, pick
):
    pane = screen.pane
    screen.list.choose([0])
    select(screen, "d1")
    place = QPointF(screen.list.visualRect(screen.list.model().index(1)).center())
    mime, keys = QMimeData(), (Qt.MouseButton.LeftButton, Qt.KeyboardModifier.NoModifier)
    screen.list.dropEvent(QDropEvent(place, Qt.DropAction.MoveAction, mime, *keys))
    window.settle()
    screen.list.choose([1])
    assert names(screen.state.collection, pane.browser.faces[:1]) == ["d1"]
    pick(pane.form.labels["gender"], "Male")
    window.settle()
    assert screen.state.group.tags == Tags("male") and "4sf/male" in pane.reason.text()
    pane.suggestions.setCurrentRow(0)
    assert [pane.browser.grid.tile(row).ribbon for row in (0, 1)] == ["split off?", ""]
    click(pane.accept)
    window.settle()
    assert layout(screen.state.collection)[1] == START[1]


def test_a_reload_keeps_the_selected_faces_and_a_full_screen_is_accessible(window, screen, qtbot):
    select(screen, "a2", "a3")
    window.session.workspace.groups.move("C-1", [face_in(screen.state.collection, "d1")], 1)
    screen.state.reload()
    window.settle()
    assert names(screen.state.collection, screen.pane.browser.chosen()) == ["a2", "a3"]
    screen.state.examine()
    window.settle()
    screen.pane.suggestions.setCurrentRow(0)
    select(screen, "a2")
    assert problems(window, qtbot) == []


def test_the_together_view_shows_the_shared_photo(window, screen, qtbot):
    screen.tabs.setCurrentWidget(together := screen.together)
    window.settle()
    assert together.table.rows == [("1 and 2", "1")]
    assert names(screen.state.collection, together.browser.faces) == ["ab4", "ab4"]
    qtbot.waitUntil(lambda: together.browser.photo.picture.rect().width() > 0)


def test_searching_with_a_group_and_with_one_face(window, screen, click):
    click(screen.pane.search)
    window.settle()
    assert window.tabs.currentWidget() is window.search
    assert window.session.result.candidates[0].subject == PEOPLE["a"]
    assert "mean over 4 faces" in window.search.explanation.text()

    window.tabs.setCurrentWidget(screen)
    window.settle()
    screen.list.choose([3])
    select(screen, "c2")
    click(screen.pane.probe)
    window.settle()
    assert window.search.probe_name.text() == "Probe: c2.jpg" and window.session.result is None
    assert len(window.session.case.probes) == 2


def test_a_grid_of_100_000_faces_makes_only_the_tiles_in_sight(qtbot):
    made = []
    qtbot.addWidget(grid := FaceGrid("Faces", lambda _: b""))
    grid.show_tiles(100_000, lambda row: made.append(row) or Tile([row], ("name", "score")))
    grid.show()
    grid.selectAll()
    QApplication.processEvents()
    assert len(grid.selected_rows()) == 100_000 and 0 < len(made) < 200
