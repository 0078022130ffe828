"""The `facetool` command."""

import io
import sys
from importlib.metadata import version
from typing import Annotated

import typer

from facetool.cli import batches, cases, cluster, models, options, records, searching
from facetool.cli.documents import check
from facetool.cli.evaluate import evaluate
from facetool.cli.output import say, say_json, terminal_job, warn
from facetool.demo import DEMO_NOTICE, Demo, open_demo
from facetool.errors import FacetoolError
from facetool.gui.shell.launch import has_display, open_window, start_qt
from facetool.imaging.face import NoFaceError, SeveralFacesError

app = typer.Typer(add_completion=False, pretty_exceptions_enable=False, rich_markup_mode=None)
_DEMO_TOP = 10


@app.callback(invoke_without_command=True)
def main(
    context: typer.Context,
    workspace: options.WorkspaceOption = None,
    examiner: Annotated[
        str | None,
        typer.Option(
            metavar="NAME",
            help="Your name on the record. Default: FACETOOL_EXAMINER, else your account.",
        ),
    ] = None,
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
        open_window(lambda: options.open_workspace(context, workspace))


@app.command()
def demo(
    context: typer.Context,
    no_gui: Annotated[bool, typer.Option("--no-gui", help="Print the search instead.")] = False,
    as_json: options.JsonOption = False,
    workspace: Annotated[str | None, typer.Option(hidden=True)] = None,
) -> None:
    """Open a finished search among people who do not exist, apart from your own workspace."""
    show_window = None if no_gui or as_json or not has_display() else start_qt(instead="--no-gui")
    warn("Preparing the demo. The first time, it trains its matchers, which takes a few seconds.")
    with terminal_job() as job:
        built = open_demo(job)
    context.with_resource(built.workspace).audit.set_examiner(context.obj["examiner"])
    if show_window:
        show_window(built.workspace, built.examples)
    else:
        _say_demo(built, as_json)


def _say_demo(built: Demo, as_json: bool) -> None:
    example = built.examples[0]
    result = built.workspace.search(example.path, example.tags, top=_DEMO_TOP)
    changes = built.workspace.rank_changes(result)
    if as_json:
        facts = {
            "demo": DEMO_NOTICE,
            "mate": example.mate,
            "workspace": str(built.workspace.folder),
        }
        say_json(result.to_dict() | changes.to_dict() | facts)
    else:
        say(f"Demo. The true match is {example.mate}.", DEMO_NOTICE, "")
        searching.say_search(result, changes)


for command in (batches.enroll, searching.search, searching.verify, batches.matrix, batches.train):
    app.command()(command)
app.command()(evaluate)
app.command()(check)
app.command()(cluster.cluster)
app.command()(cases.report)
app.add_typer(models.app, name="models")
app.add_typer(cases.app, name="case")
app.add_typer(cluster.app, name="groups")
app.add_typer(records.gallery, name="gallery")
app.add_typer(records.audit, name="audit")


def run(arguments: list[str] | None = None) -> None:
    """Exits with 0, with 1 when input was refused, or with 2 on wrong usage."""
    if isinstance(sys.stdout, io.TextIOWrapper):
        sys.stdout.reconfigure(
            errors="backslashreplace"
        )  # A name may not fit the console's code page.
    try:
        app(arguments, prog_name="facetool")
    except FacetoolError as error:
        warn(f"facetool: {error}")
        if isinstance(error, NoFaceError | SeveralFacesError):
            warn("--face central|largest|N chooses a face; the --eyes options mark the eyes.")
        sys.exit(1)
    except OSError as error:
        warn(f"facetool: {error}")
        sys.exit(1)
