"""Each family's accuracy on this gallery, estimated on the same sample and the same probes."""

from dataclasses import replace

from facetool.gallery.records import Gallery
from facetool.imaging.conditions import GOOD, SMALL
from facetool.job import Job
from facetool.matching.card import OnGallery
from facetool.matching.held_out import pairs_of
from facetool.matching.reference import FEWEST_PEOPLE
from facetool.matching.training import accuracy_of
from facetool.models.from_gallery import has_outgrown
from facetool.models.gallery_sample import describe_sample, imitate_probes, sample_people
from facetool.models.registry import Models

_MOST_SUBJECTS = 150
# Both are taken as a good probe is, since the figures are for a family's balanced matcher.
_AS_ENROLLED = replace(GOOD, imitate=lambda chip, _: chip)
_POOR = replace(GOOD, imitate=SMALL[14].imitate)


def measure_families(models: Models, gallery: Gallery, job: Job) -> bool:
    """Put an estimate on the card of each family that has none, or whose gallery has grown."""
    size, due = gallery.counts()[0], []
    for pipeline in map(models.pipeline, models.families()):
        known = models.sets.on_gallery(pipeline.extractor)
        if known is None or has_outgrown(size, known.gallery_subjects):
            due.append(pipeline)
    if not due or size < FEWEST_PEOPLE or gallery.database.is_read_only:
        return False
    # The probes take the photos in turn: the latest, the first, and the latest again.
    people = [[*it[:1], *it[1:][-1:]] for it in sample_people(gallery, _MOST_SUBJECTS)]
    stage = "Measuring the matchers on this gallery"
    made = imitate_probes(due, people, (GOOD, _AS_ENROLLED, _POOR), job, stage)
    if len(made.people) < FEWEST_PEOPLE:
        return False
    method = describe_sample(made.people)
    for pipeline, templates in zip(due, made.templates, strict=True):
        enrolled, probes = templates[:, 1], (templates[:, 0], templates[:, 2])
        scorer = models.sets.in_use(pipeline.extractor)[0].scorer
        terms = scorer.terms(enrolled)
        good, poor = (accuracy_of(pairs_of(scorer.scores(it, enrolled, terms))) for it in probes)
        found = OnGallery(good=good, poor=poor, method=method, gallery_subjects=size)
        models.sets.keep_on_gallery(pipeline.extractor, found)
    return True
