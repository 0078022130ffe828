import pytest


@pytest.fixture
def run(cli, enrolled):
    return lambda *arguments: cli("--workspace", enrolled.folder, *arguments)


@pytest.mark.parametrize("exists", [False, True])
@pytest.mark.parametrize(
    "command", ["audit verify", "audit list", "audit key", "gallery check", "gallery backup"]
)
def test_a_folder_that_is_no_workspace_is_refused_and_left_alone(cli, tmp_path, command, exists):
    folder = tmp_path / "mistyped"
    if exists:
        folder.mkdir()
    before = list(tmp_path.rglob("*"))
    target = [tmp_path / "backup"] if "backup" in command else []
    result = cli("--workspace", folder, *command.split(), *target)
    assert result.code == 1 and "mistyped: this is not a workspace" in result.err
    assert list(tmp_path.rglob("*")) == before


def test_a_changed_tag_is_previewed_then_accepted_and_logged(run, manifest_of):
    manifest = manifest_of([{"path": "gallery/D-001.jpg", "subject": "D-001", "age": 31}])
    change = "tags from “female, black, age 24” to “female, black, age 31”"
    preview = run("enroll", manifest)
    assert preview.code == 1 and change in preview.err and "--accept-changes" in preview.err
    accepted = run("enroll", manifest, "--accept-changes", "--json")
    assert (accepted.code, accepted.json["updated"]) == (0, 1) and change in accepted.err
    assert change in run("audit", "list").out


def test_passages_are_listed_and_chosen_by_number(run, photos):
    run("case", "new", "C")
    run("search", photos["probe"], "--case", "C", "--top", 2)
    run("case", "note", "C", "See D-016, and subject d016")
    key = run("case", "show", "C", "--json").json["probes"][0]["candidates"][1]["key"]
    run("case", "decide", "C", key, "different")
    assert "1 draft in this case has not been committed" in run("case", "close", "C").err
    asked = run("gallery", "expunge", "D-016")
    assert asked.code == 1 and "nothing was removed" in asked.err
    (number,) = (it.split()[1][:-1] for it in asked.out.splitlines() if "See «D-016»" in it)
    assert "no passage 99" in run("gallery", "expunge", "D-016", "--yes", "--keep", 99).err
    done = run("gallery", "expunge", "D-016", "--yes", "--keep", number)
    assert "Remains: Case C keeps 1 passage" in done.out
    assert "See D-016, and subject [expunged]" in run("case", "show", "C").out


def test_an_import_prints_the_fingerprint_that_the_sender_sees(run, cli, tmp_path):
    run("case", "new", "C")
    fingerprint = run("audit", "key").out.strip()
    assert fingerprint in run("case", "export", "C", "--out", tmp_path / "c.ftcase").out
    lab = ("--workspace", tmp_path / "lab", "case")
    assert fingerprint in cli(*lab, "import", tmp_path / "c.ftcase").out
    assert fingerprint in cli(*lab, "show", "C").out
