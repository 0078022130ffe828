"""The `facetool` command."""

import atexit
import gc
import io
import sys
from importlib.metadata import version
from typing import Annotated

import typer

from facetool.cli import batches, cases, cluster, models, options, records, searching, watching
from facetool.cli.command import Call, Command, Commands
from facetool.cli.demo import demo
from facetool.cli.documents import check
from facetool.cli.evaluate import evaluate
from facetool.cli.options import option
from facetool.cli.output import say, warn
from facetool.cli.reports import report
from facetool.cli.verifying import verify
from facetool.errors import FacetoolError
from facetool.gui.shell.launch import open_window
from facetool.imaging.face import NoFaceError, SeveralFacesError

app = Commands(add_completion=False, pretty_exceptions_enable=False, rich_markup_mode=None)
_EXAMINER = "Your name on the record. Default: FACETOOL_EXAMINER, else your account."
_YOUNG_SWEEPS_A_FULL_ONE = 1000


@app.callback(invoke_without_command=True)
def main(
    context: typer.Context,
    workspace: options.WorkspaceOption = None,
    examiner: Annotated[str | None, option("NAME", _EXAMINER)] = None,
    show_version: Annotated[bool, typer.Option("--version", help="Print the version.")] = False,
) -> None:
    """A workstation for face examiners. With no command, it opens the window.

    A candidate is an investigative lead, never an identification.
    """
    context.obj = {"workspace": workspace, "examiner": examiner}
    if show_version:
        say(f"facetool {version('facetool')}")
        raise typer.Exit
    if context.invoked_subcommand is None:
        call = Call(context)
        open_window(call.open, examiner, call.upgrade if call.needs_upgrade else None)


app.command()(demo)
command: Command
for command in (batches.enroll, searching.search, verify, batches.matrix, batches.train):
    app.command()(command)
for command in (evaluate, check, cluster.cluster, report):
    app.command()(command)
app.add_typer(models.app, name="models")
cases.app.command()(watching.leads)
app.add_typer(cases.app, name="case")
app.add_typer(cluster.app, name="groups")
app.add_typer(records.gallery, name="gallery")
app.add_typer(records.audit, name="audit")


def run(arguments: list[str] | None = None) -> None:
    """Run a command line. Exit with 0, with 1 when input was refused, or with 2 on wrong usage."""
    if isinstance(sys.stdout, io.TextIOWrapper):
        # A name may not fit the console's code page.
        sys.stdout.reconfigure(errors="backslashreplace")
    atexit.register(gc.freeze)  # The last sweep of every module's objects would take 0.1 s.
    # A large case is a million lasting objects, which take longer to sweep than to read.
    gc.set_threshold(*gc.get_threshold()[:2], _YOUNG_SWEEPS_A_FULL_ONE)
    try:
        app(arguments, prog_name="facetool")
    except (FacetoolError, OSError) as error:
        warn(f"facetool: {error}")
        if isinstance(error, NoFaceError | SeveralFacesError):
            warn("--face central|largest|N chooses a face; the --eyes options mark the eyes.")
        sys.exit(1)
