import os
import subprocess
import sys

import numpy as np
import pytest
import typer
from PIL import Image

from facetool.cli.main import app
from tests.faces import FACES


def test_enroll_reports_counts_and_exits_1_for_a_failed_row(cli, tmp_path, photos):
    result = cli("--workspace", tmp_path, "enroll", photos["probe"], photos["blank"], "--json")
    assert (result.code, result.json["enrolled"], result.json["unchanged"]) == (1, 1, 0)
    assert result.json["failed"][0]["path"] == str(photos["blank"])
    again = cli("enroll", photos["probe"], "--workspace", tmp_path)
    assert (again.code, again.out.splitlines()[0]) == (0, "0 enrolled, 1 unchanged.")


def test_search_as_json_with_all_ranks(cli, enrolled, photos, monkeypatch):
    monkeypatch.setenv("FACETOOL_WORKSPACE", str(enrolled.folder))
    found = cli(
        "search", photos["probe"], "--gender", "M", "--matcher", "all", "--top", 3, "--json"
    ).json
    assert (found["matcher"], len(found["candidates"])) == ("4sf/male", 3)
    top = found["candidates"][0]
    assert (top["rank"], top["subject"], top["image"]) == (
        1,
        "D-016",
        str(FACES / "gallery/D-016.jpg"),
    )
    assert 0 < top["fmr"] < 0.05 and isinstance(top["fmr_is_bound"], bool)
    assert {name: ranks["D-016"] for name, ranks in found["ranks"].items()} == {
        "4sf": 1,
        "4sf/female": 1,
        "4sf/male": 1,
    }
    assert isinstance(found["stands_out"], bool) and "never an identification" in found["notice"]


def test_printed_results_carry_the_notice_and_keep_names_as_text(
    cli, tmp_path, manifest_of, photos
):
    rows = [{"path": "gallery/D-016.jpg", "subject": "[bold]x[/]", "name": "\x1b[2J\nRank 0"}]
    cli("--workspace", tmp_path / "w", "enroll", manifest_of(rows))
    searched = cli("--workspace", tmp_path / "w", "search", photos["probe"]).out
    verified = cli(
        "--workspace",
        tmp_path / "w",
        "verify",
        photos["probe"],
        photos["pair"],
        "--face",
        "central",
    ).out
    assert r"[bold]x[/] \x1b[2J\nRank 0" in searched
    for text in (searched, verified):
        assert (
            text.splitlines()[-1]
            == "A candidate is an investigative lead, never an identification."
        )
        assert "%" not in text


def test_a_face_is_chosen_by_number_or_by_its_eyes(cli, enrolled, photos):
    search = ("search", photos["pair"], "--workspace", enrolled.folder, "--json")
    refused = cli(*search)
    assert (refused.code, refused.out) == (1, "")
    assert "pair.png: 2 faces were found" in refused.err and "--face" in refused.err
    second = cli(*search, "--face", 2).json
    eyes = ",".join(map(str, np.ravel(second["probe"]["eyes"])))
    assert second["candidates"][0]["subject"] == "D-005"
    assert cli(*search, "--eyes", eyes).json["candidates"][0]["subject"] == "D-005"


def test_matrix_exits_0_with_nan_for_a_failure_and_overwrites_nothing_else(
    cli, manifest_of, photos, tmp_path
):
    manifest = manifest_of(
        [{"path": photos[name], "subject": name} for name in ("probe", "damaged")]
    )
    assert cli("matrix", manifest, "--out", tmp_path / "m.npy").code == 0
    assert np.isnan(np.load(tmp_path / "m.npy")).tolist() == [[False, True], [True, True]]
    assert cli("matrix", manifest, "--out", manifest).code == 1
    assert manifest.read_text().startswith("path")


def test_train_then_list_and_show(cli, manifest_of, demo_rows, tmp_path):
    rows = [{"path": row["path"], "subject": row["subject"]} for row in demo_rows("train")[:90]]
    here = ("--workspace", tmp_path / "w")
    assert cli(*here, "train", manifest_of(rows), "--json").json["matchers"] == ["4sf"]
    assert cli(*here, "models", "list", "--json").json["matchers"][0]["subjects"] == 30
    assert "Trained on: manifest.csv" in cli(*here, "models", "show", "4sf").out
    assert "4sf/female" in cli(*here, "models", "reset", "4sf").out


def test_models_are_added_and_removed(cli, dlib_folder, tmp_path):
    here = ("--workspace", tmp_path)
    assert "public domain" in cli(*here, "models", "add", dlib_folder).out
    assert "auto uses the dlib family" in cli(*here, "models", "list").out
    assert cli(*here, "models", "remove", "dlib").code == 0
    assert "auto uses the 4sf family" in cli(*here, "models", "list").out


@pytest.mark.parametrize(
    "arguments",
    [
        ("search",),
        ("search", "a.jpg", "--top", 0),
        ("search", "a.jpg", "--age", 400),
        ("search", "a.jpg", "--face", "best"),
        ("search", "a.jpg", "--eyes", "1,2,3"),
        ("search", "a.jpg", "--tag", "north"),
        ("nonsense",),
    ],
)
def test_wrong_usage_exits_2(cli, arguments):
    assert cli(*arguments).code == 2


def facetool(*arguments, **environment):
    hidden = ("DISPLAY", "WAYLAND_DISPLAY", "QT_QPA_PLATFORM")
    env = {name: value for name, value in os.environ.items() if name not in hidden} | environment
    command = [sys.executable, "-m", "facetool", *arguments]
    return subprocess.run(command, env=env, capture_output=True, text=True, timeout=300)


@pytest.mark.skipif(sys.platform != "linux", reason="only Linux can lack a display")
@pytest.mark.parametrize(
    "environment", [{}, {"QT_QPA_PLATFORM": "unloadable"}], ids=["no display", "no Qt"]
)
def test_where_no_window_can_open_the_demo_prints_its_search(environment, tmp_path):
    mine = tmp_path / "mine"
    demo = facetool("demo", FACETOOL_WORKSPACE=str(mine), **environment)
    assert demo.returncode == 0
    assert "no evidence of accuracy" in demo.stdout and "Rank under each matcher" in demo.stdout
    assert not mine.exists()
    window = facetool(**environment)
    assert window.returncode == 1 and "Traceback" not in window.stderr
    assert ("sudo apt-get install" if environment else "no display") in window.stderr


def test_a_gallery_of_several_pages_is_listed_whole(cli, enrolled, demo_rows, monkeypatch):
    monkeypatch.setattr("facetool.gallery.records._SUBJECTS_A_PAGE", 7)
    monkeypatch.setattr("facetool.cli.output._ROWS_MEASURED", 5)
    command = ("gallery", "list", "--workspace", enrolled.folder)
    everyone = [row["subject"] for row in demo_rows("gallery")]
    assert [it["subject"] for it in cli(*command, "--json").json["subjects"]] == everyone
    assert [line.split()[0] for line in cli(*command).out.splitlines()[1:]] == everyone


def test_every_command_has_json_and_a_workspace():
    def commands(group):
        for command in group.commands.values():
            yield from commands(command) if hasattr(command, "commands") else [command]

    for command in commands(typer.main.get_command(app)):
        names = {name for parameter in command.params for name in parameter.opts}
        assert {"--json", "--workspace"} <= names, command.name


def test_commands_that_change_something_print_json_alone(cli, enrolled, photos, tmp_path):
    def run(*arguments):
        result = cli(*arguments, "--workspace", enrolled.folder, "--json")
        assert result.code == 0, result.err
        return result.json

    assert run("case", "new", "C")["probes"] == []
    run("search", photos["probe"], "--case", "C", "--top", 1)
    (candidate,) = run("case", "features", "C", "Smiling")["candidates"]
    assert run("case", "decide", "C", candidate["key"], "same")["conclusion"] == 1
    assert run("case", "commit", "C") == {"committed": 1}
    assert run("case", "note", "C", "Seen")["note"] == "Seen"
    out = str(tmp_path / "lists.csv")
    assert run("case", "export", "C", "--out", out) == {"out": out}
    assert run("case", "close", "C") == {"name": "C", "status": "closed", "drafts": 0}
    assert run("gallery", "expunge", "D-016", "--yes")["subject"] == "D-016"
    assert run("models", "prefer", "lbp") == {"preferred": "lbp"}
    assert len(run("models", "reset", "4sf")["matchers"]) == 3


def test_verify_stretches_the_first_photo(cli, workspace, photos, tmp_path):
    whole = Image.open(photos["probe"])
    whole.resize((whole.width // 2, whole.height)).save(half := tmp_path / "half.png")
    verify = ("verify", half, photos["probe"], "--workspace", workspace.folder, "--stretch")
    probe, *others = cli(*verify, 2).out.splitlines()
    assert probe.endswith("width stretched by 2") and "stretched by" not in "".join(others)
    assert cli(*verify, 0).code == 2
