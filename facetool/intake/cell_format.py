"""What a spreadsheet shows for a cell whose format adds to it, as "VA"0000000 does to an ID."""

import functools
import re

# Quoted or escaped text, a colour or locale in brackets, padding, a keyword, or one character.
_TOKEN = re.compile(r'"[^"]*"|\\.|\[[^\]]*\]|[_*].|General|.', re.IGNORECASE | re.DOTALL)
_DIGITS, _WHOLE = ("0", "#", "?"), ("@", "general")
_OF_DATES = frozenset("dmyhs")
_OF_AMOUNTS = frozenset(".,%e")


@functools.lru_cache(256)
def adds_to_cells(code: str) -> bool:
    """Whether a format can show more of a whole number or a text than the cell holds."""
    tokens = [it for section in _sections(code) for it in section]
    if _OF_DATES.intersection(map(str.lower, tokens)):
        return False
    return any(shown(value, code) != str(value) for value in (1, "1"))


def shown(value: int | str, code: str) -> str | None:
    """Return a whole number or a text as the format shows it, or None if that is not worked out."""
    sections = _sections(code)
    if isinstance(value, str):
        tokens = sections[-1] if "@" in sections[-1] else ["@"]
    elif any(re.match(r"\[[<>=]", it) for section in sections for it in section):
        return None
    else:
        tokens = sections[0]
        if _OF_AMOUNTS.intersection(map(str.lower, tokens)):
            return (
                None if any(_literal(it).isalpha() for it in tokens if len(it) > 1) else str(value)
            )
    places = [n for n, it in enumerate(tokens) if it in _DIGITS]
    pieces = [str(value) if it.lower() in _WHOLE else _literal(it) for it in tokens]
    digits = str(value)
    for place in reversed(places):  # The first place takes all the digits that are left.
        taken = digits if place == places[0] else digits[-1:]
        pieces[place], digits = taken or ("0" if tokens[place] == "0" else ""), digits[:-1]
    is_shown = places or any(it.lower() in _WHOLE for it in tokens)
    return "".join(pieces).strip() if is_shown else str(value)


@functools.lru_cache(256)
def _sections(code: str) -> list[list[str]]:
    """Split a format into those for positive, negative and zero numbers, and for text."""
    sections: list[list[str]] = [[]]
    for token in _TOKEN.findall(code[:255]):
        if token == ";":
            sections.append([])
        else:
            sections[-1].append(token)
    return sections


def _literal(token: str) -> str:
    if token.startswith("[$"):
        return token[2:-1].partition("-")[0]
    if token[0] in "[_*" or token.lower() in _WHOLE:
        return ""
    return token[1:] if token[0] == "\\" else token.strip('"')
