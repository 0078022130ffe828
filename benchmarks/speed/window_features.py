"""Add models, work on cases and keep up the workspace in the window, on a gallery of real photos.

Each activity also prints how long its job took through the window.
"""

import csv
import itertools
import sys
import time
from pathlib import Path
from unittest import mock

from PIL import Image
from PySide6.QtCore import QMimeData, QUrl
from PySide6.QtTest import QTest
from PySide6.QtWidgets import QFileDialog

from benchmarks.peer_face_recognition import models_folder
from benchmarks.speed.galleries import PROBE
from benchmarks.speed.heartbeat import Examiner, Steps, main, pause
from facetool import Tags
from facetool.gui.shell.main_window import MainWindow
from facetool.intake.manifest import read_manifest
from facetool.matching.selection import AUTO
from tests.groups.media import write_passers_by

_BATCH, _GROUPED, _PAIRS = 100, 300, 100
_SECONDS_A_KEY = 0.08
_NOTE = "Seen at the door at ten.\r"


class Features(Examiner):
    activities = (
        "cases", "adding_families", "learning", "batch", "video", "reporting", "grouping",
        "documents", "duplicates", "upkeep",
    )  # fmt: skip

    def __init__(self, window: MainWindow, what: str, data: Path, scratch: Path) -> None:
        super().__init__(window, what, data, scratch)
        self._session.tasks.failed.connect(sys.exit)
        self._photos = [it.path for it in read_manifest(data / "trials/diverse/probes.csv")]
        self._case = self._session.workspace.cases.create(scratch.name).name
        self._session.open_case(self._case)

    def cases(self) -> None:
        def browse() -> Steps:
            listing = self._window.tabs.open("Cases").listing
            yield from self._settled()
            for words in ("a", "ab", "a", ""):
                listing.words.setText(words)
                yield from pause(_SECONDS_A_KEY)
            for name in (listing.shown[len(listing.shown) // 2], self._case):
                listing.names.setCurrentRow(listing.shown.index(name))
                yield from self._settled()

        self._job("listing, filtering and opening cases", browse())

    def adding_families(self) -> None:
        """The first search with each family makes its templates of the whole gallery."""
        screen, session, models = self._show("Models"), self._session, self._data.parent / "models"

        def add(family: str, *folders: Path) -> Steps:
            for folder in folders:
                yield from self._doing(screen.add, folder)
            yield from self._doing(session.open_probe, PROBE)
            session.set_query(Tags(), family)
            yield from self._doing(session.search)
            assert session.result and session.result.matcher.family == family, session.problem

        self._show("Cases")
        for family, folders in (
            ("dlib", (models, models_folder())),
            ("mobilefacenet", (models / "mobilefacenet",)),
        ):
            self._job(f"typing while `{family}` is added", self._typing(add(family, *folders)))
        assert session.case and session.case.notes
        session.open_probe(PROBE)
        session.set_query(Tags(), AUTO)

    def learning(self) -> None:
        session, still = self._session, self._scratch / "still.png"
        Image.open(PROBE).reduce(5).save(still)
        self._show("Search")
        search = self._doing(session.open_probe, still, Tags("male"))
        self._job("learning a matcher on first need", search)
        assert session.result and session.result.matcher.card.is_from_gallery, session.problem

    def batch(self) -> None:
        screen = self._show("Search")

        def search() -> Steps:
            yield from self._doing(screen.open_paths, self._photos[:_BATCH])
            yield from self._doing(screen.search)
            for place in range(1, 6):
                yield from self._doing(screen.batch.table.selectRow, place)

        self._job(f"searching a batch of {_BATCH} in a case", search())
        assert len(screen.batch.table.rows) == _BATCH and not screen.batch.waiting

    def video(self) -> None:
        screen, session = self._show("Search"), self._session
        path = write_passers_by(self._scratch / "door.mp4")

        def search() -> Steps:
            yield from self._doing(screen.open_paths, [path])
            for place in range(10):
                screen.video.slider.setValue(place)
                yield from pause(_SECONDS_A_KEY)
            yield from self._settled()
            yield from self._doing(screen.search)
            yield from self._doing(screen.video.whole_track.click)

        self._job("scrubbing a video and searching a track", search())
        assert session.result and session.setup.others, session.problem

    def reporting(self) -> None:
        screen, out = self._show("Cases"), self._scratch / "report.pdf"
        with mock.patch.object(QFileDialog, "getSaveFileName", return_value=(str(out), "")):
            self._job("writing that case's report", self._doing(screen.report.click))
        assert out.exists()

    def grouping(self) -> None:
        screen, dropped = self._show("Groups"), QMimeData()
        dropped.setUrls([QUrl.fromLocalFile(it) for it in self._photos[:_GROUPED]])

        def group() -> Steps:
            yield from self._doing(screen.take, dropped)
            for found in screen.state.collection.groups[:10]:
                yield from self._doing(screen.list.choose, [found.number])

        self._job(f"grouping {_GROUPED} photos, and browsing them", group())
        assert screen.state.collection.groups

    def documents(self) -> None:
        screen, table = self._show("Documents"), self._scratch / "pairs.csv"
        pairs = itertools.pairwise(self._photos[: _PAIRS + 1])
        with table.open("w", newline="", encoding="utf-8") as file:
            csv.writer(file).writerows([("photo", "document"), *pairs])
        screen.face.setCurrentIndex(screen.face.findData("central"))
        self._job(f"checking {_PAIRS} documents", self._doing(screen.check_table, table))
        assert len(screen.result.checks) == _PAIRS

    def duplicates(self) -> None:
        screen = self._show("Gallery")
        screen.face.setCurrentIndex(screen.face.findData("central"))

        def find() -> Steps:
            yield from self._doing(screen.enrol, *self._photos[:20])
            yield from self._doing(screen.duplicates.click)
            for place in range(1, 6):
                yield from self._doing(screen.duplicates_dialog.table.selectRow, place)

        self._job("enrolling 20 duplicates, and reviewing them", find())
        assert screen.duplicates_dialog.table.rows
        screen.duplicates_dialog.reject()

    def upkeep(self) -> None:
        upkeep = self._window.upkeep
        self._job("checking the workspace", self._doing(upkeep.check))
        with mock.patch.object(
            QFileDialog, "getExistingDirectory", return_value=str(self._scratch)
        ):
            self._job("backing up", self._doing(upkeep.ask_to_back_up))
        assert any(self._scratch.glob("facetool-*"))

    def _job(self, activity: str, steps: Steps) -> None:
        self._row(f"Time taken: {activity}", f"{self._stalls(activity, steps):.3g} s")

    def _typing(self, steps: Steps) -> Steps:
        """Write notes on the case, and save each, for as long as the steps go on."""
        keys, due = itertools.cycle(_NOTE), 0.0
        for _ in steps:
            if time.perf_counter() > due:
                QTest.keyClicks(self._window.cases.note, next(keys))
                due = time.perf_counter() + _SECONDS_A_KEY
            yield


if __name__ == "__main__":
    main(Features)
