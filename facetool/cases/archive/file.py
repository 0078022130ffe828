"""The `.ftcase` file: a zip of a case's entries and of the originals that they name."""

import hashlib
import io
import json
import zipfile
import zlib
from collections.abc import Iterable, Iterator, Sequence
from contextlib import contextmanager
from dataclasses import dataclass
from pathlib import Path
from typing import Annotated

from pydantic import Field

from facetool.audit.events.base import CaseEvent, Id, JsonObject, Record, Time, records_in
from facetool.audit.events.cases import Head
from facetool.audit.events.photos import CasePhoto
from facetool.audit.log import MISSHAPEN, Entry, StoredEntry, fault_of
from facetool.cases.archive import limits
from facetool.cases.archive.limits import INDEX
from facetool.errors import FileError, naming_file, refuse_newer
from facetool.files import ordinary_size, replacing
from facetool.imaging.decode import decode_photo
from facetool.store.originals import read_unchanged
from facetool.wording import LEAD_NOTICE

EXTENSION = ".ftcase"
FORMAT, FORMAT_VERSION = "facetool case", 2
_ORIGINALS = "originals/"
# How zipfile and json report damage, encryption, and features that they lack.
_UNREADABLE = (zipfile.BadZipFile, zlib.error, EOFError, RuntimeError, ValueError, OverflowError)
_LONGEST_FACTS = 2000
_Name = Annotated[str, Field(pattern=r"^[^\x00-\x1f]+$", max_length=1000)]


class _Contents(Record):
    head: Head
    entries: Annotated[list[JsonObject], Field(min_length=1)]


class _Signature(Record):
    """What an entry from elsewhere must have beside its event."""

    uid: Id
    case_id: Id
    at: Time
    examiner: _Name
    account: _Name


def originals_of(entries: Iterable[Entry]) -> dict[str, str]:
    """Return each photo's hash by its address, sorted, since their own order is that of rank."""
    photos = records_in([entry.event for entry in entries], CasePhoto)
    return dict(sorted({(it.original, it.sha256) for it in photos if it.original}))


def write_archive(out: Path, entries: Sequence[Entry], originals: Path, head: str) -> None:
    """Write a case's entries, with their photos from the folder `originals`."""
    about = {"format": FORMAT, "version": FORMAT_VERSION, "notice": LEAD_NOTICE, "head": head}
    index = json.dumps(about | {"entries": [vars(StoredEntry.of(it)) for it in entries]}).encode()
    # What no workspace would take is not written.
    limits.check_values(out, index)
    limits.check_entry_count(out, len(entries))
    limits.check_work(out, entries)
    with replacing(out) as file, zipfile.ZipFile(file, "w") as zipped:
        zipped.writestr(INDEX, index, zipfile.ZIP_DEFLATED)
        for address, sha256 in originals_of(entries).items():
            zipped.writestr(_ORIGINALS + address, read_unchanged(originals / address, sha256))
        limits.check_sizes(out, zipped)


@dataclass(frozen=True)
class Archive:
    """An open archive whose entries are each well formed. Photos are read only into memory."""

    path: Path
    head: str
    entries: list[Entry]
    zipped: zipfile.ZipFile

    def original(self, address: str, sha256: str) -> bytes:
        """Return a photo's bytes, checked against its hash."""
        data = _read(self.path, self.zipped, _ORIGINALS + address)
        if hashlib.sha256(data).hexdigest() != sha256:
            raise damaged(self.path, f"photo {address} does not match its hash")
        return data

    def check_original(self, address: str, sha256: str) -> None:
        """Refuse a photo that cannot be decoded, or is not of the kind that its name says."""
        photo = decode_photo(self.original(address, sha256), f"{self.path}: {address}")
        if not address.endswith(photo.extension):
            raise damaged(self.path, f"photo {address} is in another format than its name says")


@contextmanager
def open_archive(path: Path) -> Iterator[Archive]:
    """Read an archive's entries, refusing one that is damaged or past a limit."""
    ordinary_size(path)
    with naming_file(path):
        file = limits.ListingGuard(io.FileIO(path))
    with file:
        try:
            zipped = zipfile.ZipFile(file)
        except (OSError, *_UNREADABLE):
            raise FileError(path, "this is not a case archive, or it is cut short") from None
        file.is_listing = False
        limits.check_sizes(path, zipped)
        limits.check_expansion(path, zipped)
        index = _index(path, zipped)
        limits.check_entry_count(path, len(index.entries))
        entries = [_entry(path, n, fields) for n, fields in enumerate(index.entries, 1)]
        limits.check_work(path, entries)
        yield Archive(path, index.head, entries, zipped)


def damaged(path: Path, why: str) -> FileError:
    """Make the refusal of an archive that facetool cannot have written."""
    return FileError(path, f"this archive is damaged or inconsistent: {why}")


def _read(path: Path, zipped: zipfile.ZipFile, name: str) -> bytes:
    try:
        member = zipped.getinfo(name)
        # For other methods, zipfile expands a whole block whatever size is asked for.
        if member.compress_type not in (zipfile.ZIP_STORED, zipfile.ZIP_DEFLATED):
            raise damaged(path, f"{name} is compressed in a way that facetool does not read")
        with zipped.open(member) as file:
            return file.read(member.file_size + 1)
    except KeyError:
        raise damaged(path, f"{name} is missing") from None
    except (OSError, *_UNREADABLE):
        raise damaged(path, f"{name} cannot be read") from None


def _index(path: Path, zipped: zipfile.ZipFile) -> _Contents:
    limits.check_values(path, text := _read(path, zipped, INDEX))
    try:
        index = json.loads(text)
    except _UNREADABLE:
        raise damaged(path, f"{INDEX} cannot be read") from None
    is_ours = isinstance(index, dict) and index.get("format") == FORMAT
    if not (is_ours and type(index.get("version")) is int):
        raise FileError(path, "this is not a case archive")
    refuse_newer(path, "archive", index["version"], FORMAT_VERSION)
    try:
        return _Contents(**index)
    except MISSHAPEN:
        raise damaged(path, "its entries or its chain head are missing") from None


def _entry(path: Path, number: int, fields: JsonObject) -> Entry:
    """Only what its event declares is taken, so nothing else can reach the workspace."""
    try:
        _Signature(**fields)
        entry = StoredEntry(**fields).parsed()
    except MISSHAPEN as error:
        why = f"entry {number} is not in the form that facetool writes ({fault_of(error)})"
        raise damaged(path, why) from None
    if not isinstance(entry.event, CaseEvent):
        raise damaged(path, f"entry {number} is not something that is done in a case")
    if len(json.dumps(fields["facts"])) > _LONGEST_FACTS:  # They would be in the chain for ever.
        raise damaged(path, f"entry {number} is too long")
    return entry
