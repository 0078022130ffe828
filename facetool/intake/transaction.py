"""ANSI/NIST-ITL and EBTS transactions: their face images, and whose they are."""

import os
from dataclasses import replace
from pathlib import Path

from facetool.errors import FacetoolError, FileError
from facetool.intake.dates import EITHER_ORDER, age_between
from facetool.intake.demographics import unusual_labels
from facetool.intake.nist_file import NistRecord, read_records, starts_like_transaction
from facetool.intake.record import Record
from facetool.intake.spelling import file_name_as_text
from facetool.tags import Tags

TRANSACTION_EXTENSIONS = frozenset({".an2", ".eft", ".ebts", ".nist", ".nst"})

# The numbers of fields in Type-1, in Type-2 as the FBI's EBTS defines it, and in Type-10.
_DOMAIN = 13
_FBI_NUMBER, _STATE_ID, _NAME, _BIRTH_DATE, _SEX, _RACE = 14, 15, 18, 22, 24, 25
_CANDIDATE_LISTS = (64, 2033)
_IMAGE_TYPE, _PHOTO_DATE, _WIDTH, _HEIGHT, _COMPRESSION, _POSE = 3, 5, 6, 7, 11, 20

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
            return starts_like_transaction(file)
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
    # Some systems fill a number that they lack with zeros, and many people would share it.
    numbers = [it for it in stated(_STATE_ID) + stated(_FBI_NUMBER) if set(it) & set("123456789")]
    person = Record(path, numbers[0]) if numbers else unnamed
    name = ", ".join(part.strip() for part in name.split(","))
    births = [date for date in map(_date, stated(_BIRTH_DATE)) if date]
    return replace(person, name=name, tags=tags, notes=tuple(notes)), births


def _with_image(person: Record, births: list[str], face: NistRecord) -> Record:
    taken = _date(face.value(_PHOTO_DATE))
    try:
        record = replace(person, taken=taken or None, data=_image_file(face))
    except FacetoolError as error:
        return replace(person, problem=str(error))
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


def _image_file(face: NistRecord) -> bytes:
    """Return the image as a file of its own would hold it."""
    compression = face.value(_COMPRESSION).upper()
    if not face.image:
        raise FacetoolError("the transaction's face image is empty")
    if compression.startswith("WSQ"):
        raise FacetoolError("its face image is in WSQ, a fingerprint format. Export it as JPEG")
    if compression != "NONE":
        return face.image
    width, height = (face.value(number)[:9] for number in (_WIDTH, _HEIGHT))
    if width.isdecimal() and height.isdecimal() and int(width) * int(height) == len(face.image):
        return b"P5 %d %d 255\n" % (int(width), int(height)) + face.image
    raise FacetoolError("its face image is uncompressed and not 8-bit grey. Export it as PNG")
