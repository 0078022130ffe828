from facetool.gui.widgets.face_picker import FacePicker
from tests.cli.test_brought_files import write_pages
from tests.groups.media import PEOPLE, portrait


def test_a_page_is_chosen_from_a_list_under_the_probe(window, tmp_path, pick):
    path = write_pages(tmp_path / "scan.pdf", portrait("a"), portrait("b"))
    window.session.open_probe(path)
    window.settle()
    picker = window.search.findChild(FacePicker)
    assert picker.view.probe.face is None
    pick(picker.images, "Image 2")
    window.settle()
    found = window.session.workspace.search(picker.view.probe)
    assert found.candidates[0].photo.subject == PEOPLE["b"]
