"""Finding where free text may name one person, and how surely."""

import functools
import json
import re
import unicodedata
from collections.abc import Collection, Iterable, Iterator
from itertools import groupby
from typing import NamedTuple

from facetool.audit.entry import MISSHAPEN
from facetool.audit.events.photos import GAP

_ACCENT = "\u0300"
_BETWEEN_WORDS = r"(?:[\s_,'\u2019+-]|\.(?!\s)|%20){0,3}"
_SHORTEST = 3
_LABEL = re.compile(r"\b(s?id|subject|booking|record)( (no|number|id))?\W{0,3}$")
_COUNTER = re.compile(r"\b(about|at|candidate|frame|mark|page|probe|rank|search)\s$|[^\s(\[/\\]$")
_UNIT = re.compile(
    r"\s?([%°]|(px|pixel|mm|cm|m|ft|kg|lb|s|second|minute|degree|frame|face|photo|subject|gallery)"
    r"s?\b)"
)
_WITHIN_A_NUMBER = re.compile(r"(?<=\d[.,:-])|\d+[.,:-]\d")

Span = tuple[int, int]


class Mention(NamedTuple):
    """A stretch of a text. It is sure if it is a whole name or an ID, and reads as one."""

    start: int
    end: int
    is_sure: bool


class NameFinder:
    """Find a subject's names and ID in any letter case, with or without accents, and in file names.

    `files` are the paths of their photos. If `has_namesake`, someone else on record has one of the
    names, and so no name is sure.
    """

    def __init__(
        self,
        subject: str,
        names: Collection[str],
        files: Collection[str] = (),
        has_namesake: bool = False,
    ) -> None:
        self._id = _words(subject) if subject != GAP else []
        self._is_number = subject.isdigit()
        # In capitals, a name can have other letters: ß becomes SS.
        spellings = {it for name in names for it in (name, name.upper())}
        self._names = [words for it in sorted(spellings) if (words := _in_spoken_order(it))]
        self._files, self._has_namesake = [it for it in files if it], has_namesake

    def may_be_in(self, text: str) -> bool:
        """Tell quickly whether a text may hold a whole name, the ID or a path of theirs."""
        plain = _folded(text).replace(_ACCENT, "")
        if any(words[0] in plain and words[-1] in plain for words in self._names):
            return True
        return bool(self._id_hint.search(plain)) or any(it in text for it in self._files)

    def may_be_in_json(self, text: str) -> bool:
        """Tell the same of a JSON text, in which letters and paths may be escaped."""
        try:
            return self.may_be_in("\n".join(_strings(json.loads(text))) if "\\" in text else text)
        except MISSHAPEN:  # A damaged text may hold anything.
            return True

    def find(self, text: str, is_near: bool = True) -> list[Mention]:
        """Return the mentions in order, none overlapping.

        Parts of a name and bare numbers count only in a record that `is_near`: one that holds them.
        """
        folded, found = _folded(text), list[Mention]()
        taken = [it.span() for it in re.finditer(re.escape(GAP), text)]
        every = [
            *self._whole(text, folded, is_near),
            *(self._parts(text, folded) if is_near else ()),
        ]
        for it in sorted(every, key=lambda it: (not it.is_sure, it.start, -it.end)):
            if all(it.end <= start or end <= it.start for start, end in taken):
                taken.append((it.start, it.end))
                found.append(it)
        return sorted(found)

    def sure_spans(self, text: str) -> list[Span]:
        """Return what is redacted where there is nobody to ask."""
        return [(it.start, it.end) for it in self.find(text) if it.is_sure]

    @functools.cached_property
    def _id_hint(self) -> re.Pattern[str]:
        """It starts with a literal, which the regular expression engine finds quickly."""
        word = re.escape(max(self._id, key=len, default="\0"))
        return re.compile(
            rf"{word}(?<!\d{word})(?<!\d\.{word})(?!\.?\d)" if word.isdigit() else word
        )

    def _whole(self, text: str, folded: str, is_near: bool) -> Iterator[Mention]:
        for path in self._files:
            yield from (Mention(*it.span(), True) for it in re.finditer(re.escape(path), text))
        for words in self._names:
            for pattern, is_spoken_order in _name_patterns(words):
                for start, end in _matches(pattern, text, folded):
                    is_sure = _reads_as_name(text[start:end], len(words), is_spoken_order)
                    yield Mention(start, end, is_sure and not self._has_namesake)
        for start, end in _matches(_joined(self._id), text, folded) if self._id else ():
            if text[start - 1 : start].isalnum() or text[end : end + 1].isalnum():
                continue
            is_long, is_labelled = (
                end - start >= _SHORTEST,
                bool(_LABEL.search(folded[:start][-30:])),
            )
            if not self._is_number:
                yield Mention(start, end, is_labelled or is_long)
            elif is_labelled or (is_near and not _WITHIN_A_NUMBER.match(text, start)):
                is_count = _COUNTER.search(folded[:start][-30:]) or _UNIT.match(folded, end)
                yield Mention(start, end, is_labelled or (is_long and not is_count))

    def _parts(self, text: str, folded: str) -> Iterator[Mention]:
        for word in {word for words in self._names for word in words if not word.isdigit()}:
            if len(word) >= _SHORTEST or _is_wide(word[0]):
                yield from (Mention(*it, False) for it in _matches(_spelled(word), text, folded))


def _name_patterns(words: list[str]) -> Iterator[tuple[str, bool]]:
    """Yield each way to write a whole name, and whether it is in the order that it is spoken."""
    yield _joined(words), True
    if len(words) > 1:
        first, *middle, last = map(_spelled, words)
        others = "|".join([*middle, r"[^\W\d_](?:\b\.?|(?=_))"])
        yield f"{first}(?:{_BETWEEN_WORDS}(?:{others})){{0,3}}{_BETWEEN_WORDS}{last}", True
        yield _joined([words[-1], words[0]]), False
        yield from ((_joined(words[n:] + words[:n]), False) for n in range(1, len(words)))


def _reads_as_name(found: str, word_count: int, is_spoken_order: bool) -> bool:
    """For Mark Brown, "a brown mark" does not, and "BROWN, Mark" and "brown_mark.jpg" do."""
    if word_count == 1:
        return _is_wide(found[0]) or (len(found) >= _SHORTEST and not found.islower())
    pieces = found.split()
    return is_spoken_order or len(pieces) == 1 or not any(it[0].islower() for it in pieces)


def _matches(pattern: str, text: str, folded: str) -> Iterator[Span]:
    for found in re.finditer(f"(?=({pattern}))", folded):
        if all(_is_edge(text, place) for place in found.span(1)):
            yield found.span(1)


def _is_edge(text: str, place: int) -> bool:
    """Whether a word can end here: as at a space, between digit and letter, or in `MarkBrown`."""
    before, after = text[place - 1 : place], text[place : place + 1]
    if not (before and after and _kind(before)) or _kind(before) != _kind(after):
        return True
    return (before.islower() and after.isupper()) or _is_wide(before) or _is_wide(after)


def _in_spoken_order(name: str) -> list[str]:
    surname, _, given = name.partition(",")
    return _words(f"{given} {surname}")


def _words(text: str) -> list[str]:
    runs = groupby(_folded(text).replace(_ACCENT, ""), _kind)
    return ["".join(run) for kind, run in runs if kind]


def _joined(words: Iterable[str]) -> str:
    # An initial may have its full stop.
    return _BETWEEN_WORDS.join(
        _spelled(it) + (r"(?:\.(?=\s\w))?" if len(it) == 1 and it.isalpha() else "") for it in words
    )


def _spelled(word: str) -> str:
    return "".join(f"{re.escape(letter)}{_ACCENT}*" for letter in word)


def _folded(text: str) -> str:
    """Drop case and accents, with one character for each of the text's, so that places agree."""
    return text.lower() if text.isascii() else "".join(map(_fold, text))


@functools.cache
def _fold(character: str) -> str:
    if unicodedata.combining(character):
        return _ACCENT
    parts = unicodedata.normalize("NFD", character)
    return (parts if all(map(unicodedata.combining, parts[1:])) else character).casefold()[0]


def _kind(character: str) -> str | None:
    return {"L": "letter", "M": "letter", "N": "digit"}.get(unicodedata.category(character)[0])


def _is_wide(character: str) -> bool:
    """Chinese and Japanese are written without spaces."""
    return unicodedata.east_asian_width(character) == "W"


def _strings(value: object) -> Iterator[str]:
    if isinstance(value, str):
        yield value
    elif isinstance(value, dict | list):
        for item in value.values() if isinstance(value, dict) else value:
            yield from _strings(item)
