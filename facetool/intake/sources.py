"""Turn what the user points at (photos, folders, manifests) into records."""

import os
from collections.abc import Iterable
from dataclasses import dataclass, field
from pathlib import Path

from facetool.errors import FileError, naming_file
from facetool.intake.manifest import MANIFEST_EXTENSIONS, read_manifest
from facetool.intake.record import Failure, Record

Source = str | os.PathLike[str] | Record


@dataclass
class Intake:
    records: list[Record] = field(default_factory=list)
    skipped: list[Failure] = field(default_factory=list)
    """Files in a folder that are not photos. They are listed, and are no error."""


def gather(sources: Iterable[Source], image_extensions: frozenset[str]) -> Intake:
    """Read every source before any work starts, so that a bad one changes nothing."""
    intake = Intake()
    for source in sources:
        if isinstance(source, Record):
            intake.records.append(source)
        elif (path := Path(source)).is_dir():
            _gather_folder(path, image_extensions, intake)
        elif path.suffix.lower() in MANIFEST_EXTENSIONS:
            intake.records += read_manifest(path)
        else:
            intake.records.append(Record(path, _as_text(path.stem)))
    return intake


def _gather_folder(root: Path, image_extensions: frozenset[str], intake: Intake) -> None:
    """A photo directly in `root` is a subject, and so is each subfolder with all below it."""
    before = len(intake.records)
    with naming_file(root):
        for path in _files_below(root, set(), intake.skipped):
            parts = path.relative_to(root).parts
            if path.suffix.lower() in image_extensions:
                subject = parts[0] if len(parts) > 1 else path.stem
                intake.records.append(Record(path, _as_text(subject)))
            else:
                intake.skipped.append(Failure(str(path), "its name is not that of an image"))
    if len(intake.records) == before:
        raise FileError(root, "the folder holds no photos")


def _files_below(folder: Path, above: set[Path], skipped: list[Failure]) -> Iterable[Path]:
    above = above | {folder.resolve()}
    for path in sorted(folder.iterdir()):
        if path.name.startswith(".") or path.name == "__MACOSX":
            skipped.append(Failure(str(path), "it is hidden"))
        elif not path.is_dir():
            yield path
        elif path.resolve() in above:
            skipped.append(Failure(str(path), "it links back to a folder that holds it"))
        else:
            yield from _files_below(path, above, skipped)


def _as_text(file_name: str) -> str:
    """A file's name may hold bytes that are not text; keep them apart as escapes."""
    return os.fsencode(file_name).decode("utf-8", "backslashreplace")
