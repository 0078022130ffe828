"""Follow a trial's probes through a gallery's growth: python -m benchmarks.unsolved TRIAL MODEL.

A third of the trial's gallery is enrolled, and each probe whose mate is not among them is searched
in a case. The rest is then enrolled in twenty batches.
"""

import argparse
import csv
import random
import tempfile
from collections import defaultdict
from contextlib import suppress
from dataclasses import dataclass
from pathlib import Path

from facetool import FacetoolError, Workspace
from facetool.intake.record import Record

_BATCHES, _SMALLEST_COHORT = 20, 100
Row = dict[str, str]


@dataclass
class Life:
    row: Row
    had_own_stranger: bool
    had_later_stranger: bool = False
    met_mate: bool = False


def main() -> None:
    parser = argparse.ArgumentParser(prog="python -m benchmarks.unsolved", description=__doc__)
    parser.add_argument("trial", type=Path, help="holds gallery.csv and probes.csv")
    parser.add_argument("model", type=Path, help="as for `facetool models add`")
    arguments = parser.parse_args()
    gallery, probes = (_rows(arguments.trial / it) for it in ("gallery.csv", "probes.csv"))
    random.Random(0).shuffle(gallery)
    with tempfile.TemporaryDirectory() as scratch, Workspace(scratch) as workspace:
        workspace.models.add(arguments.model)
        lives = _follow(workspace, gallery, probes)
        duplicates = len(workspace.duplicates.find())
    enrolled, cohorts = {it["subject"] for it in gallery}, defaultdict(list)
    for life in lives:
        for cohort in filter(None, ("everyone", life.row["gender"], life.row["race"])):
            cohorts[cohort].append(life)
    print("| Cohort | Probes | Own search | Later | Whole life | Mates enrolled | Caught |")
    for cohort, own in cohorts.items():
        if len(own) >= _SMALLEST_COHORT:
            alarms = [(it.had_own_stranger, it.had_later_stranger) for it in own]
            counts = [*map(sum, zip(*alarms, strict=True)), sum(map(any, alarms))]
            caught = [it.met_mate for it in own if it.row["subject"] in enrolled]
            rates = " | ".join(f"{it / len(own):.1%}" for it in counts)
            print(f"| {cohort} | {len(own)} | {rates} | {len(caught)} | {sum(caught)} |")
    print(f"Pairs listed as duplicates among {len(enrolled):,} subjects: {duplicates}")


def _rows(manifest: Path) -> list[Row]:
    with manifest.open(encoding="utf-8", newline="") as file:
        return [it | {"path": str(manifest.parent / it["path"])} for it in csv.DictReader(file)]


def _follow(workspace: Workspace, gallery: list[Row], probes: list[Row]) -> list[Life]:
    records = [Record(Path(it["path"]), it["subject"]) for it in gallery]
    first, later = records[: len(records) // 3], records[len(records) // 3 :]
    workspace.enroll(*first, face="central")
    lives = {}
    for name, row in ((str(number), row) for number, row in enumerate(probes)):
        if not workspace.gallery.has_subject(row["subject"]):
            workspace.cases.create(name)
            with suppress(FacetoolError):  # No face was found.
                found = workspace.cases.search(name, row["path"], face="central", top=1).result
                lives[name] = Life(row, bool(found and found.standing_out))
    for start in range(_BATCHES):
        for lead in workspace.enroll(*later[start::_BATCHES], face="central").new_leads:
            life = lives[lead.case]
            life.met_mate |= lead.subject == life.row["subject"]
            life.had_later_stranger |= lead.subject != life.row["subject"]
    return list(lives.values())


if __name__ == "__main__":
    main()
