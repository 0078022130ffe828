"""The tagged records of an ANSI/NIST-ITL file in the traditional encoding.

nistitl reads each record's fields. Its reader of whole files is not used, since that copies the
rest of the file for every record and stops at a record type that it does not know.
"""

import os
import re
from collections.abc import Collection
from dataclasses import dataclass, field
from pathlib import Path
from typing import BinaryIO

from facetool.errors import FileError, naming_file
from facetool.files import ordinary_size

MAX_TRANSACTION_BYTES = 500_000_000
MAX_RECORDS = 1000
MAX_TEXT_BYTES = 2_000_000

_BINARY_TYPES = range(3, 9)
_LENGTH_FIELD = re.compile(rb"(\d{1,2})\.0{0,8}1:(\d{1,12})[\x1c\x1d]")
_IMAGE_FIELD = re.compile(rb"\x1d10\.0{0,6}999:")
_LONGEST_LENGTH_FIELD = 32
_NOT_TRADITIONAL = "this is not an ANSI/NIST transaction in the traditional encoding"
_XML_ROOT, _LONGEST_XML_PROLOGUE = b"NISTBiometricInformationExchangePackage", 100_000
_IS_XML = (
    "this is an ANSI/NIST transaction in NIEM XML, which facetool does not read. Export it in the "
    "traditional encoding, or export its photo"
)


@dataclass(frozen=True)
class NistRecord:
    """A tagged record: its type number, its text fields and, for Type-10, its image."""

    kind: int
    fields: dict[int, list[str]]
    """By field number, the first item of each subfield."""

    image: bytes = field(repr=False)

    def values(self, number: int) -> list[str]:
        """Return the values of a field that are not empty."""
        return list(filter(None, self.fields.get(number, [])))

    def value(self, number: int) -> str:
        """Return a field's first value, or an empty text."""
        return next(iter(self.values(number)), "")


def starts_like_transaction(file: BinaryIO) -> bool:
    """Read a few bytes, and tell whether a Type-1 record starts there."""
    start = _LENGTH_FIELD.match(file.read(_LONGEST_LENGTH_FIELD))
    return start is not None and int(start[1]) == 1


def is_xml_transaction(file: BinaryIO) -> bool:
    """Tell by its root element whether a file is a transaction in NIEM XML, in UTF-8 or UTF-16."""
    file.seek(0)
    if (
        not file.read(_LONGEST_LENGTH_FIELD)
        .lstrip(b"\xef\xbb\xbf\xfe\xff\0 \t\r\n")
        .startswith(b"<")
    ):
        return False
    file.seek(0)
    return _XML_ROOT in file.read(_LONGEST_XML_PROLOGUE).replace(b"\0", b"")


def read_records(path: Path, kinds: Collection[int]) -> list[NistRecord]:
    """Read the Type-1 record and those of `kinds`, stepping over fingerprints and the like."""
    from nistitl import NistException  # Imported on use, since most files are photos.

    if (size := ordinary_size(path)) > MAX_TRANSACTION_BYTES:
        raise FileError(path, f"a transaction may hold at most {MAX_TRANSACTION_BYTES // 10**6} MB")
    with naming_file(path), path.open("rb") as file:
        if not starts_like_transaction(file):
            raise FileError(path, _IS_XML if is_xml_transaction(file) else _NOT_TRADITIONAL)
        file.seek(0)
        reader = _Reader(path, file, size)
        try:
            header = reader.parsed(1)
            listed = header.fields[3][1:]
            if len(listed) >= MAX_RECORDS:
                raise FileError(path, f"a transaction may hold at most {MAX_RECORDS:,} records")
            records = [header]
            for kind in map(int, listed):
                if kind in kinds:
                    records.append(reader.parsed(kind))
                else:
                    file.seek(reader.next_length(kind), os.SEEK_CUR)
            if starts_like_transaction(file):
                raise FileError(path, "it holds several transactions. Give each its own file")
        except (NistException, LookupError, ValueError):
            raise FileError(path, "the transaction is damaged or cut short") from None
    return records


class _Reader:
    """Steps through a transaction's records, within the limit on their text."""

    def __init__(self, path: Path, file: BinaryIO, size: int) -> None:
        self._path, self._file, self._size, self._text_bytes = path, file, size, 0

    def next_length(self, kind: int) -> int:
        """Return the length in bytes of the record that starts here, leaving it unread."""
        start = self._file.tell()
        head = self._file.read(_LONGEST_LENGTH_FIELD)
        self._file.seek(start)
        if kind in _BINARY_TYPES:
            length = int.from_bytes(head[:4], "big")
        else:
            tagged = _LENGTH_FIELD.match(head)
            length = int(tagged[2]) if tagged and int(tagged[1]) == kind else 0
        if not 0 < length <= self._size - start:
            raise ValueError("no whole record of that type starts here")
        return length

    def parsed(self, kind: int) -> NistRecord:
        data = self._file.read(self.next_length(kind))
        if not data.endswith(b"\x1c"):
            raise ValueError("the record does not end where its length says")
        marker = _IMAGE_FIELD.search(data) if kind == 10 else None
        text, image = (data[: marker.start()], data[marker.end() : -1]) if marker else (data, b"")
        self._text_bytes += len(text)
        if self._text_bytes > MAX_TEXT_BYTES:
            limit = MAX_TEXT_BYTES // 10**6
            raise FileError(self._path, f"a transaction may hold at most {limit} MB of text")
        return NistRecord(kind, _fields(text), image)


def _fields(text: bytes) -> dict[int, list[str]]:
    from nistitl import parse_record

    fields: dict[int, list[str]] = {}
    subfields: list[str] = []
    items: list[bytes] = []

    def end_subfield(only_item: bytes | None) -> None:
        subfields.append(_decoded(items[0] if only_item is None else only_item).strip())
        items.clear()

    def end_field(tag: str, only_item: bytes | None) -> None:
        if only_item is not None:
            end_subfield(only_item)
        fields.setdefault(int(tag.rstrip(":").partition(".")[2]), []).extend(subfields)
        subfields.clear()

    parse_record(text, lambda: None, end_field, end_subfield, items.append)
    return fields


def _decoded(item: bytes) -> str:
    """Decode UTF-8 or Latin-1, which different editions of the standard allow."""
    try:
        return item.decode()
    except UnicodeDecodeError:
        return item.decode("latin-1")
