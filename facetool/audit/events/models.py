"""Changes to the models and matchers, and to what is frozen from the gallery."""

from facetool.audit.events.base import Event, Fact


class ModelsAdded(Event, action="add-models"):
    """Deep models were downloaded, or added from a folder."""

    models: Fact[dict[str, str]]
    """The SHA-256 of each, by its name."""


class ModelRemoved(Event, action="remove-model"):
    """A deep model was deleted."""

    model: Fact[str]


class FamilyPreferred(Event, action="prefer-family"):
    """The family that `auto` uses was set."""

    family: Fact[str]


class FamilyReset(Event, action="reset-family"):
    """A family went back to its shipped matchers, or to its native scores."""

    family: Fact[str]


class Trained(Event, action="train"):
    """A new set of matchers was put in use."""

    family: Fact[str]
    versions: Fact[list[str]]


class MatchersReplaced(Trained, action="replace-matchers"):
    """An expunge took someone out of a set of matchers."""


class RatesFrozen(Event, action="freeze-rates"):
    """A matcher's impostor model of the gallery was frozen."""

    version: Fact[str]


class Evaluated(Event, action="evaluate"):
    """Matchers were evaluated on a manifest, or on the gallery."""

    split: Fact[bool]
