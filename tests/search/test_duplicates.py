import pytest

from facetool import FacetoolError
from facetool.intake.record import Record
from tests.faces import FACES


def pairs(found):
    return sorted(it.subjects for it in found)


def test_enrolment_flags_a_duplicate_and_the_list_keeps_it(enrolled, booking):
    assert enrolled.duplicates.find() == []
    result = enrolled.enroll(
        booking("N-1", "gallery/D-007.jpg"),
        booking("N-2", "train/T-001_1.jpg"),
        booking("N-3", "train/T-001_1.jpg", 90),
        booking("D-009", "gallery/D-009.jpg"),
        booking("N-4", "train/T-002_1.jpg"),
    )
    assert pairs(result.duplicates) == [("D-007", "N-1"), ("N-2", "N-3")]
    assert pairs(enrolled.enroll(booking("N-5", "gallery/D-007.jpg", 90)).duplicates) == [
        ("D-007", "N-5"),
        ("N-1", "N-5"),
    ]
    found = enrolled.duplicates.find()
    assert len(found) == 4
    assert [it.score for it in found] == sorted((it.score for it in found), reverse=True)
    verified = enrolled.verify(*(it.path for it in found[0].photos), matcher="4sf")
    assert found[0].score == pytest.approx(verified.score, abs=1e-3)
    assert [it.action for it in enrolled.read_log(99)].count("seek-duplicates") == 4


def test_people_who_were_told_apart_are_never_listed_again(enrolled, booking):
    enrolled.enroll(booking("N-1", "gallery/D-007.jpg"), booking("N-2", "gallery/D-008.jpg"))
    enrolled.duplicates.tell_apart("N-1", "D-007")
    assert "different people" in enrolled.read_log(1)[0].text
    assert enrolled.enroll(booking("N-1", "gallery/D-007.jpg", 90)).duplicates == []
    assert pairs(enrolled.duplicates.find()) == [("D-008", "N-2")]
    enrolled.expunge("N-2")
    assert enrolled.duplicates.find() == []


def test_a_decision_and_a_duplicate_follow_a_photo_through_a_merge(enrolled, booking):
    enrolled.enroll(booking("N-1", "gallery/D-007.jpg"))
    enrolled.duplicates.tell_apart("D-007", "N-1")
    enrolled.records.merge("D-001", "D-007")
    added = enrolled.enroll(booking("N-2", "gallery/D-007.jpg", 90))
    assert pairs(added.duplicates) == [("D-001", "N-2"), ("N-1", "N-2")]
    assert pairs(enrolled.duplicates.find()) == pairs(added.duplicates)


def test_poor_photos_are_duplicates_only_if_they_are_one_file(enrolled, booking):
    poor = [booking("N-1", "train/T-001_1.jpg", 4), booking("N-2", "train/T-001_1.jpg", 5)]
    assert enrolled.enroll(*poor).duplicates == []
    assert all("poor" in enrolled.gallery.photos_of(it.subject)[0].flaws.values() for it in poor)
    assert pairs(enrolled.enroll(Record(poor[0].path, "N-3")).duplicates) == [("N-1", "N-3")]


@pytest.mark.parametrize("subjects", [("D-001", "D-001"), ("D-001", "nobody"), ("\udcff", "")])
def test_telling_apart_needs_two_subjects(enrolled, stored, subjects):
    before = stored(enrolled)
    with pytest.raises(FacetoolError):
        enrolled.duplicates.tell_apart(*subjects)
    assert stored(enrolled) == before


def test_a_small_gallery_is_not_called_free_of_duplicates(workspace):
    assert workspace.enroll(FACES / "gallery/D-001.jpg").duplicates == []
    with pytest.raises(FacetoolError, match="takes 20 subjects"):
        workspace.duplicates.find()
