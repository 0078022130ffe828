"""Each family's matchers in use: shipped, trained here, or frozen from the gallery.

A set is a folder that is written once and never changed, since past searches cite its versions.
A setting names the one in use. What is learned from the gallery has a set for each condition.
"""

import hashlib
from collections.abc import Collection, Iterator, Sequence
from contextlib import contextmanager
from dataclasses import replace
from pathlib import Path

import numpy as np

from facetool.audit.events.gallery import Expunged
from facetool.audit.events.models import FamilyReset, MatchersReplaced, Trained
from facetool.audit.log import AuditLog
from facetool.errors import FacetoolError, naming_file
from facetool.features.extractor import Extractor
from facetool.files import delete, make_folder, partial_beside, sync_folder
from facetool.imaging.conditions import GOOD, PROFILE, Condition
from facetool.imaging.probe_views import VIEWS_VERSION
from facetool.matching.card import Card, OnGallery
from facetool.matching.matcher import Matcher
from facetool.matching.scorer import FoldedScorer
from facetool.models.families import family_named
from facetool.models.storage import (
    copy_without,
    load_fingerprints,
    load_matchers,
    save_matchers,
    versions_holding,
)
from facetool.shipped import MODELS
from facetool.tags import EVERYONE

_SIZE, _ACCURACY = "gallery-size/", "accuracy"


class MatcherSets:
    """Load, install and replace the sets in one workspace. An extractor stands for its family."""

    def __init__(self, audit: AuditLog, folder: Path) -> None:
        self.audit, self._database, self._folder = audit, audit.database, folder
        self._loaded: dict[Path, list[Matcher]] = {}

    def in_use(self, extractor: Extractor) -> list[Matcher]:
        """List the family's matchers, the balanced one first."""
        name, folder = extractor.name, self.folder_of(extractor)
        if folder is None:
            version = hashlib.sha256(f"native {extractor.key}".encode()).hexdigest()
            native = FoldedScorer(extractor.metric, extractor.step)
            card = Card(name=name, family=name, version=version)
            return [Matcher(name, EVERYONE, native, None, card)]
        return self._load(folder, extractor)

    def for_condition(self, extractor: Extractor, condition: Condition) -> list[Matcher]:
        """List any matchers that the family has for a condition, the one for everyone first."""
        own = self.in_use(extractor)
        if condition == PROFILE:
            return [_for_profiles(own[0])] if family_named(extractor.name).is_deep else []
        return [*(own if condition == GOOD else ()), *self.learned(extractor, condition)]

    def learned(self, extractor: Extractor, condition: Condition) -> list[Matcher]:
        """List what the family has learned from the gallery for a condition, if anything."""
        name = self._database.setting(_setting(extractor, condition))
        return self._load(self._folder / name, extractor) if name else []

    def learned_from(self, extractor: Extractor, condition: Condition) -> int | None:
        """Return how many subjects the gallery had when it was last learned from, if ever."""
        if self._database.setting(key := _setting(extractor, condition)) is None:
            return None
        return int(self._database.setting(_SIZE + key) or 0)

    def install_learned(
        self,
        extractor: Extractor,
        condition: Condition,
        matchers: Sequence[Matcher],
        gallery_subjects: int,
        since: int,
    ) -> None:
        """Put what was learned for a condition in use, or note that there was nothing to learn."""
        with self._database.writing():
            self._database.set_setting(key := _setting(extractor, condition), "")
            self._database.set_setting(_SIZE + key, str(gallery_subjects))
            if matchers:
                self._install(key, extractor, matchers, np.empty(0, np.uint64), since)

    def on_gallery(self, extractor: Extractor) -> OnGallery | None:
        """Return the family's accuracy on this gallery, once it has been estimated."""
        stored = self._database.setting(f"{_setting(extractor)}/{_ACCURACY}")
        return OnGallery.model_validate_json(stored) if stored else None

    def keep_on_gallery(self, extractor: Extractor, found: OnGallery) -> None:
        """Keep an estimate until the family's balanced matcher changes."""
        with self._database.writing():
            self._database.set_setting(
                f"{_setting(extractor)}/{_ACCURACY}", found.model_dump_json()
            )

    def forget_learned(self, extractor: Extractor) -> None:
        """Have the family learn from the gallery again, when it next needs to."""
        self._database.forget_settings(f"{_setting(extractor)}/")

    def folder_of(self, extractor: Extractor) -> Path | None:
        """Return the folder of the set in use, or None if the family gives its native scores."""
        if name := self._database.setting(_setting(extractor)):
            return self._folder / name
        return MODELS / extractor.name if (MODELS / extractor.name).is_dir() else None

    def trained_on(self, extractor: Extractor) -> np.ndarray:
        """Return (n,) uint64 fingerprints of the subjects and photos that the set learned from."""
        folder = self.folder_of(extractor)
        return load_fingerprints(folder) if folder else np.empty(0, np.uint64)

    def install(
        self, extractor: Extractor, matchers: Sequence[Matcher], trained_on: np.ndarray, since: int
    ) -> list[Matcher]:
        """Put a set in use. `since` is the audit log's count from before its faces were read."""
        with self._database.writing():
            self.forget_learned(extractor)  # It was built on the set that this one replaces.
            return self._install(_setting(extractor), extractor, matchers, trained_on, since)

    def _install(
        self,
        key: str,
        extractor: Extractor,
        matchers: Sequence[Matcher],
        trained_on: np.ndarray,
        since: int,
    ) -> list[Matcher]:
        with self._staging() as staged:
            if self.audit.has_since(since, Expunged):
                raise FacetoolError(
                    "Someone was expunged meanwhile, and these matchers may hold their face. "
                    "Try again."
                )
            saved = save_matchers(staged, matchers, extractor.key, trained_on)
            versions = [matcher.version for matcher in saved]
            name = self._place(staged, extractor.name, versions)
            self._database.set_setting(key, name)
            self.audit.record(Trained(family=extractor.name, versions=versions))
        return saved

    def reset(self, extractor: Extractor) -> None:
        """Go back to the shipped set, or to native scores."""
        with self._database.writing():
            self._database.forget_settings(_setting(extractor))
            self.audit.record(FamilyReset(family=extractor.name))

    def holding(self, people: np.ndarray) -> dict[str, set[str]]:
        """Return the versions in each set that holds these fingerprints, by the set's name."""
        found = {it.name: versions_holding(it, people) for it in self._folder.glob("[!.]*")}
        return {name: versions for name, versions in found.items() if versions}

    def forget(self, people: np.ndarray, replaced: Collection[str]) -> list[Path]:
        """Replace each set that holds these fingerprints, and return the old ones to delete.

        `replaced` names old sets that have their replacements already.
        """
        stale = []
        for folder in sorted(it for it in self._folder.glob("[!.]*") if it.name not in replaced):
            with self._staging() as staged:
                if versions := copy_without(folder, people, staged):
                    family = folder.name.rpartition("-")[0]
                    name = self._place(staged, family, versions)
                    self._database.rows(
                        "UPDATE settings SET value = ? WHERE value = ?", name, folder.name
                    )
                    self.audit.record(MatchersReplaced(family=family, versions=versions))
                    stale.append(folder)
                    self._loaded.pop(folder, None)
        return stale

    def _load(self, folder: Path, extractor: Extractor) -> list[Matcher]:
        if folder not in self._loaded:
            self._loaded[folder] = load_matchers(folder, extractor)
        return self._loaded[folder]

    @contextmanager
    def _staging(self) -> Iterator[Path]:
        """Use it inside `Database.writing`, so that a check never takes it for a leftover."""
        staged = partial_beside(self._folder / "set")
        with naming_file(self._folder):
            make_folder(self._folder)
            try:
                yield staged
            finally:
                delete(staged)

    def _place(self, staged: Path, family: str, versions: Sequence[str]) -> str:
        name = f"{family}-{hashlib.sha256(''.join(versions).encode()).hexdigest()[:16]}"
        folder = self._folder / name
        if folder.exists():  # Training again mends a damaged copy, which is never absent meanwhile.
            for path in list(staged.iterdir()):
                path.replace(folder / path.name)
            sync_folder(folder)
        else:
            staged.rename(folder)
            sync_folder(self._folder)
        return name


def _setting(extractor: Extractor, condition: Condition | None = None) -> str:
    key = f"matchers/{extractor.name}/{extractor.key}"
    return key if condition is None else f"{key}/{condition.name or 'good'}"


def _for_profiles(balanced: Matcher) -> Matcher:
    """Frontal photos can teach nothing of profiles, so only the probe's views differ."""
    card = Card(
        family=balanced.family,
        version=hashlib.sha256(
            f"{VIEWS_VERSION} {PROFILE.name} {balanced.version}".encode()
        ).hexdigest(),
        training_data=f"nothing of its own: it is {balanced.name}, on ten views of the probe",
        condition=PROFILE.name,
        parts={balanced.name: balanced.version},
    )
    return replace(balanced, calibration=None, card=card)
