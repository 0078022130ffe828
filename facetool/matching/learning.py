"""Learn and validate one family's matchers for one condition, from a sample of the gallery."""

from collections.abc import Mapping
from dataclasses import dataclass
from functools import partial

import numpy as np

from facetool.imaging.conditions import GOOD, Condition
from facetool.job import Job
from facetool.matching import adapting
from facetool.matching.adapting import Examples
from facetool.matching.calibration import Calibration
from facetool.matching.card import Card
from facetool.matching.held_out import FOLDS, HeldOut, pairs_of
from facetool.matching.matcher import Matcher
from facetool.matching.scorer import FoldedScorer
from facetool.matching.training import accuracy_of
from facetool.tags import EVERYONE, Cohort


@dataclass(frozen=True)
class Lesson:
    """What one family learned, and how the matcher that it would use for everyone validated."""

    matchers: list[Matcher]
    held_out: HeldOut


def learn_matchers(
    balanced: Matcher,
    condition: Condition,
    examples: Examples,
    cohorts: Mapping[Cohort, np.ndarray],
    source: str,
    job: Job,
) -> Lesson:
    """Learn a matcher for each cohort, given flags for its members. `source` is for the cards.

    For a poor condition, one for everyone comes first, and each cohort's is compared with that.
    """
    base = balanced.scorer
    assert isinstance(base, FoldedScorer)
    fit = adapting.for_good_probes if condition == GOOD else adapting.for_poor_probes
    everyone = np.ones(len(examples), bool)
    wanted = dict(cohorts) if condition == GOOD else {EVERYONE: everyone, **cohorts}
    baseline, to_beat = balanced.name, HeldOut.measure(examples, partial(_unseen, base, examples))
    matchers = []
    for cohort in job.each(f"Learning {balanced.family} matchers", list(wanted)):
        is_member = wanted[cohort]
        weights = np.where(is_member, 1, adapting.OUTSIDER_WEIGHT).astype(np.float32)
        own = HeldOut.measure(examples, lambda used, w=weights: fit(base, examples[used], w[used]))  # type: ignore[misc]
        card = Card(
            training_data=source,
            is_from_gallery=True,
            condition=condition.name,
            subjects=int(is_member.sum()),
            validation=f"{FOLDS} subject-disjoint folds, searched with such probes",
            held_out={cohort.name: accuracy_of(own.pairs(is_member))},
            baseline=baseline,
            balanced_held_out=accuracy_of(to_beat.pairs(is_member)),
            gain=own.gain_over(to_beat, is_member),
        )
        scorer = _on_the_standard_scale(fit(base, examples, weights), examples[is_member])
        matchers.append(Matcher(balanced.family, cohort, scorer, None, card))
        if cohort == EVERYONE and not matchers[0].card.is_harmful:
            baseline, to_beat = matchers[0].name, own
    return Lesson(matchers, to_beat)


def _unseen(base: FoldedScorer, examples: Examples, is_used: np.ndarray) -> FoldedScorer:
    """Give an untrained family a reference set without those held out, as its rivals have."""
    if base.projection is not None:
        return base
    return FoldedScorer(base.metric, base.step, reference=examples.gallery[is_used])


def _on_the_standard_scale(scorer: FoldedScorer, members: Examples) -> FoldedScorer:
    scores = scorer.scores(members.probes[:, 0], members.gallery, scorer.terms(members.gallery))
    return scorer.rescaled(*Calibration.measure(pairs_of(scores), "").standard_scale())
