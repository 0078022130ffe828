"""The command that checks photos against documents."""

from pathlib import Path
from typing import Annotated

import typer

from facetool.cli import options
from facetool.cli.command import Call
from facetool.cli.options import argument, option
from facetool.cli.output import Table, terminal_job, warn
from facetool.errors import FileError
from facetool.files import check_output
from facetool.matching.selection import AUTO
from facetool.search.documents import DEFAULT_RATES, CheckRates, DocumentCheck, DocumentChecks
from facetool.tags import NO_TAGS
from facetool.wording import LEAD_NOTICE


def check(
    call: Call,
    photo: Annotated[Path | None, argument("The photo of the person.")] = None,
    document: Annotated[Path | None, argument("The document's photo.")] = None,
    pairs: Annotated[
        Path | None, option("TABLE", "A table with photo and document columns.")
    ] = None,
    out: Annotated[Path | None, option("FILE.csv", "Write the outcomes as a table.")] = None,
    gender: Annotated[
        str | None, typer.Option("--gender", "--sex", help="As the document states it.")
    ] = None,
    birth_date: Annotated[str | None, option("DATE", "As the document states it.")] = None,
    photo_date: Annotated[str | None, option("DATE", "The day of the age. Default: today.")] = None,
    race: options.RaceOption = None,
    tag: options.TagOption = None,
    match_fmr: Annotated[
        float, option("RATE", "Match at this false match rate or rarer.")
    ] = DEFAULT_RATES.match_fmr,
    no_match_fmr: Annotated[
        float, option("RATE", "No match at this false match rate or commoner.")
    ] = DEFAULT_RATES.no_match_fmr,
    matcher: options.MatcherOption = AUTO,
    face: options.FaceOption = None,
    image: Annotated[int | None, option("N", "Which page or photo of the document.", min=1)] = None,
    *,
    table: options.TableOptions,
) -> None:
    """Check a photo against a document's photo: match, no match or refer."""
    if pairs and any((photo, gender, birth_date, photo_date, race, tag, image)):
        raise typer.BadParameter("the table gives the photos and their tags", param_hint="--pairs")
    if not (pairs or document):
        raise typer.BadParameter("give a photo and a document, or --pairs TABLE")
    tags = options.TagOptions(gender, race, None, tag).over(NO_TAGS)
    with options.wrong_usage_of("--match-fmr, --no-match-fmr"):
        rates = CheckRates(match_fmr, no_match_fmr)
    if out:
        check_output(out, ".csv")
        if pairs and pairs.resolve() == out.resolve():
            raise FileError(out, "this is the table of pairs. Give --out another name")
    opened = call.open()
    with terminal_job() as job:
        if pairs:
            mapped = table.mapped(pairs)
            result = opened.check_documents(mapped, rates, matcher=matcher, face=face, job=job)
        elif photo and document:
            single = opened.check_document(
                *(photo, document, tags, rates),
                birth_date=birth_date,
                photo_date=photo_date,
                matcher=matcher,
                face=face,
                image=image,
                job=job,
            )
            result = DocumentChecks([single])
    if out:
        opened.export_checks(result, out)
    if pairs:
        rows = map(_row, result.checks)
        outcomes = Table(("Line", "Reference", "Outcome", "Matcher", "Why"), rows)
        call.show(result, f"Wrote {out}." if out else outcomes, "", result.summary, LEAD_NOTICE)
    else:
        outcome = f"{single.outcome.capitalize()}. {single.reason}"
        call.show(single, outcome, "", *single.basis, "", LEAD_NOTICE)
    failed = [it for it in result.checks if it.outcome == "not checked"]
    warn(*(f"Line {it.pair.line} was not checked: {it.reason}" for it in failed))
    if failed or result.cancelled:
        raise typer.Exit(1)


def _row(check: DocumentCheck) -> tuple[object, ...]:
    reference = check.pair.reference or check.pair.photo.name
    return check.pair.line, reference, check.outcome, check.matcher or "", check.reason
