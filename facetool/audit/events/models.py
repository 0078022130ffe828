"""Changes to the models and matchers, and to what is frozen from the gallery."""

from facetool.audit.events.base import Event, Fact


class ModelsAdded(Event, action="add-models"):
    models: Fact[dict[str, str]]
    """The SHA-256 of each, by its name."""


class ModelRemoved(Event, action="remove-model"):
    model: Fact[str]


class FamilyPreferred(Event, action="prefer-family"):
    family: Fact[str]


class FamilyReset(Event, action="reset-family"):
    family: Fact[str]


class Trained(Event, action="train"):
    family: Fact[str]
    versions: Fact[list[str]]


class MatchersReplaced(Trained, action="replace-matchers"):
    """An expunge took someone out of a set of matchers."""


class RatesFrozen(Event, action="freeze-rates"):
    version: Fact[str]


class Evaluated(Event, action="evaluate"):
    split: Fact[bool]
