import json
import shutil

import numpy as np
import pytest
from PIL import Image

from facetool import Job, Workspace
from facetool.audit.events.opinion import Opinion
from facetool.cases.screening import Screener
from facetool.cases.store import CaseStore
from facetool.enrolment.alerts import NewLead
from facetool.intake.record import Record
from tests.faces import FACES

WANTED, STRANGER = "train/T-004_1.jpg", "train/T-009_1.jpg"
LEAD = NewLead("C-1", 1, "N-1")


@pytest.fixture
def unsolved(enrolled):
    def search(name="C-1", blind=False, probe=FACES / WANTED):
        enrolled.cases.create(name, blind=blind)
        return enrolled.cases.search(name, probe, top=5)

    return search


def actions(workspace, since=0):
    return [it.action for it in workspace.read_log(1000) if it.number > since]


def test_a_new_lead_waits_until_its_probe_is_searched_again(enrolled, unsolved, booking):
    unsolved()
    assert enrolled.enroll(booking("N-0", STRANGER)).new_leads == []
    result = enrolled.enroll(booking("N-1", WANTED))
    assert result.to_dict()["new_leads"] == [{"case": "C-1", "probe": 1, "subject": "N-1"}]
    assert enrolled.enroll(booking("N-1", WANTED, 70)).new_leads == []
    assert enrolled.unsolved.new_leads() == [LEAD]
    assert actions(enrolled).count("screen") == 3
    assert actions(enrolled).count("raise-lead") == 1

    first = enrolled.cases.search_again("C-1", 1).result.candidates[0]
    assert (first.subject, first.stands_out) == ("N-1", True)
    assert enrolled.enroll(booking("N-2", "train/T-010_1.jpg")).new_leads == []
    assert enrolled.unsolved.new_leads() == []
    assert enrolled.check().findings == []


def test_only_searched_probes_of_open_cases_without_a_lead_are_screened(
    enrolled, unsolved, booking
):
    cases = enrolled.cases
    key = unsolved("Solved").probe.candidates[0].key
    cases.save_draft("Solved", key, Opinion(2, note="The same scar"))
    cases.commit("Solved")
    unsolved("Closed")
    cases.set_closed("Closed", True)
    cases.create("Pair")
    cases.examine("Pair", FACES / WANTED, FACES / STRANGER)
    count = enrolled.audit.count()
    assert enrolled.enroll(booking("N-1", WANTED)).new_leads == []
    assert actions(enrolled, count) == ["enrol"]

    cases.set_closed("Closed", False)
    assert enrolled.enroll(booking("N-0", STRANGER)).new_leads == [NewLead("Closed", 1, "N-1")]


def test_a_blind_case_names_nobody(enrolled, unsolved, booking, tmp_path):
    unsolved(blind=True)
    result = enrolled.enroll(booking("N-1", WANTED))
    assert result.new_leads == enrolled.unsolved.new_leads() == [NewLead("C-1", 1, None)]
    case = enrolled.cases.get("C-1")
    assert "raise-lead" not in [it.action for it in case.entries]
    (line,) = (it for it in enrolled.read_log(9) if it.action == "raise-lead")
    assert set(line.facts) == {"probe", "probe_number", "matcher_version"}
    assert "N-1" not in json.dumps([result.to_dict(), result.alerts(), case.to_dict(), line.text])
    assert enrolled.cases.search_again("C-1", 1).result is None


def test_naming_the_lead_of_another_case_with_that_photo_is_an_unblinding(
    enrolled, unsolved, booking
):
    unsolved("Open")
    unsolved(blind=True)
    enrolled.enroll(booking("N-1", WANTED))
    assert enrolled.cases.get("C-1").probes[0].unblindings[-1].event.cause == "raise-lead"


def test_a_probe_is_read_once(enrolled, unsolved, booking, monkeypatch):
    unsolved(probe=[FACES / WANTED, booking("still", WANTED, 60).path])
    enrolled.enroll(booking("N-0", STRANGER))
    enrolled.cases.add_note("C-1", "Still nobody")
    monkeypatch.delattr(CaseStore, "open_photo")
    assert enrolled.enroll(booking("N-1", WANTED)).new_leads == [LEAD]


def test_a_kill_before_the_screening_loses_no_lead(enrolled, unsolved, booking, monkeypatch):
    unsolved()
    with monkeypatch.context() as patch, pytest.raises(SystemExit):
        patch.setattr(Screener, "_screen", lambda *_: exit())
        enrolled.enroll(booking("N-1", WANTED))
    with Workspace(enrolled.folder) as again:
        assert again.unsolved.new_leads() == [LEAD]


def test_a_cancelled_screening_is_finished_by_enrolling_again(enrolled, unsolved, booking):
    unsolved()
    job = Job(lambda stage, *_: "unsolved" in stage and job.cancel())
    result = enrolled.enroll(record := booking("N-1", WANTED), job=job)
    assert (result.enrolled, result.cancelled, result.new_leads) == (1, True, [])
    assert enrolled.enroll(record).new_leads == [LEAD]


def test_the_review_queue_raises_leads(enrolled, unsolved, tmp_path):
    unsolved()
    pair = np.hstack([Image.open(FACES / it) for it in (WANTED, STRANGER)])
    Image.fromarray(pair).save(tmp_path / "pair.png")
    assert enrolled.enroll(Record(tmp_path / "pair.png", "N-1")).waiting == 1
    chosen = enrolled.open_probe(enrolled.review_queue.open(1), face=1)
    assert enrolled.review_queue.resolve(1, chosen).new_leads == [LEAD]


def test_an_unreadable_probe_fails_alone_and_is_tried_again(enrolled, unsolved, booking, tmp_path):
    lost = enrolled.gallery.originals / unsolved().probe.photo.original
    unsolved("C-2", probe=booking("probe", WANTED, 90).path)
    shutil.move(lost, tmp_path / "aside")
    result = enrolled.enroll(booking("N-1", WANTED))
    assert [it.path for it in result.flagged] == ["case C-1"]
    assert result.new_leads == [NewLead("C-2", 1, "N-1")]
    shutil.move(tmp_path / "aside", lost)
    assert enrolled.enroll(booking("N-0", STRANGER)).new_leads == [LEAD]


def test_a_damaged_template_is_found_and_never_used(enrolled, unsolved, booking):
    unsolved()
    enrolled.enroll(booking("N-0", STRANGER))
    database = enrolled.gallery.database
    database.rows("UPDATE unsolved_probes SET templates = zeroblob(length(templates))")
    assert ["unsolved" in it.problem for it in enrolled.check(repair=False).findings] == [True]
    assert enrolled.enroll(booking("N-1", WANTED)).new_leads == [LEAD]
    assert enrolled.check().findings == []


def test_an_expunge_reaches_the_lead_and_the_template(enrolled, unsolved, booking):
    unsolved()
    unsolved("Enrolled", probe=FACES / "gallery/D-001.jpg")
    enrolled.enroll(booking("N-1", WANTED))
    query = "SELECT templates FROM unsolved_probes JOIN cases ON id = case_id WHERE name = ?"
    template = enrolled.gallery.database.value(query, "Enrolled")
    enrolled.expunge("N-1")
    assert enrolled.unsolved.new_leads() == []

    for name in ("C-1", "Enrolled"):
        enrolled.cases.set_closed(name, True)
    enrolled.expunge("D-001")
    assert not any(template[:64] in it.read_bytes() for it in enrolled.folder.glob("*.db*"))
    enrolled.delete_case("C-1")
    assert not enrolled.gallery.database.rows("SELECT 1 FROM unsolved_probes")


def test_an_imported_lead_is_no_lead_in_another_gallery(enrolled, unsolved, booking, tmp_path):
    with Workspace(shutil.copytree(enrolled.folder, tmp_path / "other")) as other:
        unsolved()
        enrolled.enroll(booking("N-1", WANTED))
        other.exports.receive(enrolled.exports.archive("C-1", tmp_path / "c.ftcase"))
        other.enroll(booking("M-1", STRANGER))  # It has the number that N-1's photo has there.
        assert other.unsolved.new_leads() == []
        assert other.enroll(booking("M-2", WANTED)).new_leads == [NewLead("C-1", 1, "M-2")]


def test_screening_learns_nothing_that_the_probes_own_search_has(
    enrolled, unsolved, booking, tmp_path, monkeypatch
):
    with Image.open(FACES / WANTED) as image:
        image.reduce(5).save(small := tmp_path / "small.png")
    assert unsolved(probe=small).result.matcher.card.is_from_gallery
    monkeypatch.setattr("facetool.models.from_gallery.learn", None)
    assert enrolled.enroll(booking("N-0", STRANGER)).enrolled == 1
    assert actions(enrolled).count("screen") == 1
