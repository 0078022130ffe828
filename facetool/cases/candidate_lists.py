"""Every search's candidates with the decisions on them, as JSON or as CSV."""

import json
from typing import Any

from facetool.audit.log import Details
from facetool.cases.case import Case, CaseCandidate, CaseProbe, CaseSearch, Decision
from facetool.spreadsheet import csv_bytes
from facetool.tags import Tags

_OF_A_SEARCH = ("matcher", "matcher_version", "verdict")
_FIGURES = (
    "rank", "score", "fmr", "fmr_is_bound", "fmr_population", "expected_unrelated", "image_sha256",
)  # fmt: skip
_OF_STANDING_OUT = ("fpir", "stands_out", "poor")
_COLUMNS = (
    "case", "probe", "probe_sha256", "search", "searched_at", "examiner", "tags", *_OF_A_SEARCH,
    "all_ranks_viewed", "masked", "key", "subject", "name", "expunged", "new", *_FIGURES,
    "decisions", "disputed", "searched_with", "notice", "audit_head", *_OF_STANDING_OUT,
)  # fmt: skip


def as_json(case: Case, notice: str, head: str) -> bytes:
    return json.dumps(_lists(case, notice, head), indent=2).encode()


def as_csv(case: Case, notice: str, head: str) -> bytes:
    """A row for each candidate of each search. An empty list or case keeps one row."""
    lists, rows = _lists(case, notice, head), []
    for search in lists["searches"] or [{}]:
        for candidate in search.get("candidates") or [{}]:
            decisions = "; ".join(
                f"{it['examiner']}: {it['conclusion_text']}"
                for it in candidate.get("decisions", ())
                if not it["superseded"]
            )
            cells = lists | search | candidate | {"decisions": decisions}
            cells["tags"] = str(Tags(**search["tags"])) if search else None
            rows.append([cells.get(column) for column in _COLUMNS])
    return csv_bytes([_COLUMNS, *rows])


def _lists(case: Case, notice: str, head: str) -> dict[str, Any]:
    return {
        "notice": notice,
        "case": case.name,
        "audit_head": head,
        "has_withheld_parts": case.has_withheld_parts,
        "searches": [
            _search(probe, number, search)
            for probe in case.probes
            for number, search in enumerate(probe.searches, 1)
        ],
    }


def _search(probe: CaseProbe, number: int, search: CaseSearch) -> Details:
    details, shown = search.entry.details, {it.key: it for it in probe.candidates}
    return {
        "probe": probe.number,
        "probe_sha256": probe.photo and probe.photo.sha256,
        "search": number,
        "searched_at": search.entry.at,
        "examiner": search.entry.examiner,
        "tags": details["tags"],
        "searched_with": search.faces_text,
        **{key: details.get(key) for key in _OF_A_SEARCH},
        "all_ranks_viewed": search.all_ranks_viewed,
        "masked": search.is_masked,
        "candidates": [
            _candidate(listed, shown[listed["key"]], listed["key"] in search.new_keys)
            for listed in details["candidates"]
            if listed["key"] in shown
        ],
    }


def _candidate(listed: Details, candidate: CaseCandidate, is_new: bool) -> Details:
    return {
        **{
            key: listed.get(key) for key in ("key", "subject", "name", *_FIGURES, *_OF_STANDING_OUT)
        },
        "expunged": candidate.is_expunged,
        "new": is_new,
        "decisions": [_decision(decision) for decision in candidate.decisions],
        "disputed": candidate.is_disputed,
    }


def _decision(decision: Decision) -> Details:
    return {
        "examiner": decision.entry.examiner,
        "account": decision.entry.account,
        "at": decision.entry.at,
        "blind": decision.was_blind,
        "superseded": decision.is_superseded,
        "conclusion_text": decision.opinion.conclusion_text,
        **decision.opinion.to_dict(),
    }
