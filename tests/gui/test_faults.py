import errno
import os
import re
import sqlite3
import subprocess
import sys

import pytest
from PySide6.QtWidgets import QMessageBox

from facetool import Tags

SECRET = "Jane Roe"


@pytest.fixture
def take_log(tmp_path):
    def take():
        text = (tmp_path / "faults.log").read_text("utf-8")
        (tmp_path / "faults.log").unlink()
        return text

    return take


@pytest.fixture
def adjudicating(enrolled, open_window, photos):
    enrolled.cases.create("14")
    enrolled.cases.search("14", enrolled.open_probe(photos["probe"]), Tags())
    window = open_window(enrolled)
    window.session.open_case("14")
    window.tabs.setCurrentWidget(window.compare)
    window.settle()
    return window


def set_pragma(window, pragma):
    """On the connection that saves the case, so that SQLite itself refuses the writes."""
    database = window.session.workspace.gallery.database
    window.session.change_case(lambda _: database.rows(f"PRAGMA {pragma}"))
    window.settle()


def stored_candidates(window):
    return window.session.workspace.cases.get("14").probes[0].candidates


def test_a_fault_in_a_job_is_shown_and_logged_once_without_its_words(
    window, photos, monkeypatch, take_log
):
    def broken(*_, **__):
        try:
            {}[SECRET]
        except KeyError as error:
            raise ValueError(f"{photos['probe']} of {SECRET}") from error

    with monkeypatch.context() as patch:
        patch.setattr(window.session.workspace, "search", broken)
        for _ in range(2):
            window.session.open_probe(photos["probe"], Tags())
            window.settle()
    shown, log = window.messages.text.text() + window.search.results.advice.text(), take_log()
    assert "ValueError" in shown and "faults.log" in shown and "Searching hit a fault" in shown
    assert log.count("ValueError") == 1 and "after KeyError" in log and ".broken" in log
    assert not any(word in log + shown for word in (SECRET, "D-016")) and os.sep not in log
    window.search.search()
    window.settle()
    assert window.session.candidate.subject == "D-016"


def test_the_real_window_logs_a_fault_on_its_own_thread_and_goes_on(tmp_path):
    program = f"""
from PySide6.QtCore import QTimer
from facetool.cli.main import run
from facetool.gui.shell.main_window import MainWindow

def broken():
    raise RuntimeError({SECRET!r})

def shown(window, _event):
    QTimer.singleShot(0, broken)
    QTimer.singleShot(1, lambda: (print(window.messages.text.text()), window.close()))

MainWindow.showEvent = shown
run(["--workspace", {str(tmp_path / "workspace")!r}])
"""
    environment = os.environ | {"XDG_CONFIG_HOME": str(tmp_path), "HOME": str(tmp_path)}
    done = subprocess.run(
        [sys.executable, "-c", program], env=environment, capture_output=True, text=True, timeout=60
    )
    (log,) = tmp_path.rglob("faults.log")
    assert done.returncode == 0 and f"send {log}" in done.stdout
    assert "RuntimeError\n  __main__:7 broken" in log.read_text("utf-8")
    assert SECRET not in done.stdout + done.stderr + log.read_text("utf-8")


def test_a_full_disk_is_no_fault_of_ours(window):
    def write(_job):
        raise OSError(errno.ENOSPC, "No space left on device", "report.pdf")

    window.session.tasks.lane().start("Writing", write, print)
    window.settle()
    assert window.messages.text.text() == "report.pdf: No space left on device."


@pytest.mark.parametrize(
    ("trouble", "cure", "cause"),
    [
        ("query_only = 1", "query_only = 0", "read-?only"),
        ("max_page_count = 1", "max_page_count = 1000000", "no space left"),
    ],
)
def test_drafts_outlast_a_workspace_that_cannot_be_written(adjudicating, trouble, cure, cause):
    bench, note = adjudicating.compare.workbench, "the ears differ. " * 500
    bench.model.change(conclusion=2)
    set_pragma(adjudicating, trouble)
    bench.model.change(conclusion=-2, note=note)
    adjudicating.settle()
    assert re.search(cause, adjudicating.messages.text.text()) and bench.unsaved.isVisible()
    assert bench.conclusion.note.toPlainText() == note
    assert stored_candidates(adjudicating)[0].draft.conclusion == 2

    set_pragma(adjudicating, cure)
    bench.model.commit()
    adjudicating.settle()
    (decision,) = stored_candidates(adjudicating)[0].decisions
    assert (decision.opinion.conclusion, decision.opinion.note) == (-2, note)
    assert not bench.unsaved.isVisible()


def test_a_draft_that_hit_a_fault_holds_up_quitting_until_it_is_saved(
    adjudicating, monkeypatch, take_log
):
    def broken(*_):
        raise sqlite3.ProgrammingError

    with monkeypatch.context() as patch:
        patch.setattr(adjudicating.session.workspace.cases, "save_draft", broken)
        adjudicating.compare.workbench.model.change(note="a scar")
        assert not adjudicating.close()
        adjudicating.settle()
    box = adjudicating.findChild(QMessageBox)
    assert "could not be saved" in box.text() and "ProgrammingError" in take_log()
    box.reject()
    assert adjudicating.close()
    assert stored_candidates(adjudicating)[0].draft.note == "a scar"
