import numpy as np
import pytest

from facetool import FacetoolError, Tags, Workspace
from facetool.audit.events.opinion import Opinion
from facetool.models.training import TrainingOptions
from tests.faces import FACES

NAME = "Zebedee Ünique"


def traces(workspace, subject):
    """Byte strings that only this subject's presence explains."""
    photos = workspace.gallery.photos_of(subject)
    found = [subject.encode(), b"Zebedee"]
    for photo in photos:
        opened = workspace.open_gallery_photo(photo)
        found += [
            photo.sha256.encode(),
            opened.photo.data[2000:2100],
            workspace.gallery.thumbnail(photo.id)[900:1000],
        ]
        for family in set(workspace.models.families()) - {"gabor", "4sf-paper"}:
            template = workspace.models.pipeline(family).extractor.template(
                opened.photo.pixels, opened.face
            )
            found.append(template.tobytes()[-128:])
    return found


def holding(workspace, needles):
    files = {path: path.read_bytes() for path in workspace.folder.rglob("*") if path.is_file()}
    return {
        (path.name, n) for path, data in files.items() for n, it in enumerate(needles) if it in data
    }


def test_nothing_of_the_subject_stays_in_any_file_and_the_chain_verifies(
    first, start_case, decide_all, manifest_of, tmp_path
):
    first.enroll(manifest_of([{"path": "gallery/D-016.jpg", "subject": "D-016", "name": NAME}]))
    probe = tmp_path / "probe.jpg"
    probe.write_bytes((FACES / "probes/D-016.jpg").read_bytes())
    first.cases.create("C-1")
    first.cases.search("C-1", first.open_probe(probe), top=5)
    decide_all(first, conclusion=2, note=f"{NAME} has a scar")
    first.cases.add_note("C-1", f"Interview {NAME.upper()} (D-016)")
    first.search(probe, matcher="lbp")
    first.verify(probe, FACES / "gallery/D-016.jpg")
    before = {c.subject: c.score for c in first.search(probe, top=160).candidates}
    needles, head = traces(first, "D-016"), first.audit.head()
    assert {number for _, number in holding(first, needles)} == set(range(len(needles)))

    with pytest.raises(FacetoolError, match=r"Case C-1 \(open\) blocks"):
        first.expunge("D-016")
    first.cases.set_closed("C-1", True)
    first.cases.set_hold("C-1", True)
    with pytest.raises(FacetoolError, match="legal hold"):
        first.expunge("D-016")
    first.cases.set_hold("C-1", False)
    assert first.plan_expunge("D-016").describe()[1] == "Case C-1 (closed) will keep a marked gap."
    first.expunge("D-016")

    assert holding(first, needles) == set()
    assert first.verify_audit(head).problem is None
    case = first.cases.get("C-1")
    gap, kept = case.probes[0].candidates[:2]
    assert gap.is_expunged and gap.photos == [] and gap.decisions[0].opinion.conclusion == 2
    assert case.probes[0].listings(gap.key)[0][1].rank == 1
    assert case.notes[0].event.text == "Interview [expunged] ([expunged])"
    assert first.cases.view_candidate("C-1", kept.key).face
    del before["D-016"]
    after = first.search(probe, top=160)
    assert {c.subject: c.score for c in after.candidates} == pytest.approx(before)
    assert after.gallery_photos == 159
    first.refresh()
    assert first.enroll(FACES / "gallery/D-016.jpg").enrolled == 1


def test_a_frozen_reference_set_loses_the_subject(first, dlib_folder, photos):
    first.models.add(dlib_folder)
    before = first.search(photos["probe"]).matcher
    stored = {row.tobytes() for row in before.scorer.reference}
    subject, needles = next(
        (s, t) for s in (f"D-1{n:02}" for n in range(50)) if stored & set(t := traces(first, s))
    )
    first.expunge(subject)
    assert holding(first, needles) == set()
    after = first.search(photos["probe"]).matcher
    assert len(after.scorer.reference) == len(before.scorer.reference) - 1
    assert after.card.before_expunge == before.version


def test_a_trained_reference_centre_that_holds_the_subject_goes(workspace, manifest_of, demo_rows):
    workspace.enroll(manifest_of(demo_rows("train")[:90]))
    (before,) = workspace.train(options=TrainingOptions([])).matchers
    workspace.expunge("T-001")
    (after,) = workspace.models.matchers("4sf")
    assert len(after.scorer.reference) == len(before.scorer.reference) - 1
    np.testing.assert_array_equal(after.scorer.projection, before.scorer.projection)
    assert len(list((workspace.folder / "models/matchers").iterdir())) == 1
    assert workspace.train(options=TrainingOptions([])).matchers[0].card.subjects == 29


def test_a_group_photo_stays_for_the_other_person_in_it(workspace, manifest_of, photos):
    for number in (1, 2):
        workspace.enroll(
            manifest_of([{"path": photos["pair"], "subject": f"s{number}"}]), face=number
        )
    workspace.expunge("s1")
    assert workspace.open_gallery_photo(workspace.gallery.photos_of("s2")[0]).face
    with pytest.raises(FacetoolError, match="no subject 's1'"):
        workspace.expunge("s1")


def test_someone_who_only_waits_for_review_is_expunged_under_either_spelling(
    workspace, manifest_of, photos
):
    workspace.enroll(manifest_of([{"path": photos["pair"], "subject": "Zo\u00eb", "name": NAME}]))
    needles = [b"Zebedee", photos["pair"].read_bytes()[100:140]]
    assert len(holding(workspace, needles)) >= 2
    assert workspace.expunge("Zoe\u0308").describe()[1].endswith("wait for review: 1.")
    assert (workspace.gallery.waiting.count(), holding(workspace, needles)) == (0, set())


def test_an_expunged_probe_takes_what_described_it_and_spares_the_rest(
    first, manifest_of, tmp_path
):
    photo, cases = FACES / "probes/X-001.jpg", first.cases
    first.enroll(manifest_of([{"path": photo, "subject": "3", "name": "Mark Quixley"}]))
    cases.create("C-1")
    own = cases.search("C-1", first.open_probe(photo), Tags(race="samoan"), top=3).probe
    other = cases.search("C-1", first.open_probe(FACES / "probes/D-016.jpg"), top=3).probe
    cases.note_features("C-1", 1, "dragon tattoo")
    cases.save_draft("C-1", own.candidates[1].key, Opinion(0, note="no dragon here"))
    cases.save_draft("C-1", other.candidates[0].key, Opinion(2, note="mark 3: mole 3 mm below"))
    cases.commit("C-1")
    cases.save_draft("C-1", other.candidates[0].key, Opinion(note="Not Mark Quixley"))
    first.exports.archive("C-1", tmp_path / "before.ftcase")
    cases.set_closed("C-1", True)
    first.expunge("3")
    assert holding(first, [b"samoan", b"dragon", b"Quixley"]) == set()
    assert (
        cases.get("C-1").probes[1].candidates[0].decisions[0].opinion.note
        == "mark 3: mole 3 mm below"
    )
    assert first.exports.report("C-1", tmp_path / "report.pdf").exists()
    with Workspace(tmp_path / "lab") as lab:
        lab.exports.import_archive(first.exports.archive("C-1", tmp_path / "after.ftcase"))
        assert lab.cases.get("C-1").probes[0].photo is None
