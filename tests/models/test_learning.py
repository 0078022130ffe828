"""Matchers that are learned from a gallery of one photo a person."""

import shutil

import numpy as np
import pytest
from PIL import Image

from facetool import Tags, Workspace
from facetool.errors import CancelledError
from facetool.job import Job
from facetool.matching.scorer import FoldedScorer
from facetool.models.cards import card_lines, summary_row
from tests.faces import FACES

SUBJECTS = 100


@pytest.fixture(scope="module")
def still(tmp_path_factory):
    """D-016's probe with about 14 pixels between the eyes, and the same enlarged four times."""
    folder, photo = tmp_path_factory.mktemp("stills"), Image.open(FACES / "probes/D-016.jpg")
    with Workspace(folder / "workspace") as workspace:
        shrink = 14 / workspace.open_probe(FACES / "probes/D-016.jpg").face.eye_distance
    small = photo.resize([round(side * shrink) for side in photo.size], Image.Resampling.BOX)
    small.save(folder / "small.png")
    small.resize([side * 4 for side in small.size]).save(folder / "enlarged.png")
    return folder / "small.png"


@pytest.fixture(scope="module")
def taught_folder(tmp_path_factory, dlib_folder, demo_rows, still):
    folder = tmp_path_factory.mktemp("taught")
    rows = [f"{FACES / it['path']},{it['subject']},{it['gender']}" for it in demo_rows("gallery")]
    (folder / "gallery.csv").write_text("\n".join(["path,subject,gender", *rows[:SUBJECTS]]))
    with Workspace(folder / "workspace") as workspace:
        workspace.models.add(dlib_folder)
        workspace.enroll(folder / "gallery.csv")
        workspace.search(FACES / "probes/D-016.jpg", Tags("male"))
        workspace.search(still)
    return workspace.folder


@pytest.fixture
def taught(taught_folder, tmp_path):
    with Workspace(shutil.copytree(taught_folder, tmp_path / "workspace")) as workspace:
        yield workspace


def test_a_tag_chooses_a_learned_matcher_that_the_search_cites(taught, photos):
    result = taught.search(photos["probe"], Tags("male"), matcher="dlib/male")
    assert (result.matcher.name, result.candidates[0].subject) == ("dlib/male", "D-016")
    assert result.gallery_subjects == SUBJECTS
    assert result.matcher.version == taught.models.select("dlib/male", Tags()).matcher.version
    card = dict(card_lines(result.matcher))
    assert "subjects of this gallery" in card["Trained on"] and "Held out, male" in card
    assert {"dlib", "dlib/male", "dlib/female"} <= taught.rank_changes(result).ranks.keys()


@pytest.mark.parametrize("name", ["dlib/male", "dlib/14px"])
def test_a_stored_matcher_puts_strangers_on_the_standard_scale(taught, photos, still, name):
    probe = still if name.endswith("px") else photos["probe"]
    found = taught.search(probe, matcher=name, top=SUBJECTS)
    scores = [it.score for it in found.candidates if found.matcher.cohort.fits(it.photo.tags)]
    assert abs(np.median(scores)) < 1.5
    # A distance has a long tail of unlike faces, so the spread is taken on the side that matters.
    assert 0.5 < np.percentile(scores, 84) - np.median(scores) < 2


def test_a_cosine_survives_saving_in_a_family_of_distances():
    luck, step = np.random.default_rng(0), np.full(8, 0.01, np.float32)
    templates = luck.integers(-127, 128, (5, 8), np.int8)
    loaded = FoldedScorer.from_arrays("euclidean", step, FoldedScorer("cosine", step).to_arrays())
    units = templates / np.linalg.norm(templates.astype(float), axis=1, keepdims=True)
    found = loaded.scores(templates, templates, loaded.terms(templates))
    assert found == pytest.approx(units @ units.T, abs=1e-3)


def test_a_small_face_gets_its_matcher_and_auto_says_why(taught, still):
    result = taught.search(still, matcher="4sf/auto")
    assert result.matcher.name == "4sf/14px"
    assert "pixels between the eyes, so 4sf/14px is used" in result.reason
    assert {"4sf", "4sf/14px"} <= taught.rank_changes(result).ranks.keys()


def test_auto_passes_over_a_matcher_that_validated_worse(taught, still):
    """On these few composite faces, dlib's own distance does better."""
    assert taught.models.select("dlib/14px", Tags()).matcher.card.is_harmful
    result = taught.search(still)
    assert (result.matcher.name, result.candidates[0].subject) == ("dlib", "D-016")
    assert "dlib/14px, validated worse" in result.reason


def test_an_enlarged_still_is_still_small(workspace, still):
    probe = workspace.open_probe(still.with_name("enlarged.png"))
    assert probe.face.eye_distance > 45
    assert probe.capture.condition.name in ("10px", "14px", "20px")
    assert "enlarged" in probe.capture.evidence


def test_it_learns_again_only_when_the_gallery_has_grown(taught, manifest_of, demo_rows, photos):
    def version():
        return taught.search(photos["probe"], matcher="dlib/male").matcher.version

    first = version()
    taught.enroll(manifest_of(demo_rows("gallery")[SUBJECTS : SUBJECTS + 10]))
    assert version() == first
    taught.enroll(manifest_of(demo_rows("gallery")[SUBJECTS : SUBJECTS + 30]))
    assert version() != first


def test_cancelled_learning_leaves_nothing_behind(taught, still):
    def stop_at_learning(stage, *_):
        if stage.startswith("Learning"):
            job.cancel()

    before, job = [it.version for it in taught.models.all_matchers()], Job(stop_at_learning)
    with pytest.raises(CancelledError):
        taught.search(still, matcher="dlib/10px", job=job)
    assert [it.version for it in taught.models.all_matchers()] == before


def test_an_expunged_face_leaves_every_learned_matcher(taught, still):
    def sizes():
        learned = [it for it in taught.models.all_matchers() if it.card.is_from_gallery]
        return np.array([len(it.scorer.reference) for it in learned])

    before = sizes()
    held = taught.models.select("dlib/14px", Tags()).matcher.scorer.imitations
    taught.expunge(taught.gallery.first_photos([min(held)], 1)[0].subject)
    assert len(before) >= 3 and (before - sizes() == 1).all()
    assert taught.search(still).candidates[0].subject == "D-016"
    assert taught.check().is_sound


def test_training_takes_a_gallery_of_one_photo_a_person(taught):
    taught.models.reset("dlib")
    assert {it.name for it in taught.train().matchers} == {"dlib", "dlib/female", "dlib/male"}


def test_every_familys_card_shows_its_accuracy_on_the_gallery(taught):
    assert taught.measure_families() and not taught.measure_families()
    found = {}
    for family in taught.models.families():
        matcher = taught.models.select(family, Tags()).matcher
        assert "subjects of this gallery" in dict(card_lines(matcher))["Estimated on"]
        assert "false accepts" in summary_row(matcher)[3]
        found[family] = matcher.card.on_gallery
    assert found["dlib"].good.tar > found["dlib"].poor.tar
    assert found["4sf"].poor.tar > found["lbp"].poor.tar


def test_a_fused_score_is_the_mean_of_its_parts(taught, mobilefacenet_folder, photos):
    taught.models.add(mobilefacenet_folder)
    fused, *parts = (
        taught.search(photos["probe"], matcher=name, top=SUBJECTS)
        for name in ("mobilefacenet+dlib", "mobilefacenet", "dlib")
    )
    one, other = ({it.subject: it.score for it in part.candidates} for part in parts)
    means = [(one[it.subject] + other[it.subject]) / 2 for it in fused.candidates]
    assert [it.score for it in fused.candidates] == pytest.approx(means, abs=2e-3)
    assert fused.matcher.card.parts == {it.matcher.name: it.matcher.version for it in parts}
    assert "4sf" not in taught.search(photos["probe"]).matcher.name
