"""`facetool report`."""

from pathlib import Path
from typing import Annotated

from facetool.cli.cases import Name
from facetool.cli.command import Call
from facetool.cli.options import option
from facetool.cli.output import terminal_job


def report(
    call: Call, name: Name, out: Annotated[Path, option("FILE.pdf", "Where to write it.")]
) -> None:
    """Write a case's PDF report."""
    with terminal_job() as job:
        written = call.open(create=False).exports.report(name, out, job)
    call.show({"out": str(written)}, f"Wrote {written}.")
