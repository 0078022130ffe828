"""Typesetting a report, in memory. Text reaches Typst as JSON, and so is never read as markup."""

import json
import unicodedata
from collections.abc import Mapping, Sequence
from typing import TYPE_CHECKING, Any

from facetool.errors import FacetoolError
from facetool.shipped import RESOURCES

if TYPE_CHECKING:
    import typst

# Typst draws an empty box for a character that no font has, but in PDF/A it refuses to.
_ARCHIVAL: Any = "a-2b"
_SPECIMEN = (
    b"#set document(date: datetime.today())\n#for it in json(bytes(sys.inputs.all)) [#it\n\n]"
)
# Controls, private use and lone surrogates have no agreed look, and overrides reorder other text.
_NEVER_DRAWN, _OVERRIDES = ("Cc", "Co", "Cs"), "\u202d\u202e"


def typeset(
    content: Mapping[str, Any],
    files: Mapping[str, bytes],
    template: str = "case",
    ppi: int | None = None,
) -> bytes:
    """Fill a template as a PDF, or with `ppi` as a PNG of so many pixels an inch.

    A character that cannot be drawn is printed as its code point: [U+0378].
    """
    import typst  # A search never needs it.

    fonts = typst.Fonts()
    used = set(json.dumps(content, ensure_ascii=False)) | {*map(chr, range(32))}
    undrawn = {c for c in used if unicodedata.category(c) in _NEVER_DRAWN or c in _OVERRIDES}
    undrawn |= _without_glyphs(sorted(c for c in used - undrawn if not c.isascii()), fonts)
    spelling = {c: f"[U+{ord(c):04X}]" for c in undrawn} | {"\n": "\n", "\r": "\r", "\t": " "}
    project: Any = {
        "main.typ": (RESOURCES / f"report/{template}.typ").read_bytes(),
        "common.typ": (RESOURCES / "report/common.typ").read_bytes(),
        "content.json": json.dumps(_spelled(content, str.maketrans(spelling))).encode(),
        **files,
    }
    form: Any = {"format": "png", "ppi": ppi} if ppi else {"pdf_standards": _ARCHIVAL}
    try:
        return typst.compile(project, font_paths=fonts, **form)
    except typst.TypstError as error:
        raise FacetoolError(f"The report could not be typeset: {error.message}") from error


def _without_glyphs(characters: Sequence[str], fonts: "typst.Fonts") -> set[str]:
    """By halving, which needs nothing from Typst but whether it refused."""
    import typst

    try:
        inputs = {"all": json.dumps(characters)}
        typst.compile(_SPECIMEN, font_paths=fonts, sys_inputs=inputs, pdf_standards=_ARCHIVAL)
    except typst.TypstError:
        if len(characters) <= 1:
            return set(characters)
        half = len(characters) // 2
        return _without_glyphs(characters[:half], fonts) | _without_glyphs(characters[half:], fonts)
    return set()


def _spelled(value: Any, spelling: dict[int, str]) -> Any:
    if isinstance(value, Mapping):
        return {key: _spelled(item, spelling) for key, item in value.items()}
    if isinstance(value, list | tuple):
        return [_spelled(item, spelling) for item in value]
    return value.translate(spelling) if isinstance(value, str) else value
