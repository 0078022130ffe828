"""The pieces of a report, as the data that `resources/report/case.typ` lays out."""

from collections.abc import Iterable, Sequence
from typing import Any

from facetool.audit.entry import Entry
from facetool.audit.events.photos import LocatedFace
from facetool.cases.summary import origin
from facetool.extraction.probe import recorded_face

Block = dict[str, Any]
Cell = str | Block | Sequence[Block]


def heading(level: int, text: str) -> Block:
    """Make a heading. Level 1 is the highest."""
    return {"kind": "heading", "level": level, "text": text}


def paragraph(text: str, style: str = "plain") -> Block:
    """Make a paragraph, whose `style` is plain, strong, faint or alarm."""
    return {"kind": "paragraph", "text": text, "style": style}


def warning(text: str) -> Block:
    """Make a boxed warning."""
    return {"kind": "warning", "text": text}


def fields(pairs: Iterable[Sequence[str]], label_width: int = 36) -> Block:
    """Make a list of labels and their texts. The width is in millimetres."""
    return {"kind": "fields", "rows": list(pairs), "label_width": label_width}


def table(columns: dict[str, float], rows: Iterable[Sequence[Cell]]) -> Block:
    """Make a table. Each heading has its share of the width, or 0 for what its cells need."""
    return {
        "kind": "table",
        "headers": list(columns),
        "widths": list(columns.values()),
        "rows": list(rows),
    }


def side_by_side(one: Block, other: Block, beside: Iterable[Block]) -> Block:
    """Set two pictures in a row with a few short paragraphs. No page break parts them."""
    return {"kind": "pictures", "pictures": [one, other], "beside": list(beside)}


def two_up(cards: Iterable[Sequence[Cell]]) -> Block:
    """Set cards two in a row. Each is a small picture and a short text."""
    return {"kind": "cards", "cards": list(cards)}


def strip(pictures: Iterable[Block]) -> Block:
    """Set small pictures in as many rows as they need."""
    return {"kind": "strip", "pictures": list(pictures)}


def eyes_apart(photo: LocatedFace) -> str:
    """Give a face's eye distance in the original's pixels."""
    return f"{recorded_face(photo).eye_distance:.0f} pixels between the eyes"


def when(at: str) -> str:
    """Spell an entry's time for the page."""
    return at.replace("T", " ").replace("Z", " UTC")


def author(entry: Entry) -> str:
    """Say who made an entry, where and when."""
    return f"{entry.examiner} (OS account {entry.account}{origin(entry)}), {when(entry.at)}"


def signed(text: str, entry: Entry) -> list[Block]:
    """Follow a text with who wrote it."""
    return [paragraph(text), paragraph(author(entry), "faint")]
