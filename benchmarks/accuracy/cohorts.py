"""What a race's matcher gains over native scores, when it is learned from one photo a person."""

from collections.abc import Iterator

import numpy as np

from benchmarks.accuracy.bench import FUSED, Bench
from benchmarks.accuracy.figures import table
from facetool.extraction.datasets import read_dataset
from facetool.intake.manifest import read_manifest
from facetool.job import Job
from facetool.matching.scorer import FoldedScorer, Scorer
from facetool.tags import Tags

_FAR = 0.001
_HEADER = ("Family", "Cohort", "Mates", "Matcher", "Misses at 0.1% FAR", "Rank 1")


def tables(bench: Bench) -> Iterator[str]:
    trial, rows = bench.data / "trials" / "diverse", []
    sides = [bench.with_races(read_manifest(trial / f"{it}.csv")) for it in ("gallery", "probes")]
    for setup in (it for it in bench.setups if it != FUSED):
        with bench.workspace(setup) as workspace:
            workspace.enroll(bench.manifest(sides[0]), face="central", link=True)
            pipeline, families = workspace.models.pipeline(), workspace.models.matchers
            workspace.train()
            gallery, probes = (read_dataset(pipeline, it, "central", Job()) for it in sides)
            is_mate = np.equal.outer(
                *([it.subject for it in d.enrolled] for d in (probes, gallery))
            )
            native = FoldedScorer(pipeline.extractor.metric, pipeline.extractor.step)
            for race in sorted({it.tags.race for it in gallery.enrolled if it.tags.race}):
                own, others = (
                    [it.tags.race == race for it in d.enrolled] for d in (probes, gallery)
                )
                chosen = workspace.models.select("auto", Tags(race=race)).matcher
                scorers: dict[str, Scorer] = {"native": native} if setup.family != "4sf" else {}
                scorers |= {
                    "balanced": families()[0].scorer,
                    f"`auto`: `{chosen.name}`": chosen.scorer,
                }
                for name, scorer in scorers.items():
                    terms = scorer.terms(gallery.templates)
                    scores = scorer.scores(probes.templates[own], gallery.templates, terms)
                    cells = _cells(scores, is_mate[own], others)
                    rows.append([setup.label, race, is_mate[own].sum(), name, *cells])
    yield table("Cohort matchers from one photo a person", _HEADER, rows)


def _cells(scores: np.ndarray, is_mate: np.ndarray, is_in_cohort: list[bool]) -> list[str]:
    threshold = np.quantile(scores[~is_mate & is_in_cohort], 1 - _FAR)
    is_first = is_mate[np.arange(len(scores)), scores.argmax(axis=1)][is_mate.any(axis=1)]
    return [f"{np.mean(scores[is_mate] <= threshold):.1%}", f"{is_first.mean():.1%}"]
