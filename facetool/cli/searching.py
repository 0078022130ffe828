"""The commands that look at faces: search and verify."""

from pathlib import Path
from typing import Annotated, Any

import typer

from facetool.cli import options
from facetool.cli.cases import say_case_probe
from facetool.cli.output import say, say_json, say_table, terminal_job, warn
from facetool.extraction.probe import Probe
from facetool.imaging.quality import describe_flaws
from facetool.matching.selection import AUTO, MatcherChoice
from facetool.rates.rate import FPIR_HEADING
from facetool.search.query import DEFAULT_TOP, MAX_CANDIDATES
from facetool.search.rank_changes import RankChanges
from facetool.search.results import Scored, SearchResult
from facetool.tags import Tags
from facetool.wording import LEAD_NOTICE

_EYES = "X1,Y1,X2,Y2"
_ImageOption = Annotated[
    int | None,
    typer.Option(min=1, metavar="N", help="Which of a transaction's face images; 1 is frontal."),
]


def search(
    context: typer.Context,
    probe: Annotated[Path, typer.Argument(help="The photo or transaction to search with.")],
    gender: options.GenderOption = None,
    race: options.RaceOption = None,
    age: options.AgeOption = None,
    tag: options.TagOption = None,
    matcher: Annotated[
        str, typer.Option(metavar="NAME", help="auto, a name from `models list`, or all.")
    ] = AUTO,
    top: Annotated[
        int, typer.Option(min=1, max=MAX_CANDIDATES, help="How many candidates to list.")
    ] = DEFAULT_TOP,
    face: options.FaceOption = None,
    eyes: Annotated[
        str | None, typer.Option(metavar=_EYES, help="Mark the eyes, in pixels.")
    ] = None,
    crop: Annotated[
        str | None, typer.Option(metavar="L,T,R,B", help="Look only in this part, in pixels.")
    ] = None,
    turn: Annotated[
        int, typer.Option(metavar="DEGREES", help="Turn clockwise, after any crop.")
    ] = 0,
    stretch: options.StretchOption = None,
    image: _ImageOption = None,
    case: Annotated[
        str | None, typer.Option(metavar="NAME", help="Record it in this case.")
    ] = None,
    workspace: options.WorkspaceOption = None,
    as_json: options.JsonOption = False,
) -> None:
    """Rank the gallery's subjects against a probe photo."""
    typed = options.parse_tags(gender, race, age, tag)
    edit = options.parse_edit(crop, turn, stretch)
    where = options.parse_face(face), options.parse_eyes(eyes), edit
    opened = options.open_workspace(context, workspace)
    chosen = opened.open_probe(probe, *where, image=image)
    tags = _tags_of(chosen, typed)
    warn(*filter(None, [chosen.quality.warning]))
    if chosen.needed_stretch:
        warn(f"To undo the squeeze, search again with about --stretch {chosen.needed_stretch:g}.")
    with terminal_job() as job:
        if case is None:
            result = opened.search(chosen, tags, matcher=matcher, top=top, job=job)
        else:
            found = opened.cases.search(case, chosen, tags, matcher=matcher, top=top, job=job)
            if found.result is None:
                say_case_probe(found.case, found.probe, as_json)
                return
            result = found.result
        changes = (
            opened.rank_changes(result, job)
            if MatcherChoice.parse(matcher).wants_all_ranks
            else None
        )
    if as_json:
        say_json(result.to_dict() | (changes.to_dict() if changes else {}))
    else:
        say_search(result, changes)


def verify(
    context: typer.Context,
    a: Annotated[Path, typer.Argument(help="The probe, which the tags describe.")],
    b: Annotated[Path, typer.Argument(help="The photo to compare it with.")],
    gender: options.GenderOption = None,
    race: options.RaceOption = None,
    age: options.AgeOption = None,
    tag: options.TagOption = None,
    matcher: options.MatcherOption = AUTO,
    face: options.FaceOption = None,
    eyes_a: Annotated[str | None, typer.Option(metavar=_EYES, help="Mark the eyes in A.")] = None,
    eyes_b: Annotated[str | None, typer.Option(metavar=_EYES, help="Mark the eyes in B.")] = None,
    image_a: _ImageOption = None,
    image_b: _ImageOption = None,
    workspace: options.WorkspaceOption = None,
    as_json: options.JsonOption = False,
) -> None:
    """Score one pair of photos."""
    typed, choice = options.parse_tags(gender, race, age, tag), options.parse_face(face)
    sides = [(a, options.parse_eyes(eyes_a), image_a), (b, options.parse_eyes(eyes_b), image_b)]
    opened = options.open_workspace(context, workspace)
    first, second = (opened.open_probe(path, choice, eyes, image=n) for path, eyes, n in sides)
    tags = _tags_of(first, typed)
    with terminal_job() as job:
        result = opened.verify(first, second, tags, matcher=matcher, job=job)
    if as_json:
        say_json(result.to_dict())
        return
    _say_basis(result)
    say(f"Against: {result.other.photo.name}")
    say(f"Its quality: {second.quality.warning or second.quality.summary}", "")
    say(f"Score {result.score:.2f}")
    meanings = (result.meaning.describe_rate(), result.meaning.ratio)
    say(*(str(it) for it in meanings if it), *result.notes, "", LEAD_NOTICE)


def _tags_of(probe: Probe, typed: dict[str, Any]) -> Tags:
    if probe.transaction:
        warn(str(probe.transaction))
    return probe.tags.overridden(**typed)


def say_search(result: SearchResult, changes: RankChanges | None) -> None:
    _say_basis(result)
    say(f"Gallery: {result.gallery_subjects:,} subjects, {result.gallery_photos:,} photos", "")
    say(f"{result.verdict}. {result.explanation}", "")
    say_table(
        ("Rank", "Subject", "Score", FPIR_HEADING, "False match rate", "Photo"),
        (
            (
                f"{candidate.rank} *" if candidate.stands_out else candidate.rank,
                candidate.photo.title,
                f"{candidate.score:.2f}",
                candidate.fpir_text,
                candidate.rate.odds if candidate.rate else "",
                ": ".join(
                    filter(None, [candidate.photo.source.name, describe_flaws(candidate.flaws)])
                ),
            )
            for candidate in result.candidates
        ),
    )
    if any(candidate.rate for candidate in result.candidates):
        say("", "False match rate: this gallery's unrelated subjects who score as high.")
    if result.stands_out:
        say("* Stands out.")
    if changes:
        say("", "Rank under each matcher:")
        by_subject = ([s, *(r.get(s, "-") for r in changes.ranks.values())] for s in changes.photos)
        say_table(("Subject", *changes.ranks), by_subject)
    say("", *result.notes, result.history_text, LEAD_NOTICE)


def _say_basis(result: Scored) -> None:
    stretch = result.probe.edit.stretch_text
    say(f"Probe: {result.probe.photo.name} ({result.tags}){f', {stretch}' if stretch else ''}")
    say(f"Quality: {result.probe.quality.warning or result.probe.quality.summary}")
    say(f"Matcher: {result.matcher.name}, version {result.matcher.version[:12]}. {result.reason}")
