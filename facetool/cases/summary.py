"""A case as lines and rows of text, for the window and the command line alike."""

from collections.abc import Sequence

from facetool.audit.entry import UNSIGNED, Entry
from facetool.audit.events.cases import CaseListing, Unblinded
from facetool.cases.case import Case, CaseCandidate, CaseProbe, CaseSearch, Decision
from facetool.cases.unblinding import GROUPING, REMOVAL_PREVIEW
from facetool.rates.rate import FPIR_HEADING, Rate
from facetool.wording import counted, qualified, signed_by, spaced

WITHHELD = "Another examiner's opinions on this probe are withheld until you commit your own."
NO_REASON = "A conclusion for or against makes no lead until it has its reasons."
OUTDATED_RATES = (
    "This search was rated by an earlier method, which could understate the chance of a stranger. "
    "Search again before relying on it."
)
SEARCH_HEADERS = ("Search", "When", "By", "With", "Tags", "Matcher", "Subjects", "Result", "New")
CANDIDATE_HEADERS = (
    "Key", "Candidate", "Rank", "Score", "Stranger gets this far", "False match rate", "Opinions",
)  # fmt: skip


def signature(entry: Entry) -> str:
    """Say who made an entry, and when."""
    return f"{entry.examiner} (account {entry.account}{origin(entry)}), {when(entry)}"


def origin(entry: Entry) -> str:
    """Name the workspace that an entry came from, after a comma, or nothing for this one."""
    names = [
        "another workspace, unsigned" if it.startswith(UNSIGNED) else f"workspace {spaced(it[:8])}"
        for it in entry.route
    ]
    return f", in {', by way of '.join(names)}" if names else ""


def examiner_among(decision: Decision, others: Sequence[Decision]) -> str:
    """Name a decision's examiner, with their account and workspace if another has the name."""
    entry = decision.entry
    namesakes = {
        it.entry.author for it in others if it.entry.author.folded_name == entry.author.folded_name
    }
    if len(namesakes) > 1:
        return f"{entry.examiner} (account {entry.account}{origin(entry)})"
    return entry.examiner


def import_lines(case: Case) -> list[str]:
    """Say who signed each archive that was imported into a case."""
    return [
        f"Imported {when(it)}, from an archive that was {signed_by(it.event.signer)}."
        for it in case.imports
    ]


def drafts_left(count: int) -> str:
    """Say what closing a case does to its drafts."""
    return (
        f"{counted(count, 'draft')} in this case {'has' if count == 1 else 'have'} not been "
        "committed. A draft is in no report or archive, and waits until the case is reopened."
    )


def when(entry: Entry) -> str:
    """Spell an entry's time to the minute."""
    return f"{entry.at[:16].replace('T', ' ')} UTC"


def probe_lines(probe: CaseProbe) -> list[str]:
    """Describe a probe's file, the notes on it, and what is still hidden of it."""
    lines = [f"SHA-256 {probe.photo.sha256}"] if probe.photo else []
    if probe.video:
        lines.append(f"The frame at {probe.video.timestamp} of the video {probe.video.sha256}")
    if corrections := len(probe.corrections):
        lines.append(f"Corrections of its edit or eyes on record: {corrections}.")
    lines += [f"Features noted by {it.examiner}: {it.event.text}" for it in probe.features]
    lines += [f"Unblinded: {unblinding_text(probe, it.event)}." for it in probe.unblindings]
    if probe.has_withheld_opinions:
        lines.append(WITHHELD)
    if probe.needs_features:
        lines.append("Blind: note the probe's own features, and the candidates appear.")
    elif probe.is_masked:
        lines.append(
            "Blind: names and scores show once you have committed a decision on every candidate."
        )
    return lines


def note_lines(probe: CaseProbe, search: CaseSearch | None = None) -> list[str]:
    """Return what one search warned of, or else each warning of any search, once."""
    searches = [search] if search else probe.searches
    numbers: dict[str, list[str]] = {}
    for each in searches:
        for note in each.notes:
            numbers.setdefault(note, []).append(str(each.number))
    return [f"Search {', '.join(own)}: {note}" for note, own in numbers.items()]


def unblinding_text(probe: CaseProbe, event: Unblinded) -> str:
    """Say who may have learned of a blind probe, and how."""
    if event.cause == GROUPING:
        return f"{event.cause_by} grouped this photo among files that include an enrolled one"
    if event.cause == REMOVAL_PREVIEW:
        return f"{event.cause_by} previewed the removal of someone on this probe's list"
    is_pooled = any(search.query.pool for search in probe.searches)
    photo = "this photo, or for another searched with it," if is_pooled else "this photo"
    return f"{event.cause_by} saw scores for {photo} elsewhere ({event.cause})"


def search_rows(probe: CaseProbe) -> list[tuple[object, ...]]:
    """Return a row under `SEARCH_HEADERS` for each search."""
    return [
        (
            search.number if position or probe.is_examination else _first_search_text(search),
            when(search.entry),
            search.entry.examiner,
            search.faces_text,
            search.query.tags,
            qualified(search.query.matcher, {"all ranks viewed": search.all_ranks_viewed}),
            f"{search.query.gallery.subjects:,}",
            search.result.verdict if search.result else "hidden",
            len(search.new_keys) if position else "",
        )
        for position, search in enumerate(probe.searches)
    ]


def _first_search_text(search: CaseSearch) -> str:
    earlier = search.number - 1
    return f"{search.number} (after {earlier} elsewhere)" if earlier else "1 (primary)"


def listed_candidates(
    probe: CaseProbe, search: CaseSearch | None
) -> list[tuple[CaseCandidate, CaseListing | None]]:
    """Return one search's candidates as it listed them, or else all with their latest listing."""
    if search is None or search.result is None:
        return [(it, probe.latest_listing(it.key)) for it in probe.candidates]
    by_key = {candidate.key: candidate for candidate in probe.candidates}
    return [(by_key[it.key], it) for it in search.result.candidates]


def candidate_rows(probe: CaseProbe, search: CaseSearch | None = None) -> list[tuple[object, ...]]:
    """Return a row under `CANDIDATE_HEADERS` for each candidate."""
    new = search.new_keys if search and search.result else ()
    return [
        (
            candidate.key,
            marked(candidate.title, it, candidate.key in new) if it else candidate.title,
            "" if probe.is_examination else it.rank if it else "hidden",
            *((f"{it.score:.2f}", fpir_text(it), odds(it)) if it else ["hidden"] * 3),
            opinions_text(candidate),
        )
        for candidate, it in listed_candidates(probe, search)
    ]


def marked(title: str, listing: CaseListing, is_new: bool = False) -> str:
    """Follow a candidate's title with what sets them apart on the list."""
    marks = {"stands out": listing.stands_out, "the probe's own file": listing.is_probe_file}
    return qualified(title, marks | {"new": is_new, str(listing.poor): listing.poor})


def odds(listing: CaseListing) -> str:
    """Put the false match rate into a few words."""
    return Rate(listing.fmr, listing.fmr_is_bound).odds if listing.fmr else "no rate"


def fpir_text(listing: CaseListing) -> str:
    """Put the FPIR into words, or return nothing for a search that recorded none."""
    return Rate(listing.fpir, listing.fmr_is_bound).in_searches if listing.fpir else ""


def rates_text(listing: CaseListing) -> str:
    """Put a candidate's rates into sentences."""
    if not listing.fmr:
        return f"It has no false match rate. {listing.why_unrated}".strip()
    fmr = f"False match rate: {odds(listing)}, among {listing.fmr_population}."
    if listing.fpir:
        return f"{FPIR_HEADING} {fpir_text(listing)}. {fmr}"
    return f"{fmr} {OUTDATED_RATES}" if listing.stands_out is None else fmr


def standing_conclusions(candidate: CaseCandidate) -> list[str]:
    """Give each examiner's latest conclusion, after their name."""
    standing = candidate.standing
    return [
        qualified(
            f"{examiner_among(it, standing)}: {it.opinion.conclusion_text}",
            {"settles it": it is candidate.settlement, "no reason given": it.opinion.lacks_reason},
        )
        for it in standing
    ]


def settlement_text(settlement: Decision) -> str:
    """Say who ended a disagreement, and how."""
    return f"Settled by {settlement.entry.examiner}: {settlement.opinion.conclusion_text}."


def opinions_text(candidate: CaseCandidate) -> str:
    """Sum up the opinions on a candidate, and the viewer's draft, in one line."""
    parts = standing_conclusions(candidate)
    if candidate.draft:
        parts.append(f"your draft: {candidate.draft.conclusion_text}")
    heading = "DISAGREEMENT. " if candidate.is_disputed else "LEAD. " if candidate.is_lead else ""
    return heading + "; ".join(parts)


def decision_lines(decision: Decision) -> list[str]:
    """Give a decision in full: its conclusion, author, findings and note."""
    opinion = decision.opinion
    findings = (
        f"{name}: {it.finding or ''} {it.note}".strip() for name, it in opinion.checklist.items()
    )
    marks = (f"mark {number}: {mark.description}" for number, mark in enumerate(opinion.marks, 1))
    states = {"blind": decision.was_blind, "superseded": decision.is_superseded}
    states |= {"settles a disagreement": decision.entry.event.settles}
    if exposure := decision.entry.event.exposure:
        states[f"not blind: {exposure}"] = True
    return [
        qualified(opinion.conclusion_text, states),
        signature(decision.entry),
        *filter(None, ["; ".join([*findings, *marks]), opinion.note]),
    ]
