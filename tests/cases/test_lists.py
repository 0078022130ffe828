import csv
import json

import pytest

from facetool import FacetoolError, Opinion


@pytest.fixture
def lists(tmp_path):
    def export(workspace):
        table = workspace.exports.candidate_lists("C-1", tmp_path / "l.csv")
        tree = workspace.exports.candidate_lists("C-1", tmp_path / "l.JSON")
        with table.open(encoding="utf-8-sig", newline="") as file:
            return list(csv.DictReader(file)), json.loads(tree.read_bytes())

    return export


def test_lists_hold_every_search_and_decision_and_no_formula(
    first, as_examiner, start_case, decide_all, manifest_of, lists
):
    first.enroll(manifest_of([{"path": "gallery/D-016.jpg", "subject": "D-016", "name": "=1+李"}]))
    found = start_case(first).result
    first.cases.search_again("C-1", 1)
    decide_all(as_examiner("@second"), conclusion=0)
    decide_all(first, conclusion=1)
    decide_all(first, conclusion=2)
    rows, tree = lists(first)
    expected = [(it.rank, it.subject, it.score, it.rate.value) for it in found.candidates]
    assert [
        (int(it["rank"]), it["subject"], float(it["score"]), float(it["fmr"])) for it in rows
    ] == expected * 2
    assert (rows[0]["name"], rows[0]["disputed"]) == ("'=1+李", "True")
    assert rows[0]["decisions"] == (
        "'@second: Inconclusive; First examiner: Strong support for the same person "
        "(no reason given)"
    )
    assert all("never an identification" in it["notice"] for it in (*rows, tree))
    top = tree["searches"][1]["candidates"][0]
    assert top["name"] == "=1+李" and tree["audit_head"] == first.audit.head()
    decisions = [(it["conclusion"], it["superseded"]) for it in top["decisions"]]
    assert decisions == [(0, False), (1, True), (2, False)]


def test_blind_lists_give_only_keys(first, second, start_case, decide_all, lists):
    start_case(first, blind=True)
    decide_all(first, note="the scar")
    (row,), tree = lists(second)
    assert row["key"] == "" and row["masked"] == "True" and tree["has_withheld_parts"]
    second.cases.note_features("C-1", 1, "Smile")
    rows, tree = lists(second)
    assert len(rows) == 5 and [it["key"] for it in rows] == sorted(it["key"] for it in rows)
    assert not any(it[key] for it in rows for key in ("subject", "rank", "score", "decisions"))
    assert not any(word in json.dumps(tree) for word in ("D-0", "D-1", "scar", "stands out"))


def test_an_empty_case_keeps_the_notice_and_other_kinds_are_refused(first, lists, tmp_path):
    first.cases.create("C-1")
    (row,), _ = lists(first)
    assert "lead" in row["notice"]
    with pytest.raises(FacetoolError, match=r"\.csv or \.json"):
        first.exports.candidate_lists("C-1", tmp_path / "l.xlsx")
    assert [it.action for it in first.cases.get("C-1").entries] == ["open-case", "export", "export"]


def test_rows_say_which_are_examinations_and_leads(first, start_case, photos, lists):
    start_case(first)
    key = first.cases.examine("C-1", photos["probe"], subject="D-016").probe.candidates[0].key
    first.cases.save_draft("C-1", key, Opinion(2, note="The ear"))
    first.cases.commit("C-1")
    rows, tree = lists(first)
    assert [(it["kind"], it["lead"], it["rank"]) for it in rows[-2:]] == [
        ("search", "False", "5"),
        ("examination", "True", ""),
    ]
    assert [it["kind"] for it in tree["searches"]] == ["search", "examination"]
