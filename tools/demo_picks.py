"""Pick the demo's example probes by searching with every one. Run it when the matchers change.

python -m tools.demo_picks
"""

import json
import tempfile
from dataclasses import dataclass
from pathlib import Path

from facetool import Workspace
from facetool.demo.tour import CLIMBS, FALLS, NO_MATE, PICKS, STANDS_OUT
from facetool.demo.worked_case import EXAMINED, SEARCHED
from facetool.intake.manifest import read_manifest
from facetool.intake.record import Record
from facetool.shipped import DEMO

_AT_THE_TOP = 3


@dataclass(frozen=True)
class Trial:
    """One probe's search. Its mate's ranks are None if they are on no matcher's list."""

    path: Path
    margin: float
    stands_out: bool
    before: int | None
    after: int | None

    @property
    def climb(self) -> int:
        return self.before - self.after if self.before and self.after else 0


def search(workspace: Workspace, probe: Record) -> Trial:
    result = workspace.search(probe.path, probe.tags)
    changes, (first, second) = workspace.rank_changes(result), result.candidates[:2]
    before, after = (
        changes.ranks[it].get(probe.subject) for it in (changes.balanced, changes.chosen)
    )
    return Trial(probe.path, first.score - second.score, result.stands_out, before, after)


def pick(probes: list[Trial], stills: list[Trial]) -> dict[str, Trial]:
    """Take the plainest example of each kind, so that another processor's rounding keeps it one."""
    clear = (it for it in probes if it.stands_out and it.after == 1)
    widest = sorted(clear, key=lambda it: -it.margin)
    to_the_top = (it for it in stills if it.after and it.after <= _AT_THE_TOP)
    strangers = (it for it in probes if it.after is None and not it.stands_out)
    return dict(zip((STANDS_OUT, SEARCHED, EXAMINED), widest, strict=False)) | {
        CLIMBS: max(to_the_top, key=lambda it: it.climb),
        FALLS: min(stills, key=lambda it: it.climb),
        NO_MATE: min(strangers, key=lambda it: it.margin),
    }


def main() -> None:
    with tempfile.TemporaryDirectory() as scratch, Workspace(scratch) as workspace:
        workspace.enroll(DEMO / "gallery.csv", face="central")
        probes, stills = (
            [search(workspace, it) for it in read_manifest(DEMO / name)]
            for name in ("probes.csv", "stills.csv")
        )
    picks = pick(probes, stills)
    for title, it in picks.items():
        print(f"{title}: {it.path.name}, from rank {it.before} to {it.after}")
    for name, trials in (("probes", probes), ("stills", stills)):
        up, down = sum(it.climb > 0 for it in trials), sum(it.climb < 0 for it in trials)
        print(f"Of {len(trials)} {name}, {up} climb and {down} fall.")
    paths = {title: it.path.relative_to(DEMO).as_posix() for title, it in picks.items()}
    PICKS.write_text(json.dumps(paths, indent=2) + "\n", "utf-8", newline="\n")


if __name__ == "__main__":
    main()
