"""The commands that work through many photos: enroll, matrix and train."""

from pathlib import Path
from typing import Annotated

import typer

from facetool.cli import options, table_options
from facetool.cli.models import say_matchers
from facetool.cli.output import say, say_json, terminal_job, warn, warn_of
from facetool.files import check_output
from facetool.matching.selection import AUTO
from facetool.models.training import TrainingOptions


def enroll(
    context: typer.Context,
    sources: Annotated[
        list[Path], typer.Argument(help="Photos, folders, manifests or transactions.")
    ],
    face: options.FaceOption = None,
    link: Annotated[
        bool, typer.Option("--link", help="Leave the originals where they are; do not copy them.")
    ] = False,
    dates: table_options.DatesOption = None,
    sheet: table_options.SheetOption = None,
    column: table_options.ColumnOption = None,
    scheduler: options.SchedulerOption = None,
    workspace: options.WorkspaceOption = None,
    as_json: options.JsonOption = False,
) -> None:
    """Add photos to the gallery. In a folder, each subfolder or loose photo is one subject."""
    choice = options.parse_face(face)
    opened = options.open_workspace(context, workspace, scheduler)
    mapped = [table_options.mapped(source, dates, sheet, column) for source in sources]
    with terminal_job() as job:
        result = opened.enroll(*mapped, face=choice, link=link, job=job)
    warn_of("skipped", result.skipped)
    warn_of("check", result.flagged)
    warn_of("failed", result.failed)
    if as_json:
        say_json(result.to_dict())
    else:
        say(
            result.summary(),
            "The gallery holds {:,} subjects in {:,} photos.".format(*opened.gallery.counts()),
        )
    if result.failed or result.cancelled:
        raise typer.Exit(1)


def matrix(
    context: typer.Context,
    manifest: Annotated[Path, typer.Argument(help="A CSV or XLSX manifest.")],
    out: Annotated[Path, typer.Option(metavar="FILE.npy", help="Where to write the scores.")],
    matcher: options.MatcherOption = AUTO,
    face: options.FaceOption = None,
    dates: table_options.DatesOption = None,
    sheet: table_options.SheetOption = None,
    column: table_options.ColumnOption = None,
    scheduler: options.SchedulerOption = None,
    workspace: options.WorkspaceOption = None,
    as_json: options.JsonOption = False,
) -> None:
    """Write every photo's score against every other, in manifest order."""
    choice = options.parse_face(face)
    check_output(out, ".npy")
    opened = options.open_workspace(context, workspace, scheduler)
    table = table_options.mapped(manifest, dates, sheet, column)
    with terminal_job() as job:
        result = opened.matrix(table, matcher=matcher, face=choice, job=job)
    result.save(out)
    warn(*(f"check: {note}" for note in result.notes))
    warn_of("not scored", result.failed)
    size = len(result.scores)
    if as_json:
        say_json({"out": str(out)} | result.to_dict())
    else:
        say(f"Wrote {size:,} x {size:,} scores to {out}.", f"{len(result.failed):,} did not enrol.")


def train(
    context: typer.Context,
    manifest: Annotated[
        Path | None,
        typer.Argument(help="A CSV or XLSX manifest. Without one, the gallery is used."),
    ] = None,
    features: Annotated[
        str | None, typer.Option(metavar="NAME", help="The family. Default: the preferred one.")
    ] = None,
    face: options.FaceOption = None,
    cohort: Annotated[
        list[str] | None, typer.Option(metavar="NAME", help="Train only this cohort; repeatable.")
    ] = None,
    seed: Annotated[int, typer.Option(min=0, help="The same seed gives the same matchers.")] = 0,
    dates: table_options.DatesOption = None,
    sheet: table_options.SheetOption = None,
    column: table_options.ColumnOption = None,
    scheduler: options.SchedulerOption = None,
    workspace: options.WorkspaceOption = None,
    as_json: options.JsonOption = False,
) -> None:
    """Learn the balanced matcher and one for each cohort, and put them in use."""
    choice, chosen = options.parse_face(face), TrainingOptions(cohort or None, seed)
    opened = options.open_workspace(context, workspace, scheduler)
    table = table_options.mapped(manifest, dates, sheet, column) if manifest else None
    with terminal_job() as job:
        result = opened.train(table, features=features, face=choice, options=chosen, job=job)
    warn(*filter(None, [result.replacement_note]))
    warn(*(f"check: {note}" for note in result.notes))
    warn_of("not used", result.failed)
    warn(*result.skipped_lines)
    if as_json:
        say_json(result.to_dict())
    else:
        say_matchers(result.matchers)
    if result.failed:
        raise typer.Exit(1)
