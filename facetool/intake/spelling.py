"""One text in two spellings: macOS stores é and 김 in parts, and other systems store them whole."""

import os
import unicodedata


def composed(text: str) -> str:
    """Return the text in NFC, the spelling that facetool stores."""
    return unicodedata.normalize("NFC", text)


def spellings(text: str) -> list[str]:
    """Return the text as given, composed and decomposed, without repeats."""
    return list(dict.fromkeys([text, composed(text), unicodedata.normalize("NFD", text)]))


def file_name_as_text(name: str) -> str:
    """Return a file's name as composed text, with escapes for any bytes that are not UTF-8."""
    return composed(os.fsencode(name).decode("utf-8", "backslashreplace"))
