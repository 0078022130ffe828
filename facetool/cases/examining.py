"""1:1 examinations in a case: a questioned photo against a file or a gallery subject."""

from importlib.metadata import version

from facetool.audit.events.cases import CaseListing, Examined
from facetool.audit.events.photos import CasePhoto
from facetool.audit.events.searches import GalleryState, Histogram
from facetool.cases.case import Case, CaseProbe
from facetool.cases.searching import CaseSearcher, CaseSearchResult, new_key
from facetool.errors import FacetoolError
from facetool.extraction.probe import Probe, recorded_face
from facetool.gallery.records import GalleryPhoto
from facetool.imaging.face import is_same_place
from facetool.imaging.quality import describe_flaws
from facetool.job import Job
from facetool.matching.selection import MatcherChoice
from facetool.models.cards import card_lines
from facetool.search.one_to_one import Reference, verify_pair
from facetool.search.results import Verification
from facetool.store.originals import store_original
from facetool.tags import Tags

VERDICT = "1:1 examination"
_EXPLANATION = "One pair was scored. The gallery was not searched, and only gave the rates."


def examine(
    searcher: CaseSearcher,
    name: str,
    questioned: Probe,
    reference: Reference,
    tags: Tags,
    choice: MatcherChoice,
    job: Job,
) -> CaseSearchResult[Verification]:
    """Score a pair and keep it as a probe of the case. The same pair again adds to that probe."""
    searcher.open_for_search(name)
    added: list[str] = []

    def record(result: Verification) -> None:
        case = searcher.open_for_search(name)
        known = _examination_of(case, questioned, reference)
        added.append(searcher.keep_probe(case, questioned, known, is_examination=True))
        key = known.candidates[0].key if known else new_key(case.keys)
        listing = _listing(searcher, key, result, reference)
        searcher.store.audit.record(_event(searcher, added[0], choice, result, listing), case.id)

    result = verify_pair(searcher.preparer, questioned, reference.opened, tags, choice, job, record)
    probe = (case := searcher.store.show(name)).probe(added[0])
    return CaseSearchResult(case, probe, None if probe.is_masked else result, questioned)


def _examination_of(case: Case, questioned: Probe, reference: Reference) -> CaseProbe | None:
    other = reference.opened
    subject = reference.enrolled.subject if reference.enrolled else None
    for probe in case.probes_showing(questioned.photo.sha256, questioned.face_in_original()):
        for known in probe.candidates if probe.is_examination else ():
            is_same_face = any(
                it.sha256 == other.photo.sha256
                and is_same_place(recorded_face(it), other.face_in_original())
                for it in known.photos[:1]
            )
            if known.subject == subject and is_same_face:
                return probe
    return None


def _listing(
    searcher: CaseSearcher, key: str, result: Verification, reference: Reference
) -> CaseListing:
    enrolled, other = reference.enrolled, reference.opened
    return CaseListing(
        **vars(result.meaning.to_record(result.score)),
        key=key,
        rank=1,
        subject=enrolled.subject if enrolled else None,
        name=enrolled.name if enrolled else "",
        image=str(enrolled.source) if enrolled else other.photo.name,
        image_sha256=other.photo.sha256,
        poor=describe_flaws(result.other_flaws),
        expected_unrelated=None,
        stands_out=False,
        is_probe_file=other.photo.sha256 == result.probe.photo.sha256,
        photos=_photos_of(searcher, enrolled) if enrolled else [_kept_file(searcher, other)],
    )


def _photos_of(searcher: CaseSearcher, enrolled: GalleryPhoto) -> list[CasePhoto]:
    if not searcher.store.gallery.has_subject(enrolled.subject):
        raise FacetoolError(f"{enrolled.subject} has just left the gallery.")
    return searcher.kept_photos(enrolled)


def _kept_file(searcher: CaseSearcher, other: Probe) -> CasePhoto:
    photo, folder = other.original, searcher.store.gallery.originals
    kept = store_original(folder, photo.data, photo.sha256, photo.extension)
    return CasePhoto(**vars(other.to_record()), original=kept)


def _event(
    searcher: CaseSearcher,
    probe_id: str,
    choice: MatcherChoice,
    result: Verification,
    listing: CaseListing,
) -> Examined:
    subjects, photos = searcher.store.gallery.counts()
    return Examined(
        **vars(result.to_event()),
        probe_id=probe_id,
        requested_matcher=str(choice),
        top=1,
        candidates=[listing],
        stands_out=False,
        fpir=None,
        gallery=GalleryState(subjects=subjects, photos=photos, rows=0),
        templates="",
        verdict=VERDICT,
        explanation=_EXPLANATION,
        histogram=Histogram(counts=[], edges=[0]),
        curves=result.curves,
        card=card_lines(result.matcher),
        facetool=version("facetool"),
    )
