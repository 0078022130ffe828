import pytest


@pytest.fixture
def run(cli, enrolled):
    return lambda *arguments, by="First examiner": cli(
        "--workspace", enrolled.folder, "--examiner", by, *arguments
    )


def test_a_blind_case_leaks_nothing_on_the_command_line(run, photos, tmp_path):
    probe = tmp_path / "still.jpg"
    probe.write_bytes(photos["probe"].read_bytes())
    run("case", "new", "C-1", "--blind")
    search = ("search", probe, "--case", "C-1", "--top", 5, "--matcher", "all")
    steps = [
        search,
        ("case", "features", "C-1", "Smiling"),
        (*search, "--json"),
        ("case", "again", "C-1"),
    ]
    steps += [
        ("case", "show", "C-1"),
        ("case", "show", "C-1", "--json"),
        ("audit", "list", "--json"),
    ]
    steps += [("case", "export", "C-1", "--out", tmp_path / name) for name in ("l.csv", "l.json")]
    results = [run(*step) for step in steps]
    assert [result.code for result in results] == [0] * len(steps)
    printed = "".join(it.out + it.err for it in results) + "".join(
        p.read_text() for p in tmp_path.glob("l.*")
    )
    assert not any(word in printed for word in ("D-0", "D-1", "1 in ", "stands out"))
    assert run("case", "export", "C-1", "--out", tmp_path / "all.ftcase").code == 1

    for candidate in run("case", "show", "C-1", "--json").json["probes"][0]["candidates"]:
        assert (
            run("case", "decide", "C-1", candidate["key"], "same", "--finding", "Nose=Similar").code
            == 0
        )
    assert run("case", "commit", "C-1").out == "Committed 5 decisions.\n"
    top = run("case", "show", "C-1", "--json").json["probes"][0]["candidates"][0]
    assert (top["subject"], top["decisions"][0]["checklist"]["nose"]["finding"]) == (
        "D-016",
        "similar",
    )
    assert "D-016" not in run("case", "show", "C-1", by="Second examiner").out
    assert run("report", "C-1", "--out", tmp_path / "r.pdf").code == 0


def test_expunge_lists_the_cases_and_needs_a_yes(run, photos):
    run("case", "new", "C-1")
    assert (
        run("search", photos["probe"], "--case", "C-1", "--json").json["candidates"][0]["subject"]
        == "D-016"
    )
    blocked = run("gallery", "expunge", "D-016", "--yes")
    assert (blocked.code, "Case C-1 (open) blocks" in blocked.out) == (1, True)
    run("case", "close", "C-1")
    assert run("gallery", "expunge", "D-016").code == 1
    assert run("gallery", "expunge", "D-016", "--yes").code == 0
    assert run("gallery", "list", "D-016", "--json").json == {"subjects": []}
    assert "[expunged]" in run("case", "show", "C-1").out


def test_audit_verify_exits_1_and_names_the_entry(run, enrolled):
    head = run("audit", "verify", "--json").json["head"]
    assert run("audit", "verify", "--head", head).code == 0
    enrolled.audit.database.rows("UPDATE audit SET at = '2001-01-01T00:00:00Z' WHERE number = 2")
    broken = run("audit", "verify")
    assert (broken.code, broken.err) == (1, "The audit log is broken. Entry 2 has been altered.\n")
