"""Deleting a case leaves a logged gap, and nothing else of it."""

import pytest

from facetool import FacetoolError, Tags
from tests.faces import FACES

PROBE = FACES / "probes/D-016.jpg"


@pytest.fixture
def closed(first, start_case, decide_all):
    start_case(first)
    first.cases.describe("C-1", requester="Zyxwv unit")
    decide_all(first, note="Qwertz scar")
    first.groups.add("C-1", FACES / "train/T-001_1.jpg")
    first.cases.set_hold("C-1", True)
    first.cases.set_hold("C-1", False)
    first.cases.set_closed("C-1", True)
    return first


def stored_bytes(workspace):
    return [it.read_bytes() for it in workspace.folder.rglob("*") if it.is_file()]


def test_only_a_closed_case_without_a_hold_is_deleted(first, start_case):
    start_case(first)
    with pytest.raises(FacetoolError, match="is open"):
        first.delete_case("C-1")
    first.cases.set_closed("C-1", True)
    first.cases.set_hold("C-1", True)
    with pytest.raises(FacetoolError, match="legal hold"):
        first.delete_case("C-1")
    assert first.cases.get("C-1").probes


def test_its_text_and_photos_leave_the_disk_and_the_log_stays_sound(closed, tmp_path):
    archive = closed.exports.archive("C-1", tmp_path / "case.ftcase")
    head = closed.audit.head()
    assert PROBE.read_bytes() in stored_bytes(closed)
    count = closed.delete_case("c-1", "Retention period over")
    left = stored_bytes(closed)
    assert PROBE.read_bytes() not in left
    assert not any(word in it for it in left for word in (b"Zyxwv", b"Qwertz", b"T-001_1"))
    assert closed.cases.names() == [] and closed.verify_audit(head).problem is None
    assert closed.check().findings == []
    lines = closed.read_log(1000)
    assert sum(it.case == "C-1 (deleted)" for it in lines) == count + 1
    assert not any(it.problem for it in lines) and f"gap of {count} entries" in lines[-1].text
    with pytest.raises(FacetoolError, match="was deleted here"):
        closed.exports.receive(archive)
    closed.expunge("D-016")
    assert closed.cases.create("C-1").probes == [] and closed.verify_audit().problem is None


def test_its_searches_stay_in_the_probes_history(closed, tmp_path):
    closed.cases.create("C-2")
    closed.cases.search("C-2", PROBE, Tags("female"), top=2)
    before = closed.search_history(PROBE)
    closed.delete_case("C-1")
    assert closed.search_history(PROBE) == before and len(before) == 2
    assert closed.cases.open_probe(closed.cases.get("C-2").probes[0]).face
    closed.exports.archive("C-2", tmp_path / "case.ftcase")
    assert closed.search(PROBE).number == 3


def test_a_deletion_that_the_log_does_not_record_is_damage(closed):
    database = closed.audit.database
    of_cases = "SELECT number FROM audit WHERE case_id NOT NULL"
    database.rows(f"DELETE FROM audit_details WHERE number IN ({of_cases})")
    database.rows("UPDATE case_seals SET deletion = ?", closed.audit.count())
    assert "the log does not say so" in closed.verify_audit().problem
    assert closed.cases.summary("C-1").status == "damaged"
