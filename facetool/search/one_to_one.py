"""1:1 verification: score one pair of faces, and rate the score against the gallery."""

from facetool.extraction.probe import Probe
from facetool.gallery.scan import scan
from facetool.gallery.templates import SAMPLE_PHOTOS
from facetool.imaging.conditions import GOOD
from facetool.job import Job
from facetool.matching.selection import MatcherChoice
from facetool.rates.impostor_model import FEWEST_FOR_RATES
from facetool.rates.score_rates import ScoreRates
from facetool.search.faces import Faces
from facetool.search.preparation import Preparer
from facetool.search.rating import Rating, rate_probe
from facetool.search.results import Verification
from facetool.tags import Tags


def verify_pair(
    preparer: Preparer, probe: Probe, other: Probe, tags: Tags, choice: MatcherChoice, job: Job
) -> Verification:
    """Score `probe` against `other` and record it. The tags describe the probe."""
    faces, other_faces = Faces.assess(probe, None, job), Faces.assess(other, None, job)
    flaws, other_flaws = faces.flaws, other_faces.flaws
    # A matcher for a condition takes the other photo to be as good as the gallery's are.
    capture = faces.best if other_faces.best.condition == GOOD else None
    prepared = preparer.for_pair(choice, tags, capture, job)
    first = faces.templates(prepared.families, job)
    second = other_faces.templates([(pipeline, GOOD) for pipeline, _ in prepared.families], job)
    scorer, family = prepared.matcher.scorer, prepared.matcher.family
    score = float(scorer.scores(first, second, scorer.terms(second))[0, 0])

    if prepared.rates:
        hits = scan([scorer], [prepared.terms], first, prepared.snapshot)[0].top(SAMPLE_PHOTOS)
        rating = rate_probe(prepared, faces, first, hits, len(hits))
    elif preparer.gallery.counts()[0] < FEWEST_FOR_RATES:
        rating = Rating(flaws)
    else:
        unread = (
            f"Rates come from the gallery, which {family} has not read yet: refresh it on the "
            f"Models screen, or with `facetool models refresh {family}`."
        )
        rating = Rating(flaws, unrated=ScoreRates(why_unrated=unread))
    rates = rating.pair(score, other_flaws)
    is_one_file = probe.photo.sha256 == other.photo.sha256
    result = Verification(
        probe,
        tags,
        prepared.matcher,
        prepared.reason,
        notes=("Both faces come from the same file.",) if is_one_file else (),
        rates_version=prepared.rates.version if prepared.rates else None,
        curves=rating.pair_curves() if rates.rate else [],
        other=other,
        score=score,
        meaning=rates,
        gallery_share=rating.rates.surely_common(score) if rating.rates else None,
    )
    preparer.audit.record(result.to_event())
    return result
