"""`facetool demo`."""

from dataclasses import dataclass
from pathlib import Path
from typing import Annotated

import typer

from facetool.cli import searching
from facetool.cli.command import Call
from facetool.cli.output import terminal_job, warn
from facetool.demo.building import Demo, open_demo
from facetool.demo.tour import DEMO_NOTICE, what_to_notice
from facetool.gui.shell.launch import has_display, start_qt

_TOP = 10


@dataclass
class _DemoCall(Call):
    workspace: Annotated[Path | None, typer.Option(hidden=True)] = None  # The demo has its own.


def demo(
    call: _DemoCall,
    no_gui: Annotated[bool, typer.Option("--no-gui", help="Print the search instead.")] = False,
) -> None:
    """Open a finished search among people who do not exist, apart from your own workspace."""
    is_printed = no_gui or call.as_json or not has_display()
    show_window = None if is_printed else start_qt(instead="--no-gui")
    warn("Preparing the demo. The first time, it enrols its gallery, which takes a few seconds.")
    with terminal_job() as job:
        built = open_demo(job)
    call.context.with_resource(built.workspace).audit.set_examiner(call.examiner)
    if show_window:
        show_window(built.workspace, built.examples)
    else:
        _show_demo(call, built)


def _show_demo(call: Call, built: Demo) -> None:
    example = built.examples[0]
    result = built.workspace.search(example.path, example.tags, top=_TOP)
    changes = built.workspace.rank_changes(result)
    facts = {"demo": DEMO_NOTICE, "mate": example.mate, "workspace": str(built.workspace.folder)}
    heading = (f"Demo. {what_to_notice(example.mate, result, changes)}", DEMO_NOTICE, "")
    lines = searching.search_lines(result, changes)
    call.show(result.to_dict() | changes.to_dict() | facts, *heading, lines)
