"""`facetool cluster` and `facetool groups`."""

from collections.abc import Iterable
from pathlib import Path
from typing import TYPE_CHECKING, Annotated

import typer

from facetool.cases.summary import signature
from facetool.cli import options, table_options
from facetool.cli.cases import Folder, Name, say_case_probe
from facetool.cli.output import say, say_json, say_table, terminal_job, warn, warn_of
from facetool.cli.searching import say_search
from facetool.groups.collection import (
    GROUP_NOTICE,
    PREDATES_FLAWS,
    CollectedFace,
    MediaCollection,
)
from facetool.groups.decisions import describe_history
from facetool.groups.flaw_tally import FlawTally
from facetool.groups.together import faces_together, groups_together
from facetool.imaging.quality import describe_flaws
from facetool.matching.selection import AUTO
from facetool.search.query import DEFAULT_TOP
from facetool.tags import Tags

if TYPE_CHECKING:  # Other commands start without them.
    from facetool.groups.deciding import Regrouped
    from facetool.groups.grouping import Grouping

_MOST_SQUEEZES_LISTED = 5

app = typer.Typer(
    help="The groups in a case's collection: check, correct and search.", no_args_is_help=True
)
GroupNumber = Annotated[int, typer.Argument(metavar="GROUP", help="The group's number.")]
GroupOption = Annotated[int | None, typer.Option("--group", help="Only this group.")]
Faces = Annotated[list[int], typer.Argument(metavar="FACE...", help="From `groups show --group`.")]


def cluster(
    context: typer.Context,
    sources: Annotated[list[Path], typer.Argument(help="Photos, videos, folders or manifests.")],
    face: Annotated[
        str | None,
        typer.Option(metavar="central|largest|N", help="Take one face a photo. Default: all."),
    ] = None,
    case: Annotated[
        str | None,
        typer.Option(metavar="NAME", help="Add to this case's collection, and group it all."),
    ] = None,
    stretch: options.StretchOption = None,
    sheet: table_options.SheetOption = None,
    column: table_options.ColumnOption = None,
    scheduler: options.SchedulerOption = None,
    workspace: Folder = None,
    as_json: options.JsonOption = False,
) -> None:
    """Group the faces in photos and videos by person."""
    from facetool.groups.grouping import Grouping

    choice, stretch = options.parse_face(face), options.parse_stretch(stretch)
    mapped = [table_options.mapped(source, None, sheet, column) for source in sources]
    groups = options.open_workspace(context, workspace, scheduler).groups
    with terminal_job() as job:
        found = (
            groups.cluster(*mapped, face=choice, stretch=stretch, job=job)
            if case is None
            else groups.add(case, *mapped, face=choice, stretch=stretch, job=job)
        )
    warn_of("skipped", found.skipped)
    warn_of("failed", found.failed)
    if as_json:
        say_json(found.to_dict())
    elif isinstance(found, Grouping):
        _say_grouping(found)
    else:
        say(found.summary())
        _say_collection(found.collection)
    if found.failed:
        raise typer.Exit(1)


@app.command()
def show(
    context: typer.Context,
    name: Name,
    group: Annotated[
        int | None, typer.Option(help="List this group's faces; 0 lists the ungrouped.")
    ] = None,
    workspace: Folder = None,
    as_json: options.JsonOption = False,
) -> None:
    """List the groups, or one group's faces with the least certain first."""
    collection = options.open_workspace(context, workspace).groups.get(name)
    faces = (
        None if group is None else collection.group(group).faces if group else collection.ungrouped
    )
    if as_json:
        say_json(collection.to_dict(faces))
    elif faces is None:
        warn_of("failed", collection.failed)
        _say_collection(collection)
    else:
        _say_faces(map(collection.face, faces.tolist()))


@app.command()
def regroup(
    context: typer.Context,
    name: Name,
    scheduler: options.SchedulerOption = None,
    workspace: Folder = None,
) -> None:
    """Finish a stopped job, or catch up with a new model. Decisions stand."""
    with terminal_job() as job:
        collection = options.open_workspace(context, workspace, scheduler).groups.regroup(name, job)
    warn_of("failed", collection.failed)
    _say_collection(collection)


@app.command()
def remove(context: typer.Context, name: Name, paths: list[Path], workspace: Folder = None) -> None:
    """Take files or folders out of the collection. The files themselves are untouched."""
    count = options.open_workspace(context, workspace).groups.remove(name, paths)
    say(f"Files taken out of the collection: {count:,}.")


@app.command()
def merge(
    context: typer.Context,
    name: Name,
    groups: Annotated[list[int], typer.Argument(metavar="GROUP...")],
    workspace: Folder = None,
) -> None:
    """Merge groups into the one with the lowest number."""
    _say_decided(options.open_workspace(context, workspace).groups.merge(name, groups))


@app.command()
def split(context: typer.Context, name: Name, faces: Faces, workspace: Folder = None) -> None:
    """Make a new group of these faces."""
    _say_decided(options.open_workspace(context, workspace).groups.split(name, faces))


@app.command()
def move(
    context: typer.Context,
    name: Name,
    faces: Faces,
    to: Annotated[int, typer.Option(metavar="GROUP", help="0 leaves them ungrouped.")],
    workspace: Folder = None,
) -> None:
    """Move faces to another group, or out of theirs."""
    _say_decided(options.open_workspace(context, workspace).groups.move(name, faces, to or None))


@app.command()
def confirm(
    context: typer.Context, name: Name, group: GroupNumber, workspace: Folder = None
) -> None:
    """Record that you have checked a group's faces by eye."""
    _say_decided(options.open_workspace(context, workspace).groups.confirm(name, group))


@app.command()
def tag(
    context: typer.Context,
    name: Name,
    group: GroupNumber,
    gender: options.GenderOption = None,
    race: options.RaceOption = None,
    age: options.AgeOption = None,
    more: options.TagOption = None,
    workspace: Folder = None,
    as_json: options.JsonOption = False,
) -> None:
    """Set a group's tags, and have their cohort's matcher re-examine it."""
    tags = Tags(**options.parse_tags(gender, race, age, more))
    warn(options.open_workspace(context, workspace).groups.tag(name, group, tags).text + ".")
    suggest(context, name, group, workspace, as_json)


@app.command()
def suggest(
    context: typer.Context,
    name: Name,
    group: GroupNumber,
    workspace: Folder = None,
    as_json: options.JsonOption = False,
) -> None:
    """List the splits and merges that the matcher for a group's tags suggests."""
    with terminal_job() as job:
        found = options.open_workspace(context, workspace).groups.examine(name, group, job)
    if as_json:
        say_json(found.to_dict())
        return
    say(found.reason)
    rows = [(it, f"{it.score:.2f}", " ".join(map(str, it.faces))) for it in found.suggestions]
    say_table(("Suggestion", "Score", "Faces"), rows) if rows else say("It suggests no change.")
    say(GROUP_NOTICE)


@app.command()
def undo(context: typer.Context, name: Name, workspace: Folder = None) -> None:
    """Undo the latest decision on the groups. It stays on record."""
    with terminal_job() as job:
        _say_decided(options.open_workspace(context, workspace).groups.undo(name, job))


@app.command()
def history(context: typer.Context, name: Name, workspace: Folder = None) -> None:
    """List all that was done to the collection."""
    lines = describe_history(options.open_workspace(context, workspace).cases.get(name).entries)
    say_table(("By", "Step"), [(signature(entry), text) for entry, text in lines])


@app.command()
def together(
    context: typer.Context,
    name: Name,
    group: GroupOption = None,
    workspace: Folder = None,
    as_json: options.JsonOption = False,
) -> None:
    """List the groups that appear in the same photos, or at the same time in a video."""
    collection = options.open_workspace(context, workspace).groups.get(name)
    pairs = groups_together(collection, None if group is None else collection.group(group).number)
    if as_json:
        say_json({"notice": GROUP_NOTICE, "together": [vars(pair) for pair in pairs]})
    else:
        say_table(("Group", "Group", "Files"), [(it.one, it.other, it.files) for it in pairs])
        say(GROUP_NOTICE)


@app.command()
def probe(context: typer.Context, name: Name, face: int, workspace: Folder = None) -> None:
    """Make a face, from a photo or a video, a probe of the case."""
    opened = options.open_workspace(context, workspace)
    with terminal_job() as job:
        added = opened.groups.use_as_probe(name, face, job)
    say(f"Probe {added.number}: {added.file_name}")


@app.command()
def search(
    context: typer.Context,
    name: Name,
    group: GroupNumber,
    matcher: options.MatcherOption = AUTO,
    top: Annotated[int, typer.Option(min=1, help="How many candidates to list.")] = DEFAULT_TOP,
    scheduler: options.SchedulerOption = None,
    workspace: Folder = None,
    as_json: options.JsonOption = False,
) -> None:
    """Search the gallery with a whole group as the probe, under the group's tags."""
    groups = options.open_workspace(context, workspace, scheduler).groups
    with terminal_job() as job:
        found = groups.search(name, group, matcher=matcher, top=top, job=job)
    if found.result is None:
        say_case_probe(found.case, found.probe, as_json)
    elif as_json:
        say_json(found.to_dict() | {"group": group, "probe_number": found.probe.number})
    else:
        say(f"Probe {found.probe.number}, with {found.probe.searches[-1].faces_text}")
        say_search(found.result, None)


def _score(certainty: float | None) -> str:
    return "" if certainty is None else f"{certainty:.2f}"


def _flaw_lines(flawed: FlawTally) -> list[str]:
    lines = [str(flawed)] if flawed.faces else []
    for path, stretch in list(flawed.squeezed.items())[:_MOST_SQUEEZES_LISTED]:
        lines.append(f"To undo the squeeze, give {path} again with about --stretch {stretch:g}.")
    if (more := len(flawed.squeezed) - _MOST_SQUEEZES_LISTED) > 0:
        lines.append(f"And {more:,} more, which --json lists.")
    return lines


def _say_grouping(found: "Grouping") -> None:
    faces = sorted(found.faces, key=lambda it: (not it.group, it.group or 0, it.certainty or 0))
    rows = [
        (
            it.group or "none",
            _score(it.certainty),
            it.moment.timestamp if it.moment else "",
            it.path,
            describe_flaws(it.flaws),
        )
        for it in faces
    ]
    say_table(("Group", "Score", "At", "File", "Flaw"), rows)
    say("", found.summary(), *_flaw_lines(found.flawed), *filter(None, [found.basis]), GROUP_NOTICE)


def _say_collection(collection: MediaCollection) -> None:
    rows = [(it.number, len(it.faces), it.status, it.tags) for it in collection.groups]
    say_table(("Group", "Faces", "Status", "Tags"), rows)
    basis = [collection.last_run.basis] if collection.last_run else []
    say("", collection.summary(), *_flaw_lines(collection.flawed), *basis)
    if collection.flawed.faces:
        say("`facetool groups show --group N` names each face's flaw; 0 lists the ungrouped.")
    if collection.predates_flaws:
        warn(f"{PREDATES_FLAWS} `facetool groups regroup` does that.")
    if collection.is_unfinished:
        warn("The work on this collection was stopped. `facetool groups regroup` finishes it.")
    say(GROUP_NOTICE)


def _say_faces(faces: Iterable[CollectedFace]) -> None:
    rows = [
        (
            it.id,
            _score(it.certainty),
            "yes" if it.is_confirmed else "no",
            it.moment.timestamp if it.moment else "",
            it.file.path,
            describe_flaws(it.flaws),
        )
        for it in faces
    ]
    say_table(("Face", "Score", "Confirmed", "At", "File", "Flaw"), rows)
    say(GROUP_NOTICE)


def _say_decided(decided: "Regrouped") -> None:
    say(f"{decided.text}.")
    if decided.group and faces_together(decided.collection, decided.group, decided.group):
        warn(f"Two faces of group {decided.group} are in sight at once, in one photo or video.")
