"""Use the Linux desktop build as an examiner would, with no Python on its PATH.

Run it from the `dev` environment, on an X display of its own, with openbox and xdotool installed.
"""

import argparse
import hashlib
import itertools
import json
import os
import shutil
import subprocess
import tempfile
import threading
import time
from collections.abc import Callable, Iterator
from contextlib import contextmanager, suppress
from http.server import BaseHTTPRequestHandler, HTTPServer
from pathlib import Path
from typing import Any

import openpyxl  # type: ignore[import-untyped]
import psutil
from PIL import Image, ImageGrab
from pypdf import PdfReader

from benchmarks.peer_face_recognition import models_folder
from benchmarks.speed import galleries
from facetool.gallery.scan import COMPILED_AFTER_BYTES
from facetool.gui.shell.screen_tabs import SCREENS
from tests.faces import FACES

_CROWD = 600  # Enough photos to start worker processes.
_PATIENCE_SECONDS = 300


class Application:
    """A copy of the build in a new place, and a home folder with nothing in it."""

    def __init__(self, build: Path, scratch: Path) -> None:
        self.folder = shutil.copytree(build, scratch / "Mes programmes é", symlinks=True)
        self.home = scratch / "home"
        self.home.mkdir()
        self.crowd = self.home / "crowd"
        self.crowd.mkdir()
        photos = itertools.cycle(sorted((FACES / "gallery").iterdir()))
        for number in range(_CROWD):
            shutil.copy(next(photos), self.crowd / f"{number}.jpg")
        self.workers: set[int] = set()
        self._environment = {"HOME": str(self.home), "PATH": str(self.home), "LANG": "C.UTF-8"}
        self._environment |= {
            name: os.environ[name] for name in ("DISPLAY", "XAUTHORITY") if name in os.environ
        }

    def start(self, *arguments: object, **options: Any) -> psutil.Popen:
        self.workers.clear()
        command = [self.folder / "facetool", *map(str, arguments)]
        options["env"] = self._environment | options.get("env", {})
        return psutil.Popen(command, cwd=self.home, **options)

    def run(self, *arguments: object, code: int = 0, **options: Any) -> str:
        """Its results, or its messages if it is meant to refuse."""
        print("facetool", *arguments, flush=True)
        with tempfile.TemporaryFile("w+") as out, tempfile.TemporaryFile("w+") as err:
            process = self.start(*arguments, stdout=out, stderr=err, **options)
            self.wait_until(lambda: process.poll() is not None, process)
            out.seek(0)
            err.seek(0)
            results, messages = out.read(), err.read()
        assert process.returncode == code and "Traceback" not in messages, messages
        return messages if code else results

    def json(self, *arguments: object) -> Any:
        return json.loads(self.run(*arguments, "--json"))

    def wait_until(self, is_done: Callable[[], object], process: psutil.Popen) -> None:
        deadline = time.monotonic() + _PATIENCE_SECONDS
        while not is_done():
            assert time.monotonic() < deadline, "it took too long"
            with suppress(psutil.Error):
                children = process.children()
                self.workers |= {c.pid for c in children if "--multiprocessing-fork" in c.cmdline()}
            time.sleep(0.1)


def check_commands(app: Application, london: Path, yunet: Path) -> None:
    assert app.run("--version").startswith("facetool ")
    demo = app.json("demo")
    assert demo["mate"] in [candidate["subject"] for candidate in demo["candidates"]]
    # With no window to be had, the demo starts itself again to print its search.
    assert "The true match" in app.run("demo", env={"QT_QPA_PLATFORM": "none-such"})

    assert app.json("enroll", FACES / "gallery.csv")["enrolled"] == 160
    app.run("models", "add", yunet)
    app.run("models", "add", models_folder())
    assert app.json("enroll", london / "frontal.csv", "--face", "central")["enrolled"] == 204
    many = ("--workspace", "crowd")
    app.run("models", "add", yunet, *many)
    app.run("models", "add", models_folder(), *many)
    assert app.json("enroll", app.crowd, *many)["enrolled"] == _CROWD
    assert len(app.workers) > 1, "no workers started"

    app.run("case", "new", "first")
    probe = min((london / "images").glob("001_*3quarter*"))
    found = app.json("search", probe, "--gender", "female", "--case", "first")
    assert found["matcher"].startswith("dlib") and found["candidates"][0]["subject"] == "001"
    app.run("report", "first", "--out", "report.pdf")
    assert "never an identification" in PdfReader(app.home / "report.pdf").pages[0].extract_text()

    faces = app.json("cluster", *sorted((london / "images").glob("00[1-3]_*_front.jpg")))["faces"]
    people = {(Path(face["path"]).name[:3], face["cluster"]) for face in faces}
    assert len(faces) == 6 and len(people) == len({group for _, group in people}) == 3, people
    study = app.json("evaluate", london / "frontal.csv", "--out", "study", "--face", "central")
    assert study["cohorts"] and (app.home / "study" / "report.html").exists()
    app.run("case", "export", "first", "--out", "first.ftcase")  # It is signed.
    assert app.json("audit", "verify")["ok"] and app.json("gallery", "check")["ok"]


def check_formats(app: Application, data: Path) -> None:
    """Each of these has a library of its own. Few show a face, so being read is enough."""
    bundled = (app.folder / "THIRD-PARTY.txt").read_text("utf-8")
    (app.home / "clip.mp4").write_bytes(b"\0\0\0\x18ftypisom\0\0\0\0isomavc1")
    sources = (data / "formats", data / "ansi_nist", "clip.mp4")
    messages = app.run("cluster", *sources, code=1)
    for extra, package in (("heic", "pillow_heif"), ("video", "av")):
        is_named = f"the {extra} extra, which this desktop build lacks" in messages
        assert is_named != (f"\n{package} " in bundled), messages
    assert "pip install" not in messages, messages
    damaged = [line for line in messages.splitlines() if "damaged" in line and "/formats/" in line]
    assert not damaged, damaged

    Image.open(FACES / "probes/X-002.jpg").save(app.home / "scan.pdf")
    assert app.json("enroll", "scan.pdf")["enrolled"] == 1

    book = openpyxl.Workbook()
    for row in (["path", "subject"], [str(FACES / "probes/X-001.jpg"), "007"]):
        book.worksheets[0].append(row)
    book.save(app.home / "bookings.xlsx")
    assert app.json("enroll", "bookings.xlsx")["enrolled"] == 1


def check_download(app: Application) -> None:
    """A mirror of our own, which refuses, shows that the libraries for a download all load."""
    with HTTPServer(("127.0.0.1", 0), BaseHTTPRequestHandler) as mirror:
        threading.Thread(target=mirror.handle_request, daemon=True).start()
        address = {"HF_ENDPOINT": f"http://127.0.0.1:{mirror.server_port}"}
        assert "HTTP 501" in app.run("models", "get", "sface", code=1, env=address)


def check_compiled_scan(app: Application, scratch: Path) -> None:
    """Only a gallery this large makes one search worth compiling for its ten matchers."""
    large = galleries.gallery(scratch, "4sf", COMPILED_AFTER_BYTES // (10 * 512) + 1000)
    search = ("search", galleries.PROBE, "--matcher", "all", "--workspace", large)
    compiled = app.json(*search)["candidates"]
    cache = {file: file.stat().st_mtime for file in app.home.rglob("kernel.*.nbc")}
    assert cache, "the scan was not compiled, or not kept in the user's cache"
    assert compiled[0]["subject"] == "D-016" and app.json(*search)["candidates"] == compiled
    assert cache == {file: file.stat().st_mtime for file in app.home.rglob("kernel.*.nbc")}


def check_window(app: Application, screenshots: Path) -> None:
    with _window(app, "demo"):
        seen = set()
        for number, name in enumerate(SCREENS.values(), 1):
            _xdotool("key", f"ctrl+{number}")
            seen.add(_screenshot(screenshots / f"{number}-{name}.png"))
        assert len(seen) == number, "a screen did not open"
        _xdotool("key", "F1")
        assert _screenshot(screenshots / "manual.png") not in seen, "the manual did not open"
        _xdotool("key", "Escape", "sleep", "1")

    with _window(app, "--workspace", "second") as process:
        _xdotool("key", "ctrl+e", "sleep", "3", "type", str(app.crowd))
        _xdotool("sleep", "1", "key", "Return")
        app.wait_until(lambda: len(app.workers) > 1, process)
        app.wait_until(lambda: not any(map(psutil.pid_exists, app.workers)), process)
        _screenshot(screenshots / "10-enrolled.png")
    assert app.json("enroll", app.crowd, "--workspace", "second")["unchanged"] == _CROWD


@contextmanager
def _window(app: Application, *arguments: str) -> Iterator[psutil.Popen]:
    process = app.start(*arguments)
    try:
        _xdotool("search", "--sync", "--onlyvisible", "--name", "^facetool", "sleep", "3")
        yield process
        outside = [m.path for m in process.memory_maps() if not m.path.startswith(str(app.folder))]
        assert not [path for path in outside if "python" in path.lower()], outside
        _xdotool("key", "ctrl+q")
        assert process.wait(_PATIENCE_SECONDS) == 0
    finally:
        if process.poll() is None:
            process.kill()
    assert not (faults := [log.read_text() for log in app.home.rglob("faults.log")]), faults


def _xdotool(*arguments: str) -> None:
    subprocess.run(["xdotool", *arguments], check=True, timeout=_PATIENCE_SECONDS)


def _screenshot(file: Path) -> bytes:
    time.sleep(3)
    picture = ImageGrab.grab()
    picture.save(file)
    return hashlib.sha256(picture.tobytes()).digest()


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("build", type=Path, help="dist/facetool")
    parser.add_argument("data", type=Path, help="holds london, formats and ansi_nist")
    parser.add_argument("yunet", type=Path, help="the folder with YuNet's file")
    parser.add_argument("screenshots", type=Path, help="a folder for pictures of every screen")
    given = parser.parse_args()
    given.screenshots.mkdir(parents=True, exist_ok=True)

    with tempfile.TemporaryDirectory() as scratch:
        app = Application(given.build, Path(scratch))
        shipped = set(app.folder.rglob("*"))
        check_commands(app, given.data.resolve() / "london", given.yunet.resolve())
        check_formats(app, given.data.resolve())
        check_download(app)
        check_compiled_scan(app, Path(scratch))
        with subprocess.Popen(["openbox"]) as window_manager:
            try:
                check_window(app, given.screenshots)
            finally:
                window_manager.terminate()
        assert set(app.folder.rglob("*")) == shipped, "it wrote into its own folder"
    print(f"The desktop build works. Now look at {given.screenshots}.")


if __name__ == "__main__":
    main()
