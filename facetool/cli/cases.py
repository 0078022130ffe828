"""`facetool case` and `facetool report`."""

from collections.abc import Callable, Iterator, Sequence
from enum import StrEnum
from pathlib import Path
from typing import Annotated

import typer

from facetool.audit.events.opinion import CONCLUSIONS, Observation, Opinion
from facetool.cases import summary
from facetool.cases.api import Cases
from facetool.cases.case import Case, CaseProbe, CaseSearch
from facetool.cli.command import Call, Commands
from facetool.cli.options import argument, option
from facetool.cli.output import Table, terminal_job, warn
from facetool.search.faces import PhotoShare
from facetool.wording import LEAD_NOTICE, signed_by

app = Commands(help="Cases: probes, searches, decisions and reviews.", no_args_is_help=True)
Name = Annotated[str, argument("The case's name.", metavar="CASE")]
ProbeNumber = Annotated[int, typer.Option("--probe", min=1, help="The probe's number in the case.")]


class Conclusion(StrEnum):
    """The five conclusions, as they are typed."""

    STRONG_DIFFERENT = "strong-different"
    DIFFERENT = "different"
    INCONCLUSIVE = "inconclusive"
    SAME = "same"
    STRONG_SAME = "strong-same"


@app.command()
def new(
    call: Call,
    name: Name,
    blind: Annotated[
        bool, typer.Option("--blind", help="Hide names and scores until decisions are committed.")
    ] = False,
) -> None:
    """Open a case. `facetool search --case` then searches within it."""
    case = call.open().cases.create(name, blind=blind)
    call.show(case, f"Opened case {case.name} ({case.status}).")


@app.command("list")
def list_cases(call: Call) -> None:
    """List the cases, the newest first."""
    cases = call.open().cases
    rows = [cases.summary(name) for name in cases.names()]
    listed = [row._asdict() for row in rows]
    call.show({"cases": listed}, Table(("Case", "Status", "Probes"), rows))


@app.command()
def show(call: Call, name: Name) -> None:
    """Print a case, as far as you may see it."""
    case = call.open().cases.get(name)
    opener = summary.signature(case.entries[0])
    heading = f"Case {case.name} ({case.status}), opened by {opener}"
    notes = (f"Note by {summary.signature(e)}: {e.event.text}" for e in case.notes)
    imports = iter(summary.import_lines(case))
    call.show(case, heading, imports, map(_probe_lines, case.probes), "", notes, LEAD_NOTICE)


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
    key: Annotated[str, argument("The candidate's key, from `case show`.")],
    conclusion: Conclusion,
    finding: Annotated[
        list[str] | None, option("COMPONENT=FINDING", "Such as nose=similar; repeatable.")
    ] = None,
    text: Annotated[str | None, typer.Option("--note", help="Your reasons.")] = None,
) -> None:
    """Draft your opinion on a candidate. It can change until `case commit`."""
    cases = call.open().cases
    draft = cases.get(name).candidate(key)[1].draft or Opinion()
    pairs = (item.lower().partition("=") for item in finding or ())
    checklist = {**draft.checklist, **{part: Observation(found) for part, _, found in pairs}}
    level = dict(zip(Conclusion, CONCLUSIONS, strict=True))[conclusion]
    opinion = Opinion(level, checklist, draft.marks, draft.note if text is None else text)
    cases.save_draft(name, key, opinion)
    call.show({"key": key, "conclusion": level}, f"Drafted: {opinion.conclusion_text}.")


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


@app.command("import")
def import_case(call: Call, archive: Path) -> None:
    """Import a case archive, or merge a review that has come back."""
    receipt = call.open().exports.receive(archive)
    call.show(receipt, receipt)


def report(
    call: Call, name: Name, out: Annotated[Path, option("FILE.pdf", "Where to write it.")]
) -> None:
    """Write a case's PDF report."""
    with terminal_job() as job:
        written = call.open(create=False).exports.report(name, out, job)
    call.show({"out": str(written)}, f"Wrote {written}.")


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


def _probe_lines(probe: CaseProbe, search: CaseSearch | None = None) -> Iterator[object]:
    yield from ("", f"Probe {probe.number}: {probe.file_name}", *summary.probe_lines(probe), "")
    yield Table(summary.SEARCH_HEADERS, summary.search_rows(probe))
    yield from summary.note_lines(probe, search)
    yield from share_lines(search.shares if search else ())
    if probe.candidates:
        yield from ("", Table(summary.CANDIDATE_HEADERS, summary.candidate_rows(probe, search)))
