from tests.faces import FACES


def test_leads_and_duplicates_from_the_command_line(run_enrolled, booking):
    run = run_enrolled
    run("case", "new", "C-1")
    run("search", FACES / "train/T-004_1.jpg", "--case", "C-1", "--top", 3)
    new = booking("A", "train/T-004_1.jpg").path, booking("B", "gallery/D-007.jpg").path
    said = run("enroll", *new).out
    assert "subject A-80 stands out for probe 1 of case C-1" in said
    assert "D-007 and B-80 may be one person" in said
    assert "never an identification" in said

    lead = {"case": "C-1", "probe": 1, "subject": "A-80"}
    assert run("case", "leads", "--json").json["new_leads"] == [lead]
    run("case", "again", "C-1", "--probe", 1)
    assert "no new leads" in run("case", "leads").out

    (pair,) = run("gallery", "duplicates", "--json").json["duplicates"]
    assert (pair["subjects"], set(pair)) == (["D-007", "B-80"], {"subjects", "score"})
    run("gallery", "different", "D-007", "B-80")
    assert "No two records" in run("gallery", "duplicates").out
