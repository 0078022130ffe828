"""`facetool gallery` and `facetool audit`."""

import json
import sys
from dataclasses import asdict
from typing import Annotated

import typer

from facetool.cli import upkeep
from facetool.cli.command import Call, Commands
from facetool.cli.options import argument, option
from facetool.cli.output import Table, say, say_json_list, warn
from facetool.cli.review_queue import review
from facetool.errors import FacetoolError

gallery = Commands(help="The enrolled subjects, and who may see them.", no_args_is_help=True)
audit = Commands(help="The audit log.", no_args_is_help=True)
gallery.add_typer(review, name="review")
for command in (upkeep.check, upkeep.backup, upkeep.restore):
    gallery.command()(command)


@gallery.command("list")
def list_subjects(
    call: Call, text: Annotated[str, argument("Words of an ID, a name or a tag.")] = ""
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
def expunge(
    call: Call,
    subject: Annotated[str, argument("The subject's ID.")],
    yes: Annotated[bool, typer.Option("--yes", help="Do not ask.")] = False,
) -> None:
    """Delete a subject for good, after listing the cases that hold them."""
    opened = call.open()
    plan = opened.plan_expunge(subject)
    (warn if call.as_json else say)(*plan.describe())
    is_settled = yes or plan.is_blocked  # A blocked removal is refused below, with the reason.
    if not (is_settled or (sys.stdin.isatty() and typer.confirm("Expunge for good?", err=True))):
        raise FacetoolError("nothing was removed. Confirm at the prompt, or give --yes.")
    call.show(opened.expunge(subject), f"Expunged {subject}.")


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
    """Check the hash chain, and name the first altered, missing or reordered entry."""
    check = call.open().verify_audit(head)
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
    """List the latest entries, without their personal details."""
    entries = call.open().audit.latest(last)
    rows = (
        (n, e.at, e.examiner, e.account, e.action, json.dumps(e.facts)[:80]) for n, e in entries
    )
    table = Table(("Entry", "When", "Examiner", "Account", "Action", "Facts"), rows)
    call.show({"entries": [{"number": n, **asdict(entry)} for n, entry in entries]}, table)
