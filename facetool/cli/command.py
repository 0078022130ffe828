"""What every command shares: `--workspace`, `--json`, and options that come in groups."""

import functools
import glob
import inspect
import sys
from collections.abc import Callable
from dataclasses import dataclass, fields, is_dataclass
from pathlib import Path
from typing import Annotated, Any

import typer

from facetool.cli.options import WorkspaceOption
from facetool.cli.output import say, say_json, terminal_job
from facetool.job import Job
from facetool.workspace.api import Workspace

JsonOption = Annotated[bool, typer.Option("--json", help="Print the result as JSON.")]
Command = Callable[..., None]


@dataclass
class Call:
    """One run of a command, with the options that all commands have."""

    context: typer.Context
    workspace: WorkspaceOption = None
    as_json: JsonOption = False

    def __post_init__(self) -> None:
        # `--workspace` may stand before the command or after it.
        self.workspace = self.workspace or self.context.obj["workspace"]
        self.examiner: str | None = self.context.obj["examiner"]

    def open(self, scheduler: str | None = None, *, create: bool = True) -> Workspace:
        """Open the workspace until the command ends. Without `create`, it must be there."""
        if self.needs_upgrade:
            with terminal_job() as job:
                self.upgrade(job)
        workspace = Workspace(self.workspace, self.examiner, scheduler=scheduler, create=create)
        return self.context.with_resource(workspace)

    @property
    def needs_upgrade(self) -> bool:
        return Workspace.needs_upgrade(self.workspace)

    def upgrade(self, job: Job) -> None:
        """Bring an older workspace to the current format."""
        Workspace(self.workspace, self.examiner, job=job).close()

    def show(self, result: Any, *lines: object) -> None:
        """Print the lines or, with `--json`, the result: a dict or anything with `to_dict`."""
        if self.as_json:
            say_json(result if isinstance(result, dict) else result.to_dict())
        else:
            say(*lines)


def with_option_groups(command: Command) -> Command:
    """Show Typer each dataclass parameter as its fields, and hand the command the dataclass."""
    call, *others = inspect.signature(command).parameters.values()
    groups: dict[str, Any] = {}
    shown: list[inspect.Parameter] = []
    for parameter in (*others, call):  # The help lists the common options last.
        if is_dataclass(parameter.annotation):
            groups[parameter.name] = parameter.annotation
            shown += _options_of(groups[parameter.name])
        else:
            shown.append(parameter.replace(kind=parameter.KEYWORD_ONLY))

    @functools.wraps(command)
    def run(**values: Any) -> None:
        if sys.platform == "win32":  # Its shells leave wildcards to the program.
            values |= {name: _expanded(it) for name, it in values.items() if isinstance(it, list)}
        for name, group in groups.items():
            values[name] = group(*(values.pop(field.name) for field in fields(group)))
        command(**values)

    run.__signature__, run.__annotations__ = inspect.Signature(shown), {}  # type: ignore[attr-defined]
    return run


def _expanded(values: list[Any]) -> list[Any]:
    """Expand `*` and `?` in the paths among these. No name on Windows can hold either."""
    expanded = []
    for value in values:
        pattern = str(value).replace("[", "[[]")
        found = sorted(glob.glob(pattern, recursive=True)) if isinstance(value, Path) else []  # noqa: PTH207
        expanded += [Path(it) for it in found] or [value]
    return expanded


@functools.cache
def _options_of(group: Any) -> list[inspect.Parameter]:
    return [it.replace(kind=it.KEYWORD_ONLY) for it in inspect.signature(group).parameters.values()]


class Commands(typer.Typer):
    """A Typer application whose commands take a `Call` first, and may take other option groups."""

    def __call__(self, *arguments: Any, **settings: Any) -> Any:
        """Run a command line as typed. On Windows, Typer would expand even a quoted note."""
        return super().__call__(*arguments, windows_expand_args=False, **settings)

    def command(self, name: str | None = None, **settings: Any) -> Callable[[Any], Any]:
        """Return a decorator that registers a command, and leaves the function as it was."""
        register = super().command(name, **settings)

        def decorate(command: Command) -> Command:
            register(with_option_groups(command))
            return command

        return decorate
