"""Search, browse, compare, evaluate, enrol and train in the window, on a large gallery."""

import csv
import itertools
import statistics
import time
from pathlib import Path

import numpy as np
import psutil
from PIL import Image
from PySide6.QtCore import QMimeData
from PySide6.QtGui import QImage

from benchmarks.speed.heartbeat import Examiner, Steps, main, pause
from facetool import Tags
from facetool.gui.shell.main_window import MainWindow
from facetool.intake.manifest import MappedManifest
from facetool.intake.table import TableMapping
from tests.faces import FACES

_PROBE = FACES / "probes/D-016.jpg"
_SEARCHES, _WARMING_SEARCHES, _PHOTOS = 300, 100, 1200


class Use(Examiner):
    activities = (
        "screens", "searching", "many_searches", "scrolling", "large_photo", "evaluating",
        "enrolling", "training",
    )  # fmt: skip

    def __init__(self, window: MainWindow, what: str, data: Path, scratch: Path) -> None:
        super().__init__(window, what, data, scratch)
        self._training = _first_rows(data / "lfw/train.csv", scratch)
        self._testing = _first_rows(data / "lfw/test.csv", scratch)

    def screens(self) -> None:
        def visit() -> Steps:
            for title in (*self._window.tabs.titles, "Search"):
                self._window.tabs.open(title)
                yield from self._settled()

        self._stalls("first showing each screen", visit())

    def searching(self) -> None:
        window, session = self._window, self._session

        def search() -> Steps:
            session.open_probe(_PROBE, Tags())
            yield from self._settled()
            session.set_query(Tags("male"), "auto", 100)
            yield from self._settled()
            for screen in ("Rank changes", "Search"):
                window.tabs.open(screen)
                yield from self._settled()
            window.search.compare.click()
            yield from self._settled()

        self._stalls("first searches, ranks and comparison", search())
        assert window.compare.result
        window.tabs.open("Search")
        self._cancels("a search", session.search, self._time(session.search))

    def many_searches(self) -> None:
        """Each probe is opened and then tagged in turn, which searches again."""
        session, waits, memory = self._session, [], []
        probes = itertools.cycle(sorted(FACES.glob("probes/*.jpg")))

        def search() -> Steps:
            for number in range(_WARMING_SEARCHES + _SEARCHES):
                start = time.perf_counter()
                if is_new_probe := number % 10 == 0:
                    session.open_probe(next(probes), Tags())
                else:
                    session.set_query(Tags(("male", "female")[number % 2]), "auto", 50)
                yield from self._settled()
                assert session.result, session.problem
                waits.extend([] if is_new_probe else [time.perf_counter() - start])
                memory.append(_resident_megabytes())

        self._window.tabs.open("Search")
        self._stalls(f"{_SEARCHES:,} searches", search())
        self._row("From a changed tag to the new list", f"{statistics.median(waits) * 1000:.0f} ms")
        before, after = memory[_WARMING_SEARCHES - 1], memory[-1]
        work = f"Memory before and after {_SEARCHES:,} searches, {self._what}"
        print(f"| {work} | | {before} MB, {after} MB | | | |", flush=True)

    def scrolling(self) -> None:
        gallery = self._window.gallery

        def scroll() -> Steps:
            self._window.tabs.open("Gallery")
            yield from self._settled()
            bar = gallery.grid.bar
            for _ in range(100):
                bar.setValue(bar.value() + bar.pageStep())
                yield
            for share in (*np.random.default_rng(0).random(30), 1):
                bar.setValue(int(share * bar.maximum()))
                yield from self._settled()
            for text in ("99", "nobody", ""):
                gallery.filter.setText(text)
                yield from pause(0.3)
                yield from self._settled()

        self._stalls("scrolling and filtering the gallery", scroll())

    def large_photo(self) -> None:
        window, path = self._window, self._scratch / "large.jpg"
        Image.open(_PROBE).resize((6000, 8000)).save(path)
        pasted = QMimeData()
        pasted.setImageData(QImage(str(path)))

        def examine() -> Steps:
            window.tabs.open("Search")
            window.search.take(pasted)
            yield from self._settled()
            self._session.open_probe(path, Tags())
            yield from self._settled()
            window.search.picker.edit(lambda probe: probe.edit.turned())
            yield from self._settled()
            window.tabs.open("Compare")
            left, right = window.compare.left, window.compare.right
            for side in (left, right):
                side.open(path)
            yield from self._settled()
            assert window.compare.result
            window.compare.pair.loupe.setChecked(True)
            for step in range(60):
                left.view.zoom_by(1.25 if step // 20 % 2 == 0 else 0.8)
                left.view.pointed.emit(left.view.centre)
                for side in (left, right):
                    side.adjustments.sliders["Gamma"].setValue(step)
                    side.adjustments.grey.setChecked(step % 2 == 0)
                yield

        self._stalls("pasting, opening, zooming and adjusting 48 megapixels", examine())

    def evaluating(self) -> None:
        screen = self._show("Evaluate")
        screen.face.setCurrentIndex(screen.face.findData("central"))

        def read() -> Steps:
            for number in range(screen.sections.count()):
                screen.sections.setCurrentRow(number)
                yield from pause(0.5)

        seconds = self._stalls("evaluating", self._doing(lambda: screen.evaluate(self._testing)))
        assert screen.evaluation
        self._stalls("reading the evaluation", read())
        self._cancels("an evaluation", lambda: screen.evaluate(self._testing), seconds)

    def enrolling(self) -> None:
        screen, gallery = self._show("Gallery"), self._session.workspace.gallery
        screen.face.setCurrentIndex(screen.face.findData("central"))
        before = gallery.counts()
        # Already mapped, so that no preview waits for an answer.
        first, second = (
            MappedManifest(it, TableMapping()) for it in (self._training, self._testing)
        )
        seconds = self._stalls("enrolling", self._doing(lambda: screen.enrol(first)))
        assert gallery.counts() > before
        # Each attempt goes on from the last, so they share out one job's time.
        self._cancels("an enrolment", lambda: screen.enrol(second), seconds / 3)

    def training(self) -> None:
        screen = self._show("Models")
        screen.face.setCurrentIndex(screen.face.findData("central"))
        seconds = self._stalls("training", self._doing(lambda: screen.train(self._training)))
        assert screen.outcome.text()
        self._cancels("training", lambda: screen.train(self._training), seconds)


def _resident_megabytes() -> int:
    """Without the mapped template files, which the system keeps or drops as it likes."""
    held = psutil.Process().memory_info()
    return int(held.rss - getattr(held, "shared", 0)) // 10**6


def _first_rows(manifest: Path, scratch: Path) -> Path:
    with manifest.open(newline="", encoding="utf-8") as file:
        rows = list(itertools.islice(csv.DictReader(file), _PHOTOS))
    with (scratch / manifest.name).open("w", newline="", encoding="utf-8") as file:
        writer = csv.DictWriter(file, list(rows[0]))
        writer.writeheader()
        writer.writerows(row | {"path": manifest.parent.absolute() / row["path"]} for row in rows)
    return scratch / manifest.name


if __name__ == "__main__":
    main(Use)
