"""Real searches of throwaway galleries, counted for everyone and for each gender and race."""

import math
from collections import defaultdict
from collections.abc import Iterator, Mapping, Sequence
from contextlib import contextmanager
from dataclasses import dataclass, field

import numpy as np

from benchmarks.accuracy.bench import TAGGINGS, Bench, Setup
from facetool import Workspace
from facetool.intake.record import Record

COLUMNS = ["No mate", "FPIR", "Worst FPIR", "Worst understatement", "With a mate", "Rank 1", "Hit"]
EVERYONE = "everyone"
_FEWEST_IN_A_COHORT = 150
_TOP, _RARE = 50, 1 / 500


@dataclass
class Outcomes:
    """By cohort, a value for each probe without a mate. `ranks` and `hits` are for those with."""

    alarms: dict[str, list[bool]] = field(default_factory=lambda: defaultdict(list))
    understated: dict[str, list[float]] = field(default_factory=lambda: defaultdict(list))
    ranks: dict[str, list[float]] = field(default_factory=lambda: defaultdict(list))
    hits: list[bool] = field(default_factory=list)

    def share_within(self, rank: int, cohort: str = EVERYONE) -> float:
        return float(np.mean(np.less_equal(self.ranks[cohort], rank)))

    def cells(self) -> list[str]:
        """One for each of `COLUMNS`."""
        fpir, cohort = worst_cohort(self.alarms)
        return [
            f"{len(self.alarms[EVERYONE]):,}",
            f"{np.mean(self.alarms[EVERYONE]):.1%}",
            f"{fpir:.1%} ({cohort})",
            f"{worst_cohort(self.understated)[0]:.2f}",
            f"{len(self.hits):,}",
            f"{self.share_within(1):.1%}",
            f"{np.mean(self.hits):.1%}",
        ]


@contextmanager
def enrolled(bench: Bench, setup: Setup, gallery: Sequence[Record]) -> Iterator[Workspace]:
    with bench.workspace(setup) as workspace:
        workspace.enroll(bench.manifest(gallery), face="central", link=True)
        yield workspace


def search_trial(
    bench: Bench,
    workspace: Workspace,
    gallery: Sequence[Record],
    probes: Sequence[Record],
    outcomes: dict[str, Outcomes],
) -> None:
    """Add to `outcomes`, which has an entry for each of the `TAGGINGS` to try.

    A person may be enrolled under several IDs, which differ after a `+`.
    """
    people = {_person(record.subject) for record in gallery}
    for record in probes:
        for tagging, own in outcomes.items():
            _search(bench, workspace, record, tagging, record.subject in people, own)


def _search(
    bench: Bench, workspace: Workspace, record: Record, tagging: str, is_mated: bool, to: Outcomes
) -> None:
    probe = bench.probe(workspace, record)
    result = probe and workspace.search(probe, TAGGINGS[tagging](record.tags), top=_TOP)
    listed = result.candidates if result else []
    if is_mated:
        ranks = (it.rank for it in listed if _person(it.subject) == record.subject)
        rank = next(ranks, math.inf)
        to.hits.append(bool(rank == 1 and result and result.stands_out))
        for cohort in cohorts_of(record):
            to.ranks[cohort].append(rank)
    elif result:  # Counting a probe with no face would flatter the rule.
        rare = sum(bool(it.rate and it.rate.value <= _RARE) for it in listed)
        for cohort in cohorts_of(record):
            to.alarms[cohort].append(result.stands_out)
            to.understated[cohort].append(rare / (_RARE * result.gallery_subjects))


def _person(subject: str) -> str:
    return subject.partition("+")[0]


def cohorts_of(record: Record) -> list[str]:
    return [it for it in (EVERYONE, record.tags.gender, record.tags.race) if it]


def large_cohorts(by_cohort: Mapping[str, Sequence[float]]) -> list[str]:
    """Return the cohorts with enough values to be judged by."""
    return [it for it in by_cohort if it == EVERYONE or len(by_cohort[it]) >= _FEWEST_IN_A_COHORT]


def worst_cohort(by_cohort: Mapping[str, Sequence[float]]) -> tuple[float, str]:
    return max((float(np.mean(by_cohort[it])), it) for it in large_cohorts(by_cohort))
