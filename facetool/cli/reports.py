"""`facetool report`."""

from pathlib import Path
from typing import Annotated

import typer

from facetool.cli.cases import Name
from facetool.cli.command import Call
from facetool.cli.options import option
from facetool.cli.output import terminal_job

_LEAD = "Write one page for each lead, with nobody else's name or face."


def report(
    call: Call,
    name: Name,
    out: Annotated[Path, option("FILE.pdf", "Where to write it.")],
    lead: Annotated[bool, typer.Option("--lead", help=_LEAD)] = False,
    probe: Annotated[int | None, option("N", "With --lead: only this probe's.", min=1)] = None,
) -> None:
    """Write a case's full PDF report, or a page for each of its leads."""
    if probe and not lead:
        raise typer.BadParameter("it goes with --lead", param_hint="--probe")
    with terminal_job() as job:
        exports = call.open(create=False).exports
        if lead:
            written = exports.lead_report(name, out, job, probe)
        else:
            written = exports.report(name, out, job)
    call.show({"out": str(written)}, f"Wrote {written}.")
