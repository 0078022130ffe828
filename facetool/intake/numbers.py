"""Numbers as spreadsheets write them in any country."""

import math
import re
import unicodedata
from collections.abc import Sequence

_GROUPED = r"[-+]?[1-9]\d{{0,2}}(?:[{marks}]\d{{3}})+"
_MAYBE_GROUPED = re.compile(_GROUPED.format(marks=".,"))
_GROUPED_BY_DECIMAL_MARK = {
    ".": re.compile(_GROUPED.format(marks=", '") + r"(\.\d+)?"),
    ",": re.compile(_GROUPED.format(marks=". '") + r"(,\d+)?"),
}


def decimal_mark(texts: Sequence[str]) -> str | None:
    """Return a column's decimal mark, or None if it may group thousands: 850 beside 1,200."""
    marked = [text for text in texts if "." in text or "," in text]
    telling = next((text for text in marked if not _MAYBE_GROUPED.fullmatch(text)), None)
    if telling is None and 0 < len(marked) < len(texts):
        return None
    return max(".,", key=(telling or next(iter(marked), "")).rfind)


def parse_number(text: str, mark: str) -> float:
    """Read a number that has this decimal mark, or return NaN."""
    if not text.isascii():
        text = unicodedata.normalize("NFKC", text).replace("\N{MINUS SIGN}", "-")
    other = "," if mark == "." else "."
    if grouped := _GROUPED_BY_DECIMAL_MARK[mark].fullmatch(text):
        # 1,125 among 0.9 and 1.2 is likelier a slip than a thousand.
        if other in text and not grouped[1]:
            return math.nan
        text = re.sub(f"[{other} ']", "", text)
    try:
        return math.nan if other in text or "_" in text else float(text.replace(mark, "."))
    except ValueError:
        return math.nan
