"""A table's lines of text cells, whatever kind of file holds them."""

from collections.abc import Callable, Iterator
from dataclasses import dataclass

Line = tuple[int, list[str]]
"""Its number in the file, and its cells without surrounding spaces. It is never all empty."""

MAX_COLUMNS = 1000


class Formatted(str):
    """A cell's value, where its format shows more than that."""

    shown: str | None
    """None if the format is not understood."""


@dataclass(frozen=True)
class Sheet:
    """A workbook's sheet, or a text file as one separator divides it."""

    name: str
    """Empty unless the file is a workbook."""

    top: Callable[[], Iterator[Line]]
    """The lines, read forgivingly, to look for a header among them."""

    lines: Callable[[], Iterator[Line]]
