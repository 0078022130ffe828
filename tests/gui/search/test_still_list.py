import pytest

from facetool.gui.widgets.face_picker import FaceDialog
from tests.groups.media import write_photos
from tests.gui.acting import drop


@pytest.fixture
def add(window, dialog_gives, click):
    def add_photo(path):
        dialog_gives(path)
        click(window.search.stills.add)
        window.settle()

    return add_photo


@pytest.fixture
def still(tmp_path):
    return write_photos(tmp_path / "stills", "a1") / "a1.jpg"


def test_adding_and_removing_a_photo_searches_again(searched, add, still, click, photos):
    stills, session = searched.search.stills, searched.session
    add(still)
    add(still)
    assert (len(session.result.photos), session.result.number, stills.list.count()) == (2, 2, 1)
    assert (
        stills.list.item(0).text() == f"a1.jpg\n{session.result.photos[1].share:.0%} of the score"
    )
    click(stills.remove)
    searched.settle()
    assert len(session.result.photos) == 1 and not stills.list.isVisible()
    add(still)
    drop(searched, photos["probe"])
    assert stills.list.count() == 0


def test_a_photo_of_two_people_waits_for_a_choice(window, add, photos, qtbot):
    drop(window, photos["probe"])
    add(photos["pair"])
    dialog = window.search.stills.findChild(FaceDialog)
    assert "pair.png" in dialog.windowTitle() and not window.session.setup.others
    dialog.picker.faces.activated.emit(1)
    dialog.use.click()
    qtbot.waitUntil(lambda: window.search.stills.list.count() == 1)
    (other,) = window.session.setup.others
    assert other.face is other.faces[1]


def test_a_cases_probe_reopens_with_its_stills(window, add, still, photos, click):
    session = window.session
    session.workspace.cases.create("C-1")
    session.open_case("C-1")
    drop(window, photos["probe"])
    add(still)
    click(window.search.go)
    window.settle()
    assert session.case_probe.searches[0].faces_text == "2 photos"
    drop(window, photos["pair"])
    session.reopen_case_probe()
    window.settle()
    assert window.search.stills.list.item(0).text() == "a1.jpg"
