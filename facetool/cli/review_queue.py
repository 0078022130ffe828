"""`facetool gallery review`."""

from typing import Annotated, Any

import typer

from facetool.cli import options
from facetool.cli.command import Call, Commands, with_option_groups
from facetool.cli.options import argument
from facetool.cli.output import Table, warn_of
from facetool.cli.watching import alert_lines

review = Commands(invoke_without_command=True)
Number = Annotated[int, argument("The photo's number in the queue.")]


@review.callback()
@with_option_groups
def list_waiting(call: Call) -> None:
    """Photos with several faces, which wait for you to choose one."""
    if call.context.invoked_subcommand:
        call.context.obj["workspace"] = call.workspace
        return
    entries = call.open().review_queue.entries()
    rows = ((it.id, it.record.subject, it.record.name, it.record.path) for it in entries)
    table = Table(("Number", "Subject", "Name", "File"), rows)
    waiting = [entry.to_dict() for entry in entries]
    call.show({"waiting": waiting}, table if entries else "No photo waits for review.")


@review.command()
def faces(call: Call, number: Number) -> None:
    """List a photo's faces from the left, with where each is."""
    probe = call.open().review_queue.open(number)
    eyes = [face.eyes.astype(float).round(1).ravel().tolist() for face in probe.faces]
    listed = [{"face": n, "eyes": it} for n, it in enumerate(eyes, 1)]
    table = Table(("Face", "Eyes"), ((n, ",".join(map(str, it))) for n, it in enumerate(eyes, 1)))
    call.show({"path": probe.photo.name, "faces": listed}, probe.photo.name, table)


@review.command()
def choose(
    call: Call,
    number: Number,
    face: options.FaceOption = None,
    eyes: Annotated[Any, options.eyes_option("The eyes, in place of --face.")] = None,
) -> None:
    """Enrol a photo with the face that you choose."""
    if (face is None) == (eyes is None):
        raise typer.BadParameter("give either --face or --eyes")

    opened = call.open()
    chosen = opened.open_probe(opened.review_queue.open(number), face=face, eyes=eyes)
    result = opened.review_queue.resolve(number, chosen)
    warn_of("check", result.flagged)
    warn_of("failed", result.failed)
    call.show(result, f"Enrolled {chosen.photo.name}.", *alert_lines(result))


@review.command()
def dismiss(call: Call, number: Number) -> None:
    """Take a photo out of the queue without enrolling it."""
    call.open().review_queue.dismiss(number)
    call.show({"dismissed": number}, f"Dismissed number {number}.")
