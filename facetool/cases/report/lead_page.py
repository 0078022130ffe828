"""A lead's page, as the data that `resources/report/lead.typ` fits on one sheet."""

from collections.abc import Iterator, Sequence
from typing import Any

import numpy as np

from facetool.audit.events.cases import PastSearch
from facetool.audit.events.photos import CasePhoto
from facetool.cases.case import Case, Decision
from facetool.cases.details import detail_lines
from facetool.cases.report.blocks import Block, eyes_apart
from facetool.cases.report.lead_rate import rate_cautions, rate_sentence
from facetool.cases.report.leads import Lead, Pair
from facetool.cases.report.other_faces import head_alone
from facetool.cases.report.other_names import Namesakes, OtherNames
from facetool.cases.report.outcomes import Outcome, leads_of, outcome_of, review_text, tally
from facetool.cases.report.pictures import Pictures
from facetool.cases.store import CaseStore
from facetool.cases.summary import examiner_among
from facetool.extraction.pipeline import Detector
from facetool.extraction.probe import recorded_edit, recorded_face
from facetool.imaging.edit import NO_EDIT
from facetool.wording import counted

WARNING = (
    "It is no ground by itself to arrest, search or charge anyone. Confirm it with independent "
    "evidence. A witness who picks this face does not confirm it, because it was chosen for "
    "looking like the photo. Disclose that face recognition was used."
)
_MISFILED = "The photo below is no longer in this record, so the name may be someone else's."
_MOST_EXAMINERS, _MOST_PROBES = 4, 8
_LONGEST_TEXT = 4000
"""More than a page can hold. The template makes the visible cut."""

Rows = list[tuple[str, str]]


class LeadPages:
    """Make each lead's page, and collect the files that they name."""

    def __init__(
        self, store: CaseStore, case: Case, leads: Sequence[Lead], detector: Detector
    ) -> None:
        self.files: dict[str, bytes] = {}
        self._store, self._case, self._detector = store, case, detector
        self._namesakes = Namesakes(store.gallery, (it for own in leads for it in self._typed(own)))

    def page(self, lead: Lead, history: Sequence[PastSearch]) -> dict[str, Any]:
        """Describe one person's page. `history` is that of the probe which it shows."""
        probe, candidate, record = lead.shown.probe, lead.shown.candidate, lead.shown.record
        decisions = _decisions(lead)
        shown, rest = decisions[:_MOST_EXAMINERS], decisions[_MOST_EXAMINERS:]
        details = detail_lines(self._case.details)
        names = OtherNames(lead, self._namesakes, self._typed(lead))
        return {
            "title": _one_line(record.title) if record else "the person in the reference photo",
            "warning": WARNING,
            "doubt": _MISFILED if record and not record.has_photo else "",
            "details": [
                ("Case", names.withheld(self._case.name)),
                *(
                    (label, names.withheld(text, by_parts=label == "Reference"))
                    for label, text in details
                ),
            ],
            "sides": [
                self._side(probe.photo, *_probe_facts(lead.shown, names)),
                self._side(next(iter(candidate.photos), None), *_lead_facts(lead.shown, names)),
            ],
            "review": review_text(candidate),
            "is_agreed": len(decisions) > 1 and not candidate.settlement,
            "opinions": [
                _opinion(lead.shown, it, names.withheld(_one_line(it.opinion.note))) for it in shown
            ],
            "more": f"Also, in the full report: {'; '.join(tally(rest))}." if rest else "",
            "rate": rate_sentence(lead.shown, history),
            "cautions": [
                *_record_cautions(lead.shown),
                *_photo_cautions(lead.shown),
                *rate_cautions(lead.shown, history),
                *_rest_of_the_case(lead),
            ],
        }

    def _typed(self, lead: Lead) -> Iterator[str]:
        """Yield all the text on a lead's page that someone chose."""
        yield from (self._case.name, lead.shown.probe.file_name, lead.shown.candidate.name)
        yield from (_one_line(it.opinion.note) for it in _decisions(lead)[:_MOST_EXAMINERS])
        yield from (text for _, text in detail_lines(self._case.details))

    def _side(self, photo: CasePhoto | None, title: str, facts: Rows) -> Block:
        def alone(it: CasePhoto) -> np.ndarray:
            pixels = self._store.open_photo(it).original.pixels
            shape = recorded_edit(it).unsqueezing
            return head_alone(pixels, recorded_face(it), shape, self._detector)

        pictures = Pictures(alone)  # Each has its own, since both faces may be in one file.
        picture = pictures.face(photo)
        self.files |= pictures.files
        rows = [(label, _one_line(text)) for label, text in facts if text]
        return {"title": title, "picture": picture, "facts": rows}


def _decisions(lead: Lead) -> list[Decision]:
    """A settlement goes first and the least supportive next, so that no cut hides a dissent."""
    candidate = lead.shown.candidate
    settlement = candidate.settlement
    return sorted(
        candidate.standing, key=lambda it: (it is not settlement, it.opinion.conclusion or 0)
    )


def _one_line(text: str) -> str:
    text = " ".join(text.split())
    return text if len(text) <= _LONGEST_TEXT else f"{text[:_LONGEST_TEXT].rsplit(' ', 3)[0]} …"


def _photo_facts(photo: CasePhoto | None) -> Rows:
    if photo is None:
        return []
    edit = recorded_edit(photo)
    return [
        ("Detail", eyes_apart(photo)),
        ("Edit", "" if edit == NO_EDIT else str(edit).capitalize()),
        ("SHA-256", f"{photo.sha256[:16]}…"),
    ]


def _probe_facts(pair: Pair, names: OtherNames) -> tuple[str, Rows]:
    probe, search = pair.probe, pair.search
    done = "Compared" if probe.is_examination else "Searched"
    pooled = f", with {search.faces_text}" if search.query.pool else ""
    facts = [
        ("File", names.withheld(probe.file_name)),
        ("Frame", f"At {probe.video.timestamp} of the video" if probe.video else ""),
        (done, f"{search.entry.at[:10]}, by matcher {search.query.matcher}{pooled}"),
    ]
    kind = "The questioned photo" if probe.is_examination else "The photo that was searched"
    return f"{kind} (probe {probe.number})", facts + _photo_facts(probe.photo)


def _lead_facts(pair: Pair, names: OtherNames) -> tuple[str, Rows]:
    photo = next(iter(pair.candidate.photos), None)
    if (record := pair.record) is None:
        facts = [("File", names.withheld(pair.candidate.name)), ("Record", "None: it is a file")]
        return "The reference photo", facts + _photo_facts(photo)
    facts = [("Record", record.subject), ("Name", record.name or "Not recorded"), *record.lines]
    facts.append(("Photo taken", (photo and photo.date) or "Not recorded"))
    return "The lead's record", facts + _photo_facts(photo)


def _opinion(pair: Pair, decision: Decision, reason: str) -> Block:
    facts = [decision.entry.at[:10], "blind" if decision.was_blind else "not blind"]
    if decision is pair.candidate.settlement:
        facts.append("settles it")
    return {
        "conclusion": decision.opinion.conclusion_text,
        "examiner": _one_line(examiner_among(decision, pair.candidate.standing)),
        "facts": ", ".join(facts),
        "reason": reason or "No reasons were given.",
    }


def _record_cautions(pair: Pair) -> Iterator[str]:
    if (record := pair.record) is None:
        return
    work = "examination" if pair.probe.is_examination else "search"
    if record.corrections:
        yield (
            f"This record was corrected after the {work}, and is shown as it is today. The full "
            "report says what changed."
        )
    if not record.is_here:
        yield f"The record is in another workspace's gallery, and is shown as at the {work}."


def _photo_cautions(pair: Pair) -> Iterator[str]:
    if pair.probe.photo and (poor := pair.probe.photo.quality.warning):
        yield poor
    if flaws := pair.listing.poor:
        yield f"The lead's photo is poor: {flaws}."
    if pair.search.query.gallery.unsearched_subjects:
        yield "Some of the gallery's photos could not be read, and were not searched."


def _rest_of_the_case(lead: Lead) -> Iterator[str]:
    probe = lead.shown.probe
    if rivals := sum(it.candidate in leads_of(probe) for it in lead.others if it.probe is probe):
        yield (
            f"The examiners also support {counted(rivals, 'other record')} for this photo. One "
            "person may have several records, or the photo may fit more than one person."
        )
    if disputed := sum(it.is_disputed for it in probe.candidates):
        yield f"The examiners disagree on {counted(disputed, 'other candidate')} for this photo."
    if probe.has_withheld_opinions:
        yield "Opinions on other candidates for this photo were withheld from this page's author."
    if probe.is_examination and not all(it.probe.is_examination for it in lead.same):
        yield (
            "A search in this case also listed this person. A search picks look-alikes, which "
            "the rate of a single pair does not allow for."
        )
    outcomes = [(it.probe.number, outcome_of(it.probe, it.candidate)) for it in lead.same]
    for outcome in (it for it in Outcome if it not in (Outcome.WITHHELD, Outcome.UNDECIDED)):
        numbers = sorted({n for n, it in outcomes if it is outcome and n != probe.number})
        listed = ", ".join(map(str, numbers[:_MOST_PROBES]))
        if len(numbers) > _MOST_PROBES:
            listed += f" and {len(numbers) - _MOST_PROBES} more"
        which = f"probes {listed}" if len(numbers) > 1 else f"probe {listed}"
        if numbers and outcome is Outcome.LEAD:
            yield f"This person is also the lead for {which} of this case."
        elif numbers:
            yield f"This person was also compared with {which} of this case: {outcome.lower()}."
