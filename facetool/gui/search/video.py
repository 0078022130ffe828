"""A video as the probe: step or scrub to a frame, and follow a face from there."""

from bisect import bisect_left
from collections.abc import Callable
from functools import partial
from pathlib import Path
from typing import TYPE_CHECKING

from PySide6.QtCore import QSignalBlocker, Qt, Signal
from PySide6.QtWidgets import QSlider, QToolButton, QWidget

from facetool.extraction.probe import Probe
from facetool.gui.session import Session
from facetool.gui.tasks import Lane, Result, timer
from facetool.gui.widgets.controls import button, label, named
from facetool.gui.widgets.layouts import column, grow, row
from facetool.job import Job

if TYPE_CHECKING:  # It is imported on use, so that the window starts without it.
    from facetool.groups.footage import Footage

_GROWTH_INTERVAL_MS = 200
_PAGE_SECONDS = 5


class VideoBar(QWidget):
    """The controls of the video whose frame is the probe. It is hidden for any other probe."""

    changed = Signal()
    """It has started or stopped working."""

    def __init__(self, session: Session) -> None:
        super().__init__()
        self._session = session
        self._reading, self._stepping, self._following = (session.tasks.lane() for _ in range(3))
        self._video: Footage | None = None
        self._shown = 0
        tip = "Drag to a frame. The arrow keys step one, and Page Up and Page Down go 5 seconds."
        self.slider = named(QSlider(Qt.Orientation.Horizontal), "Frame of the video", tip)
        self.back = self._stepper(Qt.ArrowType.LeftArrow, "Previous frame", -1)
        self.forward = self._stepper(Qt.ArrowType.RightArrow, "Next frame", 1)
        self.time = label(role="muted")
        tip = "Follow this face through the video, and search with frames from its whole track"
        self.whole_track = button("Use its whole trac&k", tip, self._follow_face)
        steps = row(self.back, grow(self.slider), self.forward)
        self.setLayout(column(steps, row(grow(self.time), self.whole_track), gap=4))
        self._growth = timer(self, _GROWTH_INTERVAL_MS, self._show_length, once=False)
        self.slider.valueChanged.connect(self._step)
        session.probe_changed.connect(self._follow_probe)
        self.hide()

    @property
    def is_working(self) -> bool:
        """Whether the probe is about to change."""
        return self._stepping.is_busy or self._following.is_busy

    def open(self, path: Path) -> None:
        """Show a video's first frame as the probe, and read the rest meanwhile."""
        probes, opened = self._session.workspace.probes, list["Footage"]()

        def work(job: Job) -> list[Probe]:
            opened.append(video := probes.open_video(path, job))
            return [video.frame(video.moments[0], job=job)]

        self._session.open_stills(work, then=lambda: self._show_video(opened[0]))

    def _stepper(self, arrow: Qt.ArrowType, name: str, step: int) -> QToolButton:
        stepper = named(QToolButton(arrowType=arrow), name, name)
        stepper.setAutoRepeat(True)
        stepper.clicked.connect(lambda: self.slider.setValue(self.slider.value() + step))
        return stepper

    def _show_video(self, video: "Footage") -> None:
        def finish(problem: str | None) -> None:
            self._growth.stop()
            self._show_length()
            if problem := problem or (video.problem and f"{video.path}: {video.problem}"):
                self._session.refuse(problem)

        self._video, self._shown = video, 0
        with QSignalBlocker(self.slider):
            self.slider.setRange(0, 0)
        self._reading.start("Reading the video", video.read, finish, finish, lambda: finish(None))
        self._growth.start()
        self._show_length()
        self.show()

    def _show_length(self) -> None:
        if self._video:
            moments = self._video.moments
            self.slider.setMaximum(len(moments) - 1)
            page = moments[0].seconds + _PAGE_SECONDS
            self.slider.setPageStep(bisect_left(moments, page, key=lambda it: it.seconds))
        self._show_state()

    def _show_state(self) -> None:
        probe, place = self._session.probe, self.slider.value()
        if self._video:
            now, last = (self._video.moments[it].timestamp for it in (place, self.slider.maximum()))
            self.time.setText(f"{now[:-1]} of {last[:-4]}{'…' if self._reading.is_busy else ''}")
        self.whole_track.setEnabled(bool(probe and probe.face) and not self.is_working)
        self.changed.emit()

    def _step(self) -> None:
        """One frame is opened at a time, and then the latest wanted, so scrubbing shows frames."""
        video, probe, place = self._video, self._session.probe, self.slider.value()
        if video and probe and place != self._shown and not self._stepping.is_busy:
            self._following.abandon()
            frame = partial(video.frame, video.moments[place], edit=probe.edit)
            show = partial(self._show_frame, place)
            self._start(self._stepping, "Opening the frame", lambda job: frame(job=job), show)
        self._show_state()

    def _show_frame(self, place: int, frame: Probe) -> None:
        self._shown = place
        self._session.step_to(frame)
        self._step()

    def _follow_face(self) -> None:
        def show(stills: list[Probe]) -> None:
            if len(stills) == 1:
                self._session.refuse("This face could not be followed into any other frame.")
            photos = [it for it in self._session.setup.others if not it.video]
            self._session.set_others([*photos, *stills[1:]])
            self._show_state()

        if self._video and (probe := self._session.probe):
            follow = partial(self._video.follow, probe)
            self._start(self._following, "Following the face", follow, show)
            self._show_state()

    def _start(
        self, lane: Lane, stage: str, work: Callable[[Job], Result], show: Callable[[Result], None]
    ) -> None:
        def fail(problem: str) -> None:
            self._session.refuse(problem)
            stay()

        def stay() -> None:
            self.slider.setValue(self._shown)
            self._show_state()

        lane.start(stage, work, show, fail, stay)

    def _follow_probe(self) -> None:
        self._following.abandon()  # It was of the face as it was.
        probe = self._session.probe
        if not (self._video and probe and probe.video and probe.video.sha256 == self._video.sha256):
            self._video = None
            for lane in (self._reading, self._stepping):
                lane.abandon()
            self._growth.stop()
            self.hide()
        self._show_state()
