import gc

from PySide6.QtCore import QObject

from facetool.gui import sharing
from facetool.gui.tasks import Tasks, timer


def test_a_timer_that_outlasts_its_window_starts_no_job(qtbot):
    tasks, happened = Tasks(owner := QObject()), []
    lane = tasks.lane()

    def start_late():
        lane.start("Searching", lambda _: happened.append("job"), happened.append)
        happened.append("timer")

    timer(owner, 0, start_late).start()
    tasks.shut_down()
    qtbot.waitUntil(lambda: bool(happened))
    assert happened == ["timer"]
    assert not tasks.busy_lanes


def test_collecting_garbage_does_not_break_a_job(qtbot, monkeypatch):
    """Python fails to finish a tuple that another thread has got hold of."""
    monkeypatch.setattr(sharing, "_COLLECT_INTERVAL_MS", 1)
    tasks, outcomes = Tasks(owner := QObject()), []

    def build_tuples(_):
        enough = full_collections() + 300
        while full_collections() < enough:
            kept = tuple([] for _ in range(5000))
        return len(kept)

    tasks.lane().start("Building", build_tuples, outcomes.append, outcomes.append)
    qtbot.waitUntil(lambda: bool(outcomes), timeout=30_000)
    tasks.shut_down()
    assert outcomes == [5000]
    owner.deleteLater()


def full_collections():
    return gc.get_stats()[2]["collections"]
