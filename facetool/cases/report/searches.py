"""The algorithm's part of a report: every search of a probe, and the matchers' cards."""

from collections.abc import Iterator, Sequence

from facetool.audit.log import Details
from facetool.cases.case import GAP, Case, CasePhoto, CaseProbe, CaseSearch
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
from facetool.cases.summary import OUTDATED_RATES, fpir_text, marks, odds, unblinding_text
from facetool.rates.rate import FPIR_HEADING, describe_count
from facetool.tags import Tags


def search_blocks(
    probe: CaseProbe, history: Sequence[Details], pictures: Pictures
) -> Iterator[Block]:
    """`history` is every search of the probe, in the case or not, the primary one first."""
    yield heading(2, f"Searches of probe {probe.number}")
    if not history:
        yield paragraph("This probe has not been searched.")
        return
    numbers = {search.entry.uid: n for n, search in enumerate(probe.searches, 1)}
    columns = {"Search": 2, "When and by whom": 3.2, "Tags": 2, "Matcher": 2, "Change": 3}
    yield table(
        columns | {"All-matcher ranks": 1.8},
        [
            [
                f"Search {numbers[it['uid']]}" if it["uid"] in numbers else "Outside this case",
                f"{when(it['at'])}\n{it['examiner']}",
                str(Tags(**it["tags"])),
                it["matcher"],
                _change(earlier, it),
                paragraph("Viewed", "alarm") if it["all_ranks_viewed"] else "Not viewed",
            ]
            for earlier, it in zip([None, *history], history, strict=False)
        ],
    )
    for entry in probe.unblindings:
        at = when(entry.facts["cause_at"])
        yield warning(f"Unblinding: {unblinding_text(probe, entry)}, {at}.")
    for number, search in enumerate(probe.searches, 1):
        primary = " (primary)" if search.entry.uid == history[0]["uid"] else ""
        yield heading(3, f"Search {number}{primary}")
        if search.pool:
            yield from _pool(search, search.pool["photos"], pictures)
        yield from _search(search, is_first=number == 1)


def card_blocks(case: Case) -> Iterator[Block]:
    searches = (s.entry.details for p in case.probes for s in p.searches if not s.is_masked)
    cards = {(it["matcher"], it["matcher_version"]): it["card"] for it in searches}
    if cards:
        yield heading(1, "Matchers and their error rates")
        yield paragraph(
            "From each matcher's card at the time of the search. A held-out figure is the true "
            "accept rate, with its interval, at the stated false accept rate (FAR). Photos of "
            "another kind or quality can give other rates."
        )
    for (name, _), card in cards.items():
        yield heading(3, name)
        yield fields(card)


def _change(earlier: Details | None, search: Details) -> Block:
    if earlier is None:
        return paragraph("Primary search", "strong")
    names = {"tags": "tags", "matcher": "matcher", "members": "faces"}
    changed = " and ".join(names[key] for key in names if earlier.get(key) != search.get(key))
    return paragraph(f"Changed {changed}", "alarm") if changed else paragraph("None")


def _pool(search: CaseSearch, photos: Sequence[Details], pictures: Pictures) -> Iterator[Block]:
    yield paragraph(f"Searched with {search.faces_text}: the probe{', and these' * bool(photos)}.")
    rows: list[list[Cell]] = [
        [pictures.face(None, size=SMALL), GAP]
        if it.get("expunged")
        else [
            pictures.face(CasePhoto.from_dict(it), size=SMALL),
            [paragraph(it["file_name"]), paragraph((it["video"] or it)["sha256"])],
        ]
        for it in photos
    ]
    if rows:
        yield table({"Face": 0, "File, and its SHA-256": 1}, rows)


def _search(search: CaseSearch, is_first: bool) -> Iterator[Block]:
    details, gallery = search.entry.details, search.entry.details["gallery"]
    facts = [
        ("Searched by", author(search.entry)),
        ("Matcher", f"{details['matcher']}. {details['reason']}"),
        ("Matcher version", details["matcher_version"]),
        (
            "Gallery",
            f"{gallery['subjects']:,} subjects and {gallery['photos']:,} photos, "
            f"at template row {gallery['rows']:,}",
        ),
    ]
    if search.is_masked:
        yield fields(facts)
        yield warning("The case is blind: this search's names, ranks and scores are withheld.")
        return
    listed = details["candidates"]
    populations = dict.fromkeys(it["fmr_population"] for it in listed if it["fmr_population"])
    facts += [
        ("Templates", details["templates"]),
        ("Gallery rates version", details["gallery_rates_version"] or "none"),
        ("Rates are among", "; ".join(populations) or "no rates are known"),
        ("Program", f"facetool {details['facetool']}"),
    ]
    if not is_first:
        facts.append(("New in this search", ", ".join(search.new_keys) or "no one"))
    yield paragraph(f"{details['verdict']}. {details['explanation']}", "strong")
    yield from map(warning, details["notes"])
    if any("fpir" not in it for it in listed):
        yield warning(OUTDATED_RATES)
    yield fields(facts)
    yield histogram(details)
    columns = {"Rank": 0, "Key": 0, "Subject": 4, "Score": 0, FPIR_HEADING: 3.5}
    yield table(
        columns | {"False match rate": 3.5, "Unrelated subjects expected this high": 3},
        [_row(it, it["key"] in search.new_keys) for it in listed],
    )


def _row(listed: Details, is_new: bool) -> list[str]:
    who = GAP if listed.get("expunged") else f"{listed.get('subject', '')} {listed.get('name', '')}"
    count = listed["expected_unrelated"]
    expected = "" if count is None else describe_count(count)
    if expected and listed["fmr_is_bound"]:
        expected += " (at most)" if "fpir" in listed else " (extrapolated)"
    return [
        str(listed["rank"]),
        listed["key"],
        who.strip() + marks(listed, is_new),
        f"{listed['score']:.3f}",
        fpir_text(listed),
        odds(listed),
        expected,
    ]
