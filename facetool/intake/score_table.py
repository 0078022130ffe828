"""Score tables: a row for each pair of photos that some other matcher compared."""

from collections import defaultdict
from collections.abc import Hashable, Iterable, Iterator, Mapping
from dataclasses import dataclass
from pathlib import Path
from typing import Literal, TypeVar

import numpy as np

from facetool.errors import FacetoolError, FileError
from facetool.intake import demographics
from facetool.intake.manifest import TablePath, open_source
from facetool.intake.numbers import decimal_mark, parse_number
from facetool.intake.table import Layout, Row
from facetool.tags import EVERYONE, KNOWN_LABELS, Cohort, Tags

Direction = Literal["similarity", "distance"]
Words = dict[tuple[str, str], str]
"""The source's own word for each (demographic, label)."""

_Value = TypeVar("_Value", bound=Hashable)
_SIDES = ("subject_a", "subject_b")
_COLUMNS = {
    "similarity": "sim similarityscore cosinesimilarity",
    "distance": "dist dissimilarity distancescore cosinedistance euclideandistance",
    "score": "matchscore comparisonscore",
    "genuine": "isgenuine mated ismated same issame samesubject sameperson ismatch",
    "matcher": "algorithm vendor system model",
    "subject_a": "subject1 id1 ida probesubject probesubjectid",
    "subject_b": "subject2 id2 idb gallerysubject gallerysubjectid referencesubject",
    **demographics.COLUMNS,
    "cohort": "group",
}
_STAND_INS = {"label": "genuine", "match": "genuine", "ethnicity": "race"}
_NOT_TAGS = _COLUMNS.keys() - {*demographics.COLUMNS, "cohort"}
_GENUINE_WORDS = "1 1.0 1,0 true t yes y genuine mated same match"
_IMPOSTOR_WORDS = (
    "0 0.0 0,0 -1 false f no n impostor imposter non-mated nonmated different non-match nonmatch"
)
_IS_GENUINE = dict.fromkeys(_GENUINE_WORDS.split(), True)
_IS_GENUINE |= dict.fromkeys(_IMPOSTOR_WORDS.split(), False)
_MOST_LABELS = 50
_LARGEST_SCORE = 1e30
# A matcher no better than chance orders half of the pairs rightly; far fewer is the wrong sign.
_LEAST_SHARE_IN_ORDER = 0.45


@dataclass(frozen=True, eq=False)
class PairList:
    """One matcher's pairs. Higher `scores` are more alike: distances are negated.

    `scores`, `is_genuine` and `tags_of_pair`, an index into `tags`, are (pairs,). `subjects` is
    (pairs, 2) subject numbers, if the table names them.
    """

    matcher: str
    scores: np.ndarray
    is_distance: bool
    is_genuine: np.ndarray
    subjects: np.ndarray | None
    tags: list[Tags]
    tags_of_pair: np.ndarray

    def cohort_rows(self) -> dict[Cohort, np.ndarray]:
        """Return the indices of the pairs in each cohort."""
        members = defaultdict(list)
        for number in np.unique(self.tags_of_pair):
            for cohort in (EVERYONE, *self.tags[number].cohorts()):
                members[cohort].append(number)
        return {c: np.flatnonzero(np.isin(self.tags_of_pair, n)) for c, n in members.items()}


def read_scores(
    table: TablePath, direction: Direction | None = None
) -> tuple[list[PairList], Words]:
    """Read each matcher's pairs. One unusable row refuses the table: it would bias the rates."""
    path, cells = Path(table), _Cells(table)
    column = _score_column(path, cells.columns, direction)
    is_distance = (direction or column) == "distance"
    scores = _scores(cells, column) * (-1 if is_distance else 1)
    subjects = _subjects(cells)
    is_genuine = _genuine(cells, subjects)
    tags, tags_of_pair, words = _tags(cells)
    if "" in cells.columns.get("matcher", ()):
        raise cells.refusal(cells.columns["matcher"].index(""), "the matcher is empty")
    names, matcher_of_pair = _numbered(cells.columns.get("matcher", [path.stem] * len(scores)))
    lists = []
    for number, name in enumerate(names):
        rows = matcher_of_pair == number
        sides = None if subjects is None else subjects[rows]
        pairs = PairList(
            name, scores[rows], is_distance, is_genuine[rows], sides, tags, tags_of_pair[rows]
        )
        lists.append(_checked(path, pairs))
    return lists, words


def source_words(rows: Iterable[Mapping[str, str]]) -> Words:
    """Return the first spelling of each gender and race, which the synonyms may have changed."""
    words: Words = {}
    for gender, race in dict.fromkeys((row.get("gender", ""), row.get("race", "")) for row in rows):
        for pair in Tags(gender, race).labels.items():
            words.setdefault(pair, gender if pair[0] == "gender" else race)
    return words


class _Cells:
    """The table by columns, which takes far less memory than by rows."""

    def __init__(self, table: TablePath) -> None:
        self._path = table
        self._lines: list[int] = []
        self.columns: dict[str, list[str]] = {}
        for row in _rows(table):
            self._lines.append(row.line)
            if row.problem:
                raise self.refusal(-1, row.problem)
            for column, cell in row.cells.items():
                self.columns.setdefault(column, []).append(cell)
        if not self._lines:
            raise FileError(self._path, "the table has a header but no rows")

    def __len__(self) -> int:
        return len(self._lines)

    def refusal(self, row: int, reason: str) -> FileError:
        return FileError(self._path, f"line {self._lines[row]}: {reason}")


def _rows(source: TablePath) -> Iterator[Row]:
    """Read a table that has a `genuine` column, or else the two subjects of each pair."""
    table = open_source(source, Layout(_COLUMNS, ("genuine",), _STAND_INS))
    if table.problem:
        by_subjects = open_source(source, Layout(_COLUMNS, _SIDES, _STAND_INS))
        table = table if by_subjects.problem else by_subjects
    return table.usable().rows()


def _numbered(values: Iterable[_Value]) -> tuple[list[_Value], np.ndarray]:
    """Return the distinct values in order of first use, and each value's index among them."""
    numbers: dict[_Value, int] = {}
    numbered = np.array([numbers.setdefault(value, len(numbers)) for value in values])
    return list(numbers), numbered


def _score_column(path: Path, columns: Iterable[str], direction: Direction | None) -> str:
    found = [name for name in ("similarity", "distance", "score") if name in columns]
    if not found:
        raise FileError(path, "no 'similarity', 'distance' or 'score' column was found")
    if direction in found:
        return str(direction)
    if len(found) > 1:
        both = " and ".join(f"'{name}'" for name in found)
        raise FileError(path, f"it has the columns {both}. Choose with --direction, or remove one")
    return found[0]


def _scores(cells: _Cells, column: str) -> np.ndarray:
    texts = cells.columns[column]
    if (mark := decimal_mark(texts)) is None:
        row = next(row for row, text in enumerate(texts) if "." in text or "," in text)
        reason = f"'{texts[row]}' may be in thousands. Write all with decimals, or with no grouping"
        raise cells.refusal(row, reason)
    scores = np.array([parse_number(text, mark) for text in texts])
    if (is_faulty := ~(np.abs(scores) < _LARGEST_SCORE)).any():
        row = int(is_faulty.argmax())
        raise cells.refusal(row, f"the {column} '{texts[row]}' is not a plain number")
    return scores


def _subjects(cells: _Cells) -> np.ndarray | None:
    if not all(side in cells.columns for side in _SIDES):
        return None
    names = [name for side in _SIDES for name in cells.columns[side]]
    if "" in names:
        raise cells.refusal(names.index("") % len(cells), "a subject is empty")
    return _numbered(names)[1].reshape(2, -1).T


def _genuine(cells: _Cells, subjects: np.ndarray | None) -> np.ndarray:
    same = None if subjects is None else subjects[:, 0] == subjects[:, 1]
    if same is not None and "genuine" not in cells.columns:
        return same
    stated = [_IS_GENUINE.get(text.lower()) for text in cells.columns["genuine"]]
    if None in stated:
        text = cells.columns["genuine"][row := stated.index(None)]
        raise cells.refusal(row, f"genuine must be 1 (one person) or 0 (two), not '{text}'")
    if same is not None and (same != stated).any():
        raise cells.refusal(int((same != stated).argmax()), "genuine contradicts the two subjects")
    return np.array(stated)


def _tags(cells: _Cells) -> tuple[list[Tags], np.ndarray, Words]:
    """Return the distinct tags, each pair's index among them, and the table's own words."""
    # A column with one value, or one for nearly every row, as a file's name, names no cohorts.
    most = min(_MOST_LABELS, len(cells) // 4)
    columns = {
        name: texts
        for name, texts in cells.columns.items()
        if name not in _NOT_TAGS and (name in _COLUMNS or 1 < len(set(texts)) <= most)
    }
    if "cohort" in columns and (meant := _demographic_of(set(columns["cohort"]))) not in columns:
        columns[meant] = columns.pop("cohort")
    if not columns:
        return [Tags()], np.zeros(len(cells), int), {}
    distinct, tags_of_pair = _numbered(zip(*columns.values(), strict=True))
    tags, rows = [], [dict(zip(columns, texts, strict=True)) for texts in distinct]
    for number, said in enumerate(rows):
        further = {name: it for name, it in said.items() if name not in demographics.COLUMNS}
        try:
            tags.append(demographics.row_tags(said, said.get("age"), further))
        except FacetoolError as error:
            raise cells.refusal(int((tags_of_pair == number).argmax()), str(error)) from None
    return tags, tags_of_pair, source_words(rows)


def _demographic_of(words: set[str]) -> str:
    """Name what a column called `cohort` holds. Groups A and B are not the booking codes."""
    tags = [Tags(word, word) for word in words if len(word) > 1]
    meant = [d for d, known in KNOWN_LABELS.items() if any(t.labels.get(d) in known for t in tags)]
    return meant[0] if len(meant) == 1 else "cohort"


def _checked(path: Path, pairs: PairList) -> PairList:
    """Refuse pairs that lack genuine or impostor scores, or whose scores run the wrong way."""
    genuine, impostor = pairs.scores[pairs.is_genuine], np.sort(pairs.scores[~pairs.is_genuine])
    if not len(genuine) or not len(impostor):
        raise FileError(path, f"'{pairs.matcher}' needs both genuine and impostor pairs")
    below = [np.searchsorted(impostor, genuine, side).mean() for side in ("left", "right")]
    if np.mean(below) / len(impostor) < _LEAST_SHARE_IN_ORDER:
        read = "distance" if pairs.is_distance else "similarity"
        other = "similarity" if pairs.is_distance else "distance"
        raise FileError(
            path,
            f"read as a {read}, '{pairs.matcher}' makes strangers more alike than mates. If it is "
            f"a {other}, give --direction {other}; otherwise check the genuine column",
        )
    return pairs
