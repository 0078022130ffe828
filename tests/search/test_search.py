import shutil

import numpy as np
import pytest

from facetool import FacetoolError, Job, Tags, Workspace
from tests.faces import FACES


def scores_of(result):
    return {candidate.subject: candidate.score for candidate in result.candidates}


def test_a_subject_appears_once_with_the_photo_that_matched(enrolled, manifest_of):
    enrolled.enroll(
        manifest_of([{"path": f"train/T-001_{n}.jpg", "subject": "T"} for n in (1, 2, 3)])
    )
    result = enrolled.search(FACES / "train/T-001_2.jpg", top=500)
    assert [c.rank for c in result.candidates] == list(range(1, 162))
    assert len(scores_of(result)) == 161
    assert result.histogram[0].sum() == result.gallery_photos == enrolled.gallery.counts()[1]
    assert result.candidates[0].photo.source.name == "T-001_2.jpg"


def test_tags_choose_the_matcher_and_never_filter_the_gallery(enrolled, photos):
    result = enrolled.search(photos["probe"], Tags("female", "black"), top=500)
    assert (result.matcher.name, len(result.candidates)) == ("4sf/female", 160)
    assert result.candidates[0].photo.tags.gender == "male"
    assert "There is no 4sf matcher for black" in result.reason


@pytest.mark.parametrize("matcher", ["auto", "4sf", "4SF/F", "4sf-paper", "lbp", "gabor"])
def test_search_verify_and_matrix_agree_for_every_matcher(workspace, manifest_of, photos, matcher):
    rows = [{"path": f"gallery/D-0{n}.jpg", "subject": n} for n in range(10, 22)]
    workspace.enroll(manifest_of(rows))
    found = workspace.search(photos["probe"], Tags("male"), matcher=matcher).candidates[0]
    assert found.subject == "16"
    pair = workspace.verify(
        photos["probe"], FACES / "gallery/D-016.jpg", Tags("male"), matcher=matcher
    )
    manifest = manifest_of([{"path": photos["probe"], "subject": "", "gender": "M"}, *rows])
    in_matrix = workspace.matrix(manifest, matcher=matcher).scores[0, 7]
    assert found.score == pytest.approx(pair.score, abs=1e-3) == pytest.approx(in_matrix, abs=1e-3)


def test_a_matrix_score_ignores_other_rows_and_the_subject_column(
    workspace, manifest_of, demo_rows, photos
):
    rows = demo_rows("gallery")[:8]
    whole = workspace.matrix(manifest_of(rows)).scores
    part = [rows[5] | {"subject": "same"}, {"path": photos["blank"], "subject": "same"}, rows[1]]
    result = workspace.matrix(manifest_of(part))
    assert result.scores.dtype == np.float32
    assert np.isnan(result.scores[1]).all() and np.isnan(result.scores[:, 1]).all()
    np.testing.assert_allclose(result.scores[::2, ::2], whole[np.ix_([5, 1], [5, 1])], atol=1e-4)


def test_enrolment_shifts_no_score_and_the_model_only_once_the_gallery_has_grown(enrolled, photos):
    before = enrolled.search(photos["probe"], top=999)
    enrolled.enroll(*FACES.glob("probes/X-*.jpg"))
    assert enrolled.search(photos["probe"]).rates_version == before.rates_version
    enrolled.enroll(*sorted(FACES.glob("train/*_2.jpg"))[:10])
    after = enrolled.search(photos["probe"], top=999)
    assert after.rates_version not in (None, before.rates_version)
    assert {s: scores_of(after)[s] for s in scores_of(before)} == pytest.approx(
        scores_of(before), abs=1e-5
    )


def test_frozen_rates_give_way_when_the_gallery_outgrows_them(workspace, shared):
    news = sorted((shared / "data/lfw/images").glob("*_01.jpg"))[:120]
    studio = shared / "data/london/images"
    strangers = sorted(studio.glob("*_smiling_front.jpg"))[50:]
    workspace.enroll(*news, face="central")
    workspace.search(strangers[0])
    workspace.enroll(*sorted(studio.glob("*_neutral_front.jpg"))[:50])
    assert sum(workspace.search(path).stands_out for path in strangers) <= 3


def test_two_people_in_one_photo_have_a_primary_search_each(enrolled, photos):
    assert [len(enrolled.search(photos["pair"], face=n).history) for n in (1, 2, 1)] == [1, 1, 2]


def test_rank_changes_are_of_the_gallery_that_was_searched(enrolled, photos):
    result = enrolled.search(photos["probe"], top=3)
    enrolled.enroll(
        FACES / "probes/X-001.jpg", shutil.copy(photos["probe"], enrolled.folder.parent / "new.jpg")
    )
    assert enrolled.rank_changes(result).ranks["4sf"]["D-016"] == 1


def test_no_candidate_stands_out_for_strangers(enrolled):
    results = [enrolled.search(path) for path in sorted(FACES.glob("probes/X-*.jpg"))]
    assert [result.verdict for result in results] == ["No candidate stands out"] * 6
    assert all(len(result.candidates) == 20 for result in results)
    assert enrolled.search(FACES / "gallery/D-016.jpg").stands_out


def test_every_search_is_recorded_with_whether_all_ranks_were_viewed(enrolled, photos):
    enrolled.search(photos["probe"], Tags("male"))
    second = enrolled.search(photos["probe"], matcher="4sf/female")
    assert "search 2 of this probe. The primary search used 4sf/male (male)" in second.history_text
    changes = enrolled.rank_changes(second)
    history = enrolled.search_history(photos["probe"])
    assert [(it.matcher, it.all_ranks_viewed) for it in history] == [
        ("4sf/male", False),
        ("4sf/female", True),
    ]
    for name, ranks in changes.ranks.items():
        alone = enrolled.search(photos["probe"], matcher=name, top=160).candidates
        assert ranks.items() <= {c.subject: c.rank for c in alone}.items()


def test_two_clicked_eyes_are_enough(enrolled, photos):
    eyes = enrolled.open_probe(photos["probe"]).face.eyes.round() + np.array([[2, -1], [-1, 2]])
    result = enrolled.search(enrolled.open_probe(photos["probe"], eyes=eyes[::-1]))
    assert result.candidates[0].subject == "D-016"
    assert result.to_dict()["probe"]["eyes"] == eyes.tolist()


def test_an_empty_gallery_and_an_unknown_matcher_are_refused(workspace, enrolled, photos, stored):
    with pytest.raises(FacetoolError, match="empty-workspace: the gallery is empty"):
        workspace.search(photos["probe"])
    before = stored(enrolled)
    with pytest.raises(FacetoolError, match=r"no matcher '4sf/black'\. There are: 4sf, 4sf/female"):
        enrolled.search(photos["probe"], matcher="4sf/black")
    assert stored(enrolled) == before


@pytest.mark.parametrize(("threshold", "waits"), [(3, False), (4, True)])
def test_a_large_enrolment_spares_the_first_search_its_wait(
    workspace, photos, monkeypatch, threshold, waits
):
    monkeypatch.setattr("facetool.search.preparation.PREPARE_FROM_FACES", threshold)
    workspace.enroll(*sorted((FACES / "gallery").iterdir())[:3])
    stages = []
    job = Job(lambda stage, *_: stages.append(stage))
    workspace.rank_changes(workspace.search(photos["probe"], job=job), job)
    assert any(stage.startswith("Preparing") for stage in stages) == waits


def test_an_expunge_by_another_process_leaves_the_next_searchs_counts(enrolled, photos):
    before = enrolled.search(photos["probe"])
    with Workspace(enrolled.folder) as other:
        other.expunge("D-016")
    after = enrolled.search(photos["probe"], top=999)
    assert "D-016" not in [candidate.subject for candidate in after.candidates]
    assert after.gallery_subjects == len(after.candidates) == before.gallery_subjects - 1
    assert after.histogram[0].sum() == after.gallery_photos == before.gallery_photos - 1
