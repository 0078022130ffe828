"""`facetool gallery check`, `backup` and `restore`."""

from pathlib import Path
from typing import Annotated

import typer

from facetool.cli.command import Call
from facetool.cli.options import argument
from facetool.cli.output import say, terminal_job
from facetool.workspace.api import Workspace
from facetool.workspace.upkeep.findings import WorkspaceCheck

_MOST_FINDINGS_SHOWN = 50


def check(
    call: Call,
    repair: Annotated[
        bool, typer.Option(help="Rebuild what can be derived, and delete leftovers.")
    ] = True,
) -> None:
    """Find damage, and rebuild whatever can be derived. Exits with 1 while damage remains."""
    opened = call.open(create=False)
    with terminal_job() as job:
        result = opened.check(repair=repair, job=job)
    _finish(call, result, {})


def backup(call: Call, folder: Annotated[Path, argument("A new or empty folder.")]) -> None:
    """Copy the whole workspace and check the copy. Others may go on working meanwhile."""
    opened = call.open(create=False)
    with terminal_job() as job:
        result = opened.backup(folder, job)
    _finish(call, result.check, result.to_dict(), *result.describe())


def restore(
    call: Call,
    backup: Annotated[Path, argument("A folder that `gallery backup` made.")],
    replace: Annotated[
        bool, typer.Option("--replace", help="Move aside what the workspace holds now.")
    ] = False,
) -> None:
    """Make the workspace a copy of a backup, and check it. Nothing is deleted."""
    folder, examiner = call.workspace, call.examiner
    with terminal_job() as job:
        result = Workspace.restore(backup, folder, replace=replace, examiner=examiner, job=job)
        opened = call.open()
        if not call.as_json:  # Said now, since the check may be stopped.
            say(*result.describe(opened.folder))
        checked = opened.check(job=job)
    _finish(call, checked, result.to_dict())


def _finish(call: Call, check: WorkspaceCheck, facts: dict[str, object], *lines: str) -> None:
    findings = sorted(check.findings, key=lambda finding: not finding.is_damage)
    unlisted = len(findings) - _MOST_FINDINGS_SHOWN
    more = f"{unlisted:,} more; --json lists them all." if unlisted > 0 else None
    shown = findings[:_MOST_FINDINGS_SHOWN]
    call.show(facts | check.to_dict(), *lines, *shown, more, check.summary)
    if not check.is_sound:
        raise typer.Exit(1)
