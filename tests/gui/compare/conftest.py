import pytest

from facetool import Tags
from tests.faces import FACES


@pytest.fixture
def compare_in(window, qtbot):
    """Shows Compare with a case open, which is made and searched if it is asked to be."""

    def show(name="14", blind=None, search=False):
        cases = window.session.workspace.cases
        if blind is not None:
            cases.create(name, blind=blind)
        if search:
            cases.search(name, FACES / "probes/D-016.jpg", Tags(), top=5)
        window.session.open_case(name)
        window.tabs.setCurrentWidget(window.compare)
        window.activateWindow()
        qtbot.waitUntil(window.isActiveWindow)
        window.settle()
        return window.compare

    return show
