import json
import shutil

import numpy as np
import pytest

from facetool import FacetoolError, Job, Tags, Workspace
from facetool.errors import CancelledError
from facetool.models.training import TrainingOptions
from facetool.shipped import MODELS
from tests.faces import FACES


@pytest.fixture(scope="module")
def trained_folder(tmp_path_factory, demo_rows):
    """56 subjects in two regions, with too few of anything else."""
    folder = tmp_path_factory.mktemp("trained")
    lines = [
        f"{FACES / row['path']},{row['subject']},{'North' if n < 84 else 'south'},{'B' * (n < 9)}"
        for n, row in enumerate(demo_rows("train")[:168])
    ]
    (folder / "agency.csv").write_text("\n".join(["path,subject,region,race", *lines]))
    with Workspace(folder / "workspace") as workspace:
        workspace.enroll(folder / "agency.csv")
        return folder, workspace.train(folder / "agency.csv")


@pytest.fixture
def trained(trained_folder, tmp_path):
    with Workspace(shutil.copytree(trained_folder[0] / "workspace", tmp_path / "copy")) as opened:
        yield opened


def test_training_makes_a_matcher_for_each_large_cohort_and_says_why_not_others(
    trained_folder, trained, photos
):
    result = trained_folder[1]
    assert [m.name for m in result.matchers] == ["4sf", "4sf/region=north", "4sf/region=south"]
    assert "3 of the 25 subjects needed who have two or more photos" in result.skipped["black"]
    search = trained.search(photos["probe"], Tags(other={"Region": "NORTH"}))
    assert search.matcher.version == result.matchers[1].version
    assert search.matcher.card.subjects == 28


def test_the_same_seed_gives_the_same_matchers_from_the_manifest_or_the_gallery(
    trained_folder, trained
):
    versions = lambda training: [matcher.version for matcher in training.matchers]  # noqa: E731
    assert versions(trained.train(options=TrainingOptions(source="agency.csv"))) == versions(
        trained_folder[1]
    )
    reseeded = trained.train(options=TrainingOptions([], seed=1, source="agency.csv")).matchers[0]
    assert not np.array_equal(
        reseeded.scorer.projection, trained_folder[1].matchers[0].scorer.projection
    )


def test_the_papers_4sf_trains_and_searches(trained):
    options = TrainingOptions(["region=north"])
    assert len(trained.train(features="4sf-paper", options=options).matchers) == 2
    result = trained.search(FACES / "train/T-001_2.jpg", matcher="4sf-paper/region=north")
    assert result.candidates[0].subject == "T-001"


def test_reset_returns_to_the_shipped_matchers(trained):
    trained.models.reset("4sf")
    assert [m.name for m in trained.models.matchers("4sf")] == ["4sf", "4sf/female", "4sf/male"]


def test_too_little_data_or_a_cancellation_changes_nothing(trained, manifest_of, demo_rows, stored):
    before = stored(trained)
    # Listing a file twice does not make a second photo.
    with pytest.raises(FacetoolError, match=r"manifest\.csv: too little training data: 0 subjects"):
        trained.train(manifest_of(demo_rows("gallery")[:30] * 2))
    with pytest.raises(FacetoolError, match="untrained baselines"):
        trained.train(features="lbp")
    job = Job(lambda stage, *_: stage == "Training matchers" and job.cancel())
    with pytest.raises(CancelledError):
        trained.train(job=job)
    assert stored(trained) == before


def flip_a_byte(folder):
    data = bytearray((folder / "balanced.safetensors").read_bytes())
    data[5000] ^= 1
    (folder / "balanced.safetensors").write_bytes(data)


def edit_card(**changes):
    def edit(folder):
        path = folder / "balanced.card.json"
        path.write_text(json.dumps(json.loads(path.read_text()) | changes))

    return edit


@pytest.mark.parametrize(
    ("harm", "message"),
    [
        (flip_a_byte, r"balanced\.safetensors: the model is damaged"),
        (edit_card(subjects=9999), "the model is damaged"),
        (edit_card(format_version=2), r"balanced\.card\.json: .*newer facetool"),
        (lambda folder: (folder / "balanced.card.json").write_text("{"), "card is damaged"),
        (
            lambda folder: (folder / "cohort-region=south.safetensors").unlink(),
            "south.*no such file",
        ),
    ],
)
def test_a_damaged_or_newer_model_is_refused_by_name(trained, photos, stored, harm, message):
    harm(trained.models.sets.folder_of(trained.models.pipeline("4sf").extractor))
    before = stored(trained)
    with pytest.raises(FacetoolError, match=message):
        trained.search(photos["probe"])
    assert stored(trained) == before


def test_shipped_models_carry_their_cards_and_fit_the_size_limit(workspace):
    for matcher in [*workspace.models.matchers("4sf"), *workspace.models.matchers("4sf-paper")]:
        assert {
            "training_data",
            "credit",
            "subjects",
            "held_out",
            "format_version",
        } <= matcher.card.to_dict().keys()
    assert sum(path.stat().st_size for path in MODELS.parent.rglob("*.*")) <= 25_000_000
