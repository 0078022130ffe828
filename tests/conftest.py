import csv
import importlib
import os
import shutil
from pathlib import Path

import numpy as np
import pytest
from hypothesis import settings
from PIL import Image

from facetool import Workspace
from facetool.intake.record import Record
from tests.faces import FACES

os.environ.setdefault("QT_QPA_PLATFORM", "offscreen")
os.environ.setdefault("OPENBLAS_NUM_THREADS", "1")  # Each core has a test process already.
if "WINDIR" in os.environ:  # Qt's offscreen platform finds no fonts there by itself.
    os.environ.setdefault("QT_QPA_FONTDIR", str(Path(os.environ["WINDIR"], "Fonts")))
os.environ["PYTEST_QT_API"] = "pyside6"
settings.register_profile("seeded", derandomize=True, deadline=None, database=None)
settings.load_profile("seeded")

SHARED = Path(__file__).resolve().parents[2] / "shared"


def _qt_problem():
    try:
        importlib.import_module("PySide6.QtWidgets")
    except ImportError as error:
        return f"Qt's system libraries are missing ({error}); `facetool` prints how to get them"
    return None


QT_PROBLEM = _qt_problem()
# pytest-qt would stop the whole run where Qt cannot load.
pytest_plugins = [
    "tests.cases.fixtures",
    "tests.models.packs.dlib_weights",
    *([] if QT_PROBLEM else ["pytestqt.plugin"]),
]


@pytest.fixture(scope="session")
def unavailable():
    """Skips a test for the reason given, except in CI, which installs all that tests need."""
    return pytest.fail if os.environ.get("CI") else pytest.skip


@pytest.fixture(scope="session")
def shared():
    """The folder of third-party photos that lies beside the checkout and is never committed."""
    if not (SHARED / "data").is_dir():
        pytest.skip("needs the third-party photos in ../shared")
    return SHARED


@pytest.fixture(scope="session", autouse=True)
def private_home(tmp_path_factory):
    """No test touches the user's own workspace, settings or demo."""
    home = tmp_path_factory.mktemp("home")
    with pytest.MonkeyPatch.context() as patch:
        for name in ("XDG_CACHE_HOME", "XDG_CONFIG_HOME", "XDG_DATA_HOME", "FACETOOL_WORKSPACE"):
            patch.setenv(name, str(home / name.lower()))
        patch.setenv("WIN_PD_OVERRIDE_LOCAL_APPDATA", str(home))
        yield home


@pytest.fixture
def workspace(tmp_path):
    with Workspace(tmp_path / "empty-workspace") as opened:
        yield opened


@pytest.fixture(scope="session")
def enrolled_folder(tmp_path_factory):
    with Workspace(tmp_path_factory.mktemp("enrolled")) as opened:
        assert opened.enroll(FACES / "gallery.csv").enrolled == 160
    return opened.folder


@pytest.fixture
def enrolled(tmp_path, enrolled_folder):
    """A workspace of the test's own, with the demo's gallery and the shipped matchers."""
    with Workspace(shutil.copytree(enrolled_folder, tmp_path / "workspace")) as opened:
        yield opened


@pytest.fixture(scope="session")
def photos(tmp_path_factory):
    """Photos by name: a clear probe of D-016, two people side by side, and bad files."""
    folder = tmp_path_factory.mktemp("photos")
    pair = [np.asarray(Image.open(FACES / f"gallery/D-00{n}.jpg")) for n in (2, 5)]
    Image.fromarray(np.hstack(pair)).save(folder / "pair.png")
    Image.new("RGB", (300, 300), "grey").save(folder / "blank.png")
    (folder / "damaged.jpg").write_bytes((FACES / "gallery/D-001.jpg").read_bytes()[:300])
    named = {path.stem: path for path in folder.iterdir()}
    return named | {"probe": FACES / "probes/D-016.jpg", "missing": folder / "missing.jpg"}


@pytest.fixture
def booking(tmp_path):
    """Makes a subject's record from a demo photo, saved anew so that it is another file."""

    def book(subject, source, quality=80):
        Image.open(FACES / source).save(tmp_path / f"{subject}-{quality}.jpg", quality=quality)
        return Record(tmp_path / f"{subject}-{quality}.jpg", subject)

    return book


@pytest.fixture
def manifest_of(tmp_path):
    """Writes rows (dicts) as a manifest. A relative path is one among the demo's faces."""

    def write(rows, name="manifest.csv"):
        with (tmp_path / name).open("w", newline="", encoding="utf-8") as file:
            writer = csv.DictWriter(file, list(dict.fromkeys(key for row in rows for key in row)))
            writer.writeheader()
            writer.writerows({**row, "path": FACES / row["path"]} for row in rows)
        return tmp_path / name

    return write


@pytest.fixture(scope="session")
def demo_rows():
    def read(name):
        with (FACES / f"{name}.csv").open(encoding="utf-8", newline="") as file:
            return list(csv.DictReader(file))

    return read


@pytest.fixture(scope="session")
def stored():
    """Everything that a workspace holds, to show that a refusal changed nothing."""

    def snapshot(workspace):
        database = workspace.gallery.database
        tables = database.rows("SELECT name FROM sqlite_master WHERE type = 'table'")
        files = (p for p in workspace.folder.rglob("*") if p.is_file() and ".db" not in p.name)
        rows = {name: database.rows(f"SELECT * FROM {name}") for (name,) in tables}
        return rows, {path: path.read_bytes() for path in files}

    return snapshot
