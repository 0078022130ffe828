"""ANSI/NIST-ITL and EBTS transactions: their face images, and whose they are."""

import os
from dataclasses import replace
from pathlib import Path

from facetool.errors import FacetoolError, FileError
from facetool.intake.dates import EITHER_ORDER, age_between
from facetool.intake.demographics import unusual_labels
from facetool.intake.nist_file import (
    NistRecord,
    is_xml_transaction,
    read_records,
    starts_like_transaction,
)
from facetool.intake.record import Record
from facetool.intake.spelling import file_name_as_text
from facetool.intake.transaction_image import image_file
from facetool.tags import Tags, is_unknown

TRANSACTION_EXTENSIONS = frozenset({".an2", ".eft", ".ebts", ".nist", ".nst"})

# The numbers of fields in Type-1, in Type-2 as the FBI's EBTS defines it, and in Type-10.
_DOMAIN = 13
_FBI_NUMBER, _STATE_ID, _NAME, _ALIASES, _BIRTH_DATE, _SEX, _RACE = 14, 15, 18, 19, 22, 24, 25
_CANDIDATE_LISTS = (64, 2033)
_IMAGE_TYPE, _PHOTO_DATE, _POSE = 3, 5, 20

# These are inferred from a name, an occupation or a charge, and are not a reported sex.
_INFERRED_SEX_CODES = ("G", "N", "Y", "Z")
# Frontal, then unstated, then angled. The profiles, L and R, come last.
_POSE_ORDER = {"F": 0, "": 1, "A": 2, "D": 2}


def is_transaction(path: str | os.PathLike[str]) -> bool:
    """Tell a transaction by its content, or by its extension so that damage is named as such."""
    if not os.path.isfile(path):  # noqa: PTH113
        return False
    if Path(path).suffix.lower() in TRANSACTION_EXTENSIONS:
        return True
    try:
        with Path(path).open("rb") as file:
            return starts_like_transaction(file) or is_xml_transaction(file)
    except OSError:
        return False  # Reading it as a photo says what is wrong.


def transaction_records(path: Path) -> list[Record]:
    """Return a record for each FACE image: frontal ones first, otherwise in the file's order."""
    header, *rest = read_records(path, (2, 10))
    images = [record for record in rest if record.kind == 10]
    faces = [image for image in images if image.value(_IMAGE_TYPE).upper() == "FACE"]
    if not images:
        raise FileError(path, "the transaction has no Type-10 record, so no photo of a face")
    if not faces:
        kinds = ", ".join(sorted({it.value(_IMAGE_TYPE)[:20].lower() or "none" for it in images}))
        raise FileError(path, f"the transaction has no face image. Its image types are: {kinds}")
    person, births = _person(path, header, [record for record in rest if record.kind == 2])
    faces.sort(key=lambda face: _POSE_ORDER.get(face.value(_POSE).upper(), 3))
    records = [_with_image(person, births, face) for face in faces]
    if all(record.problem for record in records):
        raise FileError(path, str(records[0].problem))
    return records


def _person(path: Path, header: NistRecord, texts: list[NistRecord]) -> tuple[Record, list[str]]:
    """Return a record with no image or age, and the birth dates: EBTS allows several."""
    unnamed = Record(path, file_name_as_text(path.stem), is_named_by_file=True)
    domain = header.value(_DOMAIN)
    if domain and not any(word in domain.upper() for word in ("NORAM", "EBTS", "FBI")):
        # Each domain numbers its own Type-2 fields, so 2.024 may be anything.
        note = f"its Type-2 record follows '{domain[:40]}' and not EBTS, so it was not read"
        return replace(unnamed, notes=(note,)), []

    def stated(number: int) -> list[str]:
        return list(dict.fromkeys(value for text in texts for value in text.values(number)))

    def differ(number: int) -> bool:
        return len({text.value(number) for text in texts} - {""}) > 1

    if any(map(stated, _CANDIDATE_LISTS)) or any(map(differ, (_STATE_ID, _FBI_NUMBER, _NAME))):
        raise FileError(path, "the transaction is about several people, as a search's response is")
    name, sex, race = (next(iter(stated(number)), "") for number in (_NAME, _SEX, _RACE))
    tags = Tags(None if sex.upper() in ("X", *_INFERRED_SEX_CODES) else sex, race)
    notes = unusual_labels(tags)
    if sex.upper() in _INFERRED_SEX_CODES:
        notes.append(f"the sex code '{sex}' is not a reported sex, so the gender is unknown")
    ids = tuple(dict.fromkeys(filter(_is_a_number, stated(_STATE_ID) + stated(_FBI_NUMBER))))
    person = Record(path, ids[0], identifiers=ids) if ids else unnamed
    names = (it for it in stated(_ALIASES) if not all(map(is_unknown, it.split(","))))
    births = [date for date in map(_date, stated(_BIRTH_DATE)) if date]
    person = replace(person, aliases=tuple(map(_name, names)), born=" or ".join(births) or None)
    return replace(person, name=_name(name), tags=tags, notes=tuple(notes)), births


def _is_a_number(text: str) -> bool:
    """Some systems fill a number that they lack with zeros or nines, which many would share."""
    return bool(set(text) & set("123456789") and text.strip("9"))


def _name(text: str) -> str:
    return ", ".join(part.strip() for part in text.split(","))


def _with_image(person: Record, births: list[str], face: NistRecord) -> Record:
    taken = _date(face.value(_PHOTO_DATE))
    try:
        data, note = image_file(face)
    except FacetoolError as error:
        return replace(person, problem=str(error))
    notes = (*person.notes, note) if note else person.notes
    record = replace(person, taken=taken or None, data=data, notes=notes)
    try:
        return replace(record, tags=person.tags.overridden(age=_age(births, taken)))
    except FacetoolError:
        # Nobody can correct a transaction as they would a manifest, so the photo is still used.
        dates = f"born {' or '.join(births[:5])[:80]}, photo taken {taken[:20] or 'on no date'}"
        return replace(record, notes=(*record.notes, f"its dates give no certain age: {dates}"))


def _age(births: list[str], taken: str) -> int | None:
    ages = {age_between(birth, taken, EITHER_ORDER) for birth in births}
    if len(ages) > 1:
        raise FacetoolError("the birth dates disagree")
    return ages.pop() if ages else None


def _date(text: str) -> str:
    """Rewrite CCYYMMDD as YYYY-MM-DD, less the parts that are zeros for unknown."""
    if len(text) != 8 or not text.isdecimal():
        return text
    written = f"{text[:4]}-{text[4:6]}-{text[6:]}"
    return "" if text.startswith("0000") else written.partition("-00")[0]
