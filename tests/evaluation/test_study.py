import numpy as np
import pytest

from facetool import Workspace
from facetool.errors import CancelledError, FacetoolError
from facetool.evaluation import checks
from facetool.evaluation.figures import Chart, Pictures
from facetool.evaluation.options import StudyOptions
from facetool.job import Job
from facetool.shipped import MODELS


def test_a_manifests_figures_are_the_protocols(command, demo_rows, write_table, protocol, tmp_path):
    rows = demo_rows[:120]
    rows[4]["path"] = "missing.jpg"
    manifest = write_table(rows)
    code, out, err = command("evaluate", manifest, "--far", 1e-3, "--out", tmp_path / "o", "--json")
    assert code == 0
    assert "missing.jpg" in err
    names = {matcher["name"] for matcher in out["matchers"]}
    assert names == {"4sf", "4sf/female", "4sf/male", "auto", "lbp", "gabor"}

    command("matrix", manifest, "--out", tmp_path / "scores.npy")
    expected = protocol["figures"](manifest, np.load(tmp_path / "scores.npy"))
    auto = {r["cohort"]: r for r in out["cohorts"] + out["overall"] if r["matcher"] == "auto"}
    found = {key: auto["everyone"][key] for key in ("failed_to_enrol", "rank1")}
    found["tar@1e-3"] = auto["everyone"]["tar"]
    for cohort in ("female", "male"):
        found[f"{cohort}.tar@1e-3"] = auto[cohort]["tar"]
        found[f"{cohort}.fmr@shared"] = auto[cohort]["fmr"]
    assert found == pytest.approx({key: expected[key] for key in found}, abs=1e-5)


def test_a_kept_split_is_used_and_then_refuses_its_own_subjects(
    command, demo_rows, write_table, tmp_path
):
    rows = [{"path": row["path"], "subject": row["subject"]} for row in demo_rows[:180]]
    rows = [row for number, row in enumerate(rows) if number % 3]
    manifest, out_option = write_table(rows), ("--out", tmp_path / "out")
    study = ("--split", "--keep", "--matcher", "4sf", "--json")
    code, out, _ = command("evaluate", manifest, *study, *out_option)
    assert (code, out["kept"]) == (0, ["4sf"])
    assert out["training_subjects"]["everyone"] == out["overall"][0]["subjects"] == 30
    with Workspace(tmp_path / "workspace") as workspace:
        assert workspace.models.matchers("4sf")[0].version == out["matchers"][0]["version"]

    code, _, err = command("evaluate", manifest, *out_option)
    assert code == 1
    assert "30 of its subject IDs" in err
    assert "--split" in err

    renamed = write_table([row | {"subject": f"new {row['subject']}"} for row in rows])
    code, _, err = command("evaluate", renamed, *out_option)
    assert code == 1
    assert "60 of its photos" in err


def test_the_shipped_matchers_refuse_their_training_set(command, shared, tmp_path):
    code, _, err = command("evaluate", shared / "data/lfw/train.csv", "--out", tmp_path / "out")
    assert code == 1
    assert "4sf was trained on" in err
    assert not (tmp_path / "out").exists()


def test_no_mean_face_is_of_fewer_than_ten_people(demo_rows, write_table, tmp_path):
    rows = [
        {"path": row["path"], "subject": row["subject"], "gender": "F" if number < 27 else "M"}
        for number, row in enumerate(demo_rows[:57])
    ]
    with Workspace(tmp_path / "workspace") as workspace:
        result = workspace.evaluate(write_table(rows), StudyOptions(matchers=["4sf/male"]))
    items = [item for section in result.sections for item in section.items]
    (means,) = (item for item in items if isinstance(item, Pictures))
    assert [label for label, _ in means.items] == ["everyone (19 people)", "male (10 people)"]
    assert [row["label"] for row in result.to_dict()["cohorts"]] == ["F", "M"]
    lines = [series for item in items if isinstance(item, Chart) for series in item.series]
    assert lines
    assert all(np.isfinite([series.x, series.y]).all() for series in lines)


def test_cancelling(demo_rows, write_table, tmp_path):
    job = Job(lambda stage, *_: job.cancel() if stage.startswith("Measuring") else None)
    with Workspace(tmp_path / "workspace") as workspace, pytest.raises(CancelledError):
        workspace.evaluate(write_table(demo_rows[:9]), StudyOptions(), job)


@pytest.mark.parametrize(
    ("change", "message"),
    [
        (lambda rows: rows[::3], "no subject has two photos"),
        (lambda rows: rows[:3], "two people"),
        (lambda rows: [row | {"path": "gone.jpg"} for row in rows], "gone.jpg"),
        (lambda rows: [*rows, rows[0] | {"age": "old"}], "line 11"),
        (lambda rows: [*rows, rows[0] | {"subject": ""}], "has no subject"),
        (lambda rows: rows * (checks.MAX_TEST_PHOTOS // 8), "at most"),
    ],
)
def test_unfit_manifests(command, demo_rows, write_table, tmp_path, change, message):
    code, _, err = command("evaluate", write_table(change(demo_rows[:9])), "--out", tmp_path / "o")
    assert code == 1
    assert message in err


def test_a_kept_split_never_brings_back_someone_expunged_meanwhile(
    workspace, demo_rows, write_table
):
    rows = [{"path": row["path"], "subject": row["subject"]} for row in demo_rows[:180]]
    workspace.enroll(write_table(rows[:1], "one.csv"))

    def expunge_late(stage, *_):
        if stage == "Saving matchers":
            workspace.expunge(rows[0]["subject"])

    manifest = write_table([row for number, row in enumerate(rows) if number % 3])
    options = StudyOptions(matchers=["4sf"], split=True, keep=True)
    with pytest.raises(FacetoolError, match="expunged meanwhile"):
        workspace.evaluate(manifest, options, Job(expunge_late))
    assert (
        workspace.models.sets.folder_of(workspace.models.pipeline("4sf").extractor)
        == MODELS / "4sf"
    )
