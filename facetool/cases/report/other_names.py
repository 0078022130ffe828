"""Taking other people's names and IDs out of the text on a lead's page."""

import functools
import re
import unicodedata
from collections.abc import Iterable, Iterator
from pathlib import PureWindowsPath

from facetool.audit.events.gallery import ALIAS
from facetool.audit.events.photos import GAP
from facetool.audit.mentions import Mention, NameFinder
from facetool.cases.report.leads import Lead, Pair
from facetool.gallery.records import Gallery

WITHHELD = "[name withheld]"

_SUBJECTS_A_PAGE = 20_000
_SHORTEST_BARE_ID = 3
# Names that are also an examiner's words. In lower case and alone, they are taken as the words.
_ORDINARY = re.compile(
    "mark|marks|brown|white|black|gr[ae]y|green|blue|long|short|young|small|little|low|high|beard"
    "|chin|cheek|mole|hair|head|light|fair|sharp|strong|broad|good|best|rose|bridge|line|will|may"
    "|can|case|still|the|and"
)
_OF_ANY_FILE = re.compile(
    r"(?<![a-z])(img|image|photo|reference|ref|scan|still|frame|face|probe|passport)(?![a-z])", re.I
)


class Namesakes:
    """Whom any page of one report may name. `texts` are all that its pages will be given.

    The gallery is read once, and a candidate's finders are made once, however many pages it has.
    """

    def __init__(self, gallery: Gallery, texts: Iterable[str]) -> None:
        self.finders_of = functools.cache(lambda pair: list(_finders(pair)))
        self._enrolled = list(_named_in(texts, _everyone(gallery)))

    def enrolled_in(self, texts: Iterable[str]) -> list[NameFinder]:
        """Return a finder for each subject whom some of those texts may name."""
        named = _named_in(texts, self._enrolled)
        return [NameFinder(subject, [name] if name else []) for subject, name in named]


class OtherNames:
    """Find everyone but the lead in `texts`, which are all that the page will be given.

    Another candidate is found by any part of their name, and the rest of the gallery by a whole
    name or an ID. No finder comes from a blind list, so what is withheld tells nothing of one.
    """

    def __init__(self, lead: Lead, namesakes: Namesakes, texts: Iterable[str]) -> None:
        own, finders_of = (lead.shown, *lead.same), namesakes.finders_of
        self._own = [it for pair in own if pair.record for it in finders_of(pair)]
        self._own_files = [it for pair in own if not pair.record for it in finders_of(pair)]
        self._near = [it for pair in lead.others for it in finders_of(pair)]
        self._far = namesakes.enrolled_in(texts)

    def withheld(self, text: str, *, by_parts: bool = True) -> str:
        """Replace each mention. Without `by_parts`, a surname that someone merely shares stays."""
        found = [it for finder in self._far for it in finder.find(text, False) if it.is_sure]
        # A name in the lead's own file name is presumably theirs, unless another candidate has it.
        found = _outside(found, self._own_files, text)
        for finder in self._near:
            found += (
                it for it in finder.find(text) if it.is_sure or (by_parts and _may_name(text, it))
            )
        pieces, done = list[str](), 0
        for start, end, _ in sorted(_outside(found, self._own, text)):
            if not pieces or text[done:start].strip(" ,_-"):
                pieces += [text[done:start], WITHHELD]
            done = max(done, end)
        return "".join([*pieces, text[done:]])


def _outside(found: list[Mention], finders: list[NameFinder], text: str) -> list[Mention]:
    own = [it for finder in finders for it in finder.find(text)]
    return [it for it in found if not any(o.start <= it.start and it.end <= o.end for o in own)]


def _may_name(text: str, mention: Mention) -> bool:
    found = text[mention.start : mention.end]
    if found.isdigit():
        return len(found) >= _SHORTEST_BARE_ID
    return not all(map(_ORDINARY.fullmatch, found.split()))


def _finders(pair: Pair) -> Iterator[NameFinder]:
    candidate, record = pair.candidate, pair.record
    listings = [it for _, it in pair.probe.listings(candidate.key)]
    if record is None:  # All that names a reference file's person is the file's name.
        stem = _OF_ANY_FILE.sub("", PureWindowsPath(candidate.name).stem)
        yield NameFinder(GAP, [stem] if re.search(r"[^\W\d_]", stem) else [], [candidate.name])
        return
    names = {record.name, *record.aliases, *(it.name for it in listings)} - {""}
    ids = {record.subject, candidate.subject or record.subject, *record.identifiers}
    # An ID with no digit, such as a folder's name, is a name too.
    names |= {it for it in ids if not re.search(r"\d", it)}
    yield from (NameFinder(it, names) for it in sorted(ids))


def _everyone(gallery: Gallery) -> Iterator[tuple[str, str]]:
    """Yield each ID in the gallery with its name, and again with each alias."""
    last = 0
    query = f"""WITH page AS (SELECT id, label, name FROM subjects WHERE id > ? ORDER BY id LIMIT ?)
        SELECT * FROM page UNION ALL
        SELECT id, iif(kind = '{ALIAS}', label, text), iif(kind = '{ALIAS}', text, '')
        FROM page JOIN known_as ON subject = id ORDER BY 1"""
    while rows := gallery.database.rows(query, last, _SUBJECTS_A_PAGE):
        last = rows[-1][0]
        yield from ((subject, name) for _, subject, name in rows)


def _named_in(texts: Iterable[str], people: Iterable[tuple[str, str]]) -> Iterator[tuple[str, str]]:
    """A finder is too slow to make for each of a million subjects, so their words are tried."""
    words = set(_words(text := "\n".join(texts)))
    for subject, name in people:
        parts = _words(name)
        has_name = parts and len(words.intersection(parts)) >= min(2, len(parts))
        is_run_in = not name.isascii() and name in text  # Chinese has no spaces.
        if has_name or is_run_in or words.issuperset(_words(subject)):
            yield subject, name


def _words(text: str) -> list[str]:
    if not text.isascii():
        letters = unicodedata.normalize("NFKD", text)
        text = "".join(it for it in letters if not unicodedata.combining(it))
    return re.findall(r"[^\W\d_]+|\d+", text.casefold())
