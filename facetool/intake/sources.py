"""Turn what the user points at (photos, folders, manifests) into records."""

import os
from collections import defaultdict
from collections.abc import Iterable
from dataclasses import dataclass, field, replace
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
            continue
        with naming_file(path := Path(source)):
            if path.is_dir():
                _gather_folder(path, image_extensions, intake)
            elif path.suffix.lower() in MANIFEST_EXTENSIONS:
                intake.records += read_manifest(path)
            else:
                intake.records.append(Record(path, _as_text(path.stem), is_named_by_file=True))
    intake.records = _without_namesakes(intake.records)
    return intake


def _gather_folder(root: Path, image_extensions: frozenset[str], intake: Intake) -> None:
    """A photo directly in `root` is a subject, and so is each subfolder with all below it."""
    before = len(intake.records)
    for path in _files_below(root, set(), intake):
        parts = path.relative_to(root).parts
        if path.suffix.lower() in image_extensions:
            subject = parts[0] if len(parts) > 1 else path.stem
            intake.records.append(Record(path, _as_text(subject), is_named_by_file=len(parts) == 1))
        else:
            intake.skipped.append(Failure(str(path), "its name is not that of an image"))
    if len(intake.records) == before:
        raise FileError(root, "the folder holds no photos")


def _files_below(folder: Path, above: set[Path], intake: Intake) -> Iterable[Path]:
    above = above | {folder.resolve()}
    for path in sorted(folder.iterdir()):
        try:
            if path.name.startswith(".") or path.name == "__MACOSX":
                intake.skipped.append(Failure(str(path), "it is hidden"))
            elif not path.is_dir():
                yield path
            elif path.resolve() in above:
                intake.skipped.append(Failure(str(path), "it links back to a folder that holds it"))
            elif (path / "workspace.db").exists():
                intake.skipped.append(Failure(str(path), "it is a facetool workspace"))
            else:
                yield from _files_below(path, above, intake)
        except OSError as error:
            intake.records.append(Record(path, "", problem=str(error.strerror).lower()))


def _without_namesakes(records: list[Record]) -> list[Record]:
    """alice/front.jpg and bob/front.jpg are probably two people, and must not become one."""
    folders = defaultdict(set)
    for record in records:
        if record.is_named_by_file:
            folders[record.subject].add(record.path.absolute().parent)
    problem = (
        "a file in another folder has the same name, so both would be one subject. Enrol the "
        "folder above them, where each subfolder is a subject, or use a manifest"
    )
    return [
        replace(r, problem=problem) if r.is_named_by_file and len(folders[r.subject]) > 1 else r
        for r in records
    ]


def _as_text(file_name: str) -> str:
    """A file's name may hold bytes that are not text; keep them apart as escapes."""
    return os.fsencode(file_name).decode("utf-8", "backslashreplace")
