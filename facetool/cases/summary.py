"""A case as rows of text and as JSON, for the window and the command line alike."""

from typing import Any

from facetool.audit.log import Details, Entry
from facetool.cases.case import Case, CaseCandidate, CaseProbe, CaseSearch, Decision
from facetool.rates.rate import FPIR_HEADING, Rate
from facetool.tags import Tags

WITHHELD = "Another examiner's opinions on this probe are withheld until you commit your own."
OUTDATED_RATES = (
    "This search was rated by an earlier method, which could understate the chance of a stranger. "
    "Search again before relying on it."
)
SEARCH_HEADERS = ("Search", "When", "By", "With", "Tags", "Matcher", "Subjects", "Result", "New")
CANDIDATE_HEADERS = (
    "Key",
    "Candidate",
    "Rank",
    "Score",
    "Stranger gets this far",
    "False match rate",
    "Opinions",
)


def signature(entry: Entry) -> str:
    return f"{entry.examiner} (account {entry.account}), {when(entry)}"


def when(entry: Entry) -> str:
    return f"{entry.at[:16].replace('T', ' ')} UTC"


def probe_lines(probe: CaseProbe) -> list[str]:
    lines = [f"SHA-256 {probe.photo.sha256}"] if probe.photo else []
    if probe.video:
        lines.append("The frame at {timestamp} of the video {sha256}".format(**probe.video))
    if corrections := len(probe.states) - 1:
        lines.append(f"Corrections of its crop, turn or eyes on record: {corrections}.")
    lines += [f"Features noted by {e.examiner}: {e.details['text']}" for e in probe.features]
    lines += [f"Unblinded: {unblinding_text(probe, entry)}." for entry in probe.unblindings]
    if probe.has_withheld_opinions:
        lines.append(WITHHELD)
    if probe.needs_features:
        lines.append("Blind: note the probe's own features, and the candidates appear.")
    elif probe.is_masked:
        lines.append(
            "Blind: names and scores show once you have committed a decision on every candidate."
        )
    return lines


def unblinding_text(probe: CaseProbe, entry: Entry) -> str:
    match cause := entry.facts["cause"]:
        case "grouping":
            what = "grouped this photo among files that include an enrolled one"
        case "removal preview":
            what = "previewed the removal of someone on this probe's list"
        case _:
            others = ", or for another of its group," * any(it.pool for it in probe.searches)
            what = f"saw scores for this photo{others} elsewhere ({cause})"
    return f"{entry.facts['cause_by']} {what}"


def search_rows(probe: CaseProbe) -> list[tuple[object, ...]]:
    return [
        (
            _first_search_text(search) if number == 1 else number,
            when(search.entry),
            search.entry.examiner,
            search.faces_text,
            Tags(**search.entry.details["tags"]),
            search.entry.details["matcher"] + " (all ranks viewed)" * search.all_ranks_viewed,
            f"{search.entry.details['gallery']['subjects']:,}",
            search.entry.details.get("verdict", "hidden"),
            len(search.new_keys) if number > 1 else "",
        )
        for number, search in enumerate(probe.searches, 1)
    ]


def _first_search_text(search: CaseSearch) -> str:
    earlier = search.earlier_elsewhere
    return f"1 (after {earlier} elsewhere)" if earlier else "1 (primary)"


def listed_candidates(
    probe: CaseProbe, search: CaseSearch | None
) -> list[tuple[CaseCandidate, Details]]:
    """One search's candidates as it listed them, or else all of them with their latest listing."""
    if search is None or search.is_masked:
        latest = ((it, probe.listings(it.key)[-1:]) for it in probe.candidates)
        return [(it, listings[0][1] if listings else {}) for it, listings in latest]
    by_key = {candidate.key: candidate for candidate in probe.candidates}
    return [(by_key[item["key"]], item) for item in search.entry.details["candidates"]]


def candidate_rows(probe: CaseProbe, search: CaseSearch | None = None) -> list[tuple[object, ...]]:
    new = search.new_keys if search and not search.is_masked else ()
    return [
        (
            candidate.key,
            candidate.title + marks(item, candidate.key in new),
            *(
                (item["rank"], f"{item['score']:.2f}", fpir_text(item), odds(item))
                if item
                else ("hidden",) * 4
            ),
            opinions_text(candidate),
        )
        for candidate, item in listed_candidates(probe, search)
    ]


def marks(listing: Details, is_new: bool) -> str:
    """What follows a candidate's name or key."""
    found = {"stands out": listing.get("stands_out"), "new": is_new}
    states = [word for word, applies in found.items() if applies]
    words = ", ".join(filter(None, [*states, listing.get("poor")]))
    return f" ({words})" if words else ""


def odds(listing: Details) -> str:
    return Rate(listing["fmr"], listing["fmr_is_bound"]).odds if listing["fmr"] else "no rate"


def fpir_text(listing: Details) -> str:
    """Empty for a search that recorded none."""
    return Rate(listing["fpir"], listing["fmr_is_bound"]).in_searches if listing.get("fpir") else ""


def rates_text(listing: Details) -> str:
    if not listing["fmr"]:
        return f"It has no false match rate. {listing.get('why_unrated', '')}".strip()
    fmr = f"False match rate: {odds(listing)}, among {listing['fmr_population']}."
    return (
        f"{FPIR_HEADING} {fpir}. {fmr}"
        if (fpir := fpir_text(listing))
        else f"{fmr} {OUTDATED_RATES}"
    )


def opinions_text(candidate: CaseCandidate) -> str:
    parts = [f"{it.entry.examiner}: {it.opinion.conclusion_text}" for it in candidate.standing]
    if candidate.draft:
        parts.append(f"your draft: {candidate.draft.conclusion_text}")
    return "DISAGREEMENT. " * candidate.is_disputed + "; ".join(parts)


def decision_lines(decision: Decision) -> list[str]:
    opinion = decision.opinion
    flags = " (blind)" * decision.was_blind + " (superseded)" * decision.is_superseded
    findings = (
        f"{name}: {it.finding or ''} {it.note}".strip() for name, it in opinion.checklist.items()
    )
    marks = (f"mark {number}: {mark.note}" for number, mark in enumerate(opinion.marks, 1))
    details = "; ".join([*findings, *marks])
    return [
        f"{opinion.conclusion_text}{flags}",
        signature(decision.entry),
        *filter(None, [details, opinion.note]),
    ]


def case_json(case: Case) -> dict[str, Any]:
    return {
        "name": case.name,
        "blind": case.is_blind,
        "closed": case.is_closed,
        "legal_hold": case.is_on_hold,
        "notes": [_signed(entry) | entry.details for entry in case.notes],
        "probes": [probe_json(probe) for probe in case.probes],
    }


def probe_json(probe: CaseProbe) -> dict[str, Any]:
    return {
        "number": probe.number,
        "file": probe.file_name,
        "sha256": probe.photo and probe.photo.sha256,
        "video": probe.video,
        "masked": probe.is_masked,
        "needs_features": probe.needs_features,
        "unblindings": [entry.facts for entry in probe.unblindings],
        "searches": [
            _signed(search.entry)
            | {
                key: search.entry.details.get(key)
                for key in ("tags", "matcher", "matcher_version", "stands_out")
            }
            | {
                "all_ranks_viewed": search.all_ranks_viewed,
                "group": search.pool and search.pool["group"],
                "pooled_faces": 1 + len(search.pool["photos"] if search.pool else ()),
                "new": [] if search.is_masked else search.new_keys,
            }
            for search in probe.searches
        ],
        "candidates": [_candidate_json(*pair) for pair in listed_candidates(probe, None)],
    }


def _candidate_json(candidate: CaseCandidate, listing: Details) -> dict[str, Any]:
    figures: Details = {
        k: listing[k]
        for k in (
            "subject",
            "name",
            "rank",
            "score",
            "fmr",
            "fmr_is_bound",
            "fpir",
            "stands_out",
            "poor",
        )
        if k in listing
    }
    decisions = [
        _signed(it.entry)
        | it.opinion.to_dict()
        | {"blind": it.was_blind, "superseded": it.is_superseded}
        for it in candidate.decisions
    ]
    return {
        "key": candidate.key,
        **figures,
        "expunged": candidate.is_expunged,
        "decisions": decisions,
        "disputed": candidate.is_disputed,
    }


def _signed(entry: Entry) -> dict[str, str]:
    return {"at": entry.at, "examiner": entry.examiner, "account": entry.account}
