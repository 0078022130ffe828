from dataclasses import replace

import numpy as np
import pytest
from PIL import Image, ImageFilter

from facetool import Tags
from facetool.extraction import pipeline, probe
from facetool.groups import sightings
from facetool.gui.compare.pair_view import Side
from facetool.gui.widgets.stretch_dialog import StretchDialog
from facetool.imaging import quality
from facetool.imaging.edit import Edit
from facetool.imaging.quality import Finding
from tests.faces import FACES
from tests.groups.media import portrait, write_squeezed


@pytest.fixture
def squeezed(tmp_path, monkeypatch):
    """A half-width photo, with the estimate fixed so that only the window is on trial."""

    def assess(pixels, *more):
        is_squeezed = pixels.shape[1] < 0.6 * portrait("a").shape[1]
        finding = Finding("shape", 0, "poor" if is_squeezed else "good", "its shape")
        return replace(
            quality.assess(pixels, *more), findings=(finding,), stretch=1.9 if is_squeezed else None
        )

    for module in (pipeline, probe, sightings):
        monkeypatch.setattr(module, "assess", assess)
    return write_squeezed(tmp_path / "collection", "a1")[0]


def answer(window, stretch):
    """Returns what was proposed."""
    (dialog,) = (it for it in window.findChildren(StretchDialog) if it.isVisible())
    proposed = dialog.factor.value()
    dialog.factor.setValue(stretch)
    dialog.accept()
    window.settle()
    return proposed


def test_the_probe_pane_proposes_a_stretch(window, squeezed, click):
    window.session.set_probe(window.session.workspace.open_probe(squeezed))
    window.settle()
    picker = window.search.picker
    click(picker.unsqueeze)
    assert answer(window, 2) == 1.9 and window.session.probe.edit == Edit(stretch=2)
    assert picker.status.text().startswith("Width stretched by 2.") and picker.unsqueeze.isHidden()


def test_compare_shows_the_true_shape_over_the_originals_pixels(window, squeezed):
    side = Side("First photo", window.session)
    opened = window.session.workspace.open_probe(squeezed, edit=Edit(stretch=2))
    side.show_album([(None, lambda: opened)], "a1")
    window.settle()
    points = opened.face_in_original().points.tolist()
    shown = np.array([side.view.picture.mapToScene(*it).toTuple() for it in points])
    true_lengths = np.linalg.norm(opened.face.points - opened.face.points[0], axis=1)
    lengths = np.linalg.norm(shown - shown[0], axis=1)
    assert lengths == pytest.approx(lengths[1] * true_lengths / true_lengths[1], abs=0.1)
    assert side.stretch.text() == "width stretched by 2"


def test_the_groups_screen_names_a_squeeze_and_undoes_it(window, squeezed, click, dialog_gives):
    window.session.workspace.cases.create("C-1")
    window.session.workspace.groups.add("C-1", squeezed)
    window.session.open_case("C-1")
    window.tabs.setCurrentWidget(screen := window.groups)
    window.settle()
    assert "1 squeezed or stretched" in screen.flaws.text()
    assert screen.pane.browser.grid.tile(0).flaw == "squeezed or stretched"
    click(screen.unsqueeze)
    assert answer(window, 2) == 1.9 and not screen.flaws.isVisible()
    assert screen.pane.browser.current.file.stretch == 2

    dialog_gives(squeezed)
    click(screen.add_squeezed)
    assert answer(window, 1) == 2 and screen.flaws.isVisible()


@pytest.mark.parametrize("is_older", [False, True])
def test_the_gallery_names_the_selected_subjects_flaw(workspace, open_window, tmp_path, is_older):
    Image.open(FACES / "gallery/D-016.jpg").filter(ImageFilter.GaussianBlur(6)).save(
        blurred := tmp_path / "blurred.png"
    )
    workspace.enroll(blurred, FACES / "gallery/D-002.jpg")
    if is_older:
        workspace.gallery.database.rows("UPDATE photos SET flaws = NULL")
    window = open_window(workspace)
    window.tabs.setCurrentWidget(screen := window.gallery)
    window.settle()
    assert screen.flaws.isVisible() and screen.flaws.text().startswith("blurred.png: ")
    assert "blurred or enlarged" in screen.flaws.text()
    screen.grid.go_to(1)
    window.settle()
    assert not screen.flaws.isVisible()


def test_a_poor_probe_is_called_so_wherever_its_score_is_shown(window, tmp_path):
    faint = Image.open(FACES / "gallery/D-016.jpg").point(lambda level: 100 + level // 13)
    faint.save(tmp_path / "faint.png")
    window.session.open_probe(tmp_path / "faint.png", Tags("male"))
    window.settle()
    # The demo's faces are so alike that nobody really stands out.
    window.session.result = replace(window.session.result, standing_out=1)
    window.session.result_changed.emit()
    assert window.search.verdict.text() == "The top candidate stands out, but the probe is poor"
    window.search.compare.click()
    window.settle()
    assert window.compare.warning.text().startswith("The first photo is too poor to rely on: very")
    window.session.workspace.cases.create("14")
    window.session.open_case("14")
    window.session.search()
    window.settle()
    assert "too poor to rely on" in window.compare.workbench.figures.text()
