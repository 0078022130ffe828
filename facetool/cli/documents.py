"""The command that checks photos against documents."""

from pathlib import Path
from typing import Annotated

import typer

from facetool.cli import options, table_options
from facetool.cli.output import say, say_json, say_table, terminal_job, warn
from facetool.errors import FacetoolError, FileError
from facetool.files import check_output
from facetool.matching.selection import AUTO
from facetool.search.documents import DEFAULT_RATES, CheckRates, DocumentChecks
from facetool.tags import Tags
from facetool.wording import LEAD_NOTICE


def check(
    context: typer.Context,
    photo: Annotated[Path | None, typer.Argument(help="The photo of the person.")] = None,
    document: Annotated[Path | None, typer.Argument(help="The document's photo.")] = None,
    pairs: Annotated[
        Path | None, typer.Option(metavar="TABLE", help="A table with photo and document columns.")
    ] = None,
    out: Annotated[
        Path | None, typer.Option(metavar="FILE.csv", help="Write the outcomes as a table.")
    ] = None,
    gender: Annotated[
        str | None, typer.Option("--gender", "--sex", help="As the document states it.")
    ] = None,
    birth_date: Annotated[
        str | None, typer.Option(metavar="DATE", help="As the document states it.")
    ] = None,
    photo_date: Annotated[
        str | None, typer.Option(metavar="DATE", help="The day of the age. Default: today.")
    ] = None,
    race: options.RaceOption = None,
    tag: options.TagOption = None,
    match_fmr: Annotated[
        float, typer.Option(metavar="RATE", help="Match at this false match rate or rarer.")
    ] = DEFAULT_RATES.match_fmr,
    no_match_fmr: Annotated[
        float, typer.Option(metavar="RATE", help="No match at this false match rate or commoner.")
    ] = DEFAULT_RATES.no_match_fmr,
    matcher: options.MatcherOption = AUTO,
    face: options.FaceOption = None,
    dates: table_options.DatesOption = None,
    sheet: table_options.SheetOption = None,
    column: table_options.ColumnOption = None,
    workspace: options.WorkspaceOption = None,
    as_json: options.JsonOption = False,
) -> None:
    """Check a photo against a document's photo: match, no match or refer."""
    if pairs and any((photo, gender, birth_date, photo_date, race, tag)):
        raise typer.BadParameter("the table gives the photos and their tags", param_hint="--pairs")
    if not (pairs or document):
        raise typer.BadParameter("give a photo and a document, or --pairs TABLE")
    tags, choice = Tags(**options.parse_tags(gender, race, None, tag)), options.parse_face(face)
    try:
        rates = CheckRates(match_fmr, no_match_fmr)
    except FacetoolError as error:
        raise typer.BadParameter(str(error), param_hint="--match-fmr, --no-match-fmr") from None
    if out:
        check_output(out, ".csv")
        if pairs and pairs.resolve() == out.resolve():
            raise FileError(out, "this is the table of pairs. Give --out another name")
    opened = options.open_workspace(context, workspace)
    with terminal_job() as job:
        if pairs:
            table = table_options.mapped(pairs, dates, sheet, column)
            result = opened.check_documents(table, rates, matcher=matcher, face=choice, job=job)
        elif photo and document:
            single = opened.check_document(
                *(photo, document, tags, rates),
                birth_date=birth_date,
                photo_date=photo_date,
                matcher=matcher,
                face=choice,
                job=job,
            )
            result = DocumentChecks([single])
    if out:
        opened.export_checks(result, out)
    if as_json:
        say_json(result.to_dict() if pairs else single.to_dict())
    elif pairs:
        _say_table(result, out)
    else:
        say(f"{single.outcome.capitalize()}. {single.reason}", "", *single.basis, "", LEAD_NOTICE)
    failed = [it for it in result.checks if it.outcome == "not checked"]
    warn(*(f"Line {it.pair.line} was not checked: {it.reason}" for it in failed))
    if failed or result.cancelled:
        raise typer.Exit(1)


def _say_table(result: DocumentChecks, out: Path | None) -> None:
    rows = (
        (
            it.pair.line,
            it.pair.reference or it.pair.photo.name,
            it.outcome,
            it.matcher or "",
            it.reason,
        )
        for it in result.checks
    )
    if out:
        say(f"Wrote {out}.")
    else:
        say_table(("Line", "Reference", "Outcome", "Matcher", "Why"), rows)
    say("", result.summary, LEAD_NOTICE)
