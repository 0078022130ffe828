"""A report's part on the collection: its groups, who appears together, and all that was decided."""

from collections.abc import Callable, Iterator, Sized

from facetool.cases.case import Case
from facetool.cases.report.blocks import (
    Block,
    author,
    fields,
    heading,
    paragraph,
    strip,
    table,
    warning,
)
from facetool.cases.report.pictures import Pictures
from facetool.groups.collection import GROUP_NOTICE, CollectedFace, Group, MediaCollection
from facetool.groups.decisions import describe_history
from facetool.groups.together import faces_together, groups_together
from facetool.wording import counted

_MOST_GROUPS, _MOST_FACES, _MOST_PAIRS, _MOST_FAILURES = 100, 16, 30, 100
_LONGEST_CAPTION = 40


def group_blocks(
    case: Case, collection: MediaCollection, thumbnail: Callable[[int], bytes], pictures: Pictures
) -> Iterator[Block]:
    """Lay out a case's groups and their history, or nothing if it has no collection."""
    if not (history := describe_history(case.entries)):
        return
    yield heading(1, "Groups")
    yield paragraph(
        f"{GROUP_NOTICE} A group may hold more than one person, and one person may be in several.",
        "strong",
    )
    if len(collection.entries) < len(history):
        yield warning(
            "Photos and videos were grouped in another workspace. Only the record is here."
        )
    if collection.is_unfinished:
        yield warning("The work on these files was stopped, so some of them have not been grouped.")
    if collection.file_count:
        yield from _facts(collection)
    searched = {search.query.group for probe in case.probes for search in probe.searches}
    groups = sorted(collection.groups, key=lambda it: not (it.is_decided or it.number in searched))
    if groups:
        yield heading(2, "The groups")
        yield paragraph(
            "Those that an examiner worked on come first, then the largest. Within each, faces "
            "that nobody has confirmed come first, and the least certain first."
        )
    for group in groups[:_MOST_GROUPS]:
        yield from _group(collection, group, thumbnail, pictures)
    yield from _rest(groups, _MOST_GROUPS, "facetool groups show --json")
    if pairs := groups_together(collection):
        yield heading(2, "Groups that appear together")
        rows = [(f"{it.one} and {it.other}", f"{it.files:,}") for it in pairs[:_MOST_PAIRS]]
        yield table({"Groups": 1, "Photos and videos that show both at once": 3}, rows)
        if len(pairs) > _MOST_PAIRS:
            yield paragraph("These are the commonest. See: facetool groups together", "faint")
    if collection.failed:
        yield heading(2, "Files with a problem")
        yield table(
            {"File": 1, "Reason": 1},
            [(f.path, f.reason) for f in collection.failed[:_MOST_FAILURES]],
        )
        yield from _rest(collection.failed, _MOST_FAILURES, "facetool groups show --json")
    yield heading(2, "What was done to the photos and videos")
    yield table({"Step": 1, "By": 1}, [(text, author(entry)) for entry, text in history])


def _facts(collection: MediaCollection) -> Iterator[Block]:
    facts = [("Photos and videos", collection.summary())]
    if collection.flawed.faces:
        facts.append(("Flaws", str(collection.flawed)))
    if run := collection.last_run:
        facts += [
            ("Matcher", run.matcher),
            ("Matcher version", run.matcher_version),
            ("Threshold", run.basis),
            ("Hash of the files", run.contents),
        ]
    yield fields(facts)


def _group(
    collection: MediaCollection, group: Group, thumbnail: Callable[[int], bytes], pictures: Pictures
) -> Iterator[Block]:
    count = counted(len(group.faces), "face")
    yield heading(3, f"Group {group.number}: {count}, {group.status}, {group.tags}")
    if group.is_decided and faces_together(collection, group.number, group.number):
        yield warning("Two of these faces are in sight at once, in one photo or video.")
    shown = map(collection.face, group.faces[:_MOST_FACES].tolist())
    yield strip(pictures.thumbnail(thumbnail(face.id), _caption(face)) for face in shown)
    yield from _rest(group.faces, _MOST_FACES, f"facetool groups show --group {group.number}")


def _caption(face: CollectedFace) -> str:
    title = face.title
    return title if len(title) <= _LONGEST_CAPTION else f"…{title[1 - _LONGEST_CAPTION :]}"


def _rest(whole: Sized, shown: int, command: str) -> Iterator[Block]:
    if len(whole) > shown:
        yield paragraph(f"And {len(whole) - shown:,} more. See: {command}", "faint")
