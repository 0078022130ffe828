"""Build the demo's workspace in the user's cache, through the same calls as a user would make."""

import hashlib
import tempfile
from dataclasses import dataclass
from importlib.metadata import version
from pathlib import Path

import platformdirs

from facetool.demo.tour import TOUR, Example, read_examples
from facetool.demo.worked_case import EXAMINED, SEARCHED, work_case
from facetool.job import Job
from facetool.modelfile import CARD_SUFFIX
from facetool.shipped import DEMO, MODELS
from facetool.workspace.api import Workspace


@dataclass(frozen=True)
class Demo:
    """The demo's workspace and its tour."""

    workspace: Workspace
    examples: list[Example]


def open_demo(job: Job | None = None, folder: Path | None = None) -> Demo:
    """Open the demo's workspace, after building it if `folder` does not exist."""
    folder = folder or _cache_folder()
    if not folder.exists():
        _build(folder, job or Job())
    workspace = Workspace(folder)
    return Demo(workspace, read_examples(TOUR, workspace.gallery))


def _build(folder: Path, job: Job) -> None:
    """Build beside the folder and then rename, so that an interruption leaves no half of a demo."""
    folder.parent.mkdir(parents=True, exist_ok=True)
    with tempfile.TemporaryDirectory(dir=folder.parent) as scratch:
        with Workspace(Path(scratch) / folder.name) as workspace:
            workspace.enroll(DEMO / "gallery.csv", face="central", job=job)
            searched, examined = read_examples((SEARCHED, EXAMINED), workspace.gallery)
            work_case(workspace, searched, examined, job)
        try:
            workspace.folder.rename(folder)
        except OSError:
            if not folder.exists():  # Otherwise another start has just built it.
                raise


def _cache_folder() -> Path:
    """Name a new folder whenever the release, the shipped models or the demo's files change."""
    inputs = sorted([*MODELS.rglob(f"*{CARD_SUFFIX}"), *DEMO.rglob("*.*")])
    digest = hashlib.sha256(b"".join(path.read_bytes() for path in inputs)).hexdigest()
    name = f"demo-{version('facetool')}-{digest[:12]}"
    return platformdirs.user_cache_path("facetool", False) / name
