"""1:1 verification: score one pair of faces, and rate the score against the gallery."""

from collections.abc import Callable
from dataclasses import dataclass, replace
from typing import Self

from facetool.errors import FacetoolError
from facetool.extraction.probe import Probe
from facetool.gallery.records import GalleryPhoto
from facetool.gallery.scan import scan
from facetool.gallery.seals import require_sealed
from facetool.gallery.templates import SAMPLE_PHOTOS
from facetool.imaging.conditions import GOOD
from facetool.imaging.decode import decode_photo
from facetool.job import Job
from facetool.matching.selection import MatcherChoice
from facetool.rates.impostor_model import FEWEST_FOR_RATES
from facetool.rates.score_rates import ScoreRates
from facetool.search.faces import Faces
from facetool.search.preparation import Preparer
from facetool.search.rating import Rating, rate_probe
from facetool.search.results import Verification
from facetool.store.originals import read_unchanged
from facetool.tags import Tags


@dataclass(frozen=True)
class Reference:
    """The known photo of a pair, and its record if it is the gallery's."""

    opened: Probe
    enrolled: GalleryPhoto | None = None

    @classmethod
    def of_subject(cls, preparer: Preparer, subject: str) -> Self:
        """Take their latest photo. The best-scoring of several would flatter a pair's rates."""
        gallery = preparer.gallery
        if not (photos := gallery.photos_of(gallery.main_id(subject))):
            raise FacetoolError(f"There is no subject '{subject}' in the gallery.")
        return cls(open_enrolled(preparer, photos[-1]), photos[-1])


def open_enrolled(preparer: Preparer, enrolled: GalleryPhoto) -> Probe:
    """Open an enrolled photo's original, checked against its seal and its hash."""
    require_sealed(preparer.audit.database, [enrolled.id])
    photo = decode_photo(read_unchanged(enrolled.path, enrolled.sha256), str(enrolled.path))
    pipeline = preparer.models.pipeline()
    return Probe.of(photo, pipeline.face_again(photo, enrolled.face, enrolled.detector))


def verify_pair(
    preparer: Preparer,
    probe: Probe,
    other: Probe,
    tags: Tags,
    choice: MatcherChoice,
    job: Job,
    record: Callable[[Verification], object] | None = None,
) -> Verification:
    """Score `probe` against `other` and record it. The tags describe the probe.

    An examination in a case passes `record`, which writes its own audit entry.
    """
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
    if other_faces.is_turned:
        rating = replace(rating, calibration=None)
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
        other_flaws=other_flaws,
        score=score,
        meaning=rates,
        gallery_share=rating.rates.surely_common(score) if rating.rates else None,
    )
    job.report("Scoring the pair", 1, 1)  # The last moment at which it can be cancelled.
    with preparer.audit.database.writing():
        if record:
            record(result)
        else:
            preparer.audit.record(result.to_event())
    return result
