"""Score files as researchers keep them, each read as rows of the one score table.

Besides a table with a header there are a labelled matrix, lists of genuine and of impostor scores,
and lines such as `id id score`.
"""

import itertools
import math
import re
from collections.abc import Iterable, Iterator
from dataclasses import replace
from pathlib import Path

from facetool.errors import FileError
from facetool.intake import demographics
from facetool.intake.manifest import TablePath, open_source
from facetool.intake.numbers import parse_number
from facetool.intake.sheet import Line, Sheet
from facetool.intake.table import MOST_LINES_ABOVE_HEADER, Layout, Row, sheets_of

SIDES = ("subject_a", "subject_b")
SCORE_COLUMNS = ("similarity", "distance", "score")
COLUMNS = {
    "similarity": "sim similarityscore cosinesimilarity",
    "distance": "dist dissimilarity distancescore cosinedistance euclideandistance",
    "score": "matchscore comparisonscore scores",
    "genuine": "isgenuine mated ismated same issame samesubject sameperson ismatch",
    "matcher": "algorithm vendor system model",
    "subject_a": "subject1 id1 ida probesubject probesubjectid",
    "subject_b": "subject2 id2 idb gallerysubject gallerysubjectid referencesubject",
    **demographics.COLUMNS,
    "cohort": "group",
}
_STAND_INS = {
    **{"label": "genuine", "match": "genuine", "ethnicity": "race"},
    **dict.fromkeys(["probe", "probe-id", "query", "query-id"], "subject_a"),
    **dict.fromkeys(["gallery", "gallery-id", "reference", "reference-id"], "subject_b"),
}
_GENUINE_WORDS = "1 1.0 1,0 true t yes y genuine mated same match"
_IMPOSTOR_WORDS = (
    "0 0.0 0,0 -1 false f no n impostor imposter non-mated nonmated different non-match nonmatch"
)
IS_GENUINE = dict.fromkeys(_GENUINE_WORDS.split(), True)
IS_GENUINE |= dict.fromkeys(_IMPOSTOR_WORDS.split(), False)

_MISSING = re.compile(
    r"(?i)|[-.?]|-?(nan|inf|infinity)|#?n/?a|<na>|null|none|fail(ed|ure)?|ft[ace]"
)
# In a file's name. The impostors' words come first, since "non-mated" holds "mated".
_LIST_NAMES = {
    "0": r"impost[eo]r|(non|un|mis|no)[-_ ]?(mate|match)|(?<![a-z])(imp|neg(atives?)?)(?![a-z])",
    "1": r"genuine|(?<![a-z])(gen|mate[ds]?|pos(itives?)?)(?![a-z])",
}
_MOST_LINE_CELLS = 5
_SUMS = ("total", "sum", "mean", "average")  # What a spreadsheet adds to the edge of a matrix.
_OTHER_LAYOUTS = "Nor is it a labelled matrix, a list of scores, or lines of `id id score`"


def is_missing(text: str) -> bool:
    """Tell whether a cell says that the comparison gave no score."""
    return bool(_MISSING.fullmatch(text))


def score_rows(source: TablePath) -> Iterator[Row]:
    """Yield a row for each pair. Each has `genuine`, or else the two subjects."""
    path, listed = Path(source), _listed_kind(Path(source))
    layouts = [Layout(COLUMNS, it, _STAND_INS) for it in (("genuine",), SIDES)]
    tables = [open_source(source, layout) for layout in layouts]
    table = next((it for it in tables if not it.problem), tables[0])
    has_score = any(name in table.names for name in SCORE_COLUMNS)
    if table.problem and listed and has_score:
        table = open_source(source, Layout(COLUMNS, (), _STAND_INS))
    if not table.problem:
        rows = table.rows()
    elif (lines := _bare_lines(path)) and (found := _bare_rows(path, lines, listed)):
        rows = found
    else:
        raise FileError(path, f"{table.problem}. {_OTHER_LAYOUTS}")
    if listed is None:
        return rows
    return (_with_kind(row, listed) for row in rows)


def _listed_kind(path: Path) -> str | None:
    """Return the `genuine` that a file's name gives all of its pairs, if it names one kind."""
    name, kinds = path.stem.lower(), []
    for kind, words in _LIST_NAMES.items():
        name, count = re.subn(words, " ", name)
        kinds += [kind] if count else []
    return kinds[0] if len(kinds) == 1 else None


def _with_kind(row: Row, kind: str) -> Row:
    return replace(row, cells={"listed": kind} | row.cells)


def _is_score(text: str) -> bool:
    return is_missing(text) or any(math.isfinite(parse_number(text, mark)) for mark in ".,")


def _bare_lines(path: Path) -> list[Line]:
    """Read a file with no known header, divided in the way that gives it the most scores."""
    sheets = sheets_of(path)
    if sheets[0].name:
        if len(sheets) > 1:
            return []
        return list(sheets[0].lines())
    comma, semicolon, tab, bar = sheets
    spaced = Sheet("", lambda: _spaced(tab.top()), lambda: _spaced(tab.lines()))

    def fit(sheet: Sheet) -> int:
        top = itertools.islice(sheet.top(), MOST_LINES_ABOVE_HEADER)
        return sum(any(it and _is_score(it) for it in _trimmed(cells)[-2:]) for _, cells in top)

    # Of equals the first is taken, and a comma may be a decimal mark.
    fits = {sheet: fit(sheet) for sheet in (tab, semicolon, bar, spaced, comma)}
    best = [sheet for sheet in fits if fits[sheet] >= 0.8 * max(fits.values())]
    lines = max(
        best, key=lambda it: (_is_divided(it) and it is not comma, it is not spaced)
    ).lines()
    return [
        line for line in lines if not line[1][0].startswith(("#", "```")) or is_missing(line[1][0])
    ]


def _is_divided(sheet: Sheet) -> bool:
    top = list(itertools.islice(sheet.top(), MOST_LINES_ABOVE_HEADER))
    cells = top[-1][1] if top else []
    return len(cells) > 1 and not any(cell.endswith(",") for cell in cells)


def _spaced(lines: Iterable[Line]) -> Iterator[Line]:
    return ((number, " ".join(cells).split()) for number, cells in lines)


def _trimmed(cells: list[str]) -> list[str]:
    return cells[: max(place for place, cell in enumerate(cells, 1) if cell)]


def _bare_rows(path: Path, lines: list[Line], listed: str | None) -> Iterator[Row] | None:
    """Tell the layout by its shape, or return None if it has none of them."""
    width = max(len(_trimmed(cells)) for _, cells in lines[-MOST_LINES_ABOVE_HEADER:])
    body = lines[len(lines) // 2 :][:MOST_LINES_ABOVE_HEADER]
    is_all_scores = all(_is_score(cell) for _, cells in body for cell in cells[1:])
    top = next(n for n, (_, cells) in enumerate(lines) if len(_trimmed(cells)) >= width - 1)
    has_corner = not lines[top][1][0] or len(lines[top][1]) == width - 1
    if is_all_scores and (width > _MOST_LINE_CELLS or (width > 2 and has_corner)):
        return _matrix_rows(path, lines[top:], width)
    if (names := _line_columns([cells for _, cells in body], width, listed)) is None:
        return None
    place = names.index("score")
    is_data = (len(cells) > place and _is_score(cells[place]) for _, cells in lines)
    first = next((n for n, it in enumerate(is_data) if it), 0)
    header = lines[first - 1][1] if first else []
    if header[place:] and header[place].lower().startswith("dist"):
        names[place] = "distance"
    return (_line_row(line, names) for line in lines[first:])


def _line_columns(body: list[list[str]], width: int, listed: str | None) -> list[str] | None:
    """Name the cells of a line: a score, with two subjects, a label, or neither."""
    columns = [[cells[n] if n < len(cells) else "" for cells in body] for n in range(width)]
    ends = [width - 1, 0] if width == 2 or width > 3 else []
    labels = (n for n in ends if all(it.lower() in IS_GENUINE for it in columns[n]))
    label = None if listed and width == 2 else next(labels, None)
    if width > 3 and label == 0:
        label = None  # A subject may be called 1.
    names = ["genuine" if n == label else "" for n in range(width)]
    place = max(n for n in range(width) if n != label)
    if not any(it and _is_score(it) for it in columns[place]):
        return None
    names[place] = "score"
    if place >= 2:
        # Bob's five columns have the model's own label between the two subjects.
        names[0], names[2 if place == 4 else 1] = SIDES
    return names if width == 1 or listed or place >= 2 or label is not None else None


def _line_row(line: Line, names: list[str]) -> Row:
    number, cells = line
    padded = itertools.zip_longest(names, cells, fillvalue="")
    problem = "it has more cells than the other lines" if any(cells[len(names) :]) else None
    return Row(number, {name: cell for name, cell in padded if name}, problem)


def _matrix_rows(path: Path, lines: list[Line], width: int) -> Iterator[Row]:
    """Yield a matrix's pairs. One of photos against themselves gives each pair once."""
    header = _trimmed(lines[0][1])
    body = [line for line in lines[1:] if line[1][0].lower() not in _SUMS]
    # R leaves out the corner, and so does a split at spaces.
    across = header if header[0] and len(header) == width - 1 else header[1:]
    across = list(itertools.takewhile(lambda it: it.lower() not in _SUMS, across))
    down = [cells[0] for _, cells in body]
    if set(across).isdisjoint(down) or any("." in it and _is_score(it) for it in across[:2]):
        reason = "a matrix needs the subjects' IDs along its first row and down its first column"
        raise FileError(path, f"{reason}, with the same ID for the same person")
    grid = [(cells[1:] + [""] * len(across))[: len(across)] for _, cells in body]
    halves = _halves_used(grid) if across == down else (-1, 0, 1)
    for row, (number, cells) in enumerate(body):
        if any(cells[len(header) + (header[:1] == across[:1]) :]):
            yield Row(number, {}, "it has more scores than the first row has labels")
        for column, (other, score) in enumerate(zip(across, grid[row], strict=True)):
            if (column > row) - (column < row) in halves:
                yield Row(number, {SIDES[0]: down[row], SIDES[1]: other, "score": score})


def _halves_used(grid: list[list[str]]) -> tuple[int, ...]:
    """Say which parts of a square hold pairs: -1 is below the diagonal, 0 on it and 1 above."""
    places = list(itertools.combinations(range(len(grid)), 2))
    above, below = [grid[a][b] for a, b in places], [grid[b][a] for a, b in places]
    if above == below or all(map(is_missing, below)):
        return (1,)
    return (-1,) if all(map(is_missing, above)) else (-1, 0, 1)
