"""Score tables: a row for each pair of photos that some other matcher compared."""

import os
from collections import defaultdict
from collections.abc import Hashable, Iterable, Mapping, Sequence
from dataclasses import dataclass
from pathlib import Path
from typing import Literal, TypeVar

import numpy as np

from facetool.errors import FacetoolError, FileError
from facetool.intake import demographics
from facetool.intake.manifest import TablePath
from facetool.intake.numbers import decimal_mark, parse_number
from facetool.intake.score_layouts import (
    COLUMNS,
    IS_GENUINE,
    SCORE_COLUMNS,
    SIDES,
    is_missing,
    score_rows,
)
from facetool.tags import EVERYONE, KNOWN_LABELS, Cohort, Tags

Direction = Literal["similarity", "distance"]
Words = dict[tuple[str, str], str]
"""The source's own word for each (demographic, label)."""

_Value = TypeVar("_Value", bound=Hashable)
_NOT_TAGS = {"listed", *COLUMNS} - {*demographics.COLUMNS, "cohort"}
_MOST_LABELS = 50
_LARGEST_SCORE = 1e30
_FEWEST_ALIKE = 5
_UNNAMED_LIST = (
    "it lists scores, but not whether they are of mates. Put 'genuine' or 'impostor' in its name, "
    "and give both files"
)
# A matcher no better than chance orders half of the pairs rightly; far fewer is the wrong sign.
_LEAST_SHARE_IN_ORDER = 0.45


@dataclass(frozen=True, eq=False)
class PairList:
    """One matcher's pairs. Higher `scores` are more alike: distances are negated.

    `scores`, `is_genuine` and `tags_of_pair`, an index into `tags`, are (pairs,). `subjects` is
    (pairs, 2) subject numbers, if the table names them. A comparison that gave no score is NaN.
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
    tables: TablePath | Sequence[TablePath], direction: Direction | None = None
) -> tuple[list[PairList], Words]:
    """Read each matcher's pairs from one file or several.

    One unusable row refuses them all: it would bias the rates.
    """
    cells = _Cells(sources := as_tables(tables), direction)
    path, scores = Path(sources[0]), cells.scores * (-1 if cells.is_distance else 1)
    subjects = _subjects(cells)
    tags, tags_of_pair, words = _tags(cells)
    if "" in cells.columns.get("matcher", ()):
        raise cells.refusal(cells.columns["matcher"].index(""), "the matcher is empty")
    own_name = " + ".join(dict.fromkeys(Path(it).stem for it in sources))
    names, matcher_of_pair = _numbered(cells.columns.get("matcher", [own_name] * len(scores)))
    lists = []
    for number, name in enumerate(names):
        rows = matcher_of_pair == number
        sides = None if subjects is None else subjects[rows]
        found = scores[rows], cells.is_distance, cells.is_genuine[rows]
        lists.append(_checked(path, PairList(name, *found, sides, tags, tags_of_pair[rows])))
    return lists, words


def as_tables(tables: TablePath | Sequence[TablePath]) -> list[TablePath]:
    """List one table or several, and refuse one that is given twice."""
    listed = [tables] if isinstance(tables, str | os.PathLike) else list(tables)
    if not listed:
        raise FacetoolError("Give at least one file of scores.")
    paths = [Path(it).resolve() for it in listed]
    for number, path in enumerate(paths):
        if path in paths[:number]:
            raise FileError(listed[number], "it is given twice, so its pairs would count twice")
    return listed


def source_words(rows: Iterable[Mapping[str, str]]) -> Words:
    """Return the first spelling of each gender and race, which the synonyms may have changed."""
    words: Words = {}
    for gender, race in dict.fromkeys((row.get("gender", ""), row.get("race", "")) for row in rows):
        for pair in Tags(gender, race).labels.items():
            words.setdefault(pair, gender if pair[0] == "gender" else race)
    return words


class _File:
    """One file by columns, which takes far less memory than by rows."""

    def __init__(self, table: TablePath) -> None:
        self.path = Path(table)
        self._lines: list[int] = []
        self.columns: dict[str, list[str]] = {}
        for row in score_rows(table):
            self._lines.append(row.line)
            if row.problem:
                raise self.refusal(-1, row.problem)
            for column, cell in row.cells.items():
                self.columns.setdefault(column, []).append(cell)
        if not self._lines:
            raise FileError(self.path, "the table has a header but no rows")

    def __len__(self) -> int:
        return len(self._lines)

    def refusal(self, row: int, reason: str) -> FileError:
        return FileError(self.path, f"line {self._lines[row]}: {reason}")


class _Cells:
    """The files end to end. Each has its own decimal mark, and its own way to tell mates."""

    def __init__(self, tables: Sequence[TablePath], direction: Direction | None) -> None:
        self._files = files = [_File(table) for table in tables]
        named = {file: _score_column(file.path, file.columns, direction) for file in files}
        if not direction and {"similarity", "distance"} <= set(named.values()):
            reason = "it holds distances, and another of the files similarities"
            raise FileError(next(it.path for it in files if named[it] == "distance"), reason)
        self.is_distance = direction == "distance" if direction else "distance" in named.values()
        self.scores = np.concatenate([_scores(file, named[file]) for file in files])
        self.is_genuine = np.concatenate([_genuine(file) for file in files])
        self.columns: dict[str, list[str]] = {}
        for name in dict.fromkeys(name for file in files for name in file.columns):
            if name not in SIDES or all(name in file.columns for file in files):
                parts = (
                    it.columns.get(name, [it.path.stem if name == "matcher" else ""] * len(it))
                    for it in files
                )
                self.columns[name] = [cell for part in parts for cell in part]

    def __len__(self) -> int:
        return len(self.scores)

    def refusal(self, row: int, reason: str) -> FileError:
        for file in self._files:
            if row < len(file):
                break
            row -= len(file)
        return file.refusal(row, reason)


def _numbered(values: Iterable[_Value]) -> tuple[list[_Value], np.ndarray]:
    """Return the distinct values in order of first use, and each value's index among them."""
    numbers: dict[_Value, int] = {}
    numbered = np.array([numbers.setdefault(value, len(numbers)) for value in values])
    return list(numbers), numbered


def _score_column(path: Path, columns: Iterable[str], direction: Direction | None) -> str:
    found = [name for name in SCORE_COLUMNS if name in columns]
    if not found:
        raise FileError(path, "no 'similarity', 'distance' or 'score' column was found")
    if direction in found:
        return str(direction)
    if len(found) > 1:
        both = " and ".join(f"'{name}'" for name in found)
        raise FileError(path, f"it has the columns {both}. Choose with --direction, or remove one")
    return found[0]


def _scores(file: _File, column: str) -> np.ndarray:
    texts = file.columns[column]
    missing = np.array([is_missing(text) for text in texts])
    given = [text for text, is_absent in zip(texts, missing, strict=True) if not is_absent]
    if (mark := decimal_mark(given)) is None:
        row = texts.index(next(text for text in given if "." in text or "," in text))
        reason = f"'{texts[row]}' may be in thousands. Write all with decimals, or with no grouping"
        raise file.refusal(row, reason)
    scores = np.where(missing, np.nan, [parse_number(text, mark) for text in texts])
    if (is_faulty := ~(missing | (np.abs(scores) < _LARGEST_SCORE))).any():
        row = int(is_faulty.argmax())
        raise file.refusal(row, f"the {column} '{texts[row]}' is not a plain number")
    return scores


def _subjects(cells: _Cells) -> np.ndarray | None:
    """Number the subjects, unless the IDs are of photos: no genuine pair then has the same two."""
    if not all(side in cells.columns for side in SIDES):
        return None
    names = [name for side in SIDES for name in cells.columns[side]]
    if "" in names:
        raise cells.refusal(names.index("") % len(cells), "a subject is empty")
    subjects = _numbered(names)[1].reshape(2, -1).T
    if not (same := subjects[:, 0] == subjects[:, 1]).any():
        return None
    if (is_wrong := same != cells.is_genuine).any():
        raise cells.refusal(int(is_wrong.argmax()), "genuine contradicts the two subjects")
    return subjects


def _genuine(file: _File) -> np.ndarray:
    """Tell the mates by a column, or else by the subjects, or else by the file's name."""
    same = None
    if all(side in file.columns for side in SIDES):
        same = np.array(file.columns[SIDES[0]]) == np.array(file.columns[SIDES[1]])
    texts = file.columns.get("genuine") or file.columns.get("listed")
    if same is not None and "genuine" not in file.columns and (same.any() or not texts):
        return same
    if not texts:
        raise FileError(file.path, _UNNAMED_LIST)
    stated = [IS_GENUINE.get(text.lower()) for text in texts]
    if None in stated:
        text = texts[row := stated.index(None)]
        raise file.refusal(row, f"genuine must be 1 (one person) or 0 (two), not '{text}'")
    return np.array(stated)


def _tags(cells: _Cells) -> tuple[list[Tags], np.ndarray, Words]:
    """Return the distinct tags, each pair's index among them, and the table's own words."""
    # A column with one value, or one for nearly every row, as a file's name, names no cohorts.
    most = min(_MOST_LABELS, len(cells) // 4)
    columns = {
        name: texts
        for name, texts in cells.columns.items()
        if name not in _NOT_TAGS and (name in COLUMNS or 1 < len(set(texts)) <= most)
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


def _is_self_comparison(genuine: np.ndarray, impostor: np.ndarray) -> bool:
    return len(genuine) >= _FEWEST_ALIKE and bool(np.ptp(genuine) < 1e-4 * np.ptp(impostor))


def _checked(path: Path, pairs: PairList) -> PairList:
    """Refuse pairs that lack genuine or impostor scores, or whose scores run the wrong way."""
    is_scored = ~np.isnan(pairs.scores)
    genuine = pairs.scores[is_scored & pairs.is_genuine]
    impostor = np.sort(pairs.scores[is_scored & ~pairs.is_genuine])
    if not len(genuine) or not len(impostor):
        lacking = "impostor" if len(genuine) else "genuine"
        raise FileError(
            path,
            f"'{pairs.matcher}' needs both genuine and impostor pairs, and has no {lacking} score. "
            "Add their file with another --scores. Where IDs tell the mates, they must name people "
            "and not photos",
        )
    if pairs.subjects is not None and _is_self_comparison(genuine, impostor):
        raise FileError(
            path,
            f"every genuine score of '{pairs.matcher}' is the same, as when each photo is compared "
            "with itself. The IDs must name people and not photos",
        )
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
