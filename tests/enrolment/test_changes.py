import pytest

from facetool import Tags

NAMES = ["Ann Lee", "Bo Chen", "Cy Diaz"]


@pytest.fixture
def manifest(manifest_of):
    def write(names, **more):
        rows = [
            {"path": f"gallery/D-00{n}.jpg", "subject": f"S{n}", "name": name, "gender": "F"} | more
            for n, name in enumerate(names, 1)
        ]
        return manifest_of(rows)

    return write


@pytest.fixture
def named(workspace, manifest):
    assert workspace.enroll(manifest(NAMES)).enrolled == 3
    return workspace


def names(workspace):
    return [it.photo.name for it in workspace.gallery.subjects()]


def test_a_slipped_column_changes_nothing_without_consent(named, manifest, stored):
    before = stored(named)
    result = named.enroll(manifest([*NAMES[1:], NAMES[0]]))
    assert (result.updated, result.held_back, len(result.failed)) == (0, 3, 3)
    assert result.changes[0].reason == "Subject S1: name from “Ann Lee” to “Bo Chen”"
    assert stored(named) == before


def test_consent_applies_what_was_previewed_and_logs_both_values(named, manifest, manifest_of):
    named.enroll(manifest_of([{"path": "probes/X-001.jpg", "subject": "S1"}]))
    preview = named.enroll(manifest(["Ann Leigh", *NAMES[1:]], race="black"))
    assert (preview.held_back, preview.updated) == (1, 2)  # A blank is filled in without asking.
    manifest(["Edited since", "And again", "And again"])
    assert named.enroll(*preview.previewed(), accept_changes=True).updated == 1
    assert names(named) == ["Ann Leigh", *NAMES[1:]]
    assert named.read_log(1)[0].text.endswith(
        "S1: name from “Ann Lee” to “Ann Leigh”; tags from “female” to “female, black”"
    )
    assert named.verify_audit().problem is None
    named.expunge("S1")
    assert b"Ann Le" not in (named.folder / "workspace.db").read_bytes()
    assert named.verify_audit().problem is None


@pytest.mark.parametrize("change", [{"gender": "M"}, {"photo_date": "2020-01-31"}, {"unit": "B"}])
def test_any_tag_or_date_on_record_needs_consent(workspace, manifest, change):
    on_record = {"photo_date": "2019-05-20", "unit": "A"}
    workspace.enroll(manifest(NAMES[:1], **on_record))
    assert workspace.enroll(manifest(NAMES[:1], **on_record | change)).held_back == 1
    assert workspace.gallery.photos_of("S1")[0].tags == Tags("F", other={"unit": "A"})


def test_a_name_in_other_letter_case_is_the_same_name(named, manifest, manifest_of):
    assert named.enroll(manifest([it.upper() for it in NAMES])).unchanged == 3
    another = {"path": "probes/X-001.jpg", "subject": "S1", "name": "ANN LEE"}
    assert named.enroll(manifest_of([another])).enrolled == 1 and names(named) == NAMES


def test_a_later_photo_can_name_a_subject_who_had_no_name(workspace, manifest_of):
    rows = [{"path": f"train/T-001_{n}.jpg", "subject": "S", "name": ""} for n in (1, 2, 3)]
    workspace.enroll(manifest_of(rows[:1]))
    workspace.enroll(manifest_of([rows[1], rows[2] | {"name": "Ann Lee"}]))
    assert names(workspace) == ["Ann Lee"] and workspace.verify_audit().problem is None


def test_a_waiting_photo_is_not_renamed_without_consent_either(workspace, manifest_of, photos):
    for name, accept in (("Ann Lee", False), ("Bo Chen", False), ("Cy Diaz", True)):
        row = {"path": photos["pair"], "subject": "S", "name": name}
        workspace.enroll(manifest_of([row]), accept_changes=accept)
        assert workspace.review_queue.entries()[0].record.name == name.replace("Bo Chen", "Ann Lee")
    assert "from “Ann Lee” to “Cy Diaz”" in workspace.read_log(1)[0].text
