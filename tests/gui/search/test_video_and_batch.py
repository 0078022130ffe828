"""The Search screen with a video, a batch, a small face and tonal edits."""

import numpy as np
import pytest
from PIL import Image
from PySide6.QtCore import QPointF, Qt

from facetool import Edit, Tags
from facetool.gui.widgets.tone_dialog import ToneDialog
from tests.groups.media import write_passers_by
from tests.gui.acting import choose, drop, listed
from tests.workspace.test_batch import folder, logged  # noqa: F401


@pytest.fixture
def press(window, click):
    def click_and_wait(widget, at=None):
        click(widget, at)
        window.settle()

    return click_and_wait


def open_case(window, blind=False):
    window.session.workspace.cases.create("C-1", blind=blind)
    window.session.open_case("C-1")
    window.settle()


def select(window, name):
    table = window.search.batch.table
    table.selectRow([row[0] for row in table.rows].index(name))
    window.settle()


def test_a_face_in_a_video_is_searched_by_its_frame_and_then_its_track(
    window, press, photos, tmp_path
):
    screen, session, bar = window.search, window.session, window.search.video
    open_case(window)
    drop(window, write_passers_by(tmp_path / "door.mp4"))
    assert bar.isVisible() and bar.slider.maximum() == 31
    session.set_query(Tags("male"), "auto")
    for place in (6, 12, 19):
        bar.slider.setValue(place)
    press(bar.forward)
    assert session.probe.video.timestamp == "0:00:02.500" and not screen.go.isEnabled()
    view = screen.picker.view
    press(view.viewport(), view.mapFromScene(QPointF(*session.probe.faces[1].centre.tolist())))
    assert logged(session.workspace) == 0
    press(screen.go)
    press(bar.whole_track)
    (probe,) = session.case.probes
    assert listed(window)[0] == "D-002" and probe.video.timestamp == "0:00:02.500"
    assert [(len(it.pooled), it.query.tags) for it in probe.searches] == [
        (0, Tags("male")),
        (7, Tags("male")),
    ]
    press(bar.back)
    assert not (session.result or session.setup.others) and logged(session.workspace) == 2
    drop(window, photos["probe"])
    assert not bar.isVisible()


def test_a_dropped_folder_is_one_list_whose_rows_show_their_searches(window, press, folder, pick):  # noqa: F811
    screen, session, table = window.search, window.session, window.search.batch.table
    drop(window, folder)
    open_case(window)
    assert screen.go.text() == "&Search all 4" and logged(session.workspace) == 0
    press(screen.go)
    assert table.rows[0][:3] == ("strong.png", "The top candidate stands out", "D-016")
    assert listed(window)[0] == "D-016" and "1 search of 20" in screen.batch.summary.text()
    select(window, "faint.jpg")
    assert session.result.probe.photo.name.endswith("faint.jpg") and logged(session.workspace) == 2
    assert session.case_probe.file_name == "faint.jpg" and not screen.go.isEnabled()

    select(window, "pair.png")
    pick(screen.picker.faces, "Face 1")
    press(screen.go)
    assert table.rows[3][::2] == ("pair.png", "D-002")
    session.open_case(None)
    assert not screen.batch.isVisible()


def test_a_blind_batch_shows_no_outcome(window, press, folder):  # noqa: F811
    open_case(window, blind=True)
    drop(window, folder / "faint.jpg", folder / "strong.png")
    press(window.search.go)
    select(window, "strong.png")
    faint, strong = window.search.batch.table.rows
    assert faint[0] == "faint.jpg" and faint[1:] == strong[1:] and not listed(window)
    assert window.search.results.title.text() == "The search is recorded"
    assert window.session.case_probe.file_name == "strong.png"


def test_a_small_face_fills_the_pane_with_its_eyes_in_view(window, photos, tmp_path, qtbot):
    scene = Image.new("RGB", (1280, 720), "grey")
    scene.paste(Image.open(photos["probe"]).reduce(3), (900, 150))
    scene.save(tmp_path / "street.png")
    drop(window, tmp_path / "street.png")
    view, face = window.search.picker.view, window.session.probe.face
    side = min(view.viewport().size().toTuple())
    assert face.size * view.transform().m11() > 0.4 * side
    marked = view.viewport().grab().toImage()
    eyes, view.eyes = view.eyes, []
    bare = view.viewport().grab().toImage()
    assert marked != bare
    for eye in map(view.mapFromScene, eyes):
        around = eye.x() - 9, eye.y() - 3, 19, 7
        assert marked.copy(*around) == bare.copy(*around)
    qtbot.mouseDClick(view.viewport(), Qt.MouseButton.LeftButton)
    assert view.zoom == 1


def test_a_mirror_and_tones_are_corrections_that_search_again(window, press, photos):
    open_case(window)
    drop(window, photos["probe"])
    press(window.search.go)
    for verb in ("reject", "accept"):
        choose(window, "Brightness, contrast and gamma…")
        window.settle()
        dialog = next(it for it in window.findChildren(ToneDialog) if it.isVisible())
        dialog.fields["gamma"].setValue(1.5)
        getattr(dialog, verb)()
        window.settle()
    choose(window, "Mirror")
    window.settle()
    (probe,) = window.session.case.probes
    assert (len(probe.corrections), len(probe.searches)) == (2, 3)
    assert window.session.probe.edit == Edit(mirror=True, gamma=1.5)
    original = np.asarray(Image.open(photos["probe"]))
    assert window.session.probe.photo.pixels.mean() > original.mean()


def test_another_probe_puts_the_batch_aside_until_it_is_asked_for(window, press, folder, photos):  # noqa: F811
    batch = window.search.batch
    drop(window, folder)
    press(window.search.go)
    rows, searches = batch.table.rows, logged(window.session.workspace)
    assert batch.table.isVisible() and not batch.back.isVisible()
    drop(window, photos["probe"])
    assert not batch.table.isVisible() and "stands out" not in batch.summary.text()
    press(batch.back)
    assert batch.table.isVisible() and batch.table.rows == rows and window.session.probe is None
    select(window, "strong.png")
    assert batch.table.isVisible() and listed(window)[0] == "D-016"
    assert logged(window.session.workspace) == searches


def test_search_stays_in_view_below_a_video_and_its_track(window, press, tmp_path, pick):
    screen = window.search
    drop(window, write_passers_by(tmp_path / "door.mp4"))
    screen.video.slider.setValue(20)
    window.settle()
    pick(screen.picker.faces, "Face 2")
    press(screen.video.whole_track)
    assert screen.stills.list.isVisible()
    assert screen.go.visibleRegion().boundingRect() == screen.go.rect()


def test_a_blind_search_is_not_offered_again(window, press, photos):
    open_case(window, blind=True)
    drop(window, photos["probe"])
    press(window.search.go)
    assert window.session.is_blind_search_done and not window.search.go.isEnabled()
