"""`facetool case`."""

from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass
from enum import StrEnum
from pathlib import Path
from typing import Annotated

import typer

from facetool.audit.events.opinion import CONCLUSIONS, Observation, Opinion
from facetool.cases import summary
from facetool.cases.api import Cases
from facetool.cases.case import Case, CaseCandidate, CaseProbe, CaseSearch
from facetool.cases.details import detail_lines
from facetool.cases.listing import HEADERS, parse_state
from facetool.cases.states import State
from facetool.cli import options
from facetool.cli.command import Call, Commands
from facetool.cli.options import argument, option
from facetool.cli.output import Table, agrees, terminal_job, warn
from facetool.errors import FacetoolError
from facetool.search.faces import PhotoShare
from facetool.wording import LEAD_NOTICE, signed_by

app = Commands(help="Cases: probes, searches, decisions and reviews.", no_args_is_help=True)
Name = Annotated[str, argument("The case's name.", metavar="CASE")]
Key = Annotated[str, argument("The candidate's key, from `case show`.")]
Findings = Annotated[
    list[str] | None, option("COMPONENT=FINDING", "Such as nose=similar; repeatable.")
]
Reasons = Annotated[str | None, typer.Option("--note", help="Your reasons.")]
_STATE_HELP = f"Only those in one state: {', '.join(it.replace(' ', '-') for it in State)}."
ProbeNumber = Annotated[int, typer.Option("--probe", min=1, help="The probe's number in the case.")]


class Conclusion(StrEnum):
    """The five conclusions, as they are typed."""

    STRONG_DIFFERENT = "strong-different"
    DIFFERENT = "different"
    INCONCLUSIVE = "inconclusive"
    SAME = "same"
    STRONG_SAME = "strong-same"


@dataclass
class DetailOptions:
    """The options that a case is filed under."""

    reference: Annotated[str | None, option("TEXT", "The requester's own number for it.")] = None
    requester: Annotated[str | None, option("TEXT", "Who asked for the work.")] = None
    authority: Annotated[str | None, option("TEXT", "The legal authority to search.")] = None
    assignee: Annotated[str | None, option("NAME", "The examiner in charge.")] = None
    review_by: Annotated[str | None, option("DATE", "When to look at it again.")] = None


@app.command()
def new(
    call: Call,
    name: Name,
    details: DetailOptions,
    blind: Annotated[
        bool, typer.Option("--blind", help="Hide names and scores until decisions are committed.")
    ] = False,
) -> None:
    """Open a case. `facetool search --case` then searches within it."""
    case = call.open().cases.create(name, blind=blind, **vars(details))
    call.show(case, f"Opened case {case.name} ({case.status}).", _detail_lines(case))


@app.command()
def edit(call: Call, name: Name, details: DetailOptions) -> None:
    """Change a case's details. An empty text clears one."""
    case = call.open().cases.describe(name, **vars(details))
    call.show(case, f"Case {case.name} ({case.status})", _detail_lines(case))


@app.command("list")
def list_cases(
    call: Call, state: Annotated[str | None, option("STATE", _STATE_HELP)] = None
) -> None:
    """List the cases, the newest first."""
    with options.wrong_usage_of("--state"):
        wanted = parse_state(state) if state else None
    with terminal_job() as job:
        rows = call.open().cases.summaries(wanted, job)
    listed = [row.to_dict() for row in rows]
    call.show({"cases": listed}, Table(HEADERS, (row.cells() for row in rows)))


@app.command()
def show(call: Call, name: Name) -> None:
    """Print a case, as far as you may see it."""
    cases = call.open().cases
    case, row = cases.get(name), cases.summary(name)
    heading = (
        f"Case {case.name} ({row.states_text}), opened by {summary.signature(case.entries[0])}"
    )
    notes = (f"Note by {summary.signature(e)}: {e.event.text}" for e in case.notes)
    about = heading, _detail_lines(case), iter(summary.import_lines(case))
    facts = case.to_dict() | {"states": row.states} if call.as_json else {}
    call.show(facts, *about, map(_probe_lines, case.probes), "", notes, LEAD_NOTICE)


@app.command()
def delete(
    call: Call,
    name: Name,
    reason: Annotated[str, option("TEXT", "Why, for the audit log.")] = "",
    yes: Annotated[bool, typer.Option("--yes", help="Do not ask.")] = False,
) -> None:
    """Delete a closed case for good. The audit log keeps the gap."""
    opened = call.open(create=False)
    if not yes and not agrees(f"Delete case {name} and the photos that only it keeps, for good?"):
        raise FacetoolError("nothing was deleted. Confirm at the prompt, or give --yes.")
    count = opened.delete_case(name, reason)
    call.show({"deleted": name, "entries": count}, f"Deleted case {name}.")


@app.command()
def note(call: Call, name: Name, text: str) -> None:
    """Add a note."""
    call.open().cases.add_note(name, text)
    call.show({"case": name, "note": text}, "Noted.")


@app.command()
def features(call: Call, name: Name, text: str, probe: ProbeNumber = 1) -> None:
    """Note the probe's own features, which a blind case needs before it shows candidates."""
    cases = call.open().cases
    cases.note_features(name, probe, text)
    show_case_probe(call, case := cases.get(name), case.probe(probe))


@app.command()
def again(call: Call, name: Name, probe: ProbeNumber = 1) -> None:
    """Repeat a probe's latest search, and show who is new."""
    with terminal_job() as job:
        found = call.open().cases.search_again(name, probe, job)
    show_case_probe(call, found.case, found.probe)


@app.command()
def decide(
    call: Call,
    name: Name,
    key: Key,
    conclusion: Conclusion,
    finding: Findings = None,
    text: Reasons = None,
) -> None:
    """Draft your opinion on a candidate. It can change until `case commit`."""
    cases = call.open().cases
    opinion = _opinion(cases.get(name).candidate(key)[1], conclusion, finding, text)
    cases.save_draft(name, key, opinion)
    warn(opinion.lacks_reason and f"{summary.NO_REASON} Add them with --note.")
    call.show(
        {"key": key, "conclusion": opinion.conclusion}, f"Drafted: {opinion.conclusion_text}."
    )


@app.command()
def settle(
    call: Call,
    name: Name,
    key: Key,
    conclusion: Conclusion,
    finding: Findings = None,
    text: Reasons = None,
) -> None:
    """As a third examiner, end a disagreement. Your conclusion is committed at once."""
    cases = call.open().cases
    opinion = _opinion(cases.get(name).candidate(key)[1], conclusion, finding, text)
    cases.settle(name, key, opinion)
    settled = cases.get(name).candidate(key)[1]
    call.show(settled, f"Settled: {opinion.conclusion_text}.")


def _opinion(
    candidate: CaseCandidate, conclusion: Conclusion, findings: list[str] | None, text: str | None
) -> Opinion:
    """Lay what was typed over the examiner's draft."""
    draft = candidate.draft or Opinion()
    pairs = (item.lower().partition("=") for item in findings or ())
    checklist = {**draft.checklist, **{part: Observation(found) for part, _, found in pairs}}
    level = dict(zip(Conclusion, CONCLUSIONS, strict=True))[conclusion]
    return Opinion(level, checklist, draft.marks, draft.note if text is None else text)


@app.command()
def commit(call: Call, name: Name) -> None:
    """Commit your drafts. A decision can then be superseded, but never edited."""
    count = call.open().cases.commit(name)
    call.show({"committed": count}, f"Committed {count} decisions.")


def _add_status_command(word: str, help_text: str, change: Callable[[Cases, str], object]) -> None:
    @app.command(word, help=help_text)
    def command(call: Call, name: Name) -> None:
        cases = call.open().cases
        change(cases, name)
        status = cases.summary(name).status
        call.show({"name": name, "status": status}, f"Case {name}: {status}.")


@app.command()
def close(call: Call, name: Name) -> None:
    """Close a case. Its drafts stay, uncommitted, until it is reopened."""
    cases = call.open().cases
    drafts = cases.set_closed(name, True)
    warn(drafts and summary.drafts_left(drafts))
    status = cases.summary(name).status
    call.show({"name": name, "status": status, "drafts": drafts}, f"Case {name}: {status}.")


_add_status_command("reopen", "Reopen a case.", lambda it, name: it.set_closed(name, False))
_add_status_command("hold", "Place a legal hold.", lambda it, name: it.set_hold(name, True))
_add_status_command("release", "Lift a legal hold.", lambda it, name: it.set_hold(name, False))
_add_status_command(
    "reveal", "See a decided case whole, as a supervisor. It is recorded.", Cases.reveal
)


@app.command()
def export(
    call: Call,
    name: Name,
    out: Annotated[Path, option("FILE", ".csv or .json for lists; .ftcase for an archive.")],
    for_review: Annotated[
        bool, typer.Option("--for-review", help="An archive for a second examiner.")
    ] = False,
) -> None:
    """Write the candidate lists, or an archive that another workspace can import."""
    exports = call.open().exports
    if out.suffix.lower() in (".csv", ".json") and not for_review:
        written = exports.candidate_lists(name, out)
        call.show({"out": str(written)}, f"Wrote {written}.")
    else:
        written, signer = exports.archive(name, out, for_review=for_review), exports.fingerprint()
        call.show({"out": str(written), "signer": signer}, f"Wrote {written}, {signed_by(signer)}.")


@app.command()
def picture(
    call: Call,
    name: Name,
    key: Key,
    out: Annotated[Path, option("FILE", "The .png file to write.")],
    photo: Annotated[
        int | None, typer.Option(min=1, help="Show this one of their photos, marked or not.")
    ] = None,
) -> None:
    """Write the probe beside a candidate as a picture, with your marks and conclusion."""
    written = call.open().exports.picture(name, key, out, photo and photo - 1)
    call.show({"out": str(written)}, f"Wrote {written}.")


@app.command("import")
def import_case(call: Call, archive: Path) -> None:
    """Import a case archive, or merge a review that has come back."""
    receipt = call.open().exports.receive(archive)
    call.show(receipt, receipt)


def show_case_probe(call: Call, case: Case, probe: CaseProbe) -> None:
    """Print a probe with its latest search, as far as the examiner may see them."""
    facts = {"notice": LEAD_NOTICE, "case": case.name} | probe.to_dict()
    lines = _probe_lines(probe, probe.searches[-1] if probe.searches else None)
    call.show(facts, f"Case {case.name} ({case.status})", lines, "", LEAD_NOTICE)


def share_lines(photos: Sequence[PhotoShare]) -> Iterator[object]:
    """Yield a table of the photos that were searched with, if there were several."""
    if len(photos) > 1:
        rows = ((it.path, f"{it.share:.0%}") for it in photos)
        yield from ("", Table(("Searched with", "Share of the score"), rows))


def _detail_lines(case: Case) -> Iterator[str]:
    return (f"{label}: {value}" for label, value in detail_lines(case.details))


def _probe_lines(probe: CaseProbe, search: CaseSearch | None = None) -> Iterator[object]:
    yield from ("", probe.title, *summary.probe_lines(probe), "")
    yield Table(summary.SEARCH_HEADERS, summary.search_rows(probe))
    yield from summary.note_lines(probe, search)
    yield from share_lines(search.shares if search else ())
    if probe.candidates:
        yield from ("", Table(summary.CANDIDATE_HEADERS, summary.candidate_rows(probe, search)))
