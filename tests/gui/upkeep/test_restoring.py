import threading

import pytest

from facetool import Workspace
from facetool.audit.events.opinion import Opinion
from facetool.gui.shell.application import WindowKeeper
from facetool.gui.widgets import dialogs
from tests.faces import FACES
from tests.gui.acting import answer, choose


@pytest.fixture
def keeper(qtbot, tmp_path):
    keeper = WindowKeeper(tmp_path / "window.ini")

    def is_idle():
        tasks = keeper.window.session.tasks if keeper.window else keeper.restorer.tasks
        return not tasks.busy_lanes and (keeper.restorer or keeper.window.isVisible())

    keeper.settle = lambda: qtbot.waitUntil(lambda: bool(is_idle()), timeout=60_000)
    yield keeper
    with qtbot.waitSignal(keeper.finished):
        keeper.close()
    assert not (tmp_path / "faults.log").exists()


@pytest.fixture
def backup(small, tmp_path, dialog_gives):
    dialog_gives(made := small.backup(tmp_path / "backup").folder)
    return made


def test_a_restore_says_what_is_lost_saves_drafts_and_reopens(small, backup, keeper):
    small.expunge("S-3")
    small.cases.create("14")
    found = small.cases.search("14", FACES / "probes/D-016.jpg")
    small.audit.set_examiner("First examiner")
    keeper.open(lambda: small)
    first = keeper.window
    first.session.open_case("14")
    for verb in ("Cancel", "Restore"):
        assert keeper.window is first and first.isVisible()
        choose(first, "Restore…")
        keeper.settle()
        if verb == "Restore":
            first.session.drafts.put(first.session.case, found.probe.candidates[0].key, Opinion(1))
        question = answer(first, verb)
        keeper.settle()
    assert "set aside" in question and "Expunges among them: 1" in question

    session, told = keeper.window.session, keeper.window.upkeep.restore_dialog
    assert (session.workspace.gallery.counts(), session.case_names) == ((3, 3), [])
    assert told.isVisible() and told.heading.text().endswith("restored. No damage was found.")
    (last,) = session.workspace.read_log(1)
    assert (last.action, last.examiner) == ("restore", "First examiner")
    (aside,) = small.folder.glob("before-restore-*")
    with Workspace(aside) as old:
        assert old.cases.draft_count("14") == 1 and str(aside) in told.details.text()


@pytest.mark.parametrize("why", ["Cancelled", "another facetool window"])
def test_a_restore_that_stops_returns_to_the_old_workspace(
    small, backup, keeper, qtbot, monkeypatch, why
):
    go_on, restore = threading.Event(), Workspace.restore
    monkeypatch.setattr(Workspace, "restore", lambda *a, **k: go_on.wait(20) and restore(*a, **k))
    monkeypatch.setattr("facetool.workspace.upkeep.restore._WAIT_SECONDS", 0)
    small.cases.create("14")
    if why == "Cancelled":
        small.close()
    keeper.open(lambda: Workspace(small.folder))
    keeper.window.session.open_case("14")
    choose(keeper.window, "Restore…")
    keeper.settle()
    answer(keeper.window, "Restore")
    qtbot.waitUntil(lambda: keeper.restorer is not None)
    if why == "Cancelled":
        keeper.restorer.dialog.activity.cancel.click()
    go_on.set()
    keeper.settle()
    window, told = keeper.window, keeper.window.upkeep.restore_dialog
    assert told.heading.text() == "Nothing was restored." and why in told.details.text()
    window.session.change_case(lambda name: window.session.workspace.cases.add_note(name, "Still"))
    keeper.settle()
    assert window.session.case.notes and not list(small.folder.glob("before-restore-*"))


@pytest.mark.parametrize("spared", [0, 4096], ids=["every byte", "all but the header"])
def test_a_workspace_too_damaged_to_open_is_offered_a_restore(
    small, backup, keeper, monkeypatch, dialog_gives, tmp_path, spared
):
    monkeypatch.setattr(dialogs, "can_be_seen", lambda: True)
    small.close()
    data = (file := small.folder / "workspace.db").read_bytes()
    file.write_bytes(data[:spared].ljust(len(data), b"x"))
    keeper.open(lambda: Workspace(small.folder))
    offer = keeper.restorer
    assert keeper.window is None and "is damaged" in offer.dialog.details.text()

    dialog_gives(tmp_path)
    offer.choose.click()
    keeper.settle()
    assert "not a backup" in offer.dialog.details.text() and offer.choose.isVisible()
    dialog_gives(backup)
    offer.choose.click()
    keeper.settle()
    assert "Its log cannot be read" in answer(offer.dialog, "Restore")
    keeper.settle()
    assert keeper.window.session.workspace.gallery.counts() == (3, 3) and not keeper.refusal


def test_the_window_switches_workspace_and_stays_if_one_is_refused(
    small, keeper, tmp_path, dialog_gives, qtbot
):
    def wait_for(folder):
        qtbot.waitUntil(
            lambda: bool(keeper.window) and keeper.window.session.workspace.folder == folder
        )
        keeper.settle()

    keeper.open(lambda: small)
    first = keeper.window
    dialog_gives(tmp_path)
    choose(first, "Open workspace…")
    keeper.settle()
    assert keeper.window is first and "not a workspace" in first.messages.text.text()

    (empty := tmp_path / "missing persons").mkdir()
    dialog_gives(empty)
    choose(first, "Open workspace…")
    answer(first, "Start it")
    wait_for(empty)
    assert keeper.window.session.workspace.gallery.counts() == (0, 0)
    choose(keeper.window, str(small.folder))
    wait_for(small.folder)
    assert keeper.window.session.workspace.gallery.counts() == (3, 3)
