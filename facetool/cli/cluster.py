"""`facetool cluster` and `facetool groups`."""

from collections.abc import Iterator
from pathlib import Path
from typing import TYPE_CHECKING, Annotated, Any

import typer

from facetool.cases.summary import signature
from facetool.cli import options
from facetool.cli.cases import Name, show_case_probe
from facetool.cli.command import Call, Commands
from facetool.cli.options import argument, option
from facetool.cli.output import Table, terminal_job, warn, warn_of
from facetool.cli.searching import search_lines
from facetool.imaging.quality import describe_flaws
from facetool.matching.selection import AUTO
from facetool.search.query import DEFAULT_TOP
from facetool.tags import NO_TAGS

# `facetool.groups` is imported where it is used, so that other commands start without it.
if TYPE_CHECKING:
    from facetool.groups.collection import CollectedFace, GroupedFace, MediaCollection
    from facetool.groups.deciding import Regrouped
    from facetool.groups.flaw_tally import FlawTally
    from facetool.groups.grouping import Grouping

_MOST_SQUEEZES_LISTED = 5
_FACE = "Take one face a photo. Default: all."

app = Commands(
    help="The groups in a case's files: check, correct and search.", no_args_is_help=True
)
GroupNumber = Annotated[int, argument("The group's number.", metavar="GROUP")]
GroupOption = Annotated[int | None, typer.Option("--group", help="Only this group.")]
Faces = Annotated[list[int], argument("From `groups show --group`.", metavar="FACE...")]


def cluster(
    call: Call,
    sources: Annotated[list[Path], argument("Photos, videos, folders or manifests.")],
    face: Annotated[Any, option("central|largest|N", _FACE, parser=options.parse_face)] = None,
    case: Annotated[
        str | None, option("NAME", "Add to this case's files, and group them all.")
    ] = None,
    stretch: options.StretchOption = None,
    sheet: options.SheetOption = None,
    column: options.ColumnOption = None,
    scheduler: options.SchedulerOption = None,
) -> None:
    """Group the faces in photos and videos by person."""
    from facetool.groups.grouping import Grouping

    mapped = list(map(options.TableOptions(None, sheet, column).mapped, sources))
    groups = call.open(scheduler).groups
    with terminal_job() as job:
        found = (
            groups.cluster(*mapped, face=face, stretch=stretch, job=job)
            if case is None
            else groups.add(case, *mapped, face=face, stretch=stretch, job=job)
        )
    warn_of("skipped", found.skipped)
    warn_of("check", found.notes)
    warn_of("failed", found.failed)
    if isinstance(found, Grouping):
        call.show(found, _grouping_lines(found))
    else:
        call.show(found, found.summary(), _collection_lines(found.collection))
    if found.failed:
        raise typer.Exit(1)


@app.command()
def show(
    call: Call,
    name: Name,
    group: Annotated[
        int | None, typer.Option(help="List this group's faces; 0 lists the ungrouped.")
    ] = None,
) -> None:
    """List the groups, or one group's faces with the least certain first."""
    from facetool.groups.collection import GROUP_NOTICE

    collection = call.open().groups.get(name)
    if group is None:
        warn_of("failed", () if call.as_json else collection.failed)
        call.show(collection, _collection_lines(collection))
        return
    faces = collection.group(group).faces if group else collection.ungrouped
    rows = map(_face_row, map(collection.face, faces.tolist()))
    table = Table(("Face", "Score", "Confirmed", "At", "File", "Flaw"), rows)
    call.show(collection.to_dict(faces) if call.as_json else {}, table, GROUP_NOTICE)


@app.command()
def regroup(call: Call, name: Name, scheduler: options.SchedulerOption = None) -> None:
    """Finish a stopped job, or catch up with a new model. Decisions stand."""
    with terminal_job() as job:
        collection = call.open(scheduler).groups.regroup(name, job)
    warn_of("failed", collection.failed)
    call.show(collection, _collection_lines(collection))


@app.command()
def remove(call: Call, name: Name, paths: list[Path]) -> None:
    """Take files or folders out of the groups. The files themselves are untouched."""
    count = call.open().groups.remove(name, paths)
    call.show({"removed": count}, f"Files taken out of the groups: {count:,}.")


@app.command()
def merge(
    call: Call, name: Name, groups: Annotated[list[int], typer.Argument(metavar="GROUP...")]
) -> None:
    """Merge groups into the one with the lowest number."""
    _show_decided(call, call.open().groups.merge(name, groups))


@app.command()
def split(call: Call, name: Name, faces: Faces) -> None:
    """Make a new group of these faces."""
    _show_decided(call, call.open().groups.split(name, faces))


@app.command()
def move(
    call: Call,
    name: Name,
    faces: Faces,
    to: Annotated[int, option("GROUP", "0 leaves them ungrouped.")],
) -> None:
    """Move faces to another group, or out of theirs."""
    _show_decided(call, call.open().groups.move(name, faces, to or None))


@app.command()
def confirm(call: Call, name: Name, group: GroupNumber) -> None:
    """Record that you have checked a group's faces by eye."""
    _show_decided(call, call.open().groups.confirm(name, group))


@app.command()
def tag(call: Call, name: Name, group: GroupNumber, typed: options.TagOptions) -> None:
    """Set a group's tags, and have their cohort's matcher re-examine it."""
    warn(call.open().groups.tag(name, group, typed.over(NO_TAGS)).text + ".")
    suggest(call, name, group)


@app.command()
def suggest(call: Call, name: Name, group: GroupNumber) -> None:
    """List the splits and merges that the matcher for a group's tags suggests."""
    from facetool.groups.collection import GROUP_NOTICE

    with terminal_job() as job:
        found = call.open().groups.examine(name, group, job)

    rows = [(it, f"{it.score:.2f}", " ".join(map(str, it.faces))) for it in found.suggestions]
    table = Table(("Suggestion", "Score", "Faces"), rows)
    call.show(found, found.reason, table if rows else "It suggests no change.", GROUP_NOTICE)


@app.command()
def undo(call: Call, name: Name) -> None:
    """Undo the latest decision on the groups. It stays on record."""
    with terminal_job() as job:
        _show_decided(call, call.open().groups.undo(name, job))


@app.command()
def history(call: Call, name: Name) -> None:
    """List all that was done to the groups."""
    from facetool.groups.decisions import describe_history

    lines = describe_history(call.open().cases.get(name).entries)
    rows = [(signature(entry), text) for entry, text in lines]
    steps = [{"by": by, "step": step} for by, step in rows]
    call.show({"history": steps}, Table(("By", "Step"), rows))


@app.command()
def together(call: Call, name: Name, group: GroupOption = None) -> None:
    """List the groups that appear in the same photos, or at the same time in a video."""
    from facetool.groups.collection import GROUP_NOTICE
    from facetool.groups.together import groups_together

    collection = call.open().groups.get(name)
    pairs = groups_together(collection, None if group is None else collection.group(group).number)
    table = Table(("Group", "Group", "Files"), [(it.one, it.other, it.files) for it in pairs])
    call.show({"notice": GROUP_NOTICE, "together": list(map(vars, pairs))}, table, GROUP_NOTICE)


@app.command()
def probe(call: Call, name: Name, face: int) -> None:
    """Make a face, from a photo or a video, a probe of the case."""
    opened = call.open()
    with terminal_job() as job:
        added = opened.groups.use_as_probe(name, face, job)
    call.show(added, f"Probe {added.number}: {added.file_name}")


@app.command()
def search(
    call: Call,
    name: Name,
    group: GroupNumber,
    matcher: options.MatcherOption = AUTO,
    top: Annotated[int, typer.Option(min=1, help="How many candidates to list.")] = DEFAULT_TOP,
    scheduler: options.SchedulerOption = None,
) -> None:
    """Search the gallery with a whole group as the probe, under the group's tags."""
    groups = call.open(scheduler).groups
    with terminal_job() as job:
        found = groups.search(name, group, matcher=matcher, top=top, job=job)
    if found.result is None:
        show_case_probe(call, found.case, found.probe)
    else:
        facts = found.to_dict() | {"group": group, "probe_number": found.probe.number}
        heading = f"Probe {found.probe.number}, with {found.probe.searches[-1].faces_text}"
        call.show(facts, heading, search_lines(found.result))


def _score(certainty: float | None) -> str:
    return "" if certainty is None else f"{certainty:.2f}"


def _flaw_lines(flawed: "FlawTally") -> Iterator[str]:
    if flawed.faces:
        yield str(flawed)
    for path, stretch in list(flawed.squeezed.items())[:_MOST_SQUEEZES_LISTED]:
        yield f"To undo the squeeze, give {path} again with about --stretch {stretch:g}."
    if (more := len(flawed.squeezed) - _MOST_SQUEEZES_LISTED) > 0:
        yield f"And {more:,} more, which --json lists."


def _grouping_lines(found: "Grouping") -> Iterator[object]:
    from facetool.groups.collection import GROUP_NOTICE

    def row(it: "GroupedFace") -> tuple[object, ...]:
        group, flaws = it.group or "none", describe_flaws(it.flaws)
        return group, _score(it.certainty), it.place, it.path, flaws

    faces = sorted(found.faces, key=lambda it: (not it.group, it.group or 0, it.certainty or 0))
    yield Table(("Group", "Score", "At", "File", "Flaw"), map(row, faces))
    yield from ("", found.summary(), *_flaw_lines(found.flawed), found.basis or None, GROUP_NOTICE)


def _collection_lines(collection: "MediaCollection") -> Iterator[object]:
    from facetool.groups.collection import GROUP_NOTICE, PREDATES_FLAWS

    rows = [(it.number, len(it.faces), it.status, it.tags) for it in collection.groups]
    yield Table(("Group", "Faces", "Status", "Tags"), rows)
    yield from ("", collection.summary(), *_flaw_lines(collection.flawed))
    if collection.last_run:
        yield collection.last_run.basis
    if collection.flawed.faces:
        yield "`facetool groups show --group N` names each face's flaw; 0 lists the ungrouped."
    if collection.predates_flaws:
        warn(f"{PREDATES_FLAWS} `facetool groups regroup` does that.")
    if collection.is_unfinished:
        warn("The work on these files was stopped. `facetool groups regroup` finishes it.")
    yield GROUP_NOTICE


def _face_row(it: "CollectedFace") -> tuple[object, ...]:
    confirmed, flaws = "yes" if it.is_confirmed else "no", describe_flaws(it.flaws)
    return it.id, _score(it.certainty), confirmed, it.place, it.file.path, flaws


def _show_decided(call: Call, decided: "Regrouped") -> None:
    from facetool.groups.together import faces_together

    call.show(decided, f"{decided.text}.")
    if decided.group and faces_together(decided.collection, decided.group, decided.group):
        warn(f"Two faces of group {decided.group} are in sight at once, in one photo or video.")
