from pathlib import Path

import pytest

from tests.groups.media import PEOPLE, write_photos, write_squeezed


@pytest.fixture
def folder(tmp_path):
    return write_photos(tmp_path / "collection", "a1", "a2", "a3", "ab4", "b1", "b2", "d1")


def clusters(result):
    return [(Path(face["path"]).stem, face["cluster"]) for face in result.json["faces"]]


def test_cluster_needs_no_case_and_keeps_nothing(cli, folder, tmp_path):
    result = cli("cluster", folder, "--json", "--workspace", tmp_path / "fresh")
    assert (result.code, result.json["failed"]) == (0, [])
    assert clusters(result) == [
        ("a1", 1), ("a2", 1), ("a3", 1), ("ab4", 1), ("ab4", 2), ("b1", 2), ("b2", 2), ("d1", None),
    ]  # fmt: skip
    assert b"ab4." not in b"".join(it.read_bytes() for it in (tmp_path / "fresh").glob("*.db*"))
    text = cli("cluster", folder, "--face", "1", "--workspace", tmp_path / "fresh").out
    assert "7 faces: 2 groups, and 1 ungrouped." in text and "never an identification" in text


@pytest.mark.parametrize("header, subject", [("path", ""), ("path,subject", ",same")])
def test_a_manifests_subjects_are_ignored_and_a_bad_row_exits_1(cli, folder, header, subject):
    rows = [f"{name}.jpg{subject}" for name in ("b1", "a1", "gone", "a2")]
    (folder / "m.csv").write_text("\n".join([header, *rows]))
    result = cli("cluster", folder / "m.csv", "--json")
    assert clusters(result) == [("b1", None), ("a1", 1), ("a2", 1)]
    assert result.code == 1 and "gone.jpg: no such file" in result.err


def test_wrong_usage_and_refusals(cli, folder, photos):
    assert cli("cluster").code == cli("cluster", folder, "--face", "best").code == 2
    nothing = cli("cluster", photos["blank"], "--json")
    assert (nothing.code, nothing.json["faces"]) == (1, [])
    missing = cli("cluster", folder, "--case", "None such")
    assert missing.code == 1 and "no case named" in missing.err


def test_a_case_from_collection_to_search(run_enrolled, folder):
    run = run_enrolled
    run("case", "new", "C")
    added = run("cluster", folder, "--case", "C", "--json")
    stray = next(it["face"] for it in added.json["faces"] if it["cluster"] is None)
    assert "Moved 1 face" in run("groups", "move", "C", stray, "--to", "1").out
    found = run("groups", "tag", "C", "1", "--gender", "male", "--json").json
    assert [(it["kind"], it["faces"]) for it in found["suggestions"]] == [("split", [stray])]
    assert "Made group 3" in run("groups", "split", "C", stray).out
    assert "in sight at once" in run("groups", "merge", "C", "1", "2").err
    assert "Undid: Merged group 2" in run("groups", "undo", "C").out
    run("groups", "confirm", "C", "2")
    assert "confirmed" in run("groups", "show", "C").out
    assert "d1.jpg" in run("groups", "show", "C", "--group", "3").out
    assert run("groups", "together", "C", "--json").json["together"] == [
        {"one": 1, "other": 2, "files": 1}
    ]
    searched = run("groups", "search", "C", "1", "--json").json
    assert (searched["candidates"][0]["subject"], searched["pooled_faces"]) == (PEOPLE["a"], 4)
    assert run("groups", "probe", "C", stray).out == "Probe 2: d1.jpg\n"
    run("groups", "remove", "C", folder / "d1.jpg")
    assert "2 groups, and 0 ungrouped" in run("groups", "regroup", "C").out
    assert "Re-examined group 1 with 4sf/male" in run("groups", "history", "C").out
    assert run("groups", "confirm", "C", "1", "--json").json["group"] == 1
    assert "Confirmed" in run("groups", "history", "C", "--json").json["history"][-1]["step"]
    assert run("groups", "remove", "C", folder / "a1.jpg", "--json").json == {"removed": 1}
    assert run("groups", "regroup", "C", "--json").json["faces"]


def test_a_squeeze_is_undone_and_an_unlikely_stretch_is_wrong_usage(cli, tmp_path):
    paths, where = (
        write_squeezed(tmp_path / "collection", "a1", "a2"),
        ("--workspace", tmp_path / "w"),
    )
    found = cli("cluster", *paths, "--stretch", 2, "--json", *where)
    assert [(it["cluster"], it["stretch"]) for it in found.json["faces"]] == [(1, 2), (1, 2)]
    refused = cli("cluster", *paths, "--stretch", 0, *where)
    assert refused.code == 2 and "--stretch" in refused.err
