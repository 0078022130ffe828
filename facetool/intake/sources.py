"""Turn what the user points at (photos, folders, manifests, transactions) into records."""

import os
from collections.abc import Callable, Iterable, Iterator
from dataclasses import dataclass, field, replace
from pathlib import Path

from facetool.errors import FileError, naming_file
from facetool.intake.folder import files_below
from facetool.intake.manifest import MANIFEST_EXTENSIONS, manifest_records
from facetool.intake.record import Failure, Record
from facetool.intake.spelling import composed, file_name_as_text
from facetool.intake.spool import Failures, Records, Scratch
from facetool.intake.transaction import is_transaction, transaction_records
from facetool.job import Job
from facetool.kinds import kind_of_file

Source = str | os.PathLike[str] | Record
"""A `MappedManifest` is a path too."""

_NAMESAKE = (
    "a file in another folder has the same name, so both would be one subject. Enrol the "
    "folder above them, where each subfolder is a subject, or use a manifest"
)


@dataclass
class Intake:
    """The records of some sources, and the files among them that were passed over."""

    records: Records = field(default_factory=Records)
    skipped: Failures = field(default_factory=Failures)
    """Files in a folder that cannot show a face. They are listed, and are no error."""


def gather(
    sources: Iterable[Source],
    extensions: frozenset[str],
    *,
    looks_like_image: Callable[[Path], bool] = lambda _: False,
    names_subjects: bool = True,
    job: Job | None = None,
) -> Intake:
    """Read every source before any work starts, so that a bad one changes nothing.

    A folder gives its files with one of `extensions`, and any other that `looks_like_image`.
    Without `names_subjects` the sources are a collection, whose files are of no one in particular.
    """
    intake, job = Intake(), job or Job()
    reader = _SourceReader(extensions, looks_like_image, names_subjects)
    namesakes = _Namesakes()
    for source in sources:
        for found in reader.read(source):
            job.report("Listing the files", len(intake.records), 0)
            if isinstance(found, Failure):
                intake.skipped.append(found)
                continue
            intake.records.append(found)
            if names_subjects and found.is_named_by_file:
                namesakes.see(found)
    if namesakes.exist():
        intake.records = Records(map(namesakes.refusing, intake.records))
    return intake


def is_manifest(source: Source) -> bool:
    """Tell by its extension whether a source is a table."""
    return (
        not isinstance(source, Record)
        and Path(source).suffix.lower() in MANIFEST_EXTENSIONS
        and not os.path.isdir(source)  # noqa: PTH112
    )


@dataclass(frozen=True)
class _SourceReader:
    extensions: frozenset[str]
    looks_like_image: Callable[[Path], bool]
    names_subjects: bool

    def read(self, source: Source) -> Iterator[Record | Failure]:
        if isinstance(source, Record):
            yield source
            return
        with naming_file(path := Path(source)):
            if path.is_dir():
                yield from self._folder(path)
            elif is_transaction(path):
                yield from _transaction(path)
            elif is_manifest(source) and not self.looks_like_image(path):
                yield from manifest_records(source, needs_subject=self.names_subjects)
            else:
                yield _photo(path, None)

    def _folder(self, root: Path) -> Iterator[Record | Failure]:
        """Read a folder, where each loose photo is a subject, and so is each subfolder."""
        has_records = False
        for subfolder, found in files_below(root):
            for item in self._file(found, subfolder) if isinstance(found, Path) else [found]:
                has_records |= isinstance(item, Record)
                yield item
        if not has_records:
            wanted = "photos" if self.names_subjects else "photos or videos"
            raise FileError(root, f"the folder holds no {wanted}")

    def _file(self, found: Path, subfolder: str | None) -> Iterable[Record | Failure]:
        if is_transaction(found):
            # It names its own subject: a subfolder of transactions is seldom one person.
            return _transaction(found)
        if found.suffix.lower() in self.extensions or self.looks_like_image(found):
            return [_photo(found, subfolder)]
        if not os.path.exists(found):  # noqa: PTH110
            reason = "it is a link that leads nowhere"
        elif (kind := kind_of_file(found)) and kind.advice:
            return [Record(found, "", problem=kind.refusal)]  # It may show a face, and is unread.
        elif is_manifest(found):
            reason = "it is not an image. If it is a manifest, give it in place of the folder"
        elif kind:
            reason = kind.refusal
        else:
            reason = "it is not an image" if self.names_subjects else "it is not a photo or video"
        return [Failure(str(found), reason)]


def _photo(path: Path, subfolder: str | None) -> Record:
    return Record(path, file_name_as_text(subfolder or path.stem), is_named_by_file=not subfolder)


def _transaction(path: Path) -> list[Record]:
    """Read a transaction. One that cannot be used becomes a record with a problem."""
    try:
        return transaction_records(path)
    except FileError as error:
        return [Record(path, "", problem=error.reason)]


class _Namesakes:
    """Finds photos that would share a subject only because their files share a name.

    alice/front.jpg and bob/front.jpg are probably two people, and must not become one.
    """

    def __init__(self) -> None:
        self._scratch = Scratch("loose (subject PRIMARY KEY, folder, is_shared) WITHOUT ROWID")

    def see(self, record: Record) -> None:
        self._scratch.run(
            """INSERT INTO loose VALUES (?1, ?2, 0)
               ON CONFLICT (subject) DO UPDATE SET is_shared = 1 WHERE folder != ?2""",
            composed(record.subject),
            os.fsencode(os.path.dirname(os.path.abspath(record.path))),  # noqa: PTH100, PTH120
        )

    def exist(self) -> bool:
        return bool(self._scratch.run("SELECT 1 FROM loose WHERE is_shared LIMIT 1"))

    def refusing(self, record: Record) -> Record:
        query = "SELECT 1 FROM loose WHERE subject = ? AND is_shared"
        if record.is_named_by_file and self._scratch.run(query, composed(record.subject)):
            return replace(record, problem=_NAMESAKE)
        return record
