"""The command that measures matchers in each cohort."""

from enum import StrEnum
from pathlib import Path
from typing import Annotated, cast

import typer

from facetool.cli import options
from facetool.cli.command import Call
from facetool.cli.options import argument, option
from facetool.cli.output import Table, say, say_json, terminal_job, warn_of
from facetool.evaluation.options import StudyOptions

_MATCHER = (
    "A matcher or a whole family; repeatable. Default: the preferred family, auto, lbp and gabor."
)
_FAR = "The false accept rate, as a fraction. Default: 0.001, or looser if the cohorts are small."
_SCORES = "Another matcher's scores: a table, a matrix or a list. Repeat it to add more."


class ScoreKind(StrEnum):
    """The values of `--direction`."""

    SIMILARITY = "similarity"
    DISTANCE = "distance"


def evaluate(
    call: Call,
    out: Annotated[Path, option("DIR", "Where to write the report and tables.")],
    manifest: Annotated[Path | None, argument("A CSV or XLSX manifest of test photos.")] = None,
    gallery: Annotated[
        bool, typer.Option("--gallery", help="Test on the people who are enrolled.")
    ] = False,
    cctv: Annotated[
        bool, typer.Option("--cctv", help="Degrade the probes of --gallery to CCTV grade.")
    ] = False,
    scores: Annotated[list[Path] | None, option("FILE", _SCORES)] = None,
    direction: Annotated[
        ScoreKind | None, typer.Option(help="What --scores holds. Default: as its header says.")
    ] = None,
    far: Annotated[float | None, option("F", _FAR)] = None,
    matcher: Annotated[list[str] | None, option("NAME", _MATCHER)] = None,
    face: options.FaceOption = None,
    split: Annotated[
        bool, typer.Option("--split", help="Train on half of the subjects; test on the others.")
    ] = False,
    features: Annotated[
        list[str] | None, option("NAME", "A family for --split to train; repeatable.")
    ] = None,
    keep: Annotated[
        bool, typer.Option("--keep", help="Put the matchers that --split trains in use.")
    ] = False,
    seed: Annotated[int, typer.Option(min=0, help="The same seed gives the same report.")] = 0,
    *,
    table: options.TableOptions,
    scheduler: options.SchedulerOption = None,
) -> None:
    """Measure accuracy and false matches in each cohort, and write an HTML report."""
    # Imported here, so that the other commands start without them.
    from facetool.evaluation.export import check_folder
    from facetool.intake.score_table import Direction

    for is_wrong, advice in (
        (
            sum(map(bool, (manifest, gallery, scores))) != 1,
            "give a manifest, --gallery or --scores",
        ),
        (not manifest and (face or split), "--face and --split need a manifest"),
        (scores and matcher, "--matcher needs a manifest or --gallery"),
        (cctv and not gallery, "--cctv needs --gallery"),
        (direction and not scores, "--direction needs --scores"),
        ((features or keep) and not split, "--features and --keep need --split"),
        (
            far is not None and not 0 < far < 1,
            "--far is a fraction above 0 and below 1, such as 0.001",
        ),
    ):
        if is_wrong:
            raise typer.BadParameter(advice)
    study = StudyOptions(far, matcher or (), face, split, features or (), seed, keep, cctv)
    check_folder(out)
    opened = call.open(scheduler)
    with terminal_job() as job:
        if scores:
            kind = cast(Direction | None, direction)
            mapped = [table.mapped(it) for it in scores]
            result = opened.evaluate_scores(mapped, far, job, direction=kind, seed=seed)
        else:
            result = opened.evaluate(table.mapped(manifest) if manifest else None, study, job)
    report = result.export(out)
    warn_of("not enrolled", result.failed)
    if call.as_json:
        say_json(result.to_dict() | {"report": str(report)})
    else:
        overview, summary = result.overview, result.summary
        say(overview.caption, "")
        for finding in overview.findings:
            say(f"{finding.question}: {finding.answer}", "")
        say(f"{summary.title}. {summary.caption}", "")
        say(Table(summary.headers, summary.rows))
        say("", *result.notes, f"Wrote {report}.", result.notice)
