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
from typing import Any

from facetool.audit.log import Entry
from facetool.audit.redaction import parts_of
from facetool.cases.archive import limits
from facetool.cases.archive.limits import INDEX
from facetool.cases.archive.shape import HEAD, fits, problem_with
from facetool.errors import FacetoolError, FileError, naming_file, refuse_newer
from facetool.files import ordinary_size, replacing
from facetool.imaging.decode import decode_photo
from facetool.store.originals import read_unchanged

EXTENSION = ".ftcase"
FORMAT, FORMAT_VERSION = "facetool case", 2
_ORIGINALS = "originals/"
# How zipfile and json report damage, encryption, and features that they lack.
_UNREADABLE = (zipfile.BadZipFile, zlib.error, EOFError, RuntimeError, ValueError, OverflowError)
MISSHAPEN = (FacetoolError, AttributeError, LookupError, RecursionError, TypeError, ValueError)


def originals_of(entries: Iterable[Entry]) -> dict[str, str]:
    """Hashes by address. They are sorted, since their order in a search is the order of rank."""
    parts = (part for entry in entries for part in parts_of(entry.details))
    return dict(sorted({(it["original"], it["sha256"]) for it in parts if it.get("original")}))


def write_archive(
    out: Path, entries: Sequence[Entry], originals: Path, head: str, notice: str
) -> None:
    about = {"format": FORMAT, "version": FORMAT_VERSION, "notice": notice, "head": head}
    index = json.dumps(about | {"entries": [vars(entry) for entry in entries]}).encode()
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
    """Its entries are each well formed. Members are read by the names those give, into memory."""

    path: Path
    head: str
    entries: list[Entry]
    zipped: zipfile.ZipFile

    def original(self, address: str, sha256: str) -> bytes:
        data = _read(self.path, self.zipped, _ORIGINALS + address)
        if hashlib.sha256(data).hexdigest() != sha256:
            raise damaged(self.path, f"photo {address} does not match its hash")
        return data

    def check_original(self, address: str, sha256: str) -> None:
        photo = decode_photo(self.original(address, sha256), f"{self.path}: {address}")
        if not address.endswith(photo.extension):
            raise damaged(self.path, f"photo {address} is in another format than its name says")


@contextmanager
def open_archive(path: Path) -> Iterator[Archive]:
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
        limits.check_entry_count(path, len(index["entries"]))
        entries = [_entry(path, n, fields) for n, fields in enumerate(index["entries"], 1)]
        limits.check_work(path, entries)
        yield Archive(path, index["head"], entries, zipped)


def damaged(path: Path, why: str) -> FileError:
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


def _index(path: Path, zipped: zipfile.ZipFile) -> dict[str, Any]:
    limits.check_values(path, text := _read(path, zipped, INDEX))
    try:
        index = json.loads(text)
    except _UNREADABLE:
        raise damaged(path, f"{INDEX} cannot be read") from None
    if not (fits(index, {"format": str, "version": int}) and index["format"] == FORMAT):
        raise FileError(path, "this is not a case archive")
    refuse_newer(path, "archive", index["version"], FORMAT_VERSION)
    if not (fits(index, {"head": HEAD, "entries": [dict]}) and index["entries"]):
        raise damaged(path, "its entries or its chain head are missing")
    return index


def _entry(path: Path, number: int, fields: dict[str, Any]) -> Entry:
    try:
        entry = Entry(**fields)
        problem = problem_with(entry) if vars(entry).keys() == fields.keys() else "is incomplete"
    except MISSHAPEN:
        problem = "is not in the form that facetool writes"
    if problem:
        raise damaged(path, f"entry {number} {problem}")
    return entry
