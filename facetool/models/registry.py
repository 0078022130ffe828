"""`Workspace.models`: the families that are installed, and the matchers of each."""

import functools
from collections.abc import Callable
from dataclasses import replace
from pathlib import Path

from facetool.audit.events.models import FamilyPreferred
from facetool.audit.log import AuditLog
from facetool.errors import FacetoolError, naming_file
from facetool.extraction.pipeline import Detector, Pipeline
from facetool.features.extractor import Extractor
from facetool.imaging.conditions import CONDITIONS, GOOD, Condition
from facetool.imaging.detector import EmbeddedDetector
from facetool.job import Job
from facetool.matching.matcher import Matcher
from facetool.matching.selection import AUTO, MatcherChoice, Selection
from facetool.models.families import FOUR_SF, KNOWN_FAMILIES, family_named
from facetool.models.matcher_sets import MatcherSets
from facetool.models.packs.catalogue import YUNET
from facetool.models.packs.record import InstalledPack
from facetool.models.packs.store import ModelPacks
from facetool.tags import Tags

DEEP_MODEL_GAIN = (
    "Only the built-in matchers are installed, and they are weak on uncontrolled photos: on news "
    "photos 4sf misses about half of the true matches, where dlib's deep model misses about 1 in "
    "20 at the same false match rate. For casework, install a deep model."
)
_PREFERRED_SETTING = "preferred-family"


class Models:
    """Install and remove deep models, and look up a family's pipeline and matchers.

    `before_removal` may refuse the removal of a model by its name.
    """

    def __init__(
        self,
        audit: AuditLog,
        folder: Path,
        scheduler: str | None = None,
        before_removal: Callable[["Models", str], None] = lambda *_: None,
    ) -> None:
        self.folder, self.sets = folder, MatcherSets(audit, folder / "matchers")
        self._audit, self._database, self._scheduler = audit, audit.database, scheduler
        self._before_removal = before_removal
        self._packs = ModelPacks(folder / "packs")
        self._installed: tuple[object, list[InstalledPack]] = (None, [])

    def packs(self) -> list[InstalledPack]:
        """List the deep models. Another process may add or remove one at any moment."""
        with naming_file(self._packs.folder):
            found = [it.stat() for it in self._packs.folder.glob("[!.]*.json")]
        state = [(it.st_ino, it.st_mtime_ns, it.st_size) for it in found]
        if state != self._installed[0]:
            self._installed = (state, self._packs.installed())
        return self._installed[1]

    def get(self, name: str, job: Job | None = None) -> list[InstalledPack]:
        """Download a deep model and the YuNet detector."""
        return self._packs.get(name.lower(), self._audit, job or Job())

    def add(self, source: str | Path, job: Job | None = None) -> list[InstalledPack]:
        """Install the deep models in a folder or a file."""
        return self._packs.add(source, self._audit, job or Job())

    def remove(self, name: str) -> None:
        """Delete a deep model, unless a case on legal hold has used it."""
        self._packs.remove(name.lower(), self._audit, functools.partial(self._before_removal, self))

    def families(self) -> list[str]:
        """Name the families that can be used here, the deep ones first."""
        return _families(self.packs())

    def preferred_family(self) -> str:
        """Name the family that enrolling and grouping use, and that `auto` starts from."""
        return self.pipeline().family

    def auto_families(self) -> list[str]:
        """Name what `auto` chooses among: the one set by `prefer`, each deep one, or else 4sf."""
        installed = self.families()
        if (preferred := self._database.setting(_PREFERRED_SETTING)) in installed:
            return [str(preferred)]
        order = dict.fromkeys([*(it.name for it in KNOWN_FAMILIES), *installed])
        return [it for it in order if it in installed and family_named(it).is_deep] or [
            FOUR_SF.name
        ]

    def prefer(self, family: str) -> None:
        """Set the family that `auto` uses. `auto` itself returns to the usual order."""
        name = AUTO if family.lower() == AUTO else self.pipeline(family).family
        with self._database.writing():
            self._database.set_setting(_PREFERRED_SETTING, name)
            self._audit.record(FamilyPreferred(family=name))

    def reset(self, family: str) -> None:
        """Stop using what was trained here: back to the shipped matchers, or to native scores."""
        self.sets.reset(self.pipeline(family).extractor)

    def pipeline(self, family: str | None = None) -> Pipeline:
        """Return what makes a family's templates. The default is the preferred family."""
        installed = _families(packs := self.packs())
        if not family:
            family = self.auto_families()[0]
        elif (family := family.strip().lower()) not in installed:
            raise FacetoolError(
                f"There is no matcher family '{family}' here. Installed: "
                f"{', '.join(installed)}. Deep models are added with `facetool models`."
            )
        needed = {pack.name: pack for pack in packs if pack.name in (family, YUNET.name)}
        return Pipeline(
            family,
            self._packs.folder,
            tuple(needed),
            functools.partial(_load_detector, needed.get(YUNET.name)),
            functools.partial(_load_extractor, family, needed.get(family)),
            self._scheduler,
        )

    def matchers(self, family: str | None = None, condition: Condition = GOOD) -> list[Matcher]:
        """List any matchers that a family has for a condition, the one for everyone first."""
        return self.sets.for_condition(self.pipeline(family).extractor, condition)

    def all_matchers(self) -> list[Matcher]:
        """List the matchers of every family, for every condition that has been met so far."""
        return [it for family in self.families() for it in self._of_family(family)]

    def select(self, name: str, tags: Tags) -> Selection:
        """Return the matcher that a `--matcher` value gives for a good probe with these tags."""
        choice = MatcherChoice.parse(name)
        matchers = (
            self.matchers(choice.family) if choice.is_by_tags else self._of_family(choice.family)
        )
        return choice.select(matchers, tags)

    def _of_family(self, family: str | None) -> list[Matcher]:
        balanced, *others = (m for it in CONDITIONS.values() for m in self.matchers(family, it))
        if found := self.sets.on_gallery(self.pipeline(family).extractor):
            balanced = replace(
                balanced, card=balanced.card.model_copy(update={"on_gallery": found})
            )
        return [balanced, *others]


def _families(packs: list[InstalledPack]) -> list[str]:
    deep = [pack.name for pack in packs if pack.role == "embedding"]
    return [*deep, *(family.name for family in KNOWN_FAMILIES if not family.is_deep)]


# The pack is in each cache's key, so that a model replaced under the same name is loaded afresh.
@functools.lru_cache(maxsize=2)
def _load_detector(yunet: InstalledPack | None, packs: Path) -> Detector:
    return ModelPacks(packs).detector() or EmbeddedDetector()


@functools.lru_cache(maxsize=3)
def _load_network(pack: InstalledPack, packs: Path) -> Extractor:
    return ModelPacks(packs).extractor(pack.name)


def _load_extractor(family: str, pack: InstalledPack | None, packs: Path) -> Extractor:
    if built_in := family_named(family).built_in:
        return built_in()
    return _load_network(pack, packs)
