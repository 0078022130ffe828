"""The commands that work through many photos: enroll, matrix and train."""

from pathlib import Path
from typing import Annotated

import typer

from facetool.cli import options
from facetool.cli.command import Call
from facetool.cli.models import matcher_table
from facetool.cli.options import argument, option
from facetool.cli.output import terminal_job, warn, warn_of
from facetool.cli.watching import alert_lines
from facetool.files import check_output
from facetool.matching.selection import AUTO
from facetool.models.training import TrainingOptions
from facetool.wording import counted

_ACCEPT = "Apply changes to names, tags, dates and eyes on record. Otherwise they are listed."


def enroll(
    call: Call,
    sources: Annotated[list[Path], argument("Photos, folders, manifests or transactions.")],
    face: options.FaceOption = None,
    link: Annotated[
        bool, typer.Option("--link", help="Leave the originals where they are; do not copy them.")
    ] = False,
    accept_changes: Annotated[bool, typer.Option("--accept-changes", help=_ACCEPT)] = False,
    *,
    table: options.TableOptions,
    scheduler: options.SchedulerOption = None,
) -> None:
    """Add photos to the gallery. In a folder, each subfolder or loose photo is one subject."""
    opened = call.open(scheduler)
    mapped = [table.mapped(source) for source in sources]
    with terminal_job() as job:
        result = opened.enroll(
            *mapped, face=face, link=link, accept_changes=accept_changes, job=job
        )
    warn_of("skipped", result.skipped)
    warn_of("check", result.flagged)
    warn_of("failed", result.failed)
    if result.held_back:
        warn("If those changes are right, enrol again with --accept-changes.")
    else:
        warn_of("changed", result.changes)
    subjects, photos = opened.gallery.counts()
    held = f"The gallery holds {counted(subjects, 'subject')} in {counted(photos, 'photo')}."
    call.show(result, result.summary(), held, *alert_lines(result))
    if result.failed or result.cancelled:
        raise typer.Exit(1)


def matrix(
    call: Call,
    manifest: Annotated[Path, argument("A CSV or XLSX manifest.")],
    out: Annotated[Path, option("FILE.npy", "Where to write the scores.")],
    matcher: options.MatcherOption = AUTO,
    face: options.FaceOption = None,
    *,
    table: options.TableOptions,
    scheduler: options.SchedulerOption = None,
) -> None:
    """Write every photo's score against every other, in manifest order."""
    check_output(out, ".npy")
    opened = call.open(scheduler)
    with terminal_job() as job:
        result = opened.matrix(table.mapped(manifest), matcher=matcher, face=face, job=job)
    result.save(out)
    warn(*(f"check: {note}" for note in result.notes))
    warn_of("not scored", result.failed)
    size = len(result.scores)
    lines = f"Wrote {size:,} x {size:,} scores to {out}.", f"{len(result.failed):,} did not enrol."
    call.show({"out": str(out)} | result.to_dict(), *lines)


def train(
    call: Call,
    manifest: Annotated[
        Path | None, argument("A CSV or XLSX manifest. Without one, the gallery is used.")
    ] = None,
    features: Annotated[
        str | None, option("NAME", "The family. Default: the preferred one.")
    ] = None,
    face: options.FaceOption = None,
    cohort: Annotated[
        list[str] | None, option("NAME", "Train only this cohort; repeatable.")
    ] = None,
    seed: Annotated[int, typer.Option(min=0, help="The same seed gives the same matchers.")] = 0,
    *,
    table: options.TableOptions,
    scheduler: options.SchedulerOption = None,
) -> None:
    """Learn the balanced matcher and one for each cohort, and put them in use."""
    chosen = TrainingOptions(cohort or None, seed)
    opened = call.open(scheduler)
    mapped = table.mapped(manifest) if manifest else None
    with terminal_job() as job:
        result = opened.train(mapped, features=features, face=face, options=chosen, job=job)
    warn(result.replacement_note, *(f"check: {note}" for note in result.notes))
    warn_of("not used", result.failed)
    warn(*result.skipped_lines)
    call.show(result, matcher_table(result.matchers))
    if result.failed:
        raise typer.Exit(1)
