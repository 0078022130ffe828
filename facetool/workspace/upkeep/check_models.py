"""Checking the deep models, the trained matchers and the frozen rates against their hashes."""

from collections.abc import Callable, Iterator
from functools import partial
from pathlib import Path

from facetool.errors import FileError, NewerFormatError
from facetool.files import delete, within
from facetool.gallery.records import Gallery
from facetool.job import Job
from facetool.modelfile import ARRAYS_SUFFIX, CARD_SUFFIX, load_model
from facetool.models.packs.record import RECORD_SUFFIX
from facetool.models.packs.store import ModelPacks
from facetool.workspace.upkeep import contents
from facetool.workspace.upkeep.findings import Finding, derivable

_OF_A_PACK = "It cannot be derived: `facetool models remove` it, and add or download it again"
_IN_USE = "It cannot be derived: restore a backup, or train again and delete its folder"
_OUT_OF_USE = "Only past searches cite it: restore a backup, or delete its folder"
_UPGRADE = "It was left as it is"


def check_models(gallery: Gallery, repair: bool, job: Job) -> Iterator[Finding]:
    """Find model files that fail to load, and with `repair` drop damaged frozen rates."""
    job.report("Checking models", 0, 1)
    if any(_findings(gallery, repair=False)):
        with gallery.database.at_rest():
            findings = list(_findings(gallery, repair))
        yield from findings


def _findings(gallery: Gallery, repair: bool) -> Iterator[Finding]:
    packs = ModelPacks(gallery.folder / contents.PACKS)
    for record in sorted(packs.folder.glob(f"[!.]*{RECORD_SUFFIX}")):
        yield from _refusal(packs.verify, record.name.removesuffix(RECORD_SUFFIX), _OF_A_PACK)

    sets, in_use = gallery.folder / contents.MATCHERS, contents.sets_in_use(gallery.database)
    for name in sorted(in_use | {folder.name for folder in sets.glob("[!.]*/")}):
        remedy = _IN_USE if name in in_use else _OUT_OF_USE
        yield from _refusal(_load_set, within(sets, name), remedy)

    for setting, name in contents.rates_in_use(gallery.database).items():
        stem = within(gallery.folder / contents.RATES, name)
        for found in _refusal(partial(load_model, kind="gallery-rates"), stem, ""):
            if found.remedy == _UPGRADE:
                yield found
                continue
            if repair:
                gallery.database.forget_settings(setting)
                for suffix in (CARD_SUFFIX, ARRAYS_SUFFIX):
                    delete(Path(f"{stem}{suffix}"))
            done = "The next search measures these rates again"
            yield derivable("model", found.path, found.problem, done, repair)


def _load_set(folder: Path) -> None:
    for stem in load_model(folder / "balanced", "matcher").card["cohort_files"]:
        load_model(within(folder, stem), "matcher")


def _refusal(load: Callable[..., object], what: object, remedy: str) -> Iterator[Finding]:
    try:
        load(what)
    except NewerFormatError as error:
        yield Finding("model", error.path, error.reason, _UPGRADE)
    except FileError as error:
        yield Finding("model", error.path, error.reason.partition(". ")[0], remedy)
