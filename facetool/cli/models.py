"""`facetool models`: list, inspect, download, add and choose."""

from collections.abc import Sequence
from pathlib import Path
from typing import Annotated

import typer

from facetool.cli import options
from facetool.cli.output import say, say_json, say_table, terminal_job, warn
from facetool.matching.matcher import Matcher
from facetool.models.cards import SUMMARY_HEADERS, card_lines, summary_row
from facetool.models.packs.catalogue import DOWNLOADS
from facetool.models.packs.record import InstalledPack
from facetool.tags import NO_TAGS

app = typer.Typer(help="The matchers and deep models of the workspace.", no_args_is_help=True)
Family = Annotated[str, typer.Argument(help="A family, such as 4sf.")]


@app.command("list")
def list_models(
    context: typer.Context,
    workspace: options.WorkspaceOption = None,
    as_json: options.JsonOption = False,
) -> None:
    """List the matchers, with their held-out figures."""
    models = options.open_workspace(context, workspace).models
    matchers, preferred = models.all_matchers(), models.preferred_family()
    if as_json:
        cards, packs = (
            [m.card.to_dict() for m in matchers],
            [_pack_json(pack) for pack in models.packs()],
        )
        say_json({"preferred": preferred, "matchers": cards, "models": packs})
        return
    say_matchers(matchers)
    say("", f"auto uses the {preferred} family.")
    _say_packs(models.packs(), as_json=False)
    for name, download in DOWNLOADS.items():
        if name not in models.families():
            say(f"`facetool models get {name}` downloads {download}.")


@app.command()
def show(
    context: typer.Context,
    name: Annotated[str, typer.Argument(help="A matcher, such as 4sf/female.")],
    workspace: options.WorkspaceOption = None,
    as_json: options.JsonOption = False,
) -> None:
    """Print a matcher's card."""
    matcher = options.open_workspace(context, workspace).models.select(name, NO_TAGS).matcher
    if as_json:
        say_json(matcher.card.to_dict())
    else:
        say(*(f"{label}: {text}" for label, text in card_lines(matcher)))


@app.command()
def get(
    context: typer.Context,
    name: Annotated[str, typer.Argument(help=" or ".join(DOWNLOADS))],
    workspace: options.WorkspaceOption = None,
    as_json: options.JsonOption = False,
) -> None:
    """Download a deep model, with the YuNet detector, from its makers' Hugging Face page."""
    models = options.open_workspace(context, workspace).models
    if download := DOWNLOADS.get(name.lower()):
        warn(f"Downloading {download} from {download.page}")
    with terminal_job() as job:
        packs = models.get(name, job)
    _say_packs(packs, as_json)


@app.command()
def add(
    context: typer.Context,
    folder: Annotated[Path, typer.Argument(help="A folder of model files, or one file.")],
    workspace: options.WorkspaceOption = None,
    as_json: options.JsonOption = False,
) -> None:
    """Install deep models from a folder, with no network."""
    models = options.open_workspace(context, workspace).models
    with terminal_job() as job:
        packs = models.add(folder, job)
    _say_packs(packs, as_json)


@app.command()
def remove(context: typer.Context, name: Family, workspace: options.WorkspaceOption = None) -> None:
    """Delete a downloaded or added model."""
    options.open_workspace(context, workspace).models.remove(name)
    say(f"Removed {name}.")


@app.command()
def prefer(
    context: typer.Context, family: Family, workspace: options.WorkspaceOption = None
) -> None:
    """Set the family that auto uses; `auto` returns to the best one installed."""
    models = options.open_workspace(context, workspace).models
    models.prefer(family)
    say(f"auto uses the {models.preferred_family()} family.")


@app.command()
def refresh(
    context: typer.Context,
    family: Annotated[str | None, typer.Argument(help="Default: the preferred family.")] = None,
    workspace: options.WorkspaceOption = None,
) -> None:
    """Make a family's missing templates, and freeze its calibration anew from the gallery."""
    opened = options.open_workspace(context, workspace)
    with terminal_job() as job:
        matchers = opened.refresh(family, job)
    say(f"Refreshed from the gallery: {', '.join(matcher.name for matcher in matchers)}.")


@app.command()
def reset(
    context: typer.Context, family: Family, workspace: options.WorkspaceOption = None
) -> None:
    """Stop using the matchers trained here, and go back to the family's own."""
    models = options.open_workspace(context, workspace).models
    models.reset(family)
    say_matchers(models.matchers(family))


def say_matchers(matchers: Sequence[Matcher]) -> None:
    say_table(SUMMARY_HEADERS, map(summary_row, matchers))


def _say_packs(packs: Sequence[InstalledPack], as_json: bool) -> None:
    warn(*(f"{pack.name}: {pack.warning}" for pack in packs if pack.warning))
    if as_json:
        say_json({"models": [_pack_json(pack) for pack in packs]})
    else:
        say(*(f"Installed: {pack}" for pack in packs))


def _pack_json(pack: InstalledPack) -> dict[str, object]:
    keys = ("name", "title", "role", "licence", "warning", "source", "sha256", "size")
    return {key: getattr(pack, key) for key in keys}
