"""`facetool case` and `facetool report`."""

from collections.abc import Callable
from enum import StrEnum
from pathlib import Path
from typing import Annotated

import typer

from facetool.audit.events.opinion import CONCLUSIONS, Observation, Opinion
from facetool.cases import summary
from facetool.cases.api import Cases
from facetool.cases.case import Case, CaseProbe, CaseSearch
from facetool.cli import options
from facetool.cli.output import say, say_json, say_table, terminal_job
from facetool.wording import LEAD_NOTICE

app = typer.Typer(help="Cases: probes, searches, decisions and reviews.", no_args_is_help=True)
Name = Annotated[str, typer.Argument(metavar="CASE", help="The case's name.")]
ProbeNumber = Annotated[int, typer.Option("--probe", min=1, help="The probe's number in the case.")]
Folder = options.WorkspaceOption


class Conclusion(StrEnum):
    STRONG_DIFFERENT = "strong-different"
    DIFFERENT = "different"
    INCONCLUSIVE = "inconclusive"
    SAME = "same"
    STRONG_SAME = "strong-same"


@app.command()
def new(
    context: typer.Context,
    name: Name,
    blind: Annotated[
        bool, typer.Option("--blind", help="Hide names and scores until decisions are committed.")
    ] = False,
    workspace: Folder = None,
) -> None:
    """Open a case. `facetool search --case` then searches within it."""
    case = options.open_workspace(context, workspace).cases.create(name, blind=blind)
    say(f"Opened case {case.name} ({case.status}).")


@app.command("list")
def list_cases(
    context: typer.Context, workspace: Folder = None, as_json: options.JsonOption = False
) -> None:
    """List the cases, the newest first."""
    cases = options.open_workspace(context, workspace).cases
    rows = [(case.name, case.status, len(case.probes)) for case in map(cases.get, cases.names())]
    if as_json:
        say_json(
            {"cases": [dict(zip(("name", "status", "probes"), row, strict=True)) for row in rows]}
        )
    else:
        say_table(("Case", "Status", "Probes"), rows)


@app.command()
def show(
    context: typer.Context,
    name: Name,
    workspace: Folder = None,
    as_json: options.JsonOption = False,
) -> None:
    """Print a case, as far as you may see it."""
    case = options.open_workspace(context, workspace).cases.get(name)
    if as_json:
        say_json(case.to_dict())
        return
    say(f"Case {case.name} ({case.status}), opened by {summary.signature(case.entries[0])}")
    for probe in case.probes:
        _say_probe(probe)
    say(
        "",
        *(f"Note by {summary.signature(e)}: {e.event.text}" for e in case.notes),
        LEAD_NOTICE,
    )


@app.command()
def note(context: typer.Context, name: Name, text: str, workspace: Folder = None) -> None:
    """Add a note."""
    options.open_workspace(context, workspace).cases.add_note(name, text)
    say("Noted.")


@app.command()
def features(
    context: typer.Context, name: Name, text: str, probe: ProbeNumber = 1, workspace: Folder = None
) -> None:
    """Note the probe's own features, which a blind case needs before it shows candidates."""
    cases = options.open_workspace(context, workspace).cases
    cases.note_features(name, probe, text)
    say_case_probe(case := cases.get(name), case.probe(probe), as_json=False)


@app.command()
def again(
    context: typer.Context,
    name: Name,
    probe: ProbeNumber = 1,
    workspace: Folder = None,
    as_json: options.JsonOption = False,
) -> None:
    """Repeat a probe's latest search, and show who is new."""
    with terminal_job() as job:
        found = options.open_workspace(context, workspace).cases.search_again(name, probe, job)
    say_case_probe(found.case, found.probe, as_json)


@app.command()
def decide(
    context: typer.Context,
    name: Name,
    key: Annotated[str, typer.Argument(help="The candidate's key, from `case show`.")],
    conclusion: Conclusion,
    finding: Annotated[
        list[str] | None,
        typer.Option(metavar="COMPONENT=FINDING", help="Such as nose=similar; repeatable."),
    ] = None,
    text: Annotated[str | None, typer.Option("--note", help="Your reasons.")] = None,
    workspace: Folder = None,
) -> None:
    """Draft your opinion on a candidate. It can change until `case commit`."""
    cases = options.open_workspace(context, workspace).cases
    draft = cases.get(name).candidate(key)[1].draft or Opinion()
    pairs = (item.lower().partition("=") for item in finding or ())
    checklist = {
        **draft.checklist,
        **{component: Observation(found) for component, _, found in pairs},
    }
    level = dict(zip(Conclusion, CONCLUSIONS, strict=True))[conclusion]
    opinion = Opinion(level, checklist, draft.marks, draft.note if text is None else text)
    cases.save_draft(name, key, opinion)
    say(f"Drafted: {opinion.conclusion_text}.")


@app.command()
def commit(context: typer.Context, name: Name, workspace: Folder = None) -> None:
    """Commit your drafts. A decision can then be superseded, but never edited."""
    say(f"Committed {options.open_workspace(context, workspace).cases.commit(name)} decisions.")


def _add_status_command(word: str, help_text: str, change: Callable[[Cases, str], None]) -> None:
    @app.command(word, help=help_text)
    def command(context: typer.Context, name: Name, workspace: Folder = None) -> None:
        cases = options.open_workspace(context, workspace).cases
        change(cases, name)
        say(f"Case {name}: {cases.get(name).status}.")


_add_status_command("close", "Close a case.", lambda cases, name: cases.set_closed(name, True))
_add_status_command("reopen", "Reopen a case.", lambda cases, name: cases.set_closed(name, False))
_add_status_command("hold", "Place a legal hold.", lambda cases, name: cases.set_hold(name, True))
_add_status_command(
    "release", "Lift a legal hold.", lambda cases, name: cases.set_hold(name, False)
)
_add_status_command(
    "reveal", "See a decided case whole, as a supervisor. It is recorded.", Cases.reveal
)


@app.command()
def export(
    context: typer.Context,
    name: Name,
    out: Annotated[
        Path, typer.Option(metavar="FILE", help=".csv or .json for lists; .ftcase for an archive.")
    ],
    for_review: Annotated[
        bool, typer.Option("--for-review", help="An archive for a second examiner.")
    ] = False,
    workspace: Folder = None,
) -> None:
    """Write the candidate lists, or an archive that another workspace can import."""
    exports = options.open_workspace(context, workspace).exports
    if out.suffix.lower() in (".csv", ".json") and not for_review:
        written = exports.candidate_lists(name, out)
    else:
        written = exports.archive(name, out, for_review=for_review)
    say(f"Wrote {written}.")


@app.command("import")
def import_case(context: typer.Context, archive: Path, workspace: Folder = None) -> None:
    """Import a case archive, or merge a review that has come back."""
    name = options.open_workspace(context, workspace).exports.import_archive(archive)
    say(f"Imported case {name}.")


def report(
    context: typer.Context,
    name: Name,
    out: Annotated[Path, typer.Option(metavar="FILE.pdf", help="Where to write it.")],
    workspace: Folder = None,
) -> None:
    """Write a case's PDF report."""
    with terminal_job() as job:
        say(f"Wrote {options.open_workspace(context, workspace).exports.report(name, out, job)}.")


def say_case_probe(case: Case, probe: CaseProbe, as_json: bool) -> None:
    if as_json:
        say_json({"notice": LEAD_NOTICE, "case": case.name} | probe.to_dict())
    else:
        say(f"Case {case.name} ({case.status})")
        _say_probe(probe, probe.searches[-1] if probe.searches else None)
        say("", LEAD_NOTICE)


def _say_probe(probe: CaseProbe, search: CaseSearch | None = None) -> None:
    say("", f"Probe {probe.number}: {probe.file_name}", *summary.probe_lines(probe), "")
    say_table(summary.SEARCH_HEADERS, summary.search_rows(probe))
    if probe.candidates:
        say("")
        say_table(summary.CANDIDATE_HEADERS, summary.candidate_rows(probe, search))
