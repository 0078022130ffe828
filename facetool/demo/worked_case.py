"""The demo's case: a search and a 1:1 examination, each decided by two examiners."""

from dataclasses import replace

from facetool.audit.events.opinion import Mark, Observation, Opinion
from facetool.cases.case import CaseCandidate
from facetool.demo.tour import Example
from facetool.extraction.probe import Probe
from facetool.job import Job
from facetool.workspace.api import Workspace

CASE_NAME = "Worked example"
SEARCHED, EXAMINED = "Searched in the case", "Examined in the case"
EXAMINERS = ("First examiner", "Second examiner")
CASE_GUIDE = (
    "Two examiners have decided this case. See their Opinions in Compare, or write its Lead report."
)
_CANDIDATES = 5
_NOTE = (
    "The demo's example of a case. Probe 1 was compared with one named subject, and probe 2 was "
    "searched for. The scores are computed. No one examined the faces: each opinion follows "
    "from how they were made."
)
_SUPPORT = Opinion(
    2,
    dict.fromkeys(("eyebrows", "eyes", "nose", "chin/jawline"), Observation("similar")),
    note="The demo's example of a reason: the eyebrows, eyes, nose and jawline agree.",
)
_EXCLUSION = Opinion(
    -2,
    dict.fromkeys(("nose", "chin/jawline"), Observation("different")),
    note="The demo's example of a reason: the nose and the jawline differ.",
)
_MARKED_POINTS = {0: "Eye", 2: "Nose", 4: "Corner of the mouth"}


def work_case(workspace: Workspace, searched: Example, examined: Example, job: Job) -> None:
    """Take a case as far as its lead report, which is left for the user to write."""
    cases = workspace.cases
    workspace.audit.set_examiner(EXAMINERS[0])
    cases.create(CASE_NAME, reference="DEMO-1", requester="The demo", assignee=EXAMINERS[0])
    cases.add_note(CASE_NAME, _NOTE)
    pair = cases.examine(
        CASE_NAME, examined.path, None, examined.tags, subject=examined.mate, job=job
    )
    search = cases.search(CASE_NAME, searched.path, searched.tags, top=_CANDIDATES, job=job)
    for examiner in EXAMINERS:
        workspace.audit.set_examiner(examiner)
        for found, example in ((search, searched), (pair, examined)):
            for candidate in found.probe.candidates:
                seen = cases.view_candidate(CASE_NAME, candidate.key)
                is_mate = candidate.subject == example.mate
                opinion = _support(found.opened, candidate, seen) if is_mate else _EXCLUSION
                cases.save_draft(CASE_NAME, candidate.key, opinion)
        cases.commit(CASE_NAME)


def _support(probe: Probe, candidate: CaseCandidate, seen: Probe) -> Opinion:
    assert probe.face and seen.face
    here, there = probe.face.points.tolist(), seen.face.points.tolist()
    marks = tuple(
        Mark(tuple(here[point]), tuple(there[point]), candidate.photos[0].sha256, name)
        for point, name in _MARKED_POINTS.items()
    )
    return replace(_SUPPORT, marks=marks)
