"""What an analyst or a record says about a person, and the cohorts that it puts them in."""

import difflib
import functools
import itertools
import re
import unicodedata
from collections.abc import Mapping
from dataclasses import dataclass
from typing import Any

from facetool.errors import FacetoolError

MAX_AGE = 120
_MAX_LABEL_LENGTH = 40
_UNKNOWN = {"", "u", "unk", "unknown", "na", "n-a", "nan", "none", "null", "not-stated"}
_UNKNOWN |= {"unspecified", "not-specified", "not-known", "not-recorded", "not-reported"}

# The one table of synonyms. Single letters are the codes of US booking records.
_SYNONYMS = {
    "gender": {
        "female": "f woman women",
        "male": "m man men",
    },
    "race": {
        "black": "b blk african african-american africanamerican black-or-african-american "
        "black-african-american black-non-hispanic black-not-hispanic non-hispanic-black",
        "white": "w wht caucasian european white-caucasian caucasian-white "
        "white-non-hispanic white-not-hispanic non-hispanic-white",
        "hispanic": "h hisp latino latina latinx latine hispanic-or-latino hispanic-latino "
        "hispanic-latina hispanic-origin white-hispanic hispanic-white",
        "asian": "a asian-or-pacific-islander asian-pacific-islander",
        "indian": "",
        "east-asian": "eastasian",
        "south-asian": "southasian asianindian asian-indian",
        "west-asian": "westasian",
        "native-american": "i american-indian american-indian-or-alaska-native "
        "american-indian-or-alaskan-native american-indian-alaska-native",
        "pacific-islander": "p pacificislander native-hawaiian-or-other-pacific-islander",
    },
}
_LABEL_OF_WORD = {
    demographic: {word: label for label, words in labels.items() for word in words.split()}
    for demographic, labels in _SYNONYMS.items()
}
KNOWN_LABELS = {demographic: tuple(labels) for demographic, labels in _SYNONYMS.items()}
_OFTEN_MISSPELT = ("black", "white", "hispanic", "asian", "caucasian", "african", "latino")

# An age on an edge belongs to the older band: 30 is in 30-50.
_AGE_BANDS = ((70, "70-plus"), (50, "50-70"), (30, "30-50"), (18, "18-30"), (0, "under-18"))


@functools.lru_cache(maxsize=4096)  # A table repeats a few words on every row.
def slug(text: str) -> str:
    """Reduce words that differ only in case, spacing or punctuation to one spelling."""
    folded = unicodedata.normalize("NFKC", text).casefold()
    kept = "".join(c if unicodedata.category(c)[0] in "LMN" else " " for c in folded)
    return "-".join(kept.split())


def is_unknown(text: str) -> bool:
    """Tell whether a cell says nothing: it is empty, or holds a dash, `n/a` or the like."""
    return slug(text) in _UNKNOWN


@functools.lru_cache(maxsize=1024)
def is_doubtful(demographic: str, label: str) -> bool:
    """Tell whether a gender or race needs a second look.

    No list holds every people's name, so a race is doubted only as a code or a misspelling.
    """
    if label in KNOWN_LABELS.get(demographic, (label,)):
        return False
    is_code = label.isascii() and (len(label) <= 2 or label.isdigit())
    is_misspelt = bool(difflib.get_close_matches(label, _OFTEN_MISSPELT, cutoff=0.82))
    return demographic != "race" or is_code or is_misspelt


@dataclass(frozen=True, order=True)
class Cohort:
    """The people who carry all of some (demographic, label) pairs. With none, everyone."""

    labels: tuple[tuple[str, str], ...] = ()

    @property
    def name(self) -> str:
        return "+".join(_label_name(*pair) for pair in self.labels) or "everyone"

    @classmethod
    def from_dict(cls, labels: Mapping[str, str]) -> "Cohort":
        """Make a cohort from the label in each of its demographics."""
        return cls(tuple(labels.items()))

    def fits(self, tags: "Tags") -> bool:
        """Tell whether a person with these tags is in the cohort."""
        return set(self.labels) <= set(tags.labels.items())


EVERYONE = Cohort()


@dataclass(frozen=True, init=False)
class Tags:
    """A person's gender, race, age in years, and further tags. None means unknown.

    Words are taken as people type them, and held in one spelling each.
    """

    gender: str | None
    race: str | None
    age: int | None
    other: tuple[tuple[str, str], ...]

    def __init__(
        self,
        gender: str | None = None,
        race: str | None = None,
        age: float | str | None = None,
        other: Mapping[str, str] | None = None,
    ) -> None:
        further = {slug(column): _label(column, word) for column, word in (other or {}).items()}
        if reserved := further.keys() & {"gender", "race", "age", ""}:
            raise FacetoolError(f"'{reserved.pop()}' cannot be the name of a further tag")
        vars(self).update(
            gender=_label("gender", gender),
            race=_label("race", race),
            age=_age(age),
            other=tuple(sorted((column, label) for column, label in further.items() if label)),
        )

    @property
    def labels(self) -> dict[str, str]:
        """The label in each demographic that is known."""
        band = None if self.age is None else next(b for low, b in _AGE_BANDS if self.age >= low)
        labels = {"gender": self.gender, "race": self.race, "age": band, **dict(self.other)}
        return {demographic: label for demographic, label in labels.items() if label}

    def cohorts(self) -> list[Cohort]:
        """List the person's cohorts: each label, and each crossing of gender, race and age."""
        pairs = list(self.labels.items())
        core = pairs[: len(pairs) - len(self.other)]
        crossed = [both for size in (2, 3) for both in itertools.combinations(core, size)]
        return [Cohort((pair,)) for pair in pairs] + [Cohort(both) for both in crossed]

    def overridden(
        self,
        gender: str | None = None,
        race: str | None = None,
        age: float | str | None = None,
        other: Mapping[str, str] | None = None,
    ) -> "Tags":
        """Return these tags with each one that is given put in its place, even as `unknown`."""
        return Tags(
            self.gender if gender is None else gender,
            self.race if race is None else race,
            self.age if age is None else age,
            {**dict(self.other), **(other or {})},
        )

    def to_dict(self) -> dict[str, Any]:
        """Return the arguments that make these tags."""
        return vars(self) | {"other": dict(self.other)}

    def __str__(self) -> str:
        age = None if self.age is None else f"age {self.age}"
        words = [self.gender, self.race, age, *(_label_name(*pair) for pair in self.other)]
        return ", ".join(word for word in words if word) or "no tags"


def _label_name(demographic: str, label: str) -> str:
    """Name a label alone where that is unmistakable, else as in `region=north`."""
    is_taken = label in (*KNOWN_LABELS["gender"], *dict(_AGE_BANDS).values(), "everyone", "auto")
    is_plain = (
        not is_taken if demographic == "race" else is_taken and demographic in ("gender", "age")
    )
    return label if is_plain else f"{demographic}={label}"


def _label(demographic: str, word: str | None) -> str | None:
    label = slug(word or "")[:_MAX_LABEL_LENGTH].rstrip("-")
    return None if label in _UNKNOWN else _LABEL_OF_WORD.get(demographic, {}).get(label, label)


def _age(value: float | str | None) -> int | None:
    if value is None or is_unknown(str(value)):
        return None
    years = re.fullmatch(r"(\d{1,3})([.,]\d+)?\s*(y|yrs?|years?)?", str(value).strip().lower())
    if not years or int(years[1]) > MAX_AGE:
        raise FacetoolError(f"the age '{value}' is not a number of years from 0 to {MAX_AGE}")
    return int(years[1])


def cohort_words(name: str) -> frozenset[str]:
    """Split a cohort's name into canonical labels: `B+F` gives `female` and `black`."""
    words = (slug(part.removeprefix("race=").removeprefix("gender=")) for part in name.split("+"))
    synonyms = _LABEL_OF_WORD["gender"] | _LABEL_OF_WORD["race"]
    return frozenset(synonyms.get(word, word) for word in words)


NO_TAGS = Tags()
