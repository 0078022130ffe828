"""Every search's candidates with the decisions on them, as JSON or as CSV."""

import json
from typing import Any

from facetool.audit.events.searches import Listing
from facetool.cases.case import Case, CaseProbe, CaseSearch
from facetool.cases.report.outcomes import leads_of
from facetool.cases.summary import standing_conclusions
from facetool.spreadsheet import csv_bytes
from facetool.tags import Tags
from facetool.wording import LEAD_NOTICE

_FIGURES = (
    "rank", "score", "fmr", "fmr_is_bound", "fmr_population", "expected_unrelated", "image_sha256",
)  # fmt: skip
_OF_STANDING_OUT = ("fpir", "stands_out", "poor", "is_probe_file")
_COLUMNS = (
    "case", "probe", "probe_sha256", "search", "searched_at", "examiner", "tags", "matcher",
    "matcher_version", "verdict", "all_ranks_viewed", "masked", "key", "subject", "name",
    "expunged", "new", *_FIGURES, "decisions", "disputed", "searched_with", "notice", "audit_head",
    *_OF_STANDING_OUT, "unsearched_subjects", "notes", "kind", "lead",
)  # fmt: skip


def as_json(case: Case, head: str) -> bytes:
    """Write the lists as JSON, with the audit log's `head`."""
    return json.dumps(_lists(case, head), indent=2).encode()


def as_csv(case: Case, head: str) -> bytes:
    """Write a row for each candidate of each search. An empty list or case keeps one row."""
    lists, rows = _lists(case, head), []
    candidates = {it.key: it for probe in case.probes for it in probe.candidates}
    for search in lists["searches"] or [{}]:
        for candidate in search.get("candidates") or [{}]:
            decisions = standing_conclusions(candidates[candidate["key"]]) if candidate else []
            cells = lists | search | candidate | {"decisions": "; ".join(decisions)}
            if search:
                cells |= {"tags": str(Tags(**search["tags"])), "notes": " ".join(search["notes"])}
            rows.append([cells.get(column) for column in _COLUMNS])
    return csv_bytes([_COLUMNS, *rows])


def _lists(case: Case, head: str) -> dict[str, Any]:
    return {
        "notice": LEAD_NOTICE,
        "case": case.name,
        "audit_head": head,
        "has_withheld_parts": case.has_withheld_parts,
        "searches": [_search(probe, search) for probe in case.probes for search in probe.searches],
    }


def _search(probe: CaseProbe, search: CaseSearch) -> dict[str, Any]:
    shown = {it.key: it for it in probe.candidates}
    leads = {it.key for it in leads_of(probe)}
    # A pair that a person chose has no rank, and nobody to stand out from.
    unranked = {"rank": None, "stands_out": None} if probe.is_examination else {}
    named = ("subject", "name", *_FIGURES, *_OF_STANDING_OUT)
    return {
        "probe": probe.number,
        "kind": "examination" if probe.is_examination else "search",
        "probe_sha256": probe.photo and probe.photo.sha256,
        "search": search.number,
        "searched_at": search.entry.at,
        "examiner": search.entry.examiner,
        "tags": search.query.tags.to_dict(),
        "searched_with": search.faces_text,
        "photos": [it._asdict() for it in search.shares],
        "matcher": search.query.matcher,
        "matcher_version": search.query.matcher_version,
        "verdict": search.result and search.result.verdict,
        "unsearched_subjects": search.query.gallery.unsearched_subjects,
        "notes": list(search.notes),
        "all_ranks_viewed": search.all_ranks_viewed,
        "masked": search.result is None,
        "candidates": [
            dict.fromkeys(named)
            | (it.figures(named) if isinstance(it, Listing) else {})
            | shown[it.key].to_dict()
            | {"new": it.key in search.new_keys, "lead": it.key in leads}
            | unranked
            for it in search.query.candidates
            if it.key in shown
        ],
    }
