"""Words that several features show."""

from collections.abc import Mapping

LEAD_NOTICE = "A candidate is an investigative lead, never an identification."


def counted(count: int, noun: str) -> str:
    """Return a count with its noun: `1 face`, `1,200 faces`."""
    return f"1 {noun}" if count == 1 else f"{count:,} {noun}s"


def qualified(text: str, qualities: Mapping[str, object]) -> str:
    """Follow a text with those of the qualities that apply, in brackets: `D-1 (new, poor)`."""
    words = ", ".join(word for word, applies in qualities.items() if applies)
    return f"{text} ({words})" if words else text


def spaced(fingerprint: str) -> str:
    """Set a key's fingerprint in fours, to be read aloud."""
    return " ".join(fingerprint[start : start + 4] for start in range(0, len(fingerprint), 4))


def signed_by(fingerprint: str | None) -> str:
    """Say which workspace signed an archive, or that none did."""
    return f"signed by workspace {spaced(fingerprint)}" if fingerprint else "unsigned"
