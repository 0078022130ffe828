"""Whether the rates hold for a whole group as the probe, and what pooling gains."""

from collections import defaultdict
from collections.abc import Iterator, Sequence
from contextlib import suppress

import numpy as np

from benchmarks.accuracy.bench import Bench, Photos, Setup
from benchmarks.accuracy.figures import table
from facetool import FacetoolError, Workspace
from facetool.intake.record import Record
from facetool.search.pool import MOST_POOLED
from facetool.search.results import SearchResult

_RATES = (0.01, 0.001)
_FEWEST_PHOTOS, _TOP = 3, 100
_COLUMNS = (
    *(f"False matches at a stated {rate:.1%}" for rate in _RATES),
    "No mate, stands out",
    "Mate first",
    "Mate first and stands out",
)


def tables(bench: Bench) -> Iterator[str]:
    photos = bench.photos("lfw/test.csv")
    people = np.count_nonzero(np.bincount(photos.subjects) >= _FEWEST_PHOTOS)
    yield table(
        f"Group search on LFW: {people} people, each against a gallery with them and one without",
        ["Family", "Probe", *_COLUMNS],
        (row for setup in bench.setups for row in _rows(bench, setup, photos)),
    )


def _rows(bench: Bench, setup: Setup, photos: Photos) -> Iterator[list[str]]:
    outcomes: dict[tuple[str, str], list[float]] = defaultdict(list)
    for half in photos.halves():
        with bench.workspace(setup) as workspace:
            workspace.enroll(*photos.pick(photos.first[half]), face="central", link=True)
            for subject in np.flatnonzero(np.bincount(photos.subjects) >= _FEWEST_PHOTOS):
                is_mated = subject in half
                records = photos.pick(np.flatnonzero(photos.subjects == subject)[int(is_mated) :])
                for probe, result in _searches(workspace, records):
                    for column, value in _outcome(result, records[0].subject, is_mated).items():
                        outcomes[probe, column].append(value)
    for probe in ("One face", "The group"):
        yield [setup.label, probe, *(f"{np.mean(outcomes[probe, it]):.2%}" for it in _COLUMNS)]


def _searches(
    workspace: Workspace, records: Sequence[Record]
) -> Iterator[tuple[str, SearchResult]]:
    probes = []
    for record in records:
        with suppress(FacetoolError):
            probes.append(workspace.open_probe(record.path, "central"))
    for probe in probes:
        yield "One face", workspace.search(probe, top=_TOP)
    if probes:
        yield "The group", workspace.search(probes[:MOST_POOLED], top=_TOP)


def _outcome(result: SearchResult, subject: str, is_mated: bool) -> dict[str, float]:
    if is_mated:
        is_first = result.candidates[0].subject == subject
        return {_COLUMNS[-2]: is_first, _COLUMNS[-1]: is_first and result.stands_out}
    stated = np.array([it.rate.value for it in result.candidates if it.rate])
    shares = [np.count_nonzero(stated <= rate) / result.gallery_subjects for rate in _RATES]
    return dict(zip(_COLUMNS, [*shares, result.stands_out], strict=False))
