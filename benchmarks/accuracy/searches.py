"""Real searches of throwaway galleries, counted for everyone and for each gender and race."""

from collections import defaultdict
from collections.abc import Iterable, Sequence
from dataclasses import dataclass, field

import numpy as np

from benchmarks.accuracy.bench import TAGGINGS, Bench, Setup
from facetool import Workspace
from facetool.intake.record import Record

COLUMNS = ["No mate", "FPIR", "Worst FPIR", "Worst understatement", "With a mate", "Rank 1", "Hit"]
EVERYONE = "everyone"
FEWEST_IN_A_COHORT = 150
_TOP, _RARE = 50, 1 / 500


@dataclass
class Outcomes:
    """By cohort, a value for each probe without a mate. `first` and `hits` are for those with."""

    alarms: dict[str, list[bool]] = field(default_factory=lambda: defaultdict(list))
    understated: dict[str, list[float]] = field(default_factory=lambda: defaultdict(list))
    first: list[bool] = field(default_factory=list)
    hits: list[bool] = field(default_factory=list)

    def cells(self) -> list[str]:
        """One for each of `COLUMNS`."""
        fpir, cohort = worst_cohort(self.alarms)
        return [
            f"{len(self.alarms[EVERYONE]):,}",
            f"{np.mean(self.alarms[EVERYONE]):.1%}",
            f"{fpir:.1%} ({cohort})",
            f"{worst_cohort(self.understated)[0]:.2f}",
            f"{len(self.hits):,}",
            *(f"{np.mean(flags):.1%}" for flags in (self.first, self.hits)),
        ]


def search_trial(
    bench: Bench,
    setup: Setup,
    gallery: Sequence[Record],
    probes: Sequence[Record],
    outcomes: dict[str, Outcomes],
) -> None:
    """Add to `outcomes`, which has an entry for each of the `TAGGINGS` to try.

    A person may be enrolled under several IDs, which differ after a `+`.
    """
    enrolled = {_person(record.subject) for record in gallery}
    with bench.workspace(setup) as workspace:
        workspace.enroll(bench.manifest(gallery), face="central", link=True)
        for record in probes:
            for tagging, own in outcomes.items():
                _search(bench, workspace, record, tagging, record.subject in enrolled, own)


def _search(
    bench: Bench, workspace: Workspace, record: Record, tagging: str, is_mated: bool, to: Outcomes
) -> None:
    probe = bench.probe(workspace, record)
    result = probe and workspace.search(probe, TAGGINGS[tagging](record.tags), top=_TOP)
    if is_mated:
        is_first = bool(result and _person(result.candidates[0].subject) == record.subject)
        to.first.append(is_first)
        to.hits.append(bool(is_first and result and result.stands_out))
    elif result:  # Counting a probe with no face would flatter the rule.
        rare = sum(bool(it.rate and it.rate.value <= _RARE) for it in result.candidates)
        for cohort in filter(None, (EVERYONE, record.tags.gender, record.tags.race)):
            to.alarms[cohort].append(result.stands_out)
            to.understated[cohort].append(rare / (_RARE * result.gallery_subjects))


def _person(subject: str) -> str:
    return subject.partition("+")[0]


def worst_cohort(by_cohort: dict[str, list[bool]] | dict[str, list[float]]) -> tuple[float, str]:
    counted: Iterable[tuple[str, Sequence[float]]] = by_cohort.items()
    return max(
        (float(np.mean(values)), cohort)
        for cohort, values in counted
        if cohort == EVERYONE or len(values) >= FEWEST_IN_A_COHORT
    )
