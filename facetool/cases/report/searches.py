"""The algorithm's part of a report: every search of a probe."""

from collections.abc import Iterator, Sequence

from facetool.audit.events.cases import CaseListing, PastSearch
from facetool.audit.events.photos import GAP, Gap
from facetool.audit.events.searches import PoolRecord
from facetool.cases.case import CaseProbe, CaseSearch
from facetool.cases.report.blocks import (
    Block,
    Cell,
    author,
    fields,
    heading,
    paragraph,
    table,
    warning,
    when,
)
from facetool.cases.report.pictures import SMALL, Pictures, histogram
from facetool.cases.summary import OUTDATED_RATES, fpir_text, marked, odds
from facetool.rates.rate import FPIR_HEADING, describe_count
from facetool.wording import qualified


def search_blocks(
    probe: CaseProbe, history: Sequence[PastSearch], pictures: Pictures
) -> Iterator[Block]:
    """Lay out a probe's searches. `history` has those outside the case too, in order."""
    yield heading(2, f"Searches of probe {probe.number}")
    if not history:
        yield paragraph("This probe has not been searched.")
        return
    numbers = {search.entry.uid: search.number for search in probe.searches}
    columns = {"Search": 2, "When and by whom": 3.2, "Tags": 2, "Matcher": 2, "Change": 3}
    yield table(
        columns | {"All-matcher ranks": 1.8},
        [
            [
                f"Search {numbers[it.uid]}" if it.uid in numbers else "Outside this case",
                f"{when(it.at)}\n{it.examiner}",
                str(it.tags),
                it.matcher,
                _change(earlier, it),
                paragraph("Viewed", "alarm") if it.all_ranks_viewed else "Not viewed",
            ]
            for earlier, it in zip([None, *history], history, strict=False)
        ],
    )
    for search in probe.searches:
        yield heading(3, qualified(f"Search {search.number}", {"primary": search.number == 1}))
        if search.query.pool:
            yield from _pool(search, search.query.pool, pictures)
        yield from _search(search, is_first=search is probe.searches[0])


def _change(earlier: PastSearch | None, search: PastSearch) -> Block:
    if earlier is None:
        return paragraph("Primary search", "strong")
    changes = {
        "tags": earlier.tags != search.tags,
        "matcher": earlier.matcher != search.matcher,
        "faces": earlier.members != search.members,
    }
    changed = " and ".join(name for name, has_changed in changes.items() if has_changed)
    return paragraph(f"Changed {changed}", "alarm") if changed else paragraph("None")


def _pool(search: CaseSearch, pool: PoolRecord, pictures: Pictures) -> Iterator[Block]:
    faces = "the probe, and these" if pool.photos else "the probe"
    yield paragraph(f"Searched with {search.faces_text}: {faces}.")
    rows: list[list[Cell]] = [
        [pictures.face(None, size=SMALL), GAP]
        if isinstance(it, Gap)
        else [
            pictures.face(it, size=SMALL),
            [paragraph(it.file_name), paragraph((it.video or it).sha256)],
        ]
        for it in pool.photos
    ]
    columns: dict[str, float] = {"Face": 0, "File, and its SHA-256": 1}
    if rows and pool.shares:
        yield paragraph(f"The probe's own share of each score is {pool.shares[0]:.0%}.")
        columns["Share"] = 0
        rows = [[*row, f"{it:.0%}"] for row, it in zip(rows, pool.shares[1:], strict=True)]
    if rows:
        yield table(columns, rows)


def _search(search: CaseSearch, is_first: bool) -> Iterator[Block]:
    query, result, gallery = search.query, search.result, search.query.gallery
    size = f"{gallery.subjects:,} subjects and {gallery.photos:,} photos"
    facts = [
        ("Searched by", author(search.entry)),
        ("Matcher", f"{query.matcher}. {query.reason}"),
        ("Matcher version", query.matcher_version),
        ("Gallery", f"{size}, at template row {gallery.rows:,}"),
    ]
    if result is None:
        yield from map(warning, search.notes)
        yield fields(facts)
        yield warning("The case is blind: this search's names, ranks and scores are withheld.")
        return
    populations = dict.fromkeys(it.fmr_population for it in result.candidates if it.fmr_population)
    facts += [
        ("Templates", result.templates),
        ("Gallery rates version", result.gallery_rates_version or "none"),
        ("Rates are among", "; ".join(populations) or "no rates are known"),
        ("Program", f"facetool {result.facetool}"),
    ]
    if not is_first:
        facts.append(("New in this search", ", ".join(search.new_keys) or "no one"))
    yield paragraph(f"{result.verdict}. {result.explanation}", "strong")
    yield from map(warning, result.notes)
    if any(it.stands_out is None for it in result.candidates):
        yield warning(OUTDATED_RATES)
    yield fields(facts)
    yield histogram(result)
    columns = {"Rank": 0, "Key": 0, "Subject": 4, "Score": 0, FPIR_HEADING: 3.5}
    yield table(
        columns | {"False match rate": 3.5, "Unrelated subjects expected this high": 3},
        [_row(it, it.key in search.new_keys) for it in result.candidates],
    )


def _row(it: CaseListing, is_new: bool) -> list[str]:
    who = GAP if it.expunged else f"{it.subject} {it.name}".strip()
    expected = "" if it.expected_unrelated is None else describe_count(it.expected_unrelated)
    if expected and it.fmr_is_bound:
        expected += " (extrapolated)" if it.stands_out is None else " (at most)"
    figures = [f"{it.score:.3f}", fpir_text(it), odds(it), expected]
    return [str(it.rank), it.key, marked(who, it, is_new), *figures]
