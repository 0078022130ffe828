"""The demo's example probes, and what to notice in the search of each."""

import json
from collections.abc import Sequence
from dataclasses import dataclass
from pathlib import Path

from facetool.evaluation.options import StudyOptions
from facetool.gallery.records import Gallery
from facetool.intake.manifest import read_manifest
from facetool.search.rank_changes import RankChanges
from facetool.search.results import SearchResult
from facetool.shipped import DEMO
from facetool.tags import Tags

DEMO_NOTICE = (
    "These people do not exist: each face is a blend of three. Every rank is computed, "
    "but the probes are picked to show ranks moving, so the demo is no evidence of accuracy."
)
TOUR = STANDS_OUT, CLIMBS, FALLS, NO_MATE = "Stands out", "Climbs", "Falls", "Not enrolled"
EVERY_PHOTO = DEMO / "study.csv"
STUDY = EVERY_PHOTO, StudyOptions(matchers=("4sf", "4sf/auto"))
"""It leaves out the paper's baselines, which would treble the wait."""

STUDY_GUIDE = "Everyone in the demo's study has a CCTV still too, so two pairs in three are hard."

PICKS = DEMO / "picks.json"
"""The photo for each title, as `tools/demo_picks.py` chose it. It holds no rank or score."""


@dataclass(frozen=True)
class Example:
    """A probe, with the subject who is its mate if one is enrolled."""

    title: str
    path: Path
    tags: Tags
    mate: str | None

    @property
    def top(self) -> int:
        """The length of its list. A true match that falls must still be on it, to be seen."""
        return 50 if self.title == FALLS else 20


def read_examples(titles: Sequence[str], gallery: Gallery) -> list[Example]:
    """Return the probe that was picked for each title."""
    picks = json.loads(PICKS.read_text("utf-8"))
    record_of = {record.path: record for record in read_manifest(EVERY_PHOTO)}
    records = {title: record_of[DEMO / picks[title]] for title in titles}
    return [
        Example(title, it.path, it.tags, it.subject if gallery.has_subject(it.subject) else None)
        for title, it in records.items()
    ]


def what_to_notice(mate: str | None, result: SearchResult, changes: RankChanges) -> str:
    """Say what a search shows, given the `mate` that only the demo knows."""
    if mate is None:
        if result.stands_out:
            return "This person is not in the gallery, yet a stranger stands out: a false alarm."
        return (
            "This person is not in the gallery. Someone always comes first, but nobody stands out."
        )
    if mate not in changes.photos:
        return f"The true match, {mate}, is on no matcher's list. A search can miss."
    before, after = (changes.ranks[it][mate] for it in (changes.balanced, changes.chosen))
    stands_out = any(it.stands_out for it in result.candidates if it.subject == mate)
    if before == after or stands_out:
        outcome = "and stands out from the rest" if stands_out else "but does not stand out"
        return f"The true match, {mate}, is at rank {after} of {result.gallery_subjects} {outcome}."
    move = f"from rank {before} with the balanced matcher to {after} with {changes.chosen}"
    if after > before:
        return f"The true match, {mate}, falls {move}. Not every probe gains."
    matcher = result.matcher
    if matcher.condition == result.faces.best.condition and matcher.cohort.fits(result.tags):
        move += ", made for such probes"
    return f"The true match, {mate}, climbs {move}."
