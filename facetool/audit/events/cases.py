"""What is done in a case. `cases.case` folds these into the case as it stands."""

from collections.abc import Sequence
from typing import Annotated, ClassVar, Literal

from pydantic import AfterValidator, Field

from facetool.audit.events.base import (
    CaseEvent,
    Event,
    Fact,
    HiddenFact,
    Id,
    Identity,
    Impersonal,
    Public,
    Record,
    Shown,
    StoredTags,
    Time,
    records_in,
)
from facetool.audit.events.opinion import Opinion, checked_text
from facetool.audit.events.photos import (
    CasePhoto,
    Likeness,
    LocatedFace,
    OrGap,
    ProbeState,
)
from facetool.audit.events.searches import (
    Curve,
    GalleryState,
    Histogram,
    Listing,
    PooledComparison,
    Searched,
)
from facetool.tags import NO_TAGS
from facetool.wording import counted, signed_by

Key = Annotated[str, Field(pattern="^[A-Z]{4}$")]
Note = Annotated[str, AfterValidator(checked_text)]
Line = Annotated[str, Field(max_length=2000)]
Day = Annotated[str, Field(pattern="^[0-9]{4}(-[0-9]{2}){2}$")]
Exposure = Literal["score seen outside the case", "scores shown on this account"]
Fingerprint = Annotated[str, Field(pattern="^[0-9a-f]{32}$")]
Head = Annotated[str, Field(pattern="^[0-9]{1,18}:[0-9a-f]{64}$")]


class CaseOpened(CaseEvent, action="open-case"):
    """Every case's first event."""

    name: Public[str]
    blind: Fact[bool]
    review_copy: Fact[bool] = False


class CaseDetails(Record):
    """What a unit files a case under. Any of it may be empty."""

    reference: Line = ""
    requester: Line = ""
    authority: Line = ""
    """The legal authority for the searches."""

    assignee: Line = ""
    review_by: Impersonal[Day | None] = None


class Described(CaseEvent, action="describe-case"):
    """The case's details were set. The latest such event holds them all."""

    details: Shown[CaseDetails]


class Noted(CaseEvent, action="note"):
    """An examiner added a note to the case."""

    is_own_work = is_review_work = True
    text: Note


class ProbeEvent(CaseEvent):
    """An event about one of the case's probes."""

    probe_id: Fact[Identity[Id]]


class ProbeAdded(ProbeEvent, action="add-probe"):
    """A face became a probe of the case."""

    probe: Shown[OrGap[ProbeState]]
    is_examination: Fact[bool] = False
    """Whether it is the questioned photo of a 1:1 examination, which is never searched."""


class ProbeCorrected(ProbeAdded, action="correct-probe"):
    """A probe's crop, turn, stretch or eyes were changed."""


class ProbeRedetected(ProbeAdded, action="redetect-probe"):
    """Another detector placed a probe's eyes differently. The examiner changed nothing."""


class FeaturesNoted(ProbeEvent, action="note-features"):
    """An examiner described the probe's own features."""

    is_own_work = is_review_work = True
    text: Note


class Unblinded(ProbeEvent, action="unblinding"):
    """Work elsewhere may have shown someone who a blind probe is."""

    is_review_work, needs_open_case = True, False
    cause: Fact[str]
    cause_by: Fact[str]
    cause_at: Fact[Time]


class UnblindingDeferred(Event, action="defer-unblinding"):
    """The same, by someone with no part in a finished probe. It joins the case if they take one."""

    case: HiddenFact[Id]
    probe_id: HiddenFact[Id]
    cause: Fact[str]
    cause_by: Fact[str]
    cause_at: Fact[Time]


class ScoresSeen(ProbeEvent, action="see-scores"):
    """A blind probe's names and scores, up to its latest search, were shown."""

    needs_open_case = False


class MaskedListing(Likeness):
    """A candidate as a blind examiner sees them: a random key, and their photos."""

    key: Impersonal[Key]
    photos: Sequence[OrGap[CasePhoto]] = ()
    """The one that matched, and then the subject's others."""

    expunged: Impersonal[bool] = False


class CaseListing(Listing, MaskedListing):
    """A candidate on the list of a search in a case."""


class CaseQuery(PooledComparison, ProbeEvent):
    """The part of a search in a case that a blind examiner may see."""

    requested_matcher: Public[str]
    top: Public[int]
    gallery: Public[GalleryState]
    earlier_searches: Fact[int] = 0
    """Of this probe, in any case or none. Release 0.1.0 counted them only at the case's first."""

    cautions: Public[Sequence[str]] = ()
    """Those of the search's notes that a blind examiner needs too, with nobody named."""

    group: Fact[int | None] = None
    stills: Fact[int] = 0
    """How many further photos the analyst gave. With `group`, it marks a search that has a pool."""

    candidates: Shown[Sequence[MaskedListing]]


class MaskedSearch(CaseQuery, action="search", marker="masked"):
    """A search in a blind examiner's view or in a review copy. Its list is in order of key."""

    masked: Public[Literal[True]]

    def scored_photos(self) -> set[str]:
        return set()


class CaseSearched(Searched, CaseQuery, action="search"):
    """A search in a case, with all that a report needs to show it as it was seen."""

    candidates: Sequence[CaseListing]
    verdict: Impersonal[str]
    explanation: Impersonal[str]
    histogram: Impersonal[Histogram]
    curves: Impersonal[list[Curve]]
    card: Impersonal[list[tuple[str, str]]]
    facetool: Impersonal[str]
    masked_as: ClassVar[type[MaskedSearch]] = MaskedSearch

    def for_blind_examiner(self) -> Event | None:
        """Keep only the fields of a `MaskedSearch`, each of which must be declared as shown."""
        listed = sorted(self.candidates, key=lambda it: it.key)
        candidates = [MaskedListing(**vars(it)) for it in listed]
        fields = vars(self) | {"masked": True, "candidates": candidates}
        return self.masked_as.model_validate(fields).for_blind_examiner()


class MaskedExamination(MaskedSearch, action="examine", marker="masked"):
    """A 1:1 examination in a blind examiner's view or in a review copy."""


class Examined(CaseSearched, action="examine"):
    """A 1:1 examination. It has the form of a search whose only candidate is the reference.

    So it is blinded, decided on, reviewed, archived and expunged as a candidate is.
    """

    masked_as = MaskedExamination

    def faces(self) -> list[LocatedFace]:
        reference = [it.photos[:1] for it in self.candidates]
        return list(records_in([self.probe, reference], LocatedFace))


class CandidateEvent(ProbeEvent):
    """An examiner's work on one candidate. Which one they dwell on is a hint to the next."""

    is_own_work = is_review_work = True
    candidate: HiddenFact[Identity[Key]]


class CandidateViewed(CandidateEvent, action="view"):
    """An examiner looked at one of a candidate's photos."""

    needs_open_case = False
    photo: Fact[int]


class Decided(CandidateEvent, action="decide"):
    """An examiner committed an opinion. `blind` is whether they had seen no figure or name."""

    blind: Fact[bool]
    exposure: Fact[Exposure | None] = None
    """How they had seen this candidate's score, though the case hid it from them."""

    settles: Fact[bool] = False
    """Whether a third examiner gave it to end a disagreement."""

    opinion: Opinion


class OpinionsWithheld(ProbeEvent, action="decide", marker="withheld"):
    """It stands for all the opinions on a probe that the reader may not see yet."""

    withheld: Public[Literal[True]]


class Milestone(CaseEvent):
    """A step in the case's life, which its report lists under `title`."""

    needs_open_case = False
    title: ClassVar[str]

    def __str__(self) -> str:
        return self.title


class Closed(Milestone, action="close"):
    """The case was closed to further work."""

    title = "Closed"
    drafts: Fact[int] = 0
    """How many drafts, of any examiner, had not been committed."""

    def __str__(self) -> str:
        left = f", with {counted(self.drafts, 'draft')} never committed" if self.drafts else ""
        return f"Closed{left}"


class Reopened(Milestone, action="reopen"):
    """A closed case was opened again."""

    title = "Reopened"


class Held(Milestone, action="hold"):
    """The case was put on legal hold."""

    title = "Put on legal hold"


class Released(Milestone, action="release"):
    """The legal hold was lifted."""

    title = "Released from legal hold"


class Revealed(Milestone, action="reveal"):
    """A supervisor saw a blind case whole."""

    title = "Seen whole without giving an opinion"


class GapLeft(Milestone, action="gap"):
    """Someone whom the case held was expunged."""

    title = "A person was expunged"


class CaseDeleted(Event, action="delete-case"):
    """A closed case was deleted. Its entries stay in the chain, without their details."""

    case: Fact[Id]
    entries: Fact[int]
    name: str
    reason: Note = ""


class DeletedSearch(Event, action="deleted-search"):
    """What is kept of a deleted case's search, so that its probe's history has no hole."""

    search: Fact[Id]
    all_ranks_viewed: Fact[bool] = False
    probe: OrGap[LocatedFace]
    matcher: Impersonal[str]
    tags: StoredTags = NO_TAGS

    def scored_photos(self) -> set[str]:
        return {it.sha256 for it in records_in(self.probe, LocatedFace)}


class PastSearch(Record):
    """One search in a probe's history, without its candidates."""

    probe: Identity[Impersonal[Id]]
    uid: Impersonal[Id]
    at: Impersonal[Time]
    examiner: Impersonal[str]
    matcher: Impersonal[str]
    tags: StoredTags = NO_TAGS
    members: Impersonal[str | None] = None
    all_ranks_viewed: Impersonal[bool]
    number: Impersonal[int | None] = None
    """Its place among the probe's searches. Release 0.1.0 recorded none."""


LEAD_REPORT = "lead report"
"""The `kind` of export with which a lead is issued."""


class Exported(Milestone, action="export"):
    """A report, candidate lists or an archive left the workspace."""

    kind: Fact[str]
    signer: Fact[Fingerprint | None] = None
    """The key that an archive was signed with."""

    searches_elsewhere: Shown[Sequence[PastSearch]] = ()
    """They are not the case's events, yet a report made from its archive must list them."""

    def __str__(self) -> str:
        return f"Exported: {self.kind}"


class Imported(Milestone, action="import"):
    """Events were added from an archive."""

    source_head: Fact[Head]
    entries: Fact[int]
    signer: Fact[Fingerprint | None] = None
    """None for an unsigned archive."""

    def __str__(self) -> str:
        return f"Imported an archive that was {signed_by(self.signer)}, at head {self.source_head}"
