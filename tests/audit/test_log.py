import json
import os
import stat
import sys

import psutil
import pytest

from facetool import Workspace
from facetool.audit.chain import CHAINED_COLUMNS, chain_hash
from facetool.audit.log import os_account


@pytest.fixture
def worked(first, start_case, decide_all, photos):
    key = start_case(first).probe.candidates[0].key
    first.cases.view_candidate("C-1", key)
    decide_all(first)
    first.verify(photos["probe"], photos["probe"])
    first.models.prefer("lbp")
    return first


def number_of(workspace, action):
    return workspace.audit.database.value("SELECT min(number) FROM audit WHERE action = ?", action)


def test_the_api_records_each_kind_of_step_and_the_chain_holds_no_subject(worked):
    actions = {line.action for line in worked.read_log(100)}
    assert {
        "enrol",
        "freeze-rates",
        "search",
        "view",
        "decide",
        "verify",
        "prefer-family",
    } <= actions
    assert "D-0" not in str(worked.audit.database.rows("SELECT * FROM audit"))
    check = worked.verify_audit(worked.audit.head())
    assert (check.problem, check.head) == (None, worked.audit.head())


@pytest.mark.parametrize(
    ("tampering", "problem"),
    [
        (["UPDATE audit SET examiner = 'x' WHERE number = {n}"], "has been altered"),
        (["DELETE FROM audit WHERE number = {n}"], "is missing"),
        (["UPDATE audit SET number = 999 WHERE number = {n}"], "is out of order"),
        (
            [
                "UPDATE audit SET number = 0 WHERE number = {n}",
                "UPDATE audit SET number = {n} WHERE number = {n} + 1",
                "UPDATE audit SET number = {n} + 1 WHERE number = 0",
            ],
            "is out of order",
        ),
        (
            ["UPDATE audit_details SET details = replace(details, '-1', '2') WHERE number = {n}"],
            "has had its details altered",
        ),
        (["DELETE FROM audit_details WHERE number = {n}"], "has lost its details"),
    ],
)
def test_verify_names_the_first_bad_entry(worked, tampering, problem):
    number = number_of(worked, "decide")
    for statement in tampering:
        worked.audit.database.rows(statement.format(n=number))
    assert worked.verify_audit().problem == f"Entry {number} {problem}."


def test_only_a_head_kept_elsewhere_catches_a_shortened_or_rewritten_log(worked):
    database, head, number = worked.audit.database, worked.audit.head(), number_of(worked, "decide")
    previous = database.value("SELECT previous FROM audit WHERE number = ?", number)
    database.rows("UPDATE audit SET facts = ? WHERE number = ?", json.dumps({}), number)
    for each, _, *columns in database.rows(
        f"SELECT number, {CHAINED_COLUMNS} FROM audit WHERE number >= ?", number
    ):
        forged = chain_hash(previous, *columns)
        database.rows(
            "UPDATE audit SET previous = ?, hash = ? WHERE number = ?", previous, forged, each
        )
        previous = forged
    assert "case C-1 is missing, or has been rewritten" in worked.verify_audit().problem
    database.rows("DELETE FROM case_seals")
    worked.audit.seal_cases()
    assert worked.verify_audit().problem is None
    assert "rewritten" in worked.verify_audit(head).problem
    database.rows("DELETE FROM audit WHERE number >= ?", number)
    assert worked.verify_audit(head).problem.startswith(f"Entry {number} is missing")


@pytest.mark.skipif(sys.platform == "win32", reason="POSIX permissions")
def test_a_workspace_is_its_owners_alone_until_shared_with_a_group(tmp_path, photos):
    import grp

    (tmp_path / "w").mkdir(mode=0o755)
    mask = os.umask(0o022)
    with Workspace(tmp_path / "w") as workspace:
        mode = lambda path: stat.S_IMODE(path.stat().st_mode)  # noqa: E731
        assert mode(workspace.folder) == 0o700
        workspace.share(grp.getgrgid(os.getgid()).gr_name)
        workspace.enroll(photos["probe"])
        assert mode(workspace.folder) == 0o2770
        assert all(mode(path) & 0o060 == 0o060 for path in workspace.folder.rglob("*"))
        workspace.share(None)
        assert not any(
            mode(path) & 0o077 for path in (workspace.folder, *workspace.folder.rglob("*"))
        )
    os.umask(mask)


def test_no_variable_changes_the_account(monkeypatch):
    account = psutil.Process().username().rpartition("\\")[2]
    for name in ("LOGNAME", "USER", "LNAME", "USERNAME"):
        monkeypatch.setenv(name, "someone-else")
    assert os_account() == account
