from PySide6.QtCore import QObject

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
