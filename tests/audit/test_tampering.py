"""Each edit is made as someone with `sqlite3` and the source at hand could make it."""

import json
import re
import shutil
import sqlite3
from contextlib import closing

import pytest

from facetool import FacetoolError, Opinion, Tags, Workspace
from facetool.audit import chain
from facetool.audit.events.gallery import Expunged
from facetool.audit.figures import Openings
from tests.faces import FACES
from tests.formats.kept_files import KEPT

EDITS = {
    "conclusion": ("decide", '"conclusion": -1', '"conclusion": 2'),
    "score": ("search", '"score": ', '"score": 1'),
    "rank": ("search", '"rank": 2', '"rank": 7'),
    "subject": ("search", '"subject": "D-016"', '"subject": "D-017"'),
}


def sql(workspace, *statements):
    with closing(sqlite3.connect(workspace.folder / "workspace.db")) as connection, connection:
        for statement in statements:
            connection.execute(statement)


def edit(workspace, what):
    action, old, new = EDITS[what]
    sql(
        workspace,
        f"""UPDATE audit_details SET details = replace(details, '{old}', '{new}')
            WHERE number IN (SELECT number FROM audit WHERE action = '{action}')""",
    )


@pytest.fixture
def closed(first, start_case, decide_all):
    start_case(first)
    decide_all(first, note="Unlike subject D-150")
    first.cases.set_closed("C-1", True)
    return first


@pytest.mark.parametrize("what", ["conclusion", "score"])
def test_nothing_is_made_of_an_edited_case_and_no_expunge_hides_the_edit(
    closed, what, stored, tmp_path
):
    head = closed.audit.head()
    closed.cases.create("Other")
    edit(closed, what)
    before, exports = stored(closed), closed.exports
    for use in (
        lambda: closed.cases.get("C-1"),
        lambda: exports.report("C-1", tmp_path / "out.pdf"),
        lambda: exports.candidate_lists("C-1", tmp_path / "out.csv"),
        lambda: exports.archive("C-1", tmp_path / "out.ftcase"),
        lambda: closed.expunge("D-016"),
        lambda: closed.expunge("D-150"),  # Whom only a note mentions.
    ):
        with pytest.raises(FacetoolError, match=r"entry \d+ .* has had its details altered"):
            use()
    assert stored(closed) == before and not list(tmp_path.glob("out.*"))
    assert "details altered" in closed.verify_audit(head).problem
    assert [closed.cases.summary(it).status for it in closed.cases.names()] == ["open", "damaged"]


@pytest.mark.parametrize("what", EDITS)
def test_a_forged_removal_cannot_change_a_figure_or_whose_it_is(closed, what):
    """It appends a sound `expunge` entry that vouches for the edited details."""
    database, head = closed.audit.database, closed.audit.head()
    rows = chain.rows_where(database, "action = ?", EDITS[what][0])
    edit(closed, what)
    digests = {}
    for old in rows:
        (row,) = chain.rows_where(database, "number = ?", old.number)
        digests[row.uid] = chain.chain_hash(row.salt, row.probe, row.details)
        openings = Openings.derived(old.stored().parsed().event, old.salt).to_json()
        query = "UPDATE audit_details SET removal = ?, openings = ? WHERE number = ?"
        database.rows(query, closed.audit.count() + 1, openings, row.number)
    closed.audit.record(Expunged(photos=0, redacted=digests))
    assert "more changed by a removal" in closed.verify_audit(head).problem
    with pytest.raises(FacetoolError, match="more changed by a removal"):
        closed.cases.get("C-1")


def test_removals_in_turn_keep_the_seal_and_leave_no_salt_to_test_a_guess_with(closed):
    head = closed.audit.head()
    (before,) = chain.rows_where(closed.audit.database, "action = 'search'")
    salts = Openings.derived(before.stored().parsed().event, before.salt).salts
    for candidate in closed.cases.get("C-1").probes[0].candidates[:3]:
        closed.expunge(candidate.subject)
        assert closed.verify_audit(head).problem is None
    left = (closed.folder / "workspace.db").read_bytes()
    assert before.salt.encode() not in left
    kept = [salts[f"/candidates/{place}"].encode() in left for place in range(5)]
    assert kept == [False, False, False, True, True]


@pytest.mark.parametrize("later_work", [False, True])
@pytest.mark.parametrize(
    "statement",
    [
        "DELETE FROM audit WHERE action = 'hold'",
        "UPDATE audit SET case_id = NULL WHERE action = 'hold'",
        "UPDATE audit SET action = 'reveal' WHERE action = 'hold'",
    ],
)
def test_a_hold_cannot_be_taken_out_of_the_log(closed, statement, later_work):
    closed.cases.set_hold("C-1", True)
    if later_work:
        closed.cases.create("Other")
    sql(closed, statement)
    for use in (lambda: closed.expunge("D-016"), lambda: closed.cases.get("C-1")):
        with pytest.raises(FacetoolError, match="cannot be relied on"):
            use()
    assert closed.gallery.has_subject("D-016") and closed.verify_audit().problem


def test_reading_a_case_reads_no_entry_of_any_other(closed, monkeypatch):
    closed.expunge("D-016")
    for number in range(20):
        closed.cases.create(f"Other {number}")
    read, make = [], chain.Row._make
    monkeypatch.setattr(chain.Row, "_make", lambda row: read.append(make(row)) or read[-1])
    with Workspace(closed.folder) as again:
        case = again.cases.get("C-1")
    assert {it.action for it in read if it.case_id != case.id} == {"expunge"}


SWAP = (
    "UPDATE subjects SET label = 'x' WHERE label = 'D-016'",
    "UPDATE subjects SET label = 'D-016' WHERE label = 'D-017'",
    "UPDATE subjects SET label = 'D-017' WHERE label = 'x'",
)
OF_D016 = "WHERE subject = (SELECT id FROM subjects WHERE label = 'D-016')"


@pytest.mark.parametrize(
    "statements",
    [
        SWAP,
        ["UPDATE subjects SET name = 'Someone Else' WHERE label = 'D-016'"],
        [f"UPDATE photos SET tags = replace(tags, 'male', 'female') {OF_D016}"],
        [f"UPDATE photos SET sha256 = (SELECT sha256 FROM photos WHERE id = 1) {OF_D016}"],
        [f"UPDATE photos SET sealed_by = NULL {OF_D016}"],
        [f"UPDATE photos SET original = (SELECT original FROM photos WHERE id = 1) {OF_D016}"],
    ],
)
def test_a_gallery_record_is_tied_to_the_chain(enrolled, photos, statements):
    sql(enrolled, *statements)
    assert "record of gallery photo" in enrolled.verify_audit().problem
    assert "audit" in {it.part for it in enrolled.check(repair=False).findings if it.is_damage}
    for use in (lambda: enrolled.search(photos["probe"]), lambda: enrolled.expunge("D-016")):
        with pytest.raises(FacetoolError, match="not the one in the audit log"):
            use()


@pytest.mark.parametrize("change", ["tags = 'junk'", "face = '{}'", "flaws = '7'"])
def test_a_record_that_makes_no_sense_is_a_refusal(enrolled, photos, change):
    sql(enrolled, f"UPDATE photos SET {change} {OF_D016}")
    for use in (
        enrolled.gallery.subjects,
        lambda: enrolled.search(photos["probe"]),
        lambda: enrolled.expunge("D-016"),
    ):
        with pytest.raises(FacetoolError, match=r"gallery photo 16 .* cannot be relied on"):
            use()


def test_so_is_a_value_of_the_wrong_type(enrolled, photos):
    sql(enrolled, "UPDATE subjects SET name = x'41ff' WHERE id = 1")
    with pytest.raises(FacetoolError, match="gallery photo 1 is damaged"):
        enrolled.gallery.subjects()
    sql(enrolled, "UPDATE photos SET subject = 'x' WHERE id = 1", "UPDATE row_files SET stamp = ''")
    with pytest.raises(FacetoolError, match="photo's record is damaged"):
        enrolled.search(photos["probe"])


def test_so_is_such_a_draft(first, start_case):
    first.cases.save_draft("C-1", start_case(first).probe.candidates[0].key, Opinion(1))
    sql(first, "UPDATE drafts SET opinion = 'junk\\'")
    for use in (lambda: first.cases.get("C-1"), lambda: first.expunge("D-001")):
        with pytest.raises(FacetoolError, match="a draft is damaged"):
            use()


@pytest.mark.parametrize("details", ["'{}'", "substr(details, 1, 400) || '\\'"])
def test_a_search_refuses_a_history_that_was_edited(enrolled, photos, details):
    enrolled.search(photos["probe"])
    sql(enrolled, f"UPDATE audit_details SET details = {details} WHERE probe NOT NULL")
    with pytest.raises(FacetoolError, match="has had its details altered"):
        enrolled.search(photos["probe"])


@pytest.mark.parametrize(
    "statement",
    ["UPDATE audit_details SET probe = NULL", "DELETE FROM audit_details", "DELETE FROM audit"],
)
def test_a_probes_primary_search_cannot_be_hidden_from_its_case(
    first, start_case, photos, tmp_path, statement
):
    first.search(photos["probe"], Tags("female"))
    primary = first.audit.count()
    first.search(photos["probe"])
    start_case(first)
    first.exports.archive("C-1", tmp_path / "sound.ftcase")
    sql(first, f"{statement} WHERE number = {primary}")
    for export, name in ((first.exports.report, "out.pdf"), (first.exports.archive, "out.ftcase")):
        with pytest.raises(FacetoolError, match="lost an earlier search of probe 1"):
            export("C-1", tmp_path / name)
    assert not list(tmp_path.glob("out.*"))


def test_a_check_finds_that_the_signing_key_is_gone(enrolled):
    sql(enrolled, "DELETE FROM settings")
    assert ["signing key" in it.problem for it in enrolled.check().findings if it.is_damage] == [
        True
    ]


def test_enrolling_again_does_not_vouch_for_an_altered_record(enrolled, manifest_of):
    sql(enrolled, "UPDATE subjects SET name = 'Someone Else' WHERE label = 'D-016'")
    rows = [
        {"path": "gallery/D-016.jpg", "subject": "D-016", "age": 70},
        {"path": "probes/D-016.jpg", "subject": "D-016", "age": 70},
    ]
    result = enrolled.enroll(manifest_of(rows), accept_changes=True)
    assert len(result.failed) == 2 and enrolled.verify_audit().problem


def test_a_record_cannot_be_put_back_deleted_or_added(enrolled, manifest_of, tmp_path):
    ((tags, sealed_by, salt),) = enrolled.audit.database.rows(
        "SELECT tags, sealed_by, hex(salt) FROM photos WHERE id = 1"
    )
    row = {"path": "gallery/D-001.jpg", "subject": "D-001", "age": 70}
    enrolled.enroll(manifest_of([row]), accept_changes=True)
    assert enrolled.verify_audit().problem is None
    for statement, problem in {
        f"UPDATE photos SET tags = '{tags}', sealed_by = {sealed_by}, salt = x'{salt}' "
        "WHERE id = 1": "photo 1 is not the one in entry",
        "DELETE FROM photos WHERE id = 2": "photo 2, .* was deleted",
        "INSERT INTO photos (subject, sha256, source, tags, face, detector) "
        "SELECT 5, sha256, source, tags, face, detector FROM photos WHERE id = 4": "in no entry: 1",
    }.items():
        copy = enrolled.backup(tmp_path / problem[:7]).folder
        with Workspace(copy) as edited:
            sql(edited, statement)
            assert re.search(problem, edited.verify_audit().problem)


def test_two_cases_cannot_trade_names(first):
    for name in ("A", "B"):
        first.cases.create(name)
    sql(
        first,
        *(
            f"UPDATE cases SET name = '{new}' WHERE name = '{old}'"
            for old, new in ("AX", "BA", "XB")
        ),
    )
    assert "renamed" in first.verify_audit().problem
    with pytest.raises(FacetoolError, match="opened under another"):
        first.cases.get("A")


def test_an_upgraded_workspace_is_sealed_and_an_earlier_edit_stays_visible(tmp_path):
    head = json.loads((KEPT / "workspace-2.json").read_text())["head"]
    shutil.unpack_archive(KEPT / "workspace-2.zip", tmp_path)
    with closing(sqlite3.connect(tmp_path / "workspace.db")) as connection, connection:
        connection.execute("UPDATE audit_details SET details = replace(details, 'agree', 'differ')")
    with Workspace(tmp_path) as upgraded:
        assert "details altered" in upgraded.verify_audit(head).problem
        with pytest.raises(FacetoolError, match="details altered"):
            upgraded.cases.get("Open case")
        assert upgraded.cases.get("Closed case").is_closed
        sql(upgraded, "UPDATE subjects SET name = 'Someone Else' WHERE label = 'T-002'")
        with pytest.raises(FacetoolError, match="not the one in the audit log"):
            upgraded.search(FACES / "train/T-002_3.jpg")
