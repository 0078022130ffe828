import pytest

from facetool import Tags, Workspace
from facetool.audit.events.opinion import Opinion
from tests.faces import FACES


@pytest.fixture
def as_examiner(enrolled):
    """The enrolled workspace, opened under an examiner's name."""
    opened = []

    def open_as(name):
        opened.append(Workspace(enrolled.folder, examiner=name))
        return opened[-1]

    yield open_as
    for workspace in opened:
        workspace.close()


@pytest.fixture
def first(as_examiner):
    return as_examiner("First examiner")


@pytest.fixture
def second(as_examiner):
    return as_examiner("Second examiner")


@pytest.fixture
def start_case():
    """Opens a case, and searches it for five candidates with a probe of D-016."""

    def start(workspace, name="C-1", blind=False):
        workspace.cases.create(name, blind=blind)
        probe = workspace.open_probe(FACES / "probes/D-016.jpg")
        return workspace.cases.search(name, probe, Tags("male"), top=5)

    return start


@pytest.fixture
def decide_all():
    def decide(workspace, name="C-1", conclusion=-1, note=""):
        workspace.cases.note_features(name, 1, "Broad smile")
        for candidate in workspace.cases.get(name).probes[0].candidates:
            workspace.cases.save_draft(name, candidate.key, Opinion(conclusion, note=note))
        return workspace.cases.commit(name)

    return decide
