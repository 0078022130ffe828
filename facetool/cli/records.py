"""`facetool gallery` and `facetool audit`."""

from typing import Annotated

import typer

from facetool.audit.reading import HEADERS
from facetool.cli import corrections, upkeep, watching
from facetool.cli.command import Call, Commands
from facetool.cli.expunge import expunge
from facetool.cli.options import argument, option
from facetool.cli.output import Table, say, say_json_list, warn
from facetool.cli.review_queue import review
from facetool.wording import spaced

gallery = Commands(help="The enrolled subjects, and who may see them.", no_args_is_help=True)
audit = Commands(help="The audit log.", no_args_is_help=True)
gallery.add_typer(review, name="review")
for command in (*corrections.COMMANDS, expunge, upkeep.check, upkeep.backup, upkeep.restore):
    gallery.command()(command)
gallery.command()(watching.duplicates)
gallery.command()(watching.different)


@gallery.command("list")
def list_subjects(
    call: Call, text: Annotated[str, argument("Words of any ID, a name, an alias or a tag.")] = ""
) -> None:
    """List the subjects."""
    subjects = call.open().gallery.each_subject(text)
    rows = (
        (it.photo.subject, it.photo.name, it.photo_count, str(it.photo.tags)) for it in subjects
    )
    if call.as_json:
        keys = ("subject", "name", "photos", "tags")
        say_json_list("subjects", (dict(zip(keys, row, strict=True)) for row in rows))
    else:
        say(Table(("Subject", "Name", "Photos", "Tags"), rows))


@gallery.command()
def share(call: Call, group: Annotated[str, argument("An OS group that you are in.")]) -> None:
    """Let an OS group use the workspace, as a second examiner must."""
    call.open().share(group)
    call.show({"group": group}, f"The group {group} can now use the workspace.")


@gallery.command()
def unshare(call: Call) -> None:
    """Make the workspace its owner's alone again."""
    call.open().share(None)
    call.show({"group": None}, "Only its owner can now use the workspace.")


@audit.command()
def verify(
    call: Call,
    head: Annotated[str | None, option("NUMBER:HASH", "A head that a report printed.")] = None,
) -> None:
    """Check the hash chain and the gallery's records, and name the first that is not sound."""
    check = call.open(create=False).verify_audit(head)
    call.show(check, None if check.problem else check.summary)
    if check.problem:
        warn(check.summary)
        raise typer.Exit(1)


@audit.command("list")
def list_entries(
    call: Call,
    last: Annotated[
        int, typer.Option(min=1, max=10**9, help="How many of the latest entries.")
    ] = 50,
) -> None:
    """List the latest entries, with no candidates, scores or notes."""
    lines = call.open(create=False).read_log(last)
    table = Table(HEADERS, (line.cells() for line in lines))
    call.show({"entries": [line.to_dict() for line in lines]}, table)


@audit.command()
def key(call: Call) -> None:
    """Print the fingerprint of the key with which this workspace signs its archives."""
    fingerprint = call.open(create=False).exports.fingerprint()
    call.show({"fingerprint": fingerprint}, spaced(fingerprint))
