"""A workspace's families and matchers: shipped, added, trained or frozen from the gallery."""

import functools
import hashlib
from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from pathlib import Path

import numpy as np

from facetool.audit.log import AuditLog
from facetool.errors import FacetoolError, naming_file
from facetool.extraction.pipeline import Pipeline
from facetool.files import delete, make_folder, partial_beside, sync_folder
from facetool.job import Job
from facetool.matching.matcher import Matcher
from facetool.matching.scorer import FoldedScorer
from facetool.matching.selection import Selection, select_matcher
from facetool.models.families import BUILT_IN_FAMILIES, load_scorer
from facetool.models.packs import InstalledPack, ModelPacks
from facetool.models.packs.changes import recorded_change
from facetool.models.storage import copy_without, load_fingerprints, load_matchers, save_matchers
from facetool.shipped import MODELS
from facetool.tags import EVERYONE, Tags, cohort_words

AUTO, ALL = "auto", "all"
DEEP_MODEL_GAIN = (
    "Only the built-in matchers are installed, and they are weak on uncontrolled photos: on news "
    "photos 4sf misses about half of the true matches, where dlib's deep model misses about 1 in "
    "20 at the same false match rate. For casework, install a deep model."
)
_PREFERENCE = ("auraface", "sface", "dlib", "4sf")
_PREFERRED_SETTING = "preferred-family"


class Models:
    """A set of matchers is written once and never changed; a setting names the one in use."""

    def __init__(self, audit: AuditLog, folder: Path, scheduler: str | None = None) -> None:
        self._scheduler = scheduler
        self.folder, self._sets = folder, folder / "matchers"
        self._audit, self._database = audit, audit.database
        self._packs = ModelPacks(folder / "packs", functools.partial(recorded_change, audit))
        self._loaded: dict[Path, list[Matcher]] = {}
        self._installed: tuple[object, list[InstalledPack]] = (None, [])

    def packs(self) -> list[InstalledPack]:
        # A search asks many times, and another process may add or remove one at any moment.
        folder = self._packs.folder
        with naming_file(folder):
            found = [it.stat() for it in folder.glob("[!.]*.json")]
        state = [(it.st_ino, it.st_mtime_ns, it.st_size) for it in found]
        if state != self._installed[0]:
            self._installed = (state, self._packs.installed())
        return self._installed[1]

    def get(self, name: str, job: Job | None = None) -> list[InstalledPack]:
        """Download a deep model. Nothing else in facetool opens a connection."""
        return self._packs.get(name.lower(), job or Job())

    def add(self, source: str | Path, job: Job | None = None) -> list[InstalledPack]:
        return self._packs.add(source, job or Job())

    def remove(self, name: str) -> None:
        self._packs.remove(name.lower())

    def families(self) -> list[str]:
        deep = [pack.name for pack in self.packs() if pack.role == "embedding"]
        return [*deep, *BUILT_IN_FAMILIES]

    def preferred_family(self) -> str:
        installed = self.families()
        order = (self._database.setting(_PREFERRED_SETTING), *_PREFERENCE)
        return next(family for family in order if family and family in installed)

    def prefer(self, family: str) -> None:
        """Set the family that `auto` uses; `auto` itself returns to the usual order."""
        name = AUTO if family.lower() == AUTO else self.pipeline(family).family
        with self._database.writing():
            self._database.set_setting(_PREFERRED_SETTING, name)
            self._audit.record("prefer-family", {"family": name})

    def pipeline(self, family: str | None = None) -> Pipeline:
        family = family.strip().lower() if family else self.preferred_family()
        if family not in self.families():
            raise FacetoolError(
                f"There is no matcher family '{family}' here. Installed: "
                f"{', '.join(self.families())}. Deep models are added with `facetool models`."
            )
        hashes = tuple((pack.name, f"{pack.sha256} {pack.settings}") for pack in self.packs())
        return Pipeline(family, self._packs.folder, hashes, self._scheduler)

    def matchers(self, family: str) -> list[Matcher]:
        """A family's matchers, the balanced one first."""
        extractor = self.pipeline(family).extractor
        family = extractor.name
        folder = self.matcher_folder(family)
        if folder is None:
            version = hashlib.sha256(f"native {extractor.key}".encode()).hexdigest()
            card = {"name": family, "family": family, "version": version}
            return [
                Matcher(
                    family, EVERYONE, FoldedScorer(extractor.metric, extractor.step), None, card
                )
            ]
        if folder not in self._loaded:
            scorer_from = functools.partial(load_scorer, extractor)
            self._loaded[folder] = load_matchers(folder, extractor.key, scorer_from)
        return self._loaded[folder]

    def all_matchers(self) -> list[Matcher]:
        return [matcher for family in self.families() for matcher in self.matchers(family)]

    def matcher_folder(self, family: str) -> Path | None:
        """Where the family's matchers in use are. None if it gives its native scores."""
        if name := self._database.setting(self._pointer(family)):
            return self._sets / name
        return MODELS / family if (MODELS / family).is_dir() else None

    def family_of(self, name: str) -> str:
        """The family that a `--matcher` value leads to."""
        family = name.strip().lower().partition("/")[0]
        return self.pipeline(None if family in (AUTO, ALL) else family).family

    def select(self, name: str, tags: Tags) -> Selection:
        """`auto`, `FAMILY`, `FAMILY/COHORT`, or `FAMILY/auto` to let the tags choose within one."""
        matchers = self.matchers(self.family_of(name))
        family, _, cohort = name.strip().lower().partition("/")
        if family in (AUTO, ALL) or cohort == AUTO:
            return select_matcher(matchers, tags)
        for matcher in matchers:
            if cohort_words(matcher.cohort.name) == cohort_words(cohort or EVERYONE.name):
                return Selection(matcher, f"{matcher.name} was chosen by hand.")
        raise FacetoolError(
            f"There is no matcher '{name}'. Trained: {', '.join(m.name for m in matchers)}. "
            "`facetool train` makes one for each cohort of a manifest."
        )

    def install(
        self, matchers: Sequence[Matcher], trained_on: np.ndarray, since: int | None = None
    ) -> list[Matcher]:
        """Put a set in use. The one before stays on disk, since past searches cite it.

        `since` is the audit log's count from before its faces were read.
        """
        family = matchers[0].family
        key = self.pipeline(family).extractor.key
        with self._database.writing(), self._staging() as staged:
            if since is not None and self._audit.has_since(since, "expunge"):
                raise FacetoolError(
                    "Someone was expunged meanwhile, and these matchers may hold their face. "
                    "Try again."
                )
            saved = save_matchers(staged, matchers, key, trained_on)
            versions = [matcher.version for matcher in saved]
            self._database.set_setting(self._pointer(family), self._place(staged, family, versions))
            self._audit.record("train", {"family": family, "versions": versions})
        return saved

    def forget(self, people: np.ndarray) -> list[Path]:
        """Replace each set that holds these fingerprints. Returns the old ones to delete."""
        stale = []
        for folder in sorted(self._sets.glob("[!.]*")):
            with self._staging() as staged:
                if versions := copy_without(folder, people, staged):
                    family = folder.name.rpartition("-")[0]
                    name = self._place(staged, family, versions)
                    self._database.rows(
                        "UPDATE settings SET value = ? WHERE value = ?", name, folder.name
                    )
                    self._audit.record("replace-matchers", {"family": family, "versions": versions})
                    stale.append(folder)
                    self._loaded.pop(folder, None)
        return stale

    def trained_on(self, family: str) -> np.ndarray:
        """Fingerprints of the subjects and photos that the family's matchers were trained on."""
        folder = self.matcher_folder(family)
        return load_fingerprints(folder) if folder else np.empty(0, np.uint64)

    def reset(self, family: str) -> None:
        """Stop using what was trained here: back to the shipped matchers, or to native scores."""
        family = self.pipeline(family).family
        with self._database.writing():
            self._database.forget_settings(self._pointer(family))
            self._audit.record("reset-family", {"family": family})

    def is_first_use(self, family: str) -> bool:
        """Whether this is a deep family, and nothing has yet fixed how its scores are made."""
        return (
            family not in BUILT_IN_FAMILIES
            and self._database.setting(self._pointer(family)) is None
        )

    def audit_count(self) -> int:
        return self._audit.count()

    def use_rates(self, pointer: str, name: str, version: str) -> None:
        with self._database.writing():
            self._database.set_setting(pointer, name)
            self._audit.record("freeze-rates", {"version": version})

    def keep_native(self, family: str) -> None:
        self._database.set_setting(self._pointer(family), "")

    @contextmanager
    def _staging(self) -> Iterator[Path]:
        """Inside `Database.writing`, so that a check never takes it for a leftover."""
        staged = partial_beside(self._sets / "set")
        with naming_file(self._sets):
            make_folder(self._sets)
            try:
                yield staged
            finally:
                delete(staged)

    def _place(self, staged: Path, family: str, versions: Sequence[str]) -> str:
        name = f"{family}-{hashlib.sha256(''.join(versions).encode()).hexdigest()[:16]}"
        folder = self._sets / name
        if folder.exists():  # Training again mends a damaged copy, which is never absent meanwhile.
            for path in list(staged.iterdir()):
                path.replace(folder / path.name)
            sync_folder(folder)
        else:
            staged.rename(folder)
            sync_folder(self._sets)
        return name

    def _pointer(self, family: str) -> str:
        return f"matchers/{family}/{self.pipeline(family).extractor.key}"
