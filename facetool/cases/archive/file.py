"""The `.ftcase` file: a zip of a case's entries, their signature and the originals they name."""

import hashlib
import io
import json
import zipfile
import zlib
from collections import Counter
from collections.abc import Iterable, Iterator, Sequence
from contextlib import contextmanager
from dataclasses import dataclass, replace
from pathlib import Path
from typing import Annotated, BinaryIO

from pydantic import Field

from facetool.audit.entry import MISSHAPEN, UNSIGNED, Entry, StoredEntry, entries_of, fault_of
from facetool.audit.events.base import CaseEvent, Id, JsonObject, Record, Time, records_in
from facetool.audit.events.cases import Exported, Head
from facetool.audit.events.photos import CasePhoto
from facetool.cases.archive import limits
from facetool.cases.archive.limits import INDEX
from facetool.cases.archive.signing import sign, signer_of
from facetool.errors import FileError, naming_file, refuse_newer
from facetool.files import ordinary_size
from facetool.gallery.records import Gallery
from facetool.imaging.decode import decode_photo
from facetool.store.originals import read_unchanged
from facetool.wording import LEAD_NOTICE

EXTENSION = ".ftcase"
FORMAT, FORMAT_VERSION = "facetool case", 2
_UNSIGNED_VERSION = 1
_ORIGINALS, _SIGNATURE = "originals/", "case.sig"
# How zipfile and json report damage, encryption, and features that they lack.
_UNREADABLE = (zipfile.BadZipFile, zlib.error, EOFError, RuntimeError, ValueError, OverflowError)
_LONGEST_FACTS = 2000
_Name = Annotated[str, Field(pattern=r"^[^\x00-\x1f]+$", max_length=1000)]
_Workspace = Annotated[str, Field(pattern=f"^([0-9a-f]{{32}}|{UNSIGNED}(-[0-9a-f]{{12}})?)$")]


class _Contents(Record):
    head: Head
    entries: Annotated[list[JsonObject], Field(min_length=1)]


class _Origin(Record):
    """What an entry from elsewhere must have beside its event."""

    uid: Id
    case_id: Id
    at: Time
    examiner: _Name
    account: _Name
    route: Sequence[_Workspace]


def originals_of(entries: Iterable[Entry]) -> dict[str, str]:
    """Return each photo's hash by its address, sorted, since their own order is that of rank."""
    photos = records_in([entry.event for entry in entries], CasePhoto)
    return dict(sorted({(it.original, it.sha256) for it in photos if it.original}))


def write_archive(
    out: Path, file: BinaryIO, entries: Sequence[Entry], gallery: Gallery, head: str
) -> None:
    """Write and sign a case's entries, with their photos, to the `file` that will be `out`.

    The entries hold the photos' hashes.
    """
    about = {"format": FORMAT, "version": FORMAT_VERSION, "notice": LEAD_NOTICE, "head": head}
    index = json.dumps(about | {"entries": [vars(StoredEntry.of(it)) for it in entries]}).encode()
    # What no workspace would take is not written.
    limits.check_values(out, index)
    limits.check_entry_count(out, len(entries))
    limits.check_work(out, entries)
    with zipfile.ZipFile(file, "w") as zipped:
        zipped.writestr(INDEX, index, zipfile.ZIP_DEFLATED)
        zipped.writestr(_SIGNATURE, sign(gallery.database, index))
        for address, sha256 in originals_of(entries).items():
            photo = read_unchanged(gallery.originals / address, sha256)
            zipped.writestr(_ORIGINALS + address, photo)
        limits.check_sizes(out, zipped)


@dataclass(frozen=True)
class Archive:
    """An open archive whose entries are each well formed. Photos are read only into memory."""

    path: Path
    head: str
    signer: str | None
    """The fingerprint of the workspace that signed it. Release 0.1.0 signed none."""

    entries: list[Entry]
    """Each with the route by which it reaches this workspace."""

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
        index, signer = _index(path, zipped)
        limits.check_entry_count(path, len(index.entries))
        entries = [_entry(path, n, fields) for n, fields in enumerate(index.entries, 1)]
        limits.check_work(path, entries)
        if signer:
            _check_members(path, zipped, entries)
        elif any(it.event.signer for it in entries_of(entries, Exported)):
            raise changed(path, "its signature has been removed")
        yield Archive(path, index.head, signer, _routed(entries, signer, index.head), zipped)


def changed(path: Path, why: str) -> FileError:
    """Make the refusal of an archive that is not the one that was signed."""
    return FileError(path, f"this archive has been changed since it was signed: {why}")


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


def _routed(entries: list[Entry], signer: str | None, head: str) -> list[Entry]:
    """Only a signer can say where an entry came from, and then only on its own word."""
    if signer:
        return [replace(it, route=(*it.route, signer)) for it in entries]
    sender = f"{UNSIGNED}-{head[-12:]}"  # Nothing shows that two such archives had one sender.
    return [replace(it, route=(UNSIGNED, sender) if it.route else (sender,)) for it in entries]


def _check_members(path: Path, zipped: zipfile.ZipFile, entries: list[Entry]) -> None:
    signed = [INDEX, _SIGNATURE, *(_ORIGINALS + address for address in originals_of(entries))]
    files = Counter(it.filename for it in zipped.infolist() if not it.is_dir())
    for name in files - Counter(signed):
        raise changed(path, f"{name} has been added")


def _index(path: Path, zipped: zipfile.ZipFile) -> tuple[_Contents, str | None]:
    """Return the archive's contents, and its signer."""
    limits.check_values(path, text := _read(path, zipped, INDEX))
    try:
        index = json.loads(text)
    except _UNREADABLE:
        raise damaged(path, f"{INDEX} cannot be read") from None
    is_ours = isinstance(index, dict) and index.get("format") == FORMAT
    if not (is_ours and type(index.get("version")) is int):
        raise FileError(path, "this is not a case archive")
    refuse_newer(path, "archive", index["version"], FORMAT_VERSION)
    signer = None
    if _SIGNATURE in zipped.namelist():
        if not (signer := signer_of(_read(path, zipped, _SIGNATURE), text)):
            raise changed(path, "its signature does not fit its entries")
    elif index["version"] > _UNSIGNED_VERSION:
        raise changed(path, "its signature has been removed")
    try:
        return _Contents(**index), signer
    except MISSHAPEN:
        raise damaged(path, "its entries or its chain head are missing") from None


def _entry(path: Path, number: int, fields: JsonObject) -> Entry:
    """Only what its event declares is taken, so nothing else can reach the workspace."""
    try:
        entry = StoredEntry(**fields).parsed()
        _Origin(**vars(entry))
    except MISSHAPEN as error:
        why = f"entry {number} is not in the form that facetool writes ({fault_of(error)})"
        raise damaged(path, why) from None
    if not isinstance(entry.event, CaseEvent):
        raise damaged(path, f"entry {number} is not something that is done in a case")
    if len(json.dumps(fields["facts"])) > _LONGEST_FACTS:  # They would be in the chain for ever.
        raise damaged(path, f"entry {number} is too long")
    return entry
