"""`facetool models`: list, inspect, download, add and choose."""

from collections.abc import Sequence
from pathlib import Path
from typing import Annotated

from facetool.cli.command import Call, Commands
from facetool.cli.options import argument
from facetool.cli.output import Table, say, say_json, terminal_job, warn
from facetool.matching.matcher import Matcher
from facetool.models.cards import SUMMARY_HEADERS, card_lines, summary_row
from facetool.models.packs.catalogue import DOWNLOADS
from facetool.models.packs.record import InstalledPack
from facetool.models.registry import Models
from facetool.tags import NO_TAGS

app = Commands(help="The matchers and deep models of the workspace.", no_args_is_help=True)
Family = Annotated[str, argument("A family, such as 4sf.")]


@app.command("list")
def list_models(call: Call) -> None:
    """List the matchers, with their held-out figures."""
    models = _measured(call)
    matchers, preferred = models.all_matchers(), models.preferred_family()
    if call.as_json:
        packs = [pack.to_dict() for pack in models.packs()]
        say_json({"preferred": preferred} | _cards(matchers) | {"models": packs})
        return
    say(matcher_table(matchers), "", _auto_text(models))
    _show_packs(call, models.packs())
    for name, download in DOWNLOADS.items():
        if name not in models.families():
            say(f"`facetool models get {name}` downloads {download}.")


@app.command()
def show(call: Call, name: Annotated[str, argument("A matcher, such as 4sf/female.")]) -> None:
    """Print a matcher's card."""
    matcher = _measured(call).select(name, NO_TAGS).matcher
    call.show(matcher.card, *(f"{label}: {text}" for label, text in card_lines(matcher)))


@app.command()
def get(call: Call, name: Annotated[str, argument(" or ".join(DOWNLOADS))]) -> None:
    """Download a deep model, with the YuNet detector, from its makers' Hugging Face page."""
    models = call.open().models
    if download := DOWNLOADS.get(name.lower()):
        warn(f"Downloading {download} from {download.page}")
    with terminal_job() as job:
        packs = models.get(name, job)
    _show_packs(call, packs)


@app.command()
def add(
    call: Call, folder: Annotated[Path, argument("A folder of model files, or one file.")]
) -> None:
    """Install deep models from a folder, with no network."""
    models = call.open().models
    with terminal_job() as job:
        packs = models.add(folder, job)
    _show_packs(call, packs)


@app.command()
def remove(call: Call, name: Family) -> None:
    """Delete a downloaded or added model."""
    call.open().models.remove(name)
    call.show({"removed": name}, f"Removed {name}.")


@app.command()
def prefer(call: Call, family: Family) -> None:
    """Set the family that auto uses; `auto` chooses among the deep ones again."""
    models = call.open().models
    models.prefer(family)
    call.show({"preferred": models.preferred_family()}, _auto_text(models))


@app.command()
def refresh(
    call: Call, family: Annotated[str | None, argument("Default: the preferred family.")] = None
) -> None:
    """Make a family's missing templates, and learn and calibrate anew from the gallery."""
    opened = call.open()
    with terminal_job() as job:
        matchers = opened.refresh(family, job)
    names = ", ".join(matcher.name for matcher in matchers)
    call.show(_cards(matchers), f"Refreshed from the gallery: {names}.")


@app.command()
def reset(call: Call, family: Family) -> None:
    """Stop using the matchers trained here, and go back to the family's own."""
    models = call.open().models
    models.reset(family)
    matchers = models.matchers(family)
    call.show(_cards(matchers), matcher_table(matchers))


def matcher_table(matchers: Sequence[Matcher]) -> Table:
    """Tabulate matchers with their held-out figures."""
    return Table(SUMMARY_HEADERS, map(summary_row, matchers))


def _measured(call: Call) -> Models:
    opened = call.open()
    with terminal_job() as job:
        opened.measure_families(job)
    return opened.models


def _auto_text(models: Models) -> str:
    families = models.auto_families()
    if len(families) == 1:
        return f"auto uses the {families[0]} family."
    return f"auto uses those of {' and '.join(families)} that validate best on the gallery."


def _cards(matchers: Sequence[Matcher]) -> dict[str, object]:
    return {"matchers": [matcher.card.to_dict() for matcher in matchers]}


def _show_packs(call: Call, packs: Sequence[InstalledPack]) -> None:
    warn(*(f"{pack.name}: {pack.warning}" for pack in packs if pack.warning))
    call.show({"models": [it.to_dict() for it in packs]}, *(f"Installed: {pack}" for pack in packs))
