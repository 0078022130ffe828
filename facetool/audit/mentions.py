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
from facetool.tags import is_unknown

_ACCENT = "\u0300"
_BETWEEN_WORDS = r"(?:[\s_,'\u2019+-]|\.(?!\s)|%20){0,3}"
_SHORTEST = 3
_LABEL = re.compile(
    r"(?<![a-z])(?:s?id|subject|booking|record)(?: (?:no|number|id)\.?)?([\W_]{0,3})$"
)
_UNIT = re.compile(r"\s?([%°]|(px|pixel|mm|cm|ft|kg|lb|second|minute|degree)s?\b)")
_EXTENSION = re.compile(r"(_\d+)?\.[a-z][a-z0-9]{1,3}\b")
_LONGER_ID = re.compile(r"[.:/-]\d")
_JOINED_BEFORE = re.compile(r"[^\W\d_]['\u2019-]$")
_JOINED_AFTER = re.compile(r"-[^\W\d_]|,? [JS]r\b")
_DESCRIBED = re.compile(r"\b(eyes?|hair|beard|skin|colou?r|complexion)\W{1,3}$", re.IGNORECASE)
_NUMBERED = re.compile(r" #?\d{1,3}\b(?![./-]\d)")
_PLAIN_LETTER = re.compile(r"LATIN \w+ LETTER (?:DOTLESS )?(\w)(?: WITH .*)?")
_SPELLED_OUT = str.maketrans(
    {
        "ä": "ae",
        "ö": "oe",
        "ü": "ue",
        "å": "aa",
        "ø": "oe",
        "æ": "ae",
        "œ": "oe",
        "þ": "th",
        "ð": "d",
    }
)
_WITHIN_A_NUMBER = re.compile(r"(?<=\d[.,:-])|\d+[.,:-]\d")

Span = tuple[int, int]
Words = tuple[str, ...]


class Mention(NamedTuple):
    """A stretch of a text. It is sure if it is a whole name or an ID, and reads as one."""

    start: int
    end: int
    is_sure: bool


class NameFinder:
    """Find a subject's names and IDs in any letter case, with or without accents, and in paths.

    `files` are the paths of their photos. `doubtful` names, which may as well be someone else's,
    are found too but are never sure.
    """

    def __init__(
        self,
        subject: str,
        names: Collection[str],
        files: Collection[str] = (),
        doubtful: Collection[str] = (),
        other_ids: Collection[str] = (),
    ) -> None:
        self._id_words = {
            it: _words(it) for it in (subject, *other_ids) if it != GAP and _words(it)
        }
        self._files = [it for it in files if it]
        self._sure = _spellings(it for it in names if it not in doubtful and not is_unknown(it))
        self._names = sorted(_spellings([*names, *doubtful]))

    def may_be_in(self, text: str) -> bool:
        """Tell quickly whether a text may hold a whole name, the ID or a path of theirs."""
        plain = _folded(text).replace(_ACCENT, "")
        if any(words[0] in plain and words[-1] in plain for words in self._names):
            return True
        has_id = any(hint.search(plain) for hint in self._id_hints)
        return has_id or any(it in text for it in self._files)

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
        every = [
            *self._whole(text, folded, is_near),
            *(self._parts(text, folded) if is_near else ()),
        ]
        taken = [it.span() for it in re.finditer(re.escape(GAP), text)] if every else []
        for it in sorted(every, key=lambda it: (not it.is_sure, it.start, -it.end)):
            if all(it.end <= start or end <= it.start for start, end in taken):
                taken.append((it.start, it.end))
                found.append(it)
        return sorted(found)

    def sure_spans(self, text: str) -> list[Span]:
        """Return what is redacted where there is nobody to ask."""
        return [(it.start, it.end) for it in self.find(text) if it.is_sure]

    @functools.cached_property
    def _id_hints(self) -> list[re.Pattern[str]]:
        """Each starts with a literal, which the regular expression engine finds quickly."""
        return [
            re.compile(rf"{word}(?<!\d{word})(?<!\d\.{word})(?!\.?\d)" if word.isdigit() else word)
            for word in (re.escape(max(it, key=len)) for it in self._id_words.values())
        ]

    def _whole(self, text: str, folded: str, is_near: bool) -> Iterator[Mention]:
        for path in self._files:
            yield from (Mention(*it.span(), True) for it in re.finditer(re.escape(path), text))
        for words in (it for it in self._names if _has_each(folded, (it[0], it[-1]))):
            for pattern, is_spoken_order in _name_patterns(words):
                for start, end in _matches(pattern, text, folded):
                    is_name = _reads_as_name(text, (start, end), words, is_spoken_order)
                    yield Mention(start, end, is_name and words in self._sure)
        for subject in (it for it, words in self._id_words.items() if _has_each(folded, words)):
            yield from self._ids(subject, text, folded, is_near)

    def _ids(self, subject: str, text: str, folded: str, is_near: bool) -> Iterator[Mention]:
        for found in re.finditer(f"(?=({_joined(self._id_words[subject])}))", folded):
            start, end = found.span(1)
            label = _LABEL.search(folded[:start][-30:])
            is_word = not text[start - 1 : start].isalnum() or (label and text[start].isdigit())
            if text[end : end + 1].isalnum() or not is_word:
                continue
            is_bare = subject.isdigit() and not label
            if not is_bare or (is_near and not _WITHIN_A_NUMBER.match(text, start)):
                is_labelled = bool(label and not set(label[1]) & set(".,;\n"))
                is_part = _LONGER_ID.match(text, end) or _UNIT.match(folded, end)
                is_id = self._reads_as_id(subject, text, (start, end), is_labelled)
                yield Mention(start, end, is_id and not is_part)

    def _reads_as_id(self, subject: str, text: str, span: Span, is_labelled: bool) -> bool:
        """A number or a plain word means much else, so it needs a label or to be a file's name."""
        (start, end), words = span, self._id_words[subject]
        is_long = end - start >= _SHORTEST
        is_stem = not text[start - 1 : start].strip("/\\ ") and _EXTENSION.match(text[end:].lower())
        if is_long and is_stem:
            return True
        if subject.isdigit():
            return is_labelled
        if any(word.isdigit() for word in words):
            return is_labelled or is_long
        if len(words) > 1:
            return is_labelled or _reads_as_name(text, span, tuple(words), True)
        return is_labelled and text[start:end] == subject

    def _parts(self, text: str, folded: str) -> Iterator[Mention]:
        for word in {word for words in self._names for word in words if not word.isdigit()}:
            if (len(word) >= _SHORTEST or _is_wide(word[0])) and _has_each(folded, [word]):
                yield from (Mention(*it, False) for it in _matches(_spelled(word), text, folded))


def _has_each(folded: str, words: Iterable[str]) -> bool:
    """A pattern is slow to compile, so none is made of words that the text lacks."""
    return all(map(folded.replace(_ACCENT, "").__contains__, words))


def _name_patterns(words: Words) -> Iterator[tuple[str, bool]]:
    """Yield each way to write a whole name, and whether it is in the order that it is spoken."""
    yield _joined(words), True
    if len(words) > 1:
        first, *middle, last = map(_spelled, words)
        others = "|".join([*middle, r"[^\W\d_](?:\b\.?|(?=_))"])
        yield f"{first}(?:{_BETWEEN_WORDS}(?:{others})){{0,3}}{_BETWEEN_WORDS}{last}", True
        yield _joined([words[-1], words[0]]), False
        yield from ((_joined(words[n:] + words[:n]), False) for n in range(1, len(words)))


def _reads_as_name(text: str, span: Span, words: Words, is_spoken_order: bool) -> bool:
    """For Mark Brown, "a brown mark" does not, and "BROWN, Mark" and "brown_mark.jpg" do."""
    start, end = span
    found, before, after = text[start:end], text[:start][-30:], text[end : end + 30]
    if len(words) == 1:
        return _is_wide(found[0]) or (len(found) >= _SHORTEST and not found.islower())
    if len(pieces := found.split()) == 1:
        return True
    if _JOINED_BEFORE.search(before) or _JOINED_AFTER.match(after):  # Mark Brown-Smith
        return False
    if not is_spoken_order:  # Eyes: Brown, Mark 3 is a scar
        is_list = "\n" in found or _DESCRIBED.search(before) or _NUMBERED.match(after)
        return not is_list and not (pieces[0][0].islower() or pieces[-1][0].islower())
    if "," in found or any(len(it) == 1 and it.islower() and it not in words for it in pieces):
        return False  # Please mark a brown mole
    if found.islower():  # Someone who uses capitals would give them to a name within a sentence.
        return text.islower() or not re.match(r" \w", after)
    return not pieces[-1].islower()  # Mark brown spot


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


def _spellings(names: Iterable[str]) -> set[Words]:
    """Return each name as it is, in capitals, where ß becomes SS, and with ü as ue and the like."""
    lowered = (unicodedata.normalize("NFC", it).lower() for it in names)
    spelled = (
        it for name in lowered for it in (name, name.upper(), name.translate(_SPELLED_OUT).upper())
    )
    return {words for it in spelled if (words := _in_spoken_order(it))}


def _in_spoken_order(name: str) -> Words:
    surname, _, given = name.partition(",")
    return tuple(_words(f"{given} {surname}"))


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
    if plain := _PLAIN_LETTER.fullmatch(unicodedata.name(character, "")):  # Ł has no parts.
        return plain[1].lower()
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
